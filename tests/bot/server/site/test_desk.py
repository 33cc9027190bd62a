"""The queue, a thread's page and the figures, over drafts and entries that are put straight into the database."""

import pytest

from bot.state.drafts import Drafts, Workings
from bot.state.feedback import FeedbackStore
from tests.bot.server.site.corpus import ATTACK, NO_KERNEL
from tests.bot.server.site.desk import Maintainer, entry, hold, judged

DRAFTS, THREADS = "/maintainers/drafts", "/maintainers/threads"


@pytest.fixture
def maintainer(back_office):
    return Maintainer(back_office)


@pytest.fixture
def journal(back_office):
    return back_office.journal


def test_a_decision_leads_to_the_next_draft_within_the_filters_and_then_to_those_skipped(maintainer, journal):
    for number, writer in enumerate(["model", "model", "rules", "model"], 1):
        hold(journal, number, written_by=writer)
    page = maintainer.read(DRAFTS, writer="model").page
    assert "Reply 1." in page.text and "Thread 3." not in page.text
    for number, decision, then in [(2, "approve", "Reply 4."), (4, "reject", "Reply 1."), (1, "reject", "No drafts")]:
        onward = maintainer.decide(decision, path=f"{DRAFTS}/example/project/{number}?writer=model")
        text = maintainer.follow(onward.headers["Location"]).page.text
        assert then in text and f"example/project#{number}: {decision.capitalize()}" in text


def test_a_models_draft_shows_its_failed_checks_look_ups_and_tokens_as_text(maintainer, journal):
    workings = Workings(report=ATTACK, failures=(f"No source has {ATTACK}",), look_ups=(f"grep {ATTACK}",), tokens=8120)
    hold(journal, 1, reason="failed-check", workings=workings, written_by="model", confidence="medium")
    page = maintainer.read().page
    page.assert_inert()
    expected = ["Written by a model", "medium confidence", "failed a check", "1 look-up, 8,120 tokens"]
    assert [words for words in (*expected, *workings.failures, *workings.look_ups) if words not in page.text] == []


def test_a_draft_that_was_stored_without_its_report_shows_the_indexed_one(maintainer, journal):
    hold(journal, 1, workings=Workings())
    assert NO_KERNEL in maintainer.read().page.text


def test_an_edit_comes_back_even_if_its_thread_is_gone(maintainer, journal):
    draft, form = hold(journal, 1), maintainer.form()
    journal.remove_thread(draft.ref)
    answer = maintainer.decide("edit", form, text="Mine.")
    assert (answer.status, answer.page.box("text")) == (409, "Mine.")


@pytest.mark.parametrize(
    "typed",
    [
        "17348",
        " #17348 ",
        "Example/Project#17348",
        "https://github.com/example/project/issues/17348#issuecomment-5",
        "github.com/example/project/discussions/17348/",
        "https://git.example.org/example/project/issues/17348?x=1",
    ],
)
def test_a_thread_is_found_by_number_or_address_and_says_why_it_was_silent(maintainer, journal, typed):
    journal.record(entry(17348, "silent", reason="nothing-to-add", note="It did not answer within 120 s."))
    journal.record(entry(17348, "silent", reason="closed"))
    text = maintainer.follow(maintainer.read(THREADS, q=typed).headers["Location"]).page.text
    assert "The bot kept silent. No cause is firm enough" in text
    assert "last look: The thread is closed. The language model gave no answer: It did not answer" in text


def test_a_number_that_is_shared_unknown_or_none_is_explained(maintainer, journal):
    journal.record(entry(50, "silent", reason="bot"), entry(50, "posted", "example/other"))
    assert len(maintainer.read(THREADS, q="50").page.links("threads/")) == 2
    assert "No event for it has arrived" in maintainer.read(THREADS, q="51").page.text
    assert "is indexed, but" in maintainer.follow(maintainer.read(THREADS, q="2").headers["Location"]).page.text
    for typed in (ATTACK, "9" * 30, "\0", ""):
        answer = maintainer.read(THREADS, q=typed)
        answer.page.assert_inert()
        assert answer.status == 404 and "Which thread?" in answer.page.text


def test_silences_does_not_say_that_a_draft_waits_in_a_thread_that_was_answered(maintainer, journal):
    for action, reason in [("silent", "hourly-cap"), ("drafted", "review"), ("silent", "awaiting-review")]:
        journal.record(entry(1, action, reason=reason))
    journal.record(entry(1, "posted", reason="approved", reply="Hello."), entry(2, "silent", reason="bot"))
    text = maintainer.read("/maintainers/silences").page.text
    assert "waiting" not in text and "Now: Answered" in text
    assert "Thread 1." not in maintainer.read("/maintainers/silences", reason="bot").page.text


def test_causes_leaves_out_what_was_rejected_and_leads_to_the_threads(maintainer, journal):
    drafts = [hold(journal, number) for number in (1, 2, 3)]
    Drafts(journal.engine).reject(drafts[0])
    page = maintainer.read("/maintainers").page
    assert "out-of-memory 2 " in page.text
    threads = maintainer.follow(page.links("causes?")[0]).page
    assert [link[-1] for link in threads.links("threads/")] == ["2", "3"]


def test_feedback_is_counted_apart_and_each_number_leads_to_its_threads(maintainer, journal):
    rows = judged(range(1, 17), proof="tables", approved=True, posted=True)
    rows += judged([20, 21], proof="model", written_by="model", confidence="medium", approved=True, edited=True)
    rows += judged([22], fix="out-of-memory", rejected=True) + judged([23], confidence=None, approved=True)
    for row in rows:
        FeedbackStore(journal.engine).note(row)
    page = maintainer.read("/maintainers/feedback").page
    expected = ["All replies 17 2 1 16 0 0", "model 0 2 0 0 0 0", "medium 0 2 0", "Not recorded 1 0 0"]
    expected += ["16 of 16 right as written, so between 81% and 100%", 'mode = "auto" held_kinds = ["message",']
    assert [words for words in expected if words not in page.text] == []
    (edited,) = page.links("by=writer&value=model&outcome=edited")
    assert sorted(link[-2:] for link in maintainer.follow(edited).page.links("threads/")) == ["20", "21"]
