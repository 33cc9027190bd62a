"""Which earlier report has this one's error, and whether that is news."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.triage.citations import news, similar_cases
from bot.triage.reply import render_similar
from indexer.cases import DEFAULT_CUTOFF, Case, Match, Query, Resolution
from indexer.features.messages import Telling, messages_of
from indexer.features.reports import read_clipped
from tests.indexer.corpus import REPOSITORY, thread

NOW = datetime(2025, 6, 1, tzinfo=UTC)
LACKING = "'ShardPlanner' object has no attribute 'spill_table'"
UNPACKING = "TypeError: cannot unpack non-iterable NoneType object"


def traceback(message, function="plan"):
    frame = f'  File "/srv/project/a.py", line 9, in {function}\n    x()'
    return f"```\nTraceback (most recent call last):\n{frame}\n{message}\n```"


def earlier(title, body="", days=9, **fields):
    return thread(20, title, body, **{"created_at": NOW - timedelta(days), "user": {"login": "first"}} | fields)


def posted(index, old, title, body=""):
    index.add([old])
    new = thread(30, title, body, created_at=NOW)
    report = read_clipped(title, body, REPOSITORY)
    found = index.search(Query(title=title, body=body, created_at=NOW), report=report)
    cited = news(similar_cases(found, DEFAULT_CUTOFF), new, report, DEFAULT_CUTOFF)
    return [match for match in cited if match.same_crash]


REPEATS = {
    "two titles": ((f"[Bug] {LACKING} with LoRA", "It began today."), (f"Export: {LACKING}", "See the title.")),
    "a title and a log": ((LACKING, ""), ("Cannot save my adapter", traceback(f"AttributeError: {LACKING}"))),
    "another place": (
        ("Resuming fails", traceback(f"AttributeError: {LACKING}", "resume")),
        ("Cannot save my adapter", traceback(f"AttributeError: {LACKING}")),
    ),
    "other values": (
        ("Odd sizes", traceback("ValueError: spill_table has 12 rows but ShardPlanner wants 16. Try again.")),
        ("[Bug] spill_table has 3 rows but ShardPlanner wants 8 on my laptop", ""),
    ),
    "a commonplace one at one place": (
        ("Planning the shards fails", traceback(UNPACKING)),
        ("Shards cannot be planned", traceback(UNPACKING)),
    ),
}
LECTURE = "ValueError: " + "Not every layer can be exported yet, so please send us the list that follows. " * 4
OTHERS = {
    "a long preamble to other names": (
        ("Export fails", traceback(f"{LECTURE}Layers: Fold")),
        ("Cannot export my model", traceback(f"{LECTURE}Layers: Warp")),
    ),
    "a commonplace one elsewhere": (
        ("Planning the shards fails", traceback(UNPACKING)),
        ("Shards cannot be planned", traceback(UNPACKING, "tokenize")),
    ),
    "a commonplace title": ((f"{UNPACKING} on export", "Saving to GGUF."), (UNPACKING, "My dataset does not load.")),
    "another name": ((LACKING, "On export."), (LACKING.replace("spill_table", "warm_start"), "When I resume.")),
    "a number gone bad": (
        ("Long prompts", "rows.cpp:31: GGML_ASSERT(row_sums[i] > 0) failed"),
        ("Odd batches on my laptop", "rows.cpp:31: GGML_ASSERT(row_sums[i] > 0) failed"),
    ),
    "something not set up yet": (
        ("Testing", traceback("AssertionError: The default worker group is not initialized")),
        ("Sampling", traceback("AssertionError: The default worker group is not initialized", "sample")),
    ),
    "a library's code": (
        ("Export", "RuntimeError: CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling `cublasGemmEx(handle)`"),
        ("Old card", "RuntimeError: CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling `cublasGemmEx(handle)`"),
    ),
}


@pytest.mark.parametrize(("old", "new"), REPEATS.values(), ids=REPEATS)
def test_a_distinctive_error_ties_two_reports(index, old, new):
    assert [match.case.number for match in posted(index, earlier(*old), *new)] == [20]


@pytest.mark.parametrize(("old", "new"), OTHERS.values(), ids=OTHERS)
def test_other_errors_do_not(index, old, new):
    assert posted(index, earlier(*old), *new) == []


USELESS = {
    "their own": ({"user": {"login": "reporter"}}, ""),
    "cited": ({}, "Like [#20], but on Windows."),
    "stale": ({"state": "closed", "labels": ["stale"]}, ""),
    "unanswered": ({"state": "closed", "state_reason": "completed"}, ""),
    "long ago": ({"days": 700}, ""),
    "a page of the docs": ({"kind": "document"}, ""),
}


@pytest.mark.parametrize(("fields", "body"), USELESS.values(), ids=USELESS)
def test_a_link_that_would_not_help_is_no_news(index, fields, body):
    assert posted(index, earlier(LACKING, **fields), f"Export: {LACKING}", body) == []


def test_the_reply_claims_the_message_and_no_more(index):
    reply = render_similar(posted(index, earlier(LACKING), f"Export: {LACKING}"))
    assert reply.startswith("**This has the same error message as [#20]")


@pytest.mark.parametrize(
    ("fix", "days", "is_news"),
    [
        ({"basis": "pull-request"}, 10, True),
        ({"basis": "pull-request"}, 100, False),
        ({"basis": "pull-request", "unreleased": True}, 100, True),
        ({"basis": "pull-request", "release": "1.4.0"}, 100, True),
        ({"basis": "confirmed"}, 100, True),  # a way around it, which nobody gets by upgrading
    ],
)
def test_a_fix_that_the_reporter_already_runs_is_no_news(fix, days, is_news):
    then = NOW - timedelta(days)
    resolution = Resolution(url="https://example.com/fix", excerpt="Done.", date=then, **fix)
    case = Case(
        id="a", kind="issue", title=LACKING, problem="", repository=REPOSITORY, active_at=then, resolution=resolution
    )
    new = thread(30, LACKING, "", created_at=NOW)
    report = read_clipped(new.title, new.body, REPOSITORY)
    assert bool(news([Match(case=case, score=0.9, same_crash=True)], new, report, DEFAULT_CUTOFF)) == is_news


def test_a_general_error_is_no_more_telling_in_a_title():
    said = "no kernel image is available for execution on the device"
    messages = messages_of(said, f"RuntimeError: CUDA error: {said}", None)
    assert all(message.telling is Telling.COMMONPLACE for message in messages)
    assert messages
