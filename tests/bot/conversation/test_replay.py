"""`forget` and `solved` hold in a database that has no record of them: a restored one, or a new one."""

import pytest

from bot.settings import Settings
from bot.state.opening import open_index
from bot.state.scrubbing import strike_retracted
from indexer.cases import Scope
from tests.bot.conversation.reports import CLEAR, TITLE, ago

ADVICE = "Delete the folder named quokka-cache."


@pytest.fixture
async def stored(project, bot):
    """As the backup has it."""
    issue = project.issue(TITLE, CLEAR, at=ago(days=90))
    issue.advice = issue.comment(ADVICE, "bystander", at=ago(days=89))
    await bot(issue)
    return issue


async def ran_elsewhere(bot, issue, command):
    """All that is left of the run is our reaction."""
    comment = issue.comment(command)
    repository = await bot.client.repository(issue.repo.name)
    thread = await repository.thread(issue.ref)
    await repository.react(thread, thread.comments[-1], "eyes")
    return comment


async def test_a_forget_that_came_after_the_backup_holds(stored, bot, index, journal):
    await ran_elsewhere(bot, stored, "/diagnose forget")
    await bot(stored)
    assert index.store.cases(Scope()) == []

    strike_retracted(index.engine)
    stored.close()
    await bot(stored)
    assert index.store.cases(Scope()) == []
    assert [entry.reason for entry in journal.entries(actions=["command"])] == ["forget"]
    assert {entry.title for entry in journal.entries()} == {""}


async def test_it_holds_however_long_ago_it_was_given(stored, bot, index):
    stored.comment("/diagnose forget", at=ago(days=80))
    await bot(stored)
    assert index.store.cases(Scope()) == []


async def test_the_last_command_decides(stored, bot, index):
    await ran_elsewhere(bot, stored, "/diagnose forget")
    await ran_elsewhere(bot, stored, f"/diagnose solved {stored.advice.url}")
    await bot(stored)
    (case,) = index.store.cases(Scope())
    assert case.resolution.url == stored.advice.url


async def test_an_outsider_s_command_and_an_edited_one_are_not_replayed(stored, bot, index):
    stored.comment("/diagnose forget", "bystander", at=ago(days=80))
    stored.comment("Looking into it.", at=ago(days=79)).edit("/diagnose forget")
    await bot(stored)
    assert len(index.store.cases(Scope())) == 1


async def test_tidying_a_forget_away_does_not_revive_an_earlier_solved(stored, bot, index):
    stored.comment(f"/diagnose solved {stored.advice.url}")
    await bot(stored)
    forget = stored.comment("/diagnose forget")
    await bot(stored)
    forget.delete()
    await bot(stored)
    assert index.store.cases(Scope()) == []


def test_indexing_afresh_leaves_a_forgotten_thread_out(project, github, cli, tmp_path):
    forgotten, kept = (project.issue(f"{TITLE} {word}", CLEAR) for word in ("forgotten", "kept"))
    forgotten.comment("/diagnose forget")
    advice = kept.comment(ADVICE, "bystander")
    kept.comment(f"/diagnose solved {advice.url}")
    kept.comment("/diagnose forget", "bystander")
    cli("index", project.name, env=github.env())
    (case,) = open_index(Settings(data=tmp_path / "data")).store.cases(Scope())
    assert (case.title, case.resolution.url) == (kept.title, advice.url)


async def test_an_outsider_s_command_costs_one_look_at_their_permission(stored, bot, github):
    stored.comment("/diagnose forget", "bystander")
    github.requests.clear()
    await bot(stored)
    assert len([seen for seen in github.requests if seen.path.endswith("/bystander/permission")]) == 1
