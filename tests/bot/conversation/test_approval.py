"""An approval posts the words that the maintainer read, and nothing that has been taken back since."""

import pytest

from bot.conversation import wording
from bot.github import GitHubError
from bot.state.drafts import Drafts
from bot.state.feedback import FeedbackStore
from tests.bot.conversation.reports import CLEAR, DECISIVE, TITLE, VAGUE, configure, reply_to, said
from tests.bot.conversation.test_safety import SECRET, solved_in

NO_NINJA = "RuntimeError: Ninja is required to load C++ extensions"


@pytest.fixture
def drafts(journal):
    return Drafts(journal.engine)


@pytest.fixture
async def issue(bot, project):
    configure(project, mode="review")
    await bot(issue := project.issue(TITLE, VAGUE))
    return issue


async def test_a_draft_that_was_rewritten_must_be_read_again(bot, issue):
    issue.comment(DECISIVE, "reporter")
    await bot(issue)
    issue.comment("/diagnose approve")
    await bot(issue)
    assert said(issue) == [wording.OVERTAKEN]
    issue.comment("/diagnose approve")
    await bot(issue)
    assert said(issue) == [wording.OVERTAKEN, reply_to(VAGUE, DECISIVE)]


@pytest.mark.parametrize("latest", [True, False])
async def test_a_command_may_name_the_version_that_was_read(bot, issue, drafts, latest):
    (first,) = drafts.open()
    issue.comment(DECISIVE, "reporter")
    await bot(issue)
    (second,) = drafts.open()
    issue.comment(f"/diagnose approve {(second if latest else first).version}")
    await bot(issue)
    assert said(issue) == [second.text if latest else wording.OVERTAKEN]


@pytest.mark.parametrize("how", ["command", "page"])
@pytest.mark.parametrize("change", ["edit", "delete", "delete the thread"])
async def test_a_quote_that_was_taken_back_unseen_is_not_posted(bot, project, drafts, how, change):
    await solved_in(bot, project)
    (earlier,) = project.listed("issue")
    configure(project, mode="review")
    await bot(issue := project.issue(TITLE, CLEAR))
    (draft,) = drafts.open()
    assert SECRET in draft.text
    fix = earlier.comments[0]
    {"edit": lambda: fix.edit("Rebuild."), "delete": fix.delete, "delete the thread": earlier.delete}[change]()
    assert issue.comment("/diagnose approve") if how == "command" else drafts.approve(draft, None)
    await bot(issue)
    (waiting,) = drafts.open()
    assert SECRET not in "".join([*said(issue), waiting.text])
    assert waiting.state == "waiting"


async def test_a_rejection_outlasts_another_cause(bot, project, drafts):
    configure(project, disabled_causes=["stale-kernels", "toolchain-mismatch"])
    await bot(issue := project.issue(TITLE, CLEAR))
    assert drafts.reject(*drafts.open())
    issue.edit(body=NO_NINJA)
    assert await bot(issue) == ["disabled-cause"]
    configure(project)
    issue.edit(body=CLEAR)
    assert (await bot(issue), said(issue), drafts.open()) == (["rejected"], [], [])


@pytest.mark.parametrize("obstacle", ["archived", 403, 422])
async def test_an_approved_draft_that_cannot_be_posted_waits_again(bot, project, issue, github, drafts, obstacle):
    assert drafts.approve(*drafts.open(), "In my words.")
    if obstacle == "archived":
        project.archived = True
        await bot(issue)
    else:
        github.fail(obstacle, on="POST /comments", message="Not allowed")
        with pytest.raises(GitHubError):
            await bot(issue)
    (draft,) = drafts.open()
    assert (draft.state, draft.reason, draft.edited, said(issue)) == ("waiting", "post-refused", "In my words.", [])


@pytest.mark.parametrize("edited", [None, "In my words."])
async def test_feedback_tells_a_rewritten_reply_from_an_unchanged_one(bot, issue, journal, drafts, edited):
    assert drafts.approve(*drafts.open(), edited)
    await bot(issue)
    row = FeedbackStore(journal.engine).get(issue.ref, "stale-kernels")
    assert (row.approved, row.edited, row.written_by, row.confidence) == (True, bool(edited), "rules", "medium")
