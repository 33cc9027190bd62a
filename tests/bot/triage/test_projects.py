import base64
import random
from dataclasses import replace

import pytest

from bot.triage.projects import sync_project
from indexer.cases import Query, Scope
from indexer.passages import index_docs
from indexer.project import ProjectError, Projects
from tests.fake_github.releases import publish
from tests.fixtures.project import day

NAME = "example/project"
PORT = "## The port is taken\n\nAnother server listens there. Choose another with `--port`, or stop it.\n"
SLOW = "## Slow first step\n\nKernels are compiled on their first use, which takes about a minute.\n"


@pytest.fixture
def projects(tmp_path):
    return Projects(tmp_path / "projects")


async def test_a_private_project_is_fetched_with_a_token_that_is_not_kept(github, checkout, projects, index, tmp_path):
    checkout.commit({"docs/faq.md": PORT}, tag="v1.0")
    publish(github.repo(private=True, checkout=checkout.folder), "v1.0", at=day(2), notes="First!")
    async with github.connect(True) as client:
        repository = await client.repository(NAME)
        project = await sync_project(projects, repository, index)
        assert project.private and project.notes(project.latest) == "First!"
        assert project.as_of(day(1)).latest is None
        query = Query(title="address is in use by another server")
        assert index.search(query) == []
        (found,) = index.search(query.model_copy(update={"scope": Scope(private_of=NAME)}))
        assert found.case.url == f"{repository.web_url}/blob/HEAD/docs/faq.md#the-port-is-taken"

        (token,) = {fetch.token for fetch in github.fetches}
        kept = b"".join(path.read_bytes() for path in (tmp_path / "projects").rglob("*") if path.is_file())
        assert token.encode() not in kept and base64.b64encode(f"x-access-token:{token}".encode()) not in kept

        github.fetches.clear()
        stale = await sync_project(projects, replace(repository, web_url="https://github.example/example/project"))
        assert {fetch.token for fetch in github.fetches} == {None}
        assert stale.latest.version == "1.0" and "access was refused" in projects.problem(NAME)


def test_an_update_costs_only_the_passages_that_changed(checkout, index):
    checkout.commit({"docs/faq.md": PORT + SLOW, "README.md": SLOW})
    assert index_docs(index, checkout.open()).added == 3
    checkout.commit({"docs/faq.md": "\n\n" + PORT + SLOW.replace("a minute", "an hour"), "README.md": None})
    assert dict(index_docs(index, checkout.open())) == {"added": 0, "updated": 1, "unchanged": 1}
    assert sorted("an hour" in thread.body for thread in index.store.threads()) == [False, True]
    assert (
        index.search(Query(title="Slow first step", as_of=day(1).replace(hour=1)))[0].case.title == "The port is taken"
    )


def test_the_store_follows_a_repository(checkout, projects, tmp_path):
    old = checkout.commit({"a": "1"}, tag="v1.0")
    projects.fetch(NAME, str(checkout.folder), repository_id=1)
    other_process = Projects(tmp_path / "projects")
    assert other_process.get(NAME.upper()).head.commit == old
    checkout.git("tag", "-d", "v1.0")
    checkout.commit({"a": "2"}, tag="v2.0")
    projects.fetch(NAME, str(checkout.folder), default_branch="main")
    assert [release.version for release in other_process.get(NAME).releases] == ["2.0"]
    projects.rename(NAME, "new/Name")
    projects.set_private("new/name", True)
    moved = other_process.get("new/name")
    assert (projects.get(NAME), moved.private, moved.web_url) == (None, True, "https://github.com/new/Name")
    with pytest.raises(ProjectError):
        projects.fetch("new/name", str(tmp_path / "missing"), repository_id=2)
    assert projects.get("new/name") is None  # the code of the name's last owner is not the new one's
    projects.remove("new/name")
    assert projects.names() == []


@pytest.mark.parametrize("size_kb", [None, 2000])
def test_a_project_that_is_too_large_leaves_nothing(checkout, tmp_path, size_kb):
    checkout.commit({"weights": random.Random(0).randbytes(2**17)})
    projects = Projects(tmp_path / "projects", max_bytes=2**16)
    with pytest.raises(ProjectError, match="larger than the limit"):
        projects.fetch(NAME, str(checkout.folder), size_kb=size_kb)
    assert projects.get(NAME) is None and not list((tmp_path / "projects").rglob("objects"))
