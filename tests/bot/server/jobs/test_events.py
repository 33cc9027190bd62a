import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from bot.server.jobs.events import Ignored, job_for
from bot.server.jobs.kinds import JOB

PROJECT = {"full_name": "example/project"}
BOT = {"login": "stale[bot]", "type": "Bot"}


def decide(event, **payload):
    job = job_for(event, {"repository": PROJECT, **payload}, lambda name: name.startswith("example/"))
    if isinstance(job, Ignored):
        return job.reason
    assert JOB.validate_python(job.model_dump(mode="json")) == job
    return job.model_dump(exclude={"at"}, exclude_defaults=True)


@pytest.mark.parametrize("event", ["issues", "issue_comment"])
def test_an_issue_event_stores_names_and_no_text(event):
    job = decide(event, issue={"number": 3, "body": "private words"}, installation={"id": 9})
    assert job == {"installation_id": 9, "ref": {"repository": "example/project", "number": 3}}


@pytest.mark.parametrize("event", ["discussion", "discussion_comment"])
def test_a_discussion_keeps_its_kind(event):
    assert decide(event, discussion={"number": 3})["ref"]["kind"] == "discussion"


def test_what_needs_no_job_has_a_reason():
    assert decide("issue_comment", issue={"number": 3, "pull_request": {}}) == "pull-request"
    assert decide("issue_comment", issue={"number": 3}, sender=BOT) == "bot-comment"
    assert decide("issues", issue={"number": 3}, repository={"full_name": "other/project"}) == "owner-not-served"
    assert decide("star", action="created") == decide("repository", action="edited") == "other-event"


def test_only_what_can_change_the_project_has_it_fetched():
    repository, fetch = PROJECT | {"default_branch": "main"}, {"repository": "example/project", "threads": False}
    for ref in "refs/heads/main", "refs/tags/v1":
        assert decide("push", ref=ref, repository=repository) == fetch
    assert decide("release", action="edited") == fetch
    assert decide("push", ref="refs/heads/try", repository=repository) == "other-event"


def test_a_thread_closed_by_a_bot_is_still_reread():
    assert decide("issues", action="closed", issue={"number": 3}, sender=BOT)["ref"]["number"] == 3


def test_only_served_owners_are_added_but_anyone_is_removed():
    both, installation = [PROJECT, {"full_name": "other/project"}], {"id": 9}
    created = decide("installation", action="created", installation=installation, repositories=both)
    assert created == {"installation_id": 9, "added": ("example/project",)}
    removed = decide(
        "installation_repositories", action="removed", installation=installation, repositories_removed=both
    )
    assert removed == {"installation_id": 9, "removed": ("example/project", "other/project")}
    assert decide("installation", action="deleted", installation=installation)["uninstalled"]
    assert decide("installation", action="suspend", installation=installation, repositories=both) == "other-event"


@pytest.mark.parametrize(
    ("changes", "previous"),
    [
        ({"repository": {"name": {"from": "old"}}}, "example/old"),
        ({"owner": {"from": {"user": {"login": "former"}}}}, "former/project"),
        ({"owner": {"from": {"organization": {"login": "former"}}}}, "former/project"),
    ],
)
def test_a_rename_or_transfer_names_the_old_repository(changes, previous):
    assert decide("repository", changes=changes)["previous_name"] == previous


def test_only_a_finished_dispatched_run_can_be_a_probe():
    run = {"id": 5, "event": "workflow_dispatch"}
    assert decide("workflow_run", action="completed", workflow_run=run)["run_id"] == 5
    assert decide("workflow_run", action="requested", workflow_run=run) == "other-event"
    assert decide("workflow_run", action="completed", workflow_run={"id": 5, "event": "push"}) == "other-event"


@pytest.mark.parametrize("name", ["../app", "example/..", "example/a/b", "example/a?b", "example/a\n", ""])
def test_a_name_that_could_change_a_url_is_refused(name):
    with pytest.raises(ValidationError):
        decide("issues", issue={"number": 3}, repository={"full_name": name})


KEYS = st.sampled_from(["action", "issue", "number", "repository", "full_name", "installation", "id", "changes"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["example/project", "deleted", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
)


@given(st.sampled_from(["issues", "installation", "repository", "workflow_run", "ping", "star"]), JSON)
def test_any_json_gives_a_job_a_reason_or_a_validation_error(event, payload):
    try:
        job = job_for(event, payload, lambda name: True)
    except ValidationError:
        return
    assert job.reason if isinstance(job, Ignored) else job.subject
