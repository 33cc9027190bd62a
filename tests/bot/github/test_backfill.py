import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from bot.github import GitHubError
from bot.github.backfill import backfill
from bot.github.history import issue_history, pages_by_change
from bot.repositories.identity import open_to_index
from indexer.cases import Changes, Query, Scope

START = datetime(2024, 1, 1, tzinfo=UTC)


def hour(number):
    return START + timedelta(hours=number)


def fill(repo, count, kinds=("issue",), most_comments=6):
    """A tracker whose threads overlap in time, with a few that come alive again much later."""
    chance = random.Random(1)
    for number in range(count):
        thread = repo.issue(f"Report {number}", "It fails.", kind=kinds[number % len(kinds)], at=hour(number))
        hours = [number + chance.expovariate(1 / chance.choice([10] * 19 + [1000])) for _ in range(most_comments)]
        for later in sorted(hours[: chance.randint(0, most_comments)]):
            thread.comment("A comment.", at=hour(later).replace(microsecond=0))
        if number % 3:
            thread.close(at=thread.updated_at)


def outline(threads):
    return {thread.number: [comment.id for comment in thread.comments] for thread in threads}


@pytest.fixture
def run(github, index, data, monkeypatch):
    """Runs a backfill without the embedding at its end, which the first test covers."""
    monkeypatch.setattr(index, "refresh", lambda progress: None)

    async def run(connection=None, name="example/project", max_requests=None):
        github.requests.clear()
        async with github.connect(**connection or {}) as client:
            repository = await open_to_index(client, data, name)
            return await backfill(repository.limited(max_requests - 1) if max_requests else repository, index)

    return run


async def test_issues_and_discussions_become_cases_and_nothing_is_posted(github, index):
    repo = github.repo(private=True)
    fixed = repo.issue("No kernel image on sm_120", "CUDA error: no kernel image is available", at=hour(0))
    fixed.comment("Looking into it.", at=hour(1)).react("heart")
    pull = repo.pull("Build for sm_120", merged_at=hour(2))
    pull.comment("Looks good.")
    fixed.close(fixed_by=pull, at=hour(2))
    repo.issue("The same again", at=hour(3)).close(duplicate_of=fixed, at=hour(4))
    repo.issue("Still open")
    question = repo.discussion("NCCL hangs", "The all-reduce never returns.")
    question.edit(answer=question.comment("Set `NCCL_P2P_DISABLE=1` before you start the job."))
    read, embedded = [], []

    async with github.connect(app=True) as client:
        repository = await client.repository(repo.name)
        changes = await backfill(repository, index, progress=read.append, embedding_progress=embedded.append)

    threads = {thread.number: thread for thread in index.store.threads(repo.name)}
    assert (changes, sum(read), sum(embedded), sorted(threads)) == (Changes(added=4), 4, 4, [1, 3, 4, 5])
    assert (threads[1].fixed_by.html_url, threads[3].duplicate_of) == (pull.url, fixed.ref)
    assert [(c.author_association, c.reactions) for c in threads[1].comments] == [("COLLABORATOR", {"heart": 1})]
    assert index.search(Query(title="NCCL hangs")) == []
    best = index.search(Query(title="NCCL hangs", scope=Scope(private_of=repo.name)))[0]
    assert (best.case.resolution.basis, best.case.resolution.url) == ("accepted", question.answer.url)
    assert github.writes == []


@pytest.mark.extended
async def test_5000_issues_among_pull_requests_take_under_400_requests(github):
    repo = github.repo()
    fill(repo, 7500, ("issue", "issue", "pull"))
    github.max_listed_comments = 1000
    async with github.connect() as client:
        issues = (await client.repository(repo.name)).issues
        threads = [thread async for thread, _ in issue_history(issues, None) if thread]
    assert len(threads) == 5000
    assert outline(threads) == outline(repo.listed("issue"))
    assert len(github.requests) <= 400


async def test_a_rerun_reads_only_what_changed(github, index, run):
    repo = github.repo()
    fill(repo, 260, ("issue", "discussion"))
    assert await run() == Changes(added=260)
    assert len(github.requests) <= 20

    again = await run()
    assert (again.added, again.updated) == (0, 0)
    assert len(github.requests) <= 7

    for thread in (repo.threads[1], repo.threads[2], repo.issue("New")):
        thread.comment("More news.")
    changes = await run()
    assert (changes.added, changes.updated) == (1, 2)
    assert len(github.requests) <= 8
    assert outline(index.store.threads(repo.name)) == outline(repo.listed("issue", "discussion"))


async def test_runs_with_few_requests_add_up_to_the_whole(github, index, run):
    repo = github.repo()
    fill(repo, 300, ("issue", "pull", "discussion"))
    runs = 0
    while (await run(max_requests=10)).added:
        runs += 1
        assert len(github.requests) <= 10
    assert runs > 1
    assert outline(index.store.threads(repo.name)) == outline(repo.listed("issue", "discussion"))


async def test_a_long_stretch_of_pull_requests_is_crossed_in_short_runs(github, run):
    for number in range(350):
        github.repo().pull(at=hour(number))
    github.repo().issue()
    assert [(await run(max_requests=3)).added for _ in range(2)] == [0, 1]


async def test_an_outage_loses_nothing_that_was_read(github, index, run):
    repo = github.repo()
    fill(repo, 150)
    github.fail(503, rate=1, on="/comments", skip=3)
    with pytest.raises(GitHubError):
        await run()
    kept = index.store.count(Scope())
    assert 0 < kept < 150

    github.faults.clear()
    changes = await run()
    assert changes.added == 150 - kept
    assert changes.unchanged <= 1
    assert outline(index.store.threads(repo.name)) == outline(repo.listed("issue"))


@pytest.mark.parametrize(("largest", "one_by_one"), [(50, False), (10, False), (0, True)])
async def test_a_comment_list_that_times_out_is_read_in_smaller_pages_or_by_issue(
    github, index, run, largest, one_by_one
):
    repo = github.repo(has_discussions=False)
    fill(repo, 40)
    github.fail(502, rate=1, on="GET /issues/comments", pages_over=largest)
    assert await run() == Changes(added=40)
    assert outline(index.store.threads(repo.name)) == outline(repo.listed("issue"))
    assert (sum(bool(re.search(r"\d/comments", seen.path)) for seen in github.requests) > 20) == one_by_one


async def test_an_issue_list_that_times_out_is_read_in_smaller_pages(github, run):
    fill(github.repo(), 120, most_comments=0)
    github.fail(504, rate=1, on="GET /issues", pages_over=50)
    assert await run() == Changes(added=120)


async def test_a_rate_limit_is_waited_out_visibly(github, run):
    fill(github.repo(), 10)
    github.fail(403, on="/comments", retry_after=1)
    waits = []
    assert await run({"on_wait": waits.append}) == Changes(added=10)
    assert waits == ["Waiting 1 s for GitHub's REST rate limit."]


async def test_a_token_fills_in_what_was_hidden_and_an_anonymous_run_keeps_it(github, index, run, caplog):
    repo = github.repo()
    repo.issue(at=hour(0)).close(fixed_by=repo.pull(merged_at=hour(1)), at=hour(1))
    repo.issue(at=hour(2))
    repo.discussion()
    assert await run({"token": None}) == Changes(added=2)
    assert "Without a token" in caplog.text
    assert await run() == Changes(added=1, updated=1, unchanged=1)
    assert (await run({"token": None})).updated == 0


async def test_a_renamed_repository_keeps_one_copy_and_its_new_privacy(github, index, run):
    repo = github.repo(has_discussions=False)
    fill(repo, 5)
    await run()
    repo.rename("example/renamed")
    repo.private = True
    assert (await run()).added == 0
    assert (index.store.count(Scope()), index.store.count(Scope(private_of=repo.name))) == (0, 5)


async def test_busy_pull_requests_cost_little_more_than_asking_issue_by_issue(github, run):
    repo = github.repo()
    pull = repo.pull(at=hour(0))
    for number in range(3000):
        pull.comment("Review.", at=hour(number))
    repo.issue(at=hour(4000)).comment("The only one that matters.")
    assert await run() == Changes(added=1)
    assert len(github.requests) <= 10


@pytest.mark.parametrize("apart", [0, 1, 3600])
async def test_no_issue_is_skipped_when_others_change_meanwhile_or_at_the_same_moment(github, apart):
    repo = github.repo()
    issues = [repo.issue(at=START + timedelta(seconds=number * apart)) for number in range(250)]
    numbers = []
    async with github.connect() as client:
        async for page in pages_by_change(client.plain, f"/repos/{repo.name}/issues", None, state="all"):
            if apart and not numbers:
                issues[0].edit(body="Changed")
            numbers += [issue["number"] for issue in page]
    assert numbers == [*range(1, 251), *([1] if apart else [])]


def test_the_index_command_reads_an_enterprise_server_and_shows_its_wait(github, cli):
    github.api_url += "/api/v3"
    fill(github.repo(), 4, ("issue", "discussion"))
    github.fail(429, on="/graphql", retry_after=1)
    said = cli("index", "example/project", env=github.env()).stderr
    assert "Waiting 1 s for GitHub's GraphQL rate limit." in said
    assert "example/project: 4 added" in said
    assert len(cli("export").stdout.splitlines()) == 4
