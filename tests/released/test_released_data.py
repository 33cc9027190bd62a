"""Each folder here was written by that release, and must open whole in every later one. Never remake them."""

import asyncio
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from bot.probe.store import ProbeStore
from bot.server.backup import restore
from bot.server.jobs.queue import Jobs
from bot.settings import Settings
from bot.state.answers import Answers
from bot.state.drafts import Drafts
from bot.state.feedback import FeedbackStore
from bot.state.fix_files import FixFiles
from bot.state.journal import Journal
from bot.state.opening import open_index
from bot.state.sign_outs import SignOuts
from bot.state.tables import spending
from bot.state.watchlist import Watchlist
from bot.triage.answer import Consultation
from indexer.cases import Query, Scope
from tests.examples import example_threads

HERE = Path(__file__).parent


@pytest.fixture(params=["0.1.0", "0.2.0", "0.3.0"])
def release(request):
    return HERE / request.param


@pytest.fixture(params=["data folder", "backup"])
def settings(request, release, tmp_path):
    settings = Settings(data=tmp_path / "data")
    if request.param == "backup":
        restore(settings, release / "backup.sqlite")
    else:
        shutil.copytree(release / "data", settings.data)
    return settings


def test_cases_keep_their_fixes_marks_and_privacy(settings):
    index = open_index(settings)
    cases = {case.number: case for case in index.store.export()}
    assert {number: case.resolution and case.resolution.basis for number, case in cases.items()} == {
        101: "confirmed",
        115: "confirmed",
        130: "marked",
        144: "pull-request",
        151: "duplicate",
        170: None,
    }
    assert (cases[101].verdict, cases[115].private, index.store.count(Scope())) == ("Inconclusive.", True, 5)
    assert index.store.cursor("example/project", "issues") == "2025-10-06T09:00:00+00:00"
    assert index.search(Query(title="My Blackwell card has no kernel image"))[0].case.number == 101
    assert index.add(thread for thread in example_threads() if thread.number == 163).added == 0  # it was forgotten


def test_the_bot_s_state_and_waiting_jobs_remain(settings):
    engine = open_index(settings).engine
    (entry,) = Journal(engine).entries()
    assert (entry.number, entry.action, entry.cause, entry.reply) == (101, "posted", "arch-not-built", "A reply.")
    assert Watchlist(engine).get("example/project").installation_id == 7
    (probe,) = ProbeStore(engine).recent(10)
    assert (probe.outcome, probe.plan.environments[0]) == ("inconclusive", ("torch==2.6.0+cu124",))
    with closing(Jobs(settings)) as jobs:
        assert asyncio.run(jobs.unfinished())["a-delivery"].subject == "example/project#170"


def test_a_stored_crash_is_recognised_when_it_comes_again(settings):
    (earlier,) = [thread for thread in example_threads() if thread.number == 130]
    best = open_index(settings).search(Query(title="It stops", body=earlier.body, repository=earlier.repository))[0]
    assert (best.case.number, best.same_crash) == (130, True)


@pytest.mark.parametrize("release", [HERE / "0.2.0", HERE / "0.3.0"], ids=["0.2.0", "0.3.0"])
def test_drafts_feedback_fix_files_and_sign_outs_remain(settings):
    engine = open_index(settings).engine
    (entry,) = Journal(engine).entries()
    assert (entry.fix, Watchlist(engine).names_of(42)) == ("arch-not-built", ["example/project"])
    (draft,) = Drafts(engine).approved("example/project")
    assert (draft.number, draft.text, draft.edited) == (170, "A draft.", "Our own words.")
    assert (draft.reason, draft.marker.likely) == ("review", "out-of-memory")
    (correction,) = FeedbackStore(engine).corrections()
    assert (correction.url[-4:], correction.causes) == ("/101", ("driver-too-old",))
    assert FixFiles(engine).public("example/project", "stale-kernels").title == "Stale fused kernels"
    assert SignOuts(engine).has("a-session")


@pytest.mark.parametrize("release", [HERE / "0.3.0"], ids=["0.3.0"])
def test_a_model_s_work_and_a_repository_s_id_remain(settings):
    index = open_index(settings)
    draft = Drafts(Journal(index.engine).engine).of("example/project", 176)
    assert (draft.marker.written_by, draft.workings.failures, draft.workings.tokens) == ("model", ("A failure.",), 1234)
    assert FeedbackStore(index.engine).get(draft.ref, "project-bug").edited
    (kept,) = Answers(index.engine).of("example/project", 176)
    assert Consultation.model_validate(kept.answer).statement.steps[0].command == "make"
    with index.engine.connect() as connection:
        assert [row.tokens for row in connection.execute(spending.select())] == [1234]
    assert index.store.github_id("example/project") == 42
