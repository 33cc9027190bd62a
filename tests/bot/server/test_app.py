"""One real server, running as a GitHub App against the fake. Each test has an owner of its own."""

import json
from itertools import pairwise

import pytest

from bot.settings import Settings
from bot.state.journal import Journal
from bot.state.opening import open_index
from tests.bot.server.reports import BODY, TITLE, found, solved_issue
from tests.fake_github.fake import FakeGitHub
from tests.server import Server

WRITE_INTERVAL = 0.2


@pytest.fixture(scope="module")
def github(tmp_path_factory):
    with FakeGitHub(tmp_path_factory.mktemp("github")).running() as fake:
        yield fake
    assert not fake.violations


@pytest.fixture(scope="module")
def running(github, tmp_path_factory):
    quick = {"job_attempts": 2, "job_retry_seconds": 0.05, "github_write_interval": WRITE_INTERVAL}
    with Server(tmp_path_factory.mktemp("data"), github.env(app=True), mode="auto", **quick) as running:
        github.webhook_url = f"{running.url}/webhook"
        running.wait_ready()
        running.wait_idle()
        yield running


@pytest.fixture
def send(github, running):
    def send(*event, **more):
        assert github.deliver(github.event(*event, **more)) == 202
        running.wait_idle()

    return send


@pytest.fixture
def stored(running):
    """The titles in the index, and the actions in the journal, of a repository."""
    index = open_index(Settings(data=running.data))
    journal = Journal(index.engine)
    yield lambda name: (
        [thread.title for thread in index.store.threads(name)],
        [entry.action for entry in journal.entries(repository=name)],
    )
    index.engine.dispose()


def test_an_opened_issue_gets_one_comment(github, running, send):
    issue = github.repo("first/project").issue(TITLE, BODY)
    send("issues", "opened", issue)
    send("issues", "opened", issue)

    [comment] = issue.bot_comments
    assert comment.author == github.APP_LOGIN
    assert "sm_120" in comment.body
    tokens = [seen for seen in github.requests if seen.path.endswith(f"/{issue.repo.installation_id}/access_tokens")]
    assert len(tokens) == 1
    [line] = [line for line in running.logged("replied") if line["subject"] == "first/project#1"]
    assert (line["action"], line["cause"]) == ("posted", "arch-not-built")
    assert running.metric("gpu_triage_replies_total", action="posted") >= 1
    assert running.metric("gpu_triage_job_latency_seconds_count", kind="thread") >= 2
    assert running.metric("gpu_triage_acknowledge_seconds_count") >= 2


def test_a_silence_is_logged_and_counted_with_its_reason(github, running, send):
    issue = github.repo("quiet/project").issue("Add a dark theme", "It would be easier on the eyes.")
    send("issues", "opened", issue)
    assert issue.bot_comments == []
    [line] = [line for line in running.logged("kept silent") if line["subject"] == "quiet/project#1"]
    assert running.metric("gpu_triage_silences_total", reason=line["reason"]) >= 1


def test_a_burst_of_issues_and_discussions_is_answered_at_the_set_pace(github, running):
    repo = github.repo("burst/project")
    threads = [make(TITLE, BODY) for make in (repo.issue, repo.discussion) * 2]
    already = len(github.writes)
    for thread in threads:
        github.deliver(
            github.event(*(("issues", "opened") if thread.kind == "issue" else ("discussion", "created")), thread)
        )
    running.wait_idle()
    assert [len(thread.bot_comments) for thread in threads] == [1] * 4
    assert min(later.at - earlier.at for earlier, later in pairwise(github.writes[already:])) >= WRITE_INTERVAL


def test_a_job_that_keeps_failing_is_visible_and_can_be_retried(github, running, send, cli):
    issue = github.repo("failing/project").issue(TITLE, BODY)
    fault = github.fail(500, rate=1, on="/failing/")
    send("issues", "opened", issue)
    assert running.metric("gpu_triage_failed_jobs") == 1
    [failed] = json.loads(cli("--data", running.data, "jobs", "--json").stdout)["failed"]
    assert failed["subject"] == "thread: failing/project#1"
    assert "500" in failed["error"]

    github.faults.remove(fault)
    cli("--data", running.data, "jobs", "--retry", failed["id"])
    running.wait_idle()
    assert len(issue.bot_comments) == 1
    assert cli("--data", running.data, "jobs", "--retry-all").stdout == "0 waiting, 0 retrying, 0 running, 0 failed\n"


def test_jobs_says_so_where_no_server_has_run(cli, tmp_path):
    assert "has never run there" in cli("jobs", ok=False).stderr
    assert not (tmp_path / "data").exists()


def test_installing_backfills_without_posting_and_uninstalling_removes_everything(github, running, send, stored):
    repo, bystander = github.repo("installed/project"), github.repo("bystander/project").issue(TITLE, BODY)
    old = solved_issue(repo, "The quantiser crashes on odd shapes")
    old.edit(at=old.created_at.replace(year=2020))
    send("installation", "created", repo)
    assert old.url in found(running, "quantiser odd shapes")
    assert old.bot_comments == []

    new = repo.issue(TITLE, BODY)
    send("issues", "opened", new)
    send("issues", "opened", bystander)
    assert stored(repo.name) == ([old.title, TITLE], ["posted"])

    late = github.event("issues", "edited", new)
    repo.installed = False
    github.suspended.add(repo.owner)
    github.expire_tokens()
    send("installation", "deleted", repo)
    assert github.deliver(late) == 202
    running.wait_idle()
    assert stored(repo.name) == ([], [])
    assert stored(bystander.repo.name) == ([TITLE], ["posted"])
    assert running.metric("gpu_triage_failed_jobs") == 0


def test_a_backfill_under_way_stops_when_its_repository_is_removed(github, running, send, stored):
    repo = github.repo("brief/project")
    solved_issue(repo, "Hangs at start")
    # The server knows its installation, so only the backfill's process asks for it.
    stuck = github.fail("hang", rate=1, on="GET /repos/brief/project/installation")
    github.deliver(github.event("installation_repositories", "added", repo))
    running.wait_for(lambda: stuck.hits, "the backfill")
    repo.installed = False
    send("installation_repositories", "removed", repo)
    github.faults.remove(stuck)
    assert stuck.hits == 1
    send("issues", "opened", repo.issue(TITLE, BODY))  # late, and the installation can still read what is public
    assert stored(repo.name) == ([], [])
    assert running.metric("gpu_triage_failed_jobs") == 0


def test_a_repository_is_followed_as_it_goes_private_is_renamed_and_is_deleted(github, running, send, stored):
    repo = github.repo("changing/project")
    issue = solved_issue(repo, "The tokeniser deadlocks after a fork")
    send("issues", "closed", issue)
    assert issue.url in found(running, "tokeniser deadlocks")

    repo.has_issues = False  # leaves nothing to the backfill that the first rereading starts
    repo.private = True
    send("repository", "privatized", repo)
    assert issue.url not in found(running, "tokeniser deadlocks")
    send("repository", "publicized", repo)  # a late event; GitHub still says that it is private
    assert issue.url not in found(running, "tokeniser deadlocks")
    repo.private = False
    send("repository", "publicized", repo)
    assert issue.url in found(running, "tokeniser deadlocks")

    repo.rename("changing/renamed")
    send("repository", "renamed", repo, changes={"repository": {"name": {"from": "project"}}})
    assert (stored("changing/project")[0], stored("changing/renamed")[0]) == ([], [issue.title])
    send("repository", "deleted", repo)
    assert stored("changing/renamed") == ([], [])


@pytest.mark.parametrize("action", ["privatized", "deleted"])
def test_a_job_that_is_overtaken_leaves_nothing_public_behind(github, running, send, action):
    issue = github.repo(f"{action}/project").issue(f"{TITLE}, soon {action}", BODY)
    slowed = github.fail(429, retry_after=1, on="POST /comments")
    github.deliver(github.event("issues", "opened", issue))
    running.wait_for(lambda: slowed.hits, "the job to have read the thread")
    send("repository", action, issue.repo)
    assert issue.url not in found(running, issue.title)


def test_a_finished_workflow_run_reaches_the_probes(running):
    run = {"action": "completed", "workflow_run": {"id": 7, "event": "workflow_dispatch"}}
    assert running.deliver("workflow_run", run | {"repository": {"full_name": "example/runners"}}).status == 202
    running.wait_idle()
    assert running.metric("gpu_triage_jobs_total", kind="workflow-run", outcome="done") == 1


def test_every_log_line_is_json_and_holds_no_secret(github, running):
    running.get("/?q=a-pasted-log")
    log = "".join(running.lines)
    assert len(running.logged()) == log.count("\n")
    assert [secret for secret in (github.webhook_secret, "a-pasted-log", *github.tokens) if secret in log] == []
