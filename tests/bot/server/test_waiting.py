"""A server with one worker, which nothing may keep from hiding a repository or from answering other owners."""

import resource
import time

import pytest

from tests.bot.server.reports import BODY, TITLE, found, solved_issue


@pytest.fixture
def running(github, server):
    running = server(github.env(app=True), mode="auto", backfill=False, workers=1, job_retry_seconds=0.1)
    github.webhook_url = f"{running.url}/webhook"
    running.wait_ready()
    running.wait_idle()
    return running


def test_a_rate_limit_of_one_owner_holds_up_no_other(github, running):
    limited = github.repo("limited/project")
    fault = github.fail(403, rate=1, on="/limited/", retry_after=3000)
    for _ in range(3):
        github.deliver(github.event("issues", "opened", limited.issue(TITLE, BODY)))
    running.wait_for(lambda: running.metric("gpu_triage_queue_depth", state="retrying") == 3, "the jobs to be put off")
    issue = github.repo().issue(TITLE, BODY)
    github.deliver(github.event("issues", "opened", issue))
    running.wait_for(lambda: issue.bot_comments, "the other owner's reply")
    assert (fault.hits, running.metric("gpu_triage_jobs_total", outcome="put-off")) == (1, 3)


def test_a_comment_that_is_stored_after_its_retry_is_removed_with_no_further_event(github, running):
    issue = github.repo().issue(TITLE, BODY)
    github.fail(502, on="POST /comments", stored=True, late=0.9)
    github.deliver(github.event("issues", "opened", issue))
    running.wait_for(lambda: running.metric("gpu_triage_jobs_total", outcome="retried"), "the retry")
    running.wait_idle()
    assert len(issue.bot_comments) == 1


def test_a_repository_is_hidden_before_the_delivery_is_acknowledged(github, running):
    issues = [solved_issue(github.repo(f"example/{name}"), "The tokeniser deadlocks") for name in "abc"]
    for issue in issues:
        github.deliver(github.event("issues", "closed", issue))
    running.wait_idle()
    assert {issue.url for issue in issues} <= set(found(running, "tokeniser deadlocks"))

    stuck = github.fail("hang", rate=1, on="/other/")
    github.deliver(github.event("issues", "opened", github.repo("other/project").issue()))
    running.wait_for(lambda: stuck.hits, "the worker to be taken")
    issues[2].repo.rename("example/renamed")  # with no delivery
    for issue, action in zip(issues, ["privatized", "deleted", "privatized"], strict=True):
        assert github.deliver(github.event("repository", action, issue.repo)) == 202
    assert [url for url in found(running, "tokeniser deadlocks") if "/example/" in url] == []


def test_events_under_an_old_and_a_new_name_give_one_comment(github, server):
    running = server(github.env(app=True), mode="auto", backfill=False, github_timeout=3)
    github.webhook_url = f"{running.url}/webhook"
    running.wait_ready()
    issue = github.repo().issue(TITLE, BODY)
    slow = github.fail("hang", on="POST /comments")
    github.deliver(github.event("issues", "opened", issue))
    running.wait_for(lambda: slow.hits, "the comment to be under way")
    issue.repo.rename("example/renamed")
    github.deliver(github.event("issues", "edited", issue))
    running.wait_for(lambda: running.metric("gpu_triage_jobs_total", kind="thread", outcome="done") >= 2, "both jobs")
    first_under_new_name = next(seen for seen in github.requests if "/renamed/issues/1" in seen.path)
    assert first_under_new_name.at - github.writes[0].at > 2  # not until the first job had given up
    assert len(issue.bot_comments) == 1


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_jobs_go_on_after_the_disk_was_full(github, running):
    issue = github.repo().issue(TITLE, BODY)
    slowed = github.fail(429, retry_after=1, on="POST /comments")
    github.deliver(github.event("issues", "opened", issue))
    running.wait_for(lambda: slowed.hits, "the job to be under way")
    with running.disk_full():
        assert running.get("/readyz").json()["database"] == "failed"
        assert github.deliver(github.event("issues", "edited", issue)) == 503
        time.sleep(3)
    command = issue.comment("/diagnose help")
    assert github.deliver(github.event("issue_comment", "created", command)) == 202
    running.wait_idle()
    assert (len(issue.bot_comments), bool(command.bot_reactions), running.get("/readyz").status) == (2, True, 200)
    assert running.metric("gpu_triage_failed_jobs") == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_job_whose_end_could_not_be_stored_does_not_block_its_thread(github, running):
    issue = github.repo().issue(TITLE, BODY)
    github.deliver(github.event("issues", "opened", issue))
    running.wait_idle()
    issue.repo.archived = True  # so that the job writes nothing but its own end
    slowed = github.fail(429, retry_after=1, on="GET /issues/1")
    github.deliver(github.event("issues", "edited", issue))
    running.wait_for(lambda: slowed.hits, "the job to be under way")
    with running.disk_full():
        running.wait_for(lambda: running.metric("gpu_triage_jobs_total", kind="thread") == 2, "the job to end")
        time.sleep(1)
    running.wait_idle()
    assert running.metric("gpu_triage_jobs_total", outcome="stranded") == 1
