"""What is deleted on GitHub, or forgotten, leaves everything that quoted it."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from bot.repositories.recheck import recheck_threads
from bot.server.backup import back_up
from bot.settings import Settings
from bot.state.drafts import Drafts
from bot.state.scrubbing import STRUCK, strike_retracted
from bot.state.tables import answers
from indexer.cases import Scope
from tests.bot.conversation.reports import CLEAR, TITLE, ago, configure, said

ADVICE = "Delete the folder named quokka-cache and rebuild the kernels."


@pytest.fixture
async def quoted(project, bot, data):
    """A solved thread, quoted in one posted reply, one draft and one answer of a model."""
    configure(project, min_confidence="likely")
    solved = project.issue(TITLE, CLEAR, at=ago(days=9))
    solved.advice = solved.comment(ADVICE, at=ago(days=8))
    solved.comment("That worked, thanks!", "reporter", at=ago(days=7))
    solved.close(at=ago(days=7))
    await bot(solved)
    await bot(posted := project.issue(TITLE, CLEAR))
    await bot(posted)  # its stored copy now has our comment
    configure(project, mode="review")
    await bot(waiting := project.issue(TITLE, CLEAR))
    assert ADVICE in said(posted)[0] and ADVICE in Drafts(data.index.engine).open()[0].text
    (case,) = data.store.cases(Scope(), number=solved.number)
    answer = {"basis": "b", "at": datetime.now(UTC), "cites": [case.id], "answer": {"headline": "Clear the quokka."}}
    with data.index.engine.begin() as connection:
        connection.execute(answers.insert().values(repository_key=project.name, number=waiting.number, **answer))
    return solved, posted, waiting


CHANGES = {
    "thread deleted": lambda solved, data: solved.delete(),
    "comment deleted": lambda solved, data: solved.advice.delete(),
    "comment edited": lambda solved, data: vars(solved.advice).update(body="Rebuild the kernels.", updated_at=ago()),
    "forgotten": lambda solved, data: data.store.forget(solved.ref),
}


@pytest.mark.parametrize("change", CHANGES)
async def test_no_backup_holds_the_words_though_no_event_came(quoted, bot, data, tmp_path, change):
    solved, posted, waiting = quoted
    CHANGES[change](solved, data)
    await recheck_threads(await bot.client.repository(solved.repo.name), data)
    assert strike_retracted(data.index.engine) == [waiting.ref]
    await bot(posted), await bot(waiting)

    assert [entry.reply for entry in data.journal.entries(number=posted.number, actions=["posted"])] == [STRUCK]
    (draft,) = Drafts(data.index.engine).open()
    assert "make kernels" in draft.text
    await asyncio.to_thread(back_up, Settings(data=tmp_path / "data"), tmp_path / "backup")
    assert b"quokka" not in (tmp_path / "backup").read_bytes()


async def test_the_journal_keeps_no_words_of_a_forgotten_thread(quoted, bot, data):
    _, posted, _ = quoted
    posted.comment("/diagnose forget")
    await bot(posted)
    strike_retracted(data.index.engine)
    posted.close()
    await bot(posted)
    entries = data.journal.entries(number=posted.number)
    assert ({entry.title for entry in entries}, {entry.reply for entry in entries} - {None}) == ({""}, {STRUCK})


async def test_new_comments_and_edits_of_other_words_strike_nothing(quoted, bot, data):
    solved, _, _ = quoted
    chatter = solved.comment("My neighbour saw this on a rented machine.", "bystander")
    await bot(solved)
    chatter.edit("Never mind.", at=ago() + timedelta(seconds=1))
    await bot(solved)
    assert strike_retracted(data.index.engine) == []
    assert STRUCK not in [entry.reply for entry in data.journal.entries()]


async def test_an_approval_does_not_outlast_the_quote_but_a_maintainer_s_own_words_do(quoted, data):
    solved, _, _ = quoted
    drafts = Drafts(data.index.engine)
    drafts.approve(drafts.open()[0], "Please rebuild.")
    data.store.forget(solved.ref)
    strike_retracted(data.index.engine)
    (draft,) = drafts.open()
    assert (draft.state, draft.text, draft.edited) == ("waiting", STRUCK, "Please rebuild.")
    with data.index.engine.connect() as connection:
        assert connection.execute(select(answers.c.answer, answers.c.cites)).all() == [({}, [])]


async def test_an_anonymous_recheck_keeps_the_fix_that_only_a_token_shows(github, project, bot, data):
    (issue := project.issue(TITLE, CLEAR)).close(fixed_by=project.pull("The fix", merged_at=ago()))
    await bot(issue)
    async with github.connect(token=None) as client:
        await recheck_threads(await client.repository(project.name), data)
    assert [case.resolution.basis for case in data.store.export()] == ["pull-request"]
