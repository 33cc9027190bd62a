import shutil
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from bot.action.cache import cached_index
from bot.cli import app
from bot.conversation import wording
from bot.conversation.config import PATH
from bot.repositories.recheck import recheck_threads
from bot.settings import Settings
from indexer.project import Projects
from indexer.threads import Thread
from knowledge.base import UserError
from tests.bot.action.runner import Runner
from tests.bot.conversation.reports import CLEAR, DRIVER, TITLE, VAGUE, ago, configure, reply_to, said
from tests.fake_github.git import commit

ADVICE = "Delete the kernel cache and rebuild."


@pytest.fixture
def runner(github, tmp_path):
    return Runner(github, tmp_path)


@pytest.mark.parametrize(
    ("kind", "event", "action"), [("issue", "issues", "opened"), ("discussion",) * 2 + ("created",)]
)
def test_a_whole_conversation_needs_no_cache(runner, project, kind, event, action):
    thread = project.issue(TITLE, VAGUE, kind=kind, at=ago(minutes=30))  # the run had to wait for a runner
    assert runner.event(event, action, thread) == f"### {kind.capitalize()} 1: Replied\n\n{reply_to(VAGUE)}"
    assert runner.event(event, action, thread).endswith("Stayed silent (`unchanged`)")
    runner.event(f"{kind}_comment", "created", thread.comment(DRIVER, "reporter"))
    assert said(thread) == [reply_to(VAGUE, DRIVER)]
    thread.bot_comments[0].delete()
    assert runner.event(event, action, thread).endswith("(`comment-deleted`)")


def test_the_real_process_runs_on_the_variables_of_actions_alone(runner, project, github, cli):
    issue = project.issue(TITLE, VAGUE)
    env = runner.env("issues", github.event("issues", "opened", issue, app=False).payload)
    cli("action", env={name: value for name, value in env.items() if name.startswith("GITHUB_")})
    assert said(issue) == [reply_to(VAGUE)]


def test_a_dry_run_writes_the_reply_to_the_summary_alone(runner, project, github):
    configure(project, mode="dry-run")
    summary = runner.event("issues", "opened", project.issue(TITLE, VAGUE))
    assert summary == f"### Issue 1: Dry run, so nothing was posted\n\n{reply_to(VAGUE)}"
    assert github.writes == []


def test_an_edit_does_not_wake_the_backlog(runner, project):
    assert runner.event("issues", "edited", project.issue(TITLE, VAGUE, at=ago(seconds=5))).endswith("(`backlog`)")
    runner.refresh()
    assert "Replied" in runner.event("issues", "edited", project.issue(TITLE, VAGUE, at=ago(seconds=-1)))


def test_a_comment_that_timed_out_after_it_was_stored_is_not_sent_again(runner, project, github):
    github.fail(504, on="POST /comments", stored=True)
    runner.event("issues", "opened", issue := project.issue(TITLE, VAGUE))
    assert (len(said(issue)), issue.bot_reactions) == (1, {"eyes"})


def test_the_cap_is_read_from_github(runner, project):
    configure(project, hourly_cap=2)
    threads = [project.discussion(TITLE, VAGUE)]
    runner.event("discussion", "created", threads[0])
    for _ in range(2):
        threads.append(project.issue(TITLE, VAGUE))
        runner.event("issues", "opened", threads[-1])
    assert [len(said(thread)) for thread in threads] == [1, 1, 0]


def test_solved_and_forget_outlast_the_cache(runner, project):
    solved = project.issue(TITLE, CLEAR, at=ago(days=30))
    advice = solved.comment(ADVICE, "bystander")
    runner.event("issue_comment", "created", solved.comment(f"/diagnose solved {advice.url}"))
    solved.comment("/diagnose forget", "bystander")
    assert runner.refresh() == "### Refreshed the index\n\n- example/project: 1 threads added, 0 updated"
    assert ADVICE in runner.similar(project)
    solved.comment("/diagnose forget")
    runner.evict()
    runner.refresh()
    assert TITLE not in runner.similar(project)
    solved.comment(f"/diagnose solved {advice.url}")
    runner.refresh()
    assert ADVICE in runner.similar(project)
    solved.delete()
    runner.event("issues", "deleted", solved)
    assert runner.asked_for_a_refresh
    runner.refresh()
    assert TITLE not in runner.similar(project)


def test_a_refresh_drops_what_was_deleted_or_transferred_though_no_event_said_so(runner, project, github):
    kept, deleted, moved = (project.issue(f"{TITLE} {word}", CLEAR) for word in ("kept", "deleted", "moved"))
    talks = [project.discussion(f"{TITLE} {word}", CLEAR) for word in ("talk", "gone")]
    runner.refresh()
    deleted.delete()
    talks[1].delete()
    moved.transfer(github.repo("example/other"))
    assert runner.refresh().endswith("- 3 deleted or transferred threads dropped")
    with cached_index(Settings(data=runner.cache)) as index:
        assert [thread.title for thread in index.store.threads()] == [kept.title, talks[0].title]


def test_a_refresh_fetches_the_project_into_the_cache_and_follows_a_new_name(runner, project, github, tmp_path):
    project.checkout, project.private = tmp_path / "source", True
    commit(project, {"main.py": ""}, tag="v1.0")
    project.issue(TITLE, CLEAR)
    runner.refresh()
    project.rename(name := "example/renamed")
    github.actions_repository = name
    runner.refresh()
    assert Projects(Settings(data=runner.cache).projects_folder).get(name).latest.version == "1.0"
    with cached_index(Settings(data=runner.cache)) as index:
        assert index.store.homes() == {name: project.id}
    assert {fetch.token for fetch in github.fetches} == {github.ACTIONS_TOKEN}


def test_a_refresh_drops_what_has_left_the_repositories_that_it_draws_on(runner, project, github):
    others = [github.repo(f"elsewhere/{name}") for name in ("library", "closing")]
    kept, deleted, _ = (repo.issue(f"Report {n}", CLEAR) for n, repo in enumerate([others[0], *others]))
    configure(project, also_search=[repo.name for repo in others])
    runner.refresh()
    deleted.delete()
    others[1].private = True
    with pytest.raises(UserError, match="also_search: elsewhere/closing"):
        runner.refresh()
    with cached_index(Settings(data=runner.work / "data")) as index:
        assert [thread.title for thread in index.store.threads()] == [kept.title]


async def test_the_search_for_deleted_threads_goes_on_where_its_requests_ended(project, bot, index, data):
    issues = [project.issue(f"Report {number}", "") for number in range(150)]
    index.save(Thread(title="", repository=project.name, number=one.number, node_id=one.node_id) for one in issues)
    issues[0].delete()
    issues[-1].delete()
    repository = await bot.client.repository(project.name)
    assert [await recheck_threads(repository.limited(2), data) for _ in range(3)] == [1, 1, 0]


def test_a_run_asks_for_a_refresh_while_the_index_is_missing_or_old(runner, project):
    runner.event("issues", "opened", project.issue(TITLE, VAGUE))
    assert runner.asked_for_a_refresh
    runner.refresh()
    runner.event("issues", "opened", project.issue(TITLE, VAGUE))
    assert not runner.asked_for_a_refresh
    with cached_index(Settings(data=runner.cache)) as index:
        index.store.set_cursor(project.name, "refreshed", ago(days=1).isoformat())
    runner.event("issues", "opened", project.issue(TITLE, VAGUE))
    assert runner.asked_for_a_refresh


def sql(statement):
    def damage(file):
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute(statement)

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda file: file.write_bytes(file.read_bytes()[:20_000]), id="cut short"),
        pytest.param(lambda file: file.write_text("<html>Bad gateway</html>" * 100), id="no database"),
        pytest.param(sql("UPDATE case_contents SET thread = '{'"), id="a thread"),
        pytest.param(sql("UPDATE repositories SET template = '['"), id="a column"),
        pytest.param(sql("UPDATE index_version SET version_num = '9999'"), id="from a newer release"),
    ],
)
def test_with_a_damaged_cache_a_run_replies_and_the_refresh_rebuilds_it(runner, project, damage):
    solved = project.issue(TITLE, CLEAR, at=ago(days=30))
    solved.comment(f"/diagnose solved {solved.comment(ADVICE, 'bystander').url}")
    runner.refresh()
    damage(runner.cache / "gpu-triage.sqlite")
    issue = project.issue(TITLE, VAGUE)
    assert "Only the known fixes were used" in runner.event("issues", "opened", issue)
    assert (said(issue), runner.asked_for_a_refresh) == ([reply_to(VAGUE)], True)
    assert "2 threads added" in runner.refresh()
    assert ADVICE in runner.similar(project)
    assert "damaged" not in runner.refresh()
    assert [file.name for file in runner.cache.iterdir()] == ["gpu-triage.sqlite"]


def test_without_the_model_a_run_replies_and_a_refresh_keeps_what_it_read(runner, project, monkeypatch, tmp_path):
    project.issue(TITLE, CLEAR, at=ago(days=30))
    monkeypatch.setenv("GPU_TRIAGE_MODEL", str(tmp_path / "missing"))
    with pytest.raises(UserError, match="is not a folder with a sentence-transformers model"):
        runner.refresh()
    shutil.copytree(runner.work / "data", runner.cache, dirs_exist_ok=True)
    issue = project.issue(TITLE, VAGUE)
    assert "is not a folder" in runner.event("issues", "opened", issue)
    assert said(issue) == [reply_to(VAGUE)]
    monkeypatch.delenv("GPU_TRIAGE_MODEL")
    assert "1 threads added" in runner.refresh()
    assert f"{project.url}/issues/1" in runner.similar(project)


def test_a_refresh_keeps_to_its_requests_and_the_next_goes_on(runner, project, github):
    configure(project, also_search=[f"other/library-{number}" for number in range(10)])
    libraries = [github.repo(f"other/library-{number}") for number in range(10)]
    for hours in range(350, 0, -1):
        libraries[0].issue(TITLE, CLEAR, at=ago(hours=hours), kind="issue" if hours in (100, 1) else "pull")
    for _ in range(2):
        github.requests.clear()
        assert "library-0: 1 threads added" in runner.refresh("--max-requests", "100")
        assert len([seen for seen in github.requests if "library-0" in seen.path]) <= 4 < len(github.requests) <= 100


def test_a_refresh_fails_on_a_mistake_in_the_settings_after_doing_its_work(runner, project):
    project.issue(TITLE, VAGUE)
    project.files[PATH] = "cutof = 1"
    with pytest.raises(UserError, match="cutof: not a setting"):
        runner.refresh()
    assert "1 threads added" in runner.summary


def test_other_events_are_nothing_to_do(runner, project, github):
    assert runner.run("push", {"ref": "main"}) == "### Nothing to do (`other-event`)"
    assert runner.event("issue_comment", "created", project.pull().comment("/diagnose")).endswith("(`pull-request`)")
    assert github.requests == []


def test_mistakes_in_calling_it_are_named(runner):
    with pytest.raises(UserError, match="is not the payload of an event named issues: repository"):
        runner.run("issues", {})
    with pytest.raises(UserError, match="GITHUB_TOKEN is not set"):
        CliRunner().invoke(app, ["action"], env=runner.env("issues", {}) | {"GITHUB_TOKEN": ""}, catch_exceptions=False)


def test_in_review_the_summary_holds_the_draft_and_a_command_posts_it_once(runner, project):
    configure(project, mode="review")
    issue = project.issue(TITLE, VAGUE)
    assert runner.event("issues", "opened", issue).endswith(f"posts (`review`)\n\n{reply_to(VAGUE)}")
    assert said(issue) == []
    command = issue.comment("/diagnose approve")
    for _ in range(2):
        runner.event("issue_comment", "created", command)
    assert (said(issue), command.bot_reactions) == ([reply_to(VAGUE)], {"eyes"})


def test_an_approval_that_the_reporter_overtook_posts_no_diagnosis(runner, project):
    configure(project, mode="review")
    issue = project.issue(TITLE, VAGUE)
    command = issue.comment("/diagnose approve")
    issue.comment(DRIVER, "reporter")
    assert reply_to(VAGUE, DRIVER) in runner.event("issue_comment", "created", command)
    assert said(issue) == [wording.OVERTAKEN]


def test_a_withdrawal_and_a_removed_label_hold_with_no_cache(runner, project):
    configure(project, cause_labels={"stale-kernels": "kernels"})
    runner.event("issues", "opened", issue := project.issue(TITLE, CLEAR))
    assert issue.labels == ["kernels"]
    issue.edit(labels=[])
    runner.event("issues", "edited", issue)
    assert issue.labels == []
    runner.event("issue_comment", "created", issue.comment("/diagnose wrong"))
    runner.event("issue_comment", "created", issue.comment(DRIVER, "reporter"))
    assert said(issue) == [wording.CALLED_WRONG]
