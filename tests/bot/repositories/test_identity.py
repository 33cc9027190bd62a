"""A name passes from one repository to another, and none of the first one's data passes with it."""

import pytest

from bot.github.backfill import backfill
from bot.repositories.identity import open_to_index
from bot.state.journal import Entry
from indexer.cases import Scope
from indexer.threads import Thread
from tests.bot.conversation.reports import TITLE, UNRELATED, ago

NAME = "example/project"


@pytest.fixture
def read(github, data, monkeypatch):
    """As `index NAME` does, less the embedding."""
    monkeypatch.setattr(data.index, "refresh", lambda progress: None)

    async def read(name=NAME, **connection):
        async with github.connect(**connection) as client:
            await backfill(await open_to_index(client, data, name), data.index)

    return read


def stored(data):
    return sorted((thread.repository, thread.title, thread.private) for thread in data.store.threads())


def as_written_by(release, data, repo):
    """Neither release's `index` stored an ID, and only the server of 0.2.0 did."""
    if release != "today":
        data.store.identify(repo.name, None)
    data.watchlist.watch(repo.name, None, ago(days=1))
    if release != "0.1.0":
        data.watchlist.identify(repo.name, repo.id)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "today"])
@pytest.mark.parametrize("fate", ["deleted", "renamed"])
async def test_a_private_repository_s_data_stays_its_own(github, data, read, release, fate):
    old = github.repo(private=True)
    old.issue("Secret one"), old.issue("Secret two")
    await read()
    data.journal.record(Entry(repository=NAME, number=1, private=True, action="posted", reply="Secret reply"))
    as_written_by(release, data, old)
    old.delete() if fate == "deleted" else old.rename("example/attic")
    github.create(NAME).issue("Public one", at=ago(days=30))

    await read()

    kept = [("example/attic", title, True) for title in ("Secret one", "Secret two") if fate == "renamed"]
    assert stored(data) == [*kept, (NAME, "Public one", False)]
    assert [(entry.repository, entry.private) for entry in data.journal.entries()] == [("example/attic", True)][
        : len(kept)
    ]


@pytest.mark.parametrize("fate", ["deleted", "renamed"])
async def test_work_that_outlasts_a_name_leaves_its_next_owner_s_data_alone(github, data, read, fate):
    old = github.repo(private=True)
    old.issue("Secret")
    await read()
    as_written_by("today", data, old)

    async with data.storing(data.watchlist.get(NAME)):
        old.delete() if fate == "deleted" else old.rename("example/attic")
        github.create(NAME).issue("Public")
        await read()
        data.index.learn(Thread(title="Stored late", repository=NAME, number=2, node_id="N_0"), github_id=old.id)
    kept = [("example/attic", "Secret", True)] if fate == "renamed" else []
    assert stored(data) == [*kept, (NAME, "Public", False), (NAME, "Stored late", True)]

    await read()
    assert stored(data) == [*kept, (NAME, "Public", False)]
    assert data.store.github_id("example/attic") == (old.id if kept else None)


async def test_an_anonymous_reader_inherits_nothing_either(github, data, read):
    old = github.repo(private=True)
    old.issue("Secret")
    await read()
    as_written_by("0.1.0", data, old)
    old.delete()
    github.create(NAME).issue("Public")
    await read(token=None)
    assert stored(data) == [(NAME, "Public", False)]


async def test_an_earlier_release_s_data_is_kept_and_only_what_github_confirms_is_published(github, data, read):
    repo = github.repo(private=True)
    kept, forgotten = repo.issue("Ours"), repo.issue("Forgotten")
    await read()
    data.store.forget(forgotten.ref)
    data.index.save([Thread(title="Left by another", repository=NAME, number=9, node_id="N_0", private=True)])
    as_written_by("0.1.0", data, repo)
    repo.private = False
    await read()
    assert (stored(data), data.store.github_id(NAME)) == ([(NAME, kept.title, False)], repo.id)


async def test_two_repositories_swap_names(github, data, read):
    public, private = github.repo(), github.repo("example/internal", private=True)
    public.issue("Public"), private.issue("Secret")
    await read(), await read(private.name)
    public.name, private.name = private.name, public.name
    await read()
    assert stored(data) == [("example/internal", "Public", False), (NAME, "Secret", True)]
    assert data.store.homes() == {public.name: public.id, private.name: private.id}


async def test_a_renaming_takes_links_along_so_that_no_silence_is_journalled_twice(project, bot, data, read):
    quiet, solved = project.issue("Layout", UNRELATED), project.issue(TITLE, "It stops.")
    fix = solved.comment(f"Rebuild the kernels, as in {quiet.url} too.")
    written = fix.body
    await bot(quiet), await read()
    data.store.mark_solved(solved.ref, fix.url)
    project.rename("example/renamed")
    await read()
    await bot(quiet)

    assert [entry.url for entry in data.journal.entries(number=quiet.number)] == [quiet.url]
    (case,) = data.store.cases(Scope(), number=solved.number)
    assert (case.url, case.resolution.url, case.resolution.basis) == (solved.url, fix.url, "marked")
    (comment,) = list(data.store.threads())[1].comments
    assert (comment.html_url, comment.body) == (fix.url, written)


async def test_another_replica_s_copy_is_not_shown_once_the_database_knows_better(github, data, read):
    repo = github.repo()
    await read()
    assert (data.store.may_show(NAME, repo.id), data.store.may_show(NAME, repo.id + 1)) == (True, False)
    await data.set_private(NAME, True)
    assert not data.store.may_show(NAME, repo.id)
    await data.remove(NAME)
    assert not data.store.may_show(NAME, repo.id)
