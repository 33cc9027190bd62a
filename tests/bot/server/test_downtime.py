"""A real server is stopped, things happen on GitHub, and it is started again."""

import signal

import pytest

from bot.settings import Settings
from bot.state.opening import open_index
from tests.bot.server.reports import BODY, TITLE

pytestmark = pytest.mark.extended


def test_with_a_token_sigterm_drains_and_the_next_start_catches_up(github, server):
    running = server(github.env(), mode="auto", workers=1, drain_seconds=600)
    github.webhook_url = f"{running.url}/webhook"
    repo = github.repo()
    under_way, waiting = repo.issue(TITLE, BODY), repo.issue(TITLE, BODY)
    slowed = github.fail(429, retry_after=1, on="POST /comments")
    github.deliver(github.event("issues", "opened", under_way, app=False))
    running.wait_for(lambda: slowed.hits, "the first try to comment")
    running.process.send_signal(signal.SIGTERM)
    status = github.deliver(github.event("issues", "opened", waiting, app=False))
    assert running.wait_exit() == 0
    assert status in (0, 202)
    assert [comment.author for comment in under_way.bot_comments] == [github.TOKEN_LOGIN]
    assert [line["action"] for line in running.logged("replied")] == ["posted"]
    assert waiting.bot_comments == []

    missed = [waiting, repo.issue(TITLE, BODY), repo.discussion(TITLE, BODY)]
    running.start()
    running.wait_for(lambda: all(thread.bot_comments for thread in missed), "replies to what was missed")
    running.wait_idle()
    assert [len(thread.bot_comments) for thread in (under_way, *missed)] == [1] * 4


def test_an_app_learns_of_everything_that_happened_while_it_was_down(github, server):
    names = ["example/project", "example/renamed", "example/removed", "example/hidden", "suspended/project"]
    project, renamed, removed, hidden, _ = repos = [github.repo(name) for name in names]
    deleted, *_ = issues = [repo.issue(f"A question in {repo.name}", "How do I cite this?") for repo in repos]
    running = server(github.env(app=True), mode="auto", backfill=False)
    github.webhook_url = f"{running.url}/webhook"
    for issue in issues:
        github.deliver(github.event("issues", "opened", issue))
    running.wait_idle()
    running.kill()

    # Only the first of these leaves a failed delivery; the rest must be found by looking.
    assert github.deliver(github.event("issues", "deleted", deleted)) == 0
    deleted.delete()
    renamed.rename("example/new-name")
    removed.installed, hidden.private = False, True
    github.suspended.add("suspended")
    missed = [project.issue(TITLE, BODY), github.repo("newcomer/project").issue(TITLE, BODY)]

    running.env["GPU_TRIAGE_JOB_RETENTION_DAYS"] = "1e-9"
    running.start()
    running.wait_for(lambda: all(issue.bot_comments for issue in missed), "replies to what was missed")
    running.wait_for(lambda: github.attempts[-1].status == 202, "the redelivery")
    running.wait_idle()
    assert [len(issue.bot_comments) for issue in missed] == [1, 1]
    threads = open_index(Settings(data=running.data)).store.threads(None)
    assert sorted((thread.repository, thread.number, thread.private) for thread in threads) == [
        ("example/hidden", 1, True),
        ("example/new-name", 1, False),
        ("example/project", 2, False),
        ("newcomer/project", 1, False),
        ("suspended/project", 1, True),
    ]
    assert running.metric("gpu_triage_failed_jobs") == 0
    assert running.logged("pruned finished jobs")[-1]["jobs"] >= len(issues)
