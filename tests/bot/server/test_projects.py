"""A real server fetches a repository's project, keeps it current, and lets it follow the repository."""

import pytest

from bot.settings import Settings
from indexer.project import Projects
from tests.bot.conversation.reports import ago
from tests.bot.server.reports import BODY, TITLE, found
from tests.fake_github.git import commit
from tests.fake_github.releases import publish

pytestmark = pytest.mark.extended

PAGE = "# Troubleshooting\n\nIf the wombat scheduler stalls, lower the number of prefetched batches.\n"


def test_a_project_is_fetched_updated_hidden_renamed_and_removed(github, server, tmp_path):
    repo = github.repo(checkout=tmp_path / "source")
    commit(repo, {"docs/troubleshooting.md": PAGE}, tag="v1.0")
    running = server(github.env(app=True), site_rate_limit=0)
    projects = Projects(Settings(data=running.data).projects_folder)

    def send(event, **more):
        payload = {"repository": {"full_name": repo.name, "id": repo.id}, "installation": {"id": repo.installation_id}}
        assert running.deliver(event, payload | more).status == 202
        running.wait_idle()

    running.wait_ready()
    running.wait_for(lambda: found(running, "wombat scheduler stalls"), "the docs")
    running.wait_idle()
    commit(repo, {"main.py": ""}, tag="v1.1")
    send("push", ref="refs/tags/v1.1")
    assert projects.get(repo.name).latest.version == "1.1"
    publish(repo, "v1.1", at=ago(), notes="Mends the wombat.")
    send("release", action="published")
    assert "Mends the wombat." in projects.get(repo.name).notes(projects.get(repo.name).latest)

    repo.private = True
    send("repository", action="privatized")
    repo.rename("example/renamed")
    send("repository", action="renamed", changes={"repository": {"name": {"from": "project"}}})
    assert (projects.names(), projects.get(repo.name).private) == ([repo.name], True)
    assert found(running, "wombat scheduler stalls") == []
    on_disk = b"".join(file.read_bytes() for file in running.data.rglob("*") if file.is_file())
    tokens = {fetch.token for fetch in github.fetches}
    assert tokens and not any(token.encode() in on_disk for token in tokens)

    send("repository", action="deleted")
    assert (projects.names(), running.metric("gpu_triage_failed_jobs")) == ([], 0)


def test_a_project_that_cannot_be_fetched_costs_no_reply(github, server, tmp_path):
    repo = github.repo(checkout=tmp_path)  # no git repository is there
    running = server(github.env(), mode="auto")
    github.webhook_url = f"{running.url}/webhook"
    running.deliver("ping", {"repository": {"full_name": repo.name}})
    running.wait_idle()
    github.deliver(github.event("issues", "opened", issue := repo.issue(TITLE, BODY), app=False))
    running.wait_idle()
    assert "was not fetched" in Projects(Settings(data=running.data).projects_folder).problem(repo.name)
    assert (len(issue.bot_comments), running.metric("gpu_triage_failed_jobs")) == (1, 0)


def test_the_first_thread_of_a_tokens_repository_is_answered_with_its_project(github, server, llm, tmp_path):
    repo = github.repo(checkout=tmp_path / "source")
    commit(repo, {"main.py": ""}, tag="v1.0")
    running = server(github.env() | llm.env, mode="auto")
    github.webhook_url = f"{running.url}/webhook"
    running.wait_ready()
    running.wait_idle()
    issues = [repo.issue(TITLE, BODY), repo.issue(TITLE, BODY)]
    for issue in issues:
        github.deliver(github.event("issues", "opened", issue, app=False))
    running.wait_idle()
    assert ["Source is shown at" in str(request) for request in llm.requests] == [True, True]
