"""A real server whose language model does not answer until the test lets it."""

from threading import Event

import pytest

from tests.bot.conversation.reports import said
from tests.bot.conversation.test_model import REPLY, report
from tests.scripted_model import TOKENS, answer

pytestmark = pytest.mark.extended


@pytest.fixture
def released(llm):
    event = Event()
    llm.otherwise = lambda _: event.wait(600) and answer()
    yield event
    event.set()


@pytest.fixture
def start(server, github, llm, project):
    def started(**settings):
        running = server(github.env() | llm.env, llm_timeout=900, job_retry_seconds=0.2, **settings)
        github.webhook_url = f"{running.url}/webhook"
        running.wait_ready()
        running.wait_idle()
        return running

    return started


def send(github, event, action, subject):
    assert github.deliver(github.event(event, action, subject, app=False)) == 202


def test_it_stops_without_the_model_and_answers_once_after_a_restart(start, github, project, llm, released):
    running = start(drain_seconds=0.2)
    issues = [report(project), report(project)]  # whose allowances are all that their author has
    for issue in issues:
        send(github, "issues", "opened", issue)
    running.wait_for(lambda: len(llm.requests) == 2, "the model to be asked")
    assert running.stop() == 0
    released.set()
    running.start()
    running.wait_idle()
    assert [said(issue) for issue in issues] == [[REPLY]] * 2
    assert running.metric("gpu_triage_model_tokens_total") == 2 * TOKENS
    assert running.metric("gpu_triage_model_answers_total", outcome="answered") == 2
    assert [record for record in running.logged() if record["level"].lower() == "error"] == []


def test_threads_that_wait_for_it_hold_neither_workers_nor_tokens(start, github, project, llm, released):
    running = start(workers=1, llm_concurrency=1, job_attempts=1, llm_daily_tokens=100_000)
    issues = [report(project, f"reporter{number}") for number in range(4)]
    for issue in issues:
        send(github, "issues", "opened", issue)
    running.wait_for(lambda: llm.requests, "the model to be asked")
    other = project.issue("Add a dark theme", "It would be nice.")
    send(github, "issue_comment", "created", other.comment("/diagnose help"))
    github.wait_for(lambda: other.bot_comments)
    assert (len(llm.requests), running.get("/readyz").status) == (1, 200)
    released.set()
    running.wait_idle()
    assert ([said(issue) for issue in issues], len(llm.requests)) == ([[REPLY]] * 4, 4)
