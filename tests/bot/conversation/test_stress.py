"""Logs that cannot be fetched, crowds, late comments, lost entries and many fix files."""

import asyncio

import pytest

from bot.github import GitHubError
from bot.state.journal import Journal
from bot.triage import pipeline as triage
from tests.bot.conversation.reports import CLEAR, DECISIVE, DRIVER, FIX, TITLE, VAGUE, configure, reply_to, said
from tests.bot.conversation.test_safety import solved_in

LOG = "step 1\nfused kernel fault in attention\n"


class Killed(Exception):
    pass


class Dying(Journal):
    """The process ends just before the entry about this comment is stored."""

    def __init__(self, engine, url):
        super().__init__(engine)
        self.url = url

    def record(self, *entries):
        if any(entry.url == self.url for entry in entries):
            raise Killed
        super().record(*entries)


@pytest.fixture
async def logged(bot, project, github):
    """An issue whose error is only in its log, with our reply."""
    await bot(issue := project.issue(TITLE, f"See {github.attach('train.log', LOG)}"))
    assert said(issue) == [reply_to(issue.body, LOG)]
    return issue


@pytest.mark.parametrize("fault", [429, 502, "drop"])
async def test_a_log_that_cannot_be_fetched_just_now_changes_nothing_until_it_can(bot, logged, github, fault):
    logged.comment(DRIVER, "reporter")
    github.fail(fault, rate=1, on="train.log")
    with pytest.raises(GitHubError) as raised:
        await bot(logged)
    assert (raised.value.transient, said(logged)) == (True, [reply_to(logged.body, LOG)])
    github.faults.clear()
    await bot(logged)
    assert said(logged) == [reply_to(logged.body, LOG, DRIVER)]


async def test_a_log_that_is_gone_takes_nothing_back(bot, logged, github):
    logged.comment("Any news?", "reporter")
    github.fail(404, rate=1, on="train.log")
    assert (await bot(logged), said(logged)) == (["log-unread"], [reply_to(logged.body, LOG)])


async def test_the_reporter_is_told_of_a_log_that_cannot_be_read(bot, project, github):
    configure(project, cutoff=1)
    binary = github.attach("dump.log", b"\x7fELF\x00\x00\x01\x02" * 100)
    alone, beside = project.issue("It stops on my GPU", binary), project.issue(TITLE, f"{VAGUE}\n\n{binary}")
    for issue in (alone, beside):
        await bot(issue)
    note = (
        "**I could not read `dump.log`.** I can open only public text files of up to 1,000,000 bytes. "
        "Please paste the lines around the first error."
    )
    assert (said(alone), said(beside)) == ([note], [f"{reply_to(beside.body)}\n\n{note}"])
    alone.comment(VAGUE, "reporter")
    await bot(alone)
    assert said(alone)[0].startswith("**Possible cause")


@pytest.mark.parametrize("remark", ["Same here.", "/diagnose"])
@pytest.mark.parametrize("listed", [True, False])
async def test_a_crowd_costs_its_pages_and_a_few_requests(bot, project, github, remark, listed):
    issue = project.issue(TITLE, VAGUE)
    issue.comment("Rebuild the kernels.")
    for number in range(300):
        issue.comment(remark, f"user{number}")
    if not listed:
        github.fail(404, rate=1, on="/collaborators", pages_over=30)
    assert (await bot(issue))[-1] == "maintainer-answered"
    assert sum("/collaborators" in seen.path for seen in github.requests) <= (1 if listed else 41)


@pytest.mark.parametrize("kind", ["issue", "discussion"])
@pytest.mark.parametrize("command", [None, "/diagnose help"])
async def test_a_comment_that_github_stored_late_is_removed_when_it_is_seen(bot, project, kind, command):
    configure(project, mode="on-command" if command else "auto")
    thread = project.issue(TITLE, VAGUE, kind=kind)
    if command:
        thread.comment(command)
    await bot(thread)
    (first,) = thread.bot_comments
    thread.comment(first.body, first.author)
    await bot(thread)
    assert thread.bot_comments == [first]


async def test_a_command_whose_entry_was_lost_to_a_kill_reaches_the_journal(start_bot, project, journal):
    configure(project, mode="on-command")
    issue = project.issue(TITLE, VAGUE)
    commands = [issue.comment("/diagnose help"), issue.comment("/diagnose")]
    for command in commands:
        with pytest.raises(Killed):
            await (await start_bot(journal=Dying(journal.engine, command.url)))(issue)
    await (await start_bot())(issue)
    recorded = [(entry.url, entry.reply) for entry in reversed(journal.entries(actions=["command"]))]
    assert recorded == [(command.url, answer) for command, answer in zip(commands, said(issue), strict=True)]


async def test_replicas_share_the_hourly_cap(start_bot, project):
    configure(project, hourly_cap=3, cutoff=1)
    replicas = [await start_bot() for _ in range(3)]
    outcomes = await asyncio.gather(*(bot(project.issue(TITLE, VAGUE)) for bot in replicas * 2))
    assert sorted(outcomes) == [["hourly-cap"]] * 3 + [["posted"]] * 3


async def test_only_a_fix_file_that_changed_is_fetched_again(start_bot, bot, project, github):
    project.files |= {f"fixes/other-{n}.toml": FIX.replace("fused kernel", f"part {n}") for n in range(20)}
    await bot(project.issue("Licence", "Which one is it?"))
    project.files["fixes/stale-kernels.toml"] = FIX.replace("Rebuild them.", "Make them anew.")
    github.requests.clear()
    await (await start_bot())(issue := project.issue(TITLE, CLEAR))
    assert [seen.path.rpartition("/")[2] for seen in github.requests if "/fixes/" in seen.path] == [
        "stale-kernels.toml"
    ]
    assert "Make them anew." in said(issue)[0]


async def test_an_event_renders_its_reply_once(bot, project, monkeypatch):
    configure(project, mode="on-command")
    await solved_in(bot, project)
    configure(project, cause_labels={"stale-kernels": "kernels"})
    rendered, render = [], triage.render_reply
    monkeypatch.setattr(triage, "render_reply", lambda *what, **how: rendered.append(1) or render(*what, **how))
    issue = project.issue(TITLE, VAGUE)
    for events, (body, author) in enumerate(
        [("Hm.", "bystander"), (DECISIVE, "reporter"), ("/diagnose", "maintainer")]
    ):
        issue.comment(body, author)
        await bot(issue)
        assert len(rendered) == events + 1
