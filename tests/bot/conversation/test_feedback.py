import pytest
from sqlalchemy import update

from bot.conversation import wording
from bot.state.feedback import FeedbackStore
from bot.state.tables import feedback as rows
from tests.bot.conversation.reports import CLEAR, DECISIVE, DRIVER, TITLE, VAGUE, ago, configure, reply_to, said


@pytest.fixture
def store(journal):
    return FeedbackStore(journal.engine)


@pytest.fixture
async def issue(bot, project):
    """One with our reply."""
    await bot(issue := project.issue(TITLE, VAGUE))
    return issue


def counts(store):
    """Replies, helped and wrong."""
    (row,) = store.all()
    assert row.fix == "stale-kernels"
    return tuple(map(row.outcomes.count, ("posted", "helped", "wrong")))


async def test_wrong_withdraws_the_diagnosis_until_a_new_one_is_asked_for(bot, issue, store):
    command = issue.comment("/diagnose wrong")
    assert await bot(issue) == ["wrong"]
    command.delete()
    issue.comment(DECISIVE, "reporter")
    assert (await bot(issue), said(issue), counts(store)) == (["withdrawn"], [wording.CALLED_WRONG], (1, 0, 1))
    issue.comment("/diagnose")
    await bot(issue)
    assert said(issue) == [wording.CALLED_WRONG, reply_to(VAGUE, DECISIVE, asked=True)]


async def test_wrong_withdraws_the_follow_up_too_and_only_a_maintainer_may_say_it(bot, issue):
    issue.comment(DECISIVE, "reporter")
    issue.comment("/diagnose wrong", "reporter")
    await bot(issue)
    assert said(issue)[0] == reply_to(VAGUE, DECISIVE)
    issue.comment("/diagnose wrong")
    await bot(issue)
    assert said(issue) == [wording.CALLED_WRONG] * 2


@pytest.mark.parametrize(
    ("named", "causes"),
    [("out-of-memory", ["out-of-memory"]), ("`Tensorflow-Preallocation`", ["memory-held-elsewhere"]), ("none", [])],
)
async def test_the_latest_right_cause_becomes_a_label(bot, issue, store, named, causes):
    for name in ("hardware-fault", named):
        issue.comment(f"/diagnose wrong {name}")
        await bot(issue)
    label = {"url": issue.url, "tracker": "example__project", "failure": bool(causes), "causes": causes}
    assert [one.model_dump(mode="json", exclude={"sure"}) for one in store.corrections()] == [label]
    assert counts(store) == (1, 0, 1)


async def test_a_misspelt_cause_still_withdraws_and_gets_a_hint(bot, issue, store):
    issue.comment("/diagnose wrong out-of-memroy")
    await bot(issue)
    withdrawal, hint = said(issue)
    assert (withdrawal, store.corrections()) == (wording.CALLED_WRONG, [])
    assert hint.endswith("Did you mean `/diagnose wrong out-of-memory`?")


async def test_wrong_on_a_draft_drops_it_and_counts_against_its_fix(bot, project, store):
    configure(project, mode="review")
    await bot(issue := project.issue(TITLE, VAGUE))
    issue.comment("/diagnose wrong")
    await bot(issue)
    issue.comment("/diagnose approve")
    await bot(issue)
    assert (said(issue), counts(store)) == ([wording.NO_DRAFT], (0, 0, 1))


async def test_an_approval_is_counted_once(bot, project, store):
    configure(project, mode="review")
    await bot(issue := project.issue(TITLE, VAGUE))
    issue.comment("/diagnose approve")
    for _ in range(2):
        await bot(issue)
    assert [row.outcomes for row in store.all()] == [["unchanged", "posted"]]


@pytest.mark.parametrize("kind", ["issue", "discussion"])
async def test_only_the_thumbs_of_the_reporter_and_maintainers_count(bot, project, store, kind):
    await bot(thread := project.issue(TITLE, VAGUE, kind=kind))
    (comment,) = thread.bot_comments
    for login, thumb, expected in (("bystander", "-1", (1, 0, 0)), ("reporter", "+1", (1, 1, 0))):
        comment.react(thumb, login)
        await bot(thread)
        assert counts(store) == expected
    comment.reactions[:] = [("maintainer", "-1")]
    await bot(thread)
    assert counts(store) == (1, 0, 1)


async def test_a_crowds_thumbs_cost_a_few_requests_and_none_while_they_stay(bot, issue, github):
    for number in range(300):
        issue.bot_comments[0].react("+1", f"fan{number}")
    costs = []
    for _ in range(2):
        github.requests.clear()
        await bot(issue)
        costs.append(sum("/reactions" in seen.path or "/collaborators" in seen.path for seen in github.requests))
    assert costs == [2, 0]


@pytest.mark.parametrize(
    ("comments", "helped"),
    [
        ([("That fixed it, thanks!", "reporter")], 1),
        ([("That fixed it, thanks!", "bystander")], 0),
        ([("Try another driver.", "bystander"), ("That fixed it, thanks!", "reporter")], 0),
        ([("That fixed it, thanks!", "reporter"), (f"It is back. {DRIVER}", "reporter")], 0),
    ],
)
async def test_the_reporters_word_counts_where_it_answers_us(bot, issue, store, comments, helped):
    for body, author in comments:
        issue.comment(body, author)
        await bot(issue)
    assert counts(store) == (1, helped, 0)


async def test_replies_are_looked_at_again_ever_more_rarely(bot, project, journal):
    configure(project, cutoff=1)
    fresh, stale = project.issue(TITLE, VAGUE), project.issue(TITLE, CLEAR)
    for issue, age in ((fresh, ago(hours=1)), (stale, ago(days=31))):
        await bot(issue)
        with journal.engine.begin() as connection:
            connection.execute(update(rows).where(rows.c.number == issue.number).values(at=age, next_look=age))
    repository = await bot.client.repository(project.name)
    assert [await bot.reconciler.due(repository) for _ in range(2)] == [[fresh.ref], []]


async def test_a_deleted_thread_takes_its_feedback_along(bot, issue, store):
    issue.comment("/diagnose wrong out-of-memory")
    await bot(issue)
    issue.delete()
    await bot(issue)
    assert (store.all(), store.corrections()) == ([], [])


@pytest.mark.parametrize("first", ["Thanks for the report, /diagnose is next.", "/diagnose help"])
async def test_mute_does_not_run_from_an_edited_comment(bot, project, first):
    await bot(issue := project.issue(TITLE, VAGUE))
    remark = issue.comment(first, at=ago(minutes=5))
    await bot(issue)
    remark.edit("/diagnose mute")
    issue.comment(DRIVER, "reporter")
    assert await bot(issue) == ["edited"]


async def test_a_mute_that_ran_outlasts_an_edit_of_its_comment(bot, issue):
    command = issue.comment("/diagnose mute", at=ago(minutes=5))
    await bot(issue)
    command.edit("/diagnose mute\n/diagnose mute")
    issue.comment(DRIVER, "reporter")
    assert await bot(issue) == ["muted"]
