from indexer.cases import Scope
from indexer.storage import preparing
from tests.bot.conversation.reports import CLEAR, TITLE, VAGUE, said


def known(index):
    return [(case.url, case.state, case.resolution and case.resolution.url) for case in index.store.cases(Scope())]


async def test_the_index_follows_a_thread_from_opening_to_deletion(bot, project, index, journal):
    await bot(issue := project.issue(TITLE, VAGUE))
    assert known(index) == [(issue.url, "open", None)]
    pull = project.pull("Rebuild the kernels on start")
    pull.merged_at = pull.created_at
    issue.close(fixed_by=pull)
    await bot(issue)
    assert known(index) == [(issue.url, "closed", pull.url)]
    issue.reopen()
    issue.edit(body=CLEAR)
    await bot(issue)
    assert known(index) == [(issue.url, "open", None)]
    assert index.store.cases(Scope())[0].problem == CLEAR
    issue.delete()
    assert await bot(issue) == ["deleted"]
    assert (known(index), journal.entries()) == ([], [])


async def test_an_accepted_answer_is_quoted_in_the_next_report(bot, project):
    discussion = project.discussion(TITLE, CLEAR)
    discussion.edit(answer=discussion.comment("Delete the kernel cache and rebuild."))
    await bot(discussion)
    await bot(issue := project.issue(TITLE, CLEAR))
    assert "> Delete the kernel cache and rebuild." in said(issue)[0]


async def test_a_transferred_thread_moves_in_the_index_and_gets_no_second_comment(bot, project, github, index):
    await bot(issue := project.issue(TITLE, VAGUE))
    old = issue.ref
    issue.transfer(github.repo("example/other", files=project.files))
    assert await bot(old) == ["transferred"]
    assert known(index) == [(issue.url, "open", None)]
    assert await bot(issue) == ["unchanged"]


async def test_the_reply_does_not_wait_for_learning(bot, project, index, monkeypatch):
    issue, seen = project.issue(TITLE, VAGUE), []
    monkeypatch.setattr(index, "learn", lambda *_, **__: seen.append(len(issue.bot_comments)))
    await bot(issue)
    assert seen == [1]


async def test_a_report_is_not_read_again_to_be_learned(bot, project, index, monkeypatch):
    monkeypatch.delattr(preparing, "read_clipped")
    await bot(issue := project.issue(TITLE, CLEAR))
    assert known(index) == [(issue.url, "open", None)]
