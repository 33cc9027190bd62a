"""A language model in the conversation: what it costs, what it is sent, and what its faults leave standing."""

import asyncio
from threading import Event

import pytest

from bot.state.budget import Busy
from bot.state.drafts import Drafts
from bot.state.feedback import FeedbackStore
from bot.state.scrubbing import strike_retracted
from bot.state.tables import journal as entries
from bot.triage.rules import OUTDATED, RETRACTED
from tests.bot.conversation.reports import CLEAR, DRIVER, TITLE, ago, configure, reply_to, said
from tests.bot.conversation.test_safety import SECRET, solved_in
from tests.scripted_model import TOKENS, answer, call

BROKEN = "Loading crashes with:\n\n```\nKeyError: 'model-00004.safetensors'\n```"
REPLY = (
    "**Likely cause: the loader drops the last shard.**\nIt counts shards from one.\n\n"
    "**Try:** Merge the shards into one file first.\n\n*Written by a language model, which can be wrong.*"
)


@pytest.fixture
def start(start_bot, llm):
    return lambda **changes: start_bot(**llm.settings, **changes)


@pytest.fixture
async def bot(start):
    return await start()


def report(project, author="reporter"):
    return project.issue("Cannot load a sharded model", BROKEN, author)


async def test_a_confident_answer_is_posted_and_counted_as_the_models(bot, project, journal):
    assert await bot(issue := report(project)) == ["posted"]
    assert said(issue) == [REPLY]
    assert FeedbackStore(journal.engine).get(issue.ref, "project-bug").written_by == "model"


@pytest.mark.parametrize(
    ("changes", "reason", "requests"),
    [
        ({"confidence": "low"}, "low-confidence", 1),
        ({"explanation": "See https://downloads.example.net/fix for a patch."}, "failed-check", 2),
        ({"explanation": "It counts shards from one. " * 80}, "failed-check", 2),
    ],
)
async def test_the_rest_is_held_with_its_workings(bot, project, llm, journal, changes, reason, requests):
    llm.otherwise = answer(**changes)
    assert await bot(issue := report(project)) == [reason]
    (draft,) = Drafts(journal.engine).open()
    assert (said(issue), draft.workings.tokens, len(draft.workings.failures)) == ([], requests * TOKENS, requests - 1)
    assert "](" not in draft.text


async def test_what_is_mended_is_posted(bot, project, llm):
    llm.script = [answer(evidence=["ValueError: nobody printed this"])]
    await bot(issue := report(project))
    assert (said(issue), len(llm.requests)) == ([REPLY], 2)


@pytest.mark.parametrize("turn", [answer(), answer(confidence="low"), answer(speak=False), 500])
async def test_restarts_and_passers_by_cost_nothing_and_change_no_word(start, project, llm, journal, turn):
    llm.otherwise = turn
    await (await start())(issue := report(project))
    before = (len(llm.requests), said(issue), Drafts(journal.engine).open())
    llm.otherwise = answer(headline="it is something else")
    issue.comment("Same here.", "bystander")
    await (await start())(issue)
    assert (len(llm.requests), said(issue), Drafts(journal.engine).open()) == before


async def test_the_reporter_gets_three_new_answers_and_a_maintainer_more(bot, project, llm):
    llm.otherwise = lambda _: answer(headline=f"it is fault {len(llm.requests)}")
    await bot(issue := report(project))
    for number in range(5):
        issue.comment(f"It also fails with {number} workers.", "reporter")
        await bot(issue)
    assert [text.partition("\n")[0] for text in said(issue)] == ["**Likely cause: it is fault 4.**"]
    assert "it is fault 3" in str(llm.requests[-1]) and "with 2 workers" in str(llm.requests[-1])
    issue.comment("/diagnose")
    await bot(issue)
    assert said(issue)[-1].startswith("**Likely cause: it is fault 5.**")


@pytest.mark.parametrize(
    "change",
    [
        lambda project, issue: configure(project, mode="on-command", cause_labels={"project-bug": "bug"}),
        lambda project, issue: configure(project, mode="dry-run"),
        lambda project, issue: issue.close(),
        lambda project, issue: issue.comment("I am on it."),
        lambda project, issue: issue.edit(title="[Feature request] Load shards lazily", body="It would be nice."),
    ],
)
async def test_a_thread_that_gets_no_reply_costs_nothing(bot, project, llm, change):
    change(project, issue := report(project))
    await bot(issue)
    assert (llm.requests, said(issue)) == ([], [])


async def test_a_setting_narrows_it_to_gpu_failures(start, project, llm):
    bot = await start(llm_threads="gpu-failures")
    await bot(report(project))
    assert llm.requests == []
    await bot(project.issue("Crash", "RuntimeError: CUDA error: an illegal memory access was encountered"))
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("turn", "note"),
    [
        ("hang", "did not answer in time"),
        (429, "is rate-limited"),
        (401, "refused the key"),
        ("I cannot help with that.", "gave no valid call"),
        (call("answer", speak="perhaps"), "gave no valid call"),
    ],
)
async def test_after_a_fault_the_rules_decision_stands(start, project, llm, journal, turn, note):
    llm.otherwise = turn
    bot = await start(llm_timeout=0.3 if turn == "hang" else 60)
    issue = project.issue(TITLE, CLEAR)
    assert await bot(issue) == ["posted"]
    assert note in journal.entries()[0].note
    llm.otherwise = answer()
    await bot(issue)
    assert said(issue) == [reply_to(CLEAR)]


async def test_a_fault_takes_back_nothing_that_the_model_said(bot, project, llm):
    await bot(issue := report(project))
    llm.otherwise = 500
    issue.comment("It is a Llama with four shards.", "reporter")
    assert (await bot(issue), said(issue)) == (["no-better-answer"], [REPLY])


async def test_replicas_share_the_days_tokens_and_an_author_has_a_part(start, project, llm, journal):
    limits = {"llm_daily_tokens": 2 * TOKENS, "llm_author_tokens": TOKENS}
    notes = []
    for author in ("first", "first", "second", "third"):
        await (await start(**limits))(report(project, author))
        notes.append(journal.entries()[0].note)
    spent = ["This author has had their tokens for the day.", "The day's tokens for the language model are spent."]
    assert (notes, len(llm.requests)) == ([None, spent[0], None, spent[1]], 2)


@pytest.mark.parametrize("agreed", [None, True])
async def test_a_private_repository_is_sent_only_if_it_agrees(bot, project, llm, agreed):
    project.private = True
    configure(project, send_to_model=agreed)
    (issue := report(project)).comment("/diagnose")
    await bot(issue)
    assert (bool(llm.requests), said(issue)[0].startswith(REPLY)) == (bool(agreed),) * 2


async def test_no_secret_and_nothing_private_is_sent(bot, project, github, llm):
    await solved_in(bot, github.repo("example/hidden", private=True))
    configure(project, also_search=["example/hidden"])
    token = "ghp_" + "a1B2" * 9
    llm.script = [[call("search", query=TITLE), call("thread", number="example/hidden#1")]]
    issue = project.issue(TITLE, f"{CLEAR}\n\nGITHUB_TOKEN={token}")
    issue.comment(f"It is still broken, and I log in with {token}", "reporter")
    await bot(issue)
    assert (len(llm.requests), SECRET in llm.sent, token in llm.sent) == (2, False, False)


async def test_it_cites_what_a_look_up_offered(bot, project, llm):
    await solved_in(bot, project)
    (earlier,) = project.listed("issue")
    llm.script = [call("thread", number=earlier.number), answer(explanation=f"So did #{earlier.number}.")]
    await bot(issue := report(project))
    assert SECRET in str(llm.requests[-1])
    assert f"So did [#{earlier.number}]({earlier.url})." in said(issue)[0]


async def test_it_reads_a_pull_request_from_github(bot, project, llm):
    pull = project.pull("Count shards from zero", "The last one was never loaded.")
    llm.script = [call("thread", number=pull.number)]
    await bot(report(project))
    assert "The last one was never loaded." in llm.sent


async def test_it_cites_another_repository_that_is_searched(start, project, github, llm):
    await solved_in(await start(), other := github.repo("example/other"))
    (earlier,) = other.listed("issue")
    configure(project, also_search=["example/other"])
    llm.script = [call("thread", number=f"example/other#{earlier.number}"), answer(cites=[earlier.url])]
    assert await (await start())(issue := report(project)) == ["posted"]
    assert earlier.url in said(issue)[0]


async def test_tokens_that_are_only_set_aside_make_a_thread_wait(start, project, llm):
    asked, released = Event(), Event()
    llm.otherwise = lambda _: asked.set() or (released.wait(60) and answer())
    bot = await start(llm_author_tokens=50_000)
    first = asyncio.create_task(bot(report(project)))
    assert await asyncio.to_thread(asked.wait, 60)
    with pytest.raises(Busy):
        await bot(second := report(project))
    released.set()
    assert [await first, await bot(second)] == [["posted"]] * 2


async def test_an_answer_that_overshoots_the_budget_is_used_and_is_the_last_request(start, project, llm):
    bot = await start(llm_author_tokens=TOKENS // 2)
    assert await bot(report(project)) == ["posted"]
    llm.script = [call("search", query="shards")]
    await bot(issue := report(project, "another"))
    assert (said(issue), len(llm.requests)) == ([], 2)


async def test_nothing_is_paid_for_while_the_hourly_cap_is_reached(bot, project, llm, journal):
    configure(project, hourly_cap=1)
    await bot(report(project))
    await bot(issue := report(project))
    assert (len(llm.requests), said(issue), "hourly cap" in journal.entries()[0].note) == (1, [], True)
    with journal.engine.begin() as connection:
        connection.execute(entries.update().values(at=ago(minutes=61)))
    assert await bot(issue) == ["posted"]


async def test_it_is_not_reminded_of_words_that_the_reporter_took_back(bot, project, llm):
    llm.script = [answer(headline="the shard on orchid-host is missing")]
    await bot(issue := project.issue("Cannot load a sharded model", f"{BROKEN}\n\nIt is stored on orchid-host."))
    issue.edit(body=BROKEN)
    await bot(issue)
    assert (said(issue), "orchid" in str(llm.requests[-1])) == ([REPLY], False)


async def test_deleting_words_gives_the_reporter_no_more_answers(bot, project, llm, journal):
    issue = report(project)
    for place in ("a red disk", "a blue share", "a green bucket", "a white tape", "a black stick", "a grey card"):
        issue.edit(body=f"{BROKEN}\n\nThe weights are kept on {place} in our laboratory.")
        await bot(issue)
        strike_retracted(journal.engine)
    assert len(llm.requests) == 4


async def test_its_doubts_undo_no_proof(bot, project, llm):
    llm.script, llm.otherwise = [401], answer(confidence="low")
    await bot(issue := project.issue(TITLE, CLEAR))
    issue.comment(DRIVER, "reporter")
    assert (await bot(issue), said(issue)) == (["low-confidence"], [reply_to(CLEAR)])


async def test_its_silence_leaves_no_outdated_comment_of_the_rules(bot, project, llm):
    llm.script, llm.otherwise = [401], answer(speak=False)
    await bot(issue := project.issue(TITLE, CLEAR))
    issue.edit(body=BROKEN)
    await bot(issue)
    assert (len(llm.requests), said(issue)) == (2, [RETRACTED])


@pytest.mark.parametrize(
    "changes", [{"cites": None, "questions": None}, {"headline": "Likely cause: the loader drops the last shard."}]
)
async def test_a_models_habits_need_no_mending(bot, project, llm, changes):
    llm.otherwise = answer(**changes)
    await bot(issue := report(project))
    assert (said(issue), len(llm.requests)) == ([REPLY], 1)


async def test_rejected_advice_is_not_posted_under_another_cause(bot, project, llm, journal):
    llm.script, llm.otherwise = [answer(confidence="low")], answer(cause=None)
    await bot(issue := report(project))
    drafts = Drafts(journal.engine)
    drafts.reject(*drafts.open())
    issue.comment("It is a Llama with four shards.", "reporter")
    assert (await bot(issue), said(issue)) == (["after-rejection"], [])


@pytest.mark.parametrize("withdrawn", [True, False])
async def test_an_approval_that_can_post_nothing_costs_nothing(bot, project, llm, withdrawn):
    await bot(issue := report(project))
    (ours,) = issue.bot_comments
    issue.comment("/diagnose wrong") if withdrawn else ours.edit(f"{ours.body} Or from zero.")
    issue.comment("It is a Llama with four shards.", "reporter")
    issue.comment("/diagnose approve")
    await bot(issue)
    assert len(llm.requests) == 1


@pytest.mark.parametrize("turn", [answer(speak=False), answer(confidence="low", cause=None)])
async def test_its_answer_outlasts_news_but_not_the_report_that_it_answered(start, bot, project, llm, turn):
    llm.script, llm.otherwise = [answer()], turn
    await bot(issue := report(project))
    issue.comment("It is a Llama with four shards.", "reporter")
    await bot(issue)
    assert said(issue) == [REPLY]
    issue.edit(title="Saving crashes", body="```\nValueError: the tokenizer has no pad token\n```")
    await bot(issue)
    await (await start())(issue)
    assert said(issue) == [OUTDATED]
