import json
import re
import tomllib

import pytest

from bot.conversation.config import SettingsFile
from bot.evaluation import History, Replayed, summarise
from bot.evaluation.replay import CUTOFFS
from bot.triage.pipeline import Options
from indexer import cores
from indexer.cases import Query
from indexer.features.model.exported import Exported
from indexer.index import Index
from indexer.storage.database import open_database
from indexer.threads import Thread
from knowledge.diagnosis.results import Cause
from tests.examples import example_threads


def replayed(score, right):
    known = {"url": None, "title": "", "recent": True, "reply": None, "silence": "no-gpu-failure"}
    found = (1,) if right else (2, 3, 4, 1)
    cited = {cutoff: found[:1] if score >= cutoff else () for cutoff in CUTOFFS}
    return Replayed(**known, originals={1}, found=found, cited=cited)


def test_the_recommended_cutoff_is_the_lowest_with_the_wanted_precision():
    history = [replayed(0.9, True)] * 10 + [replayed(0.42, False)] * 10
    result = summarise("example/project", history, cutoff=0.3, precision=0.8, samples=3)
    assert (result.cutoff.precision, result.recommended_cutoff) == (0.5, 0.45)
    assert result.recall == {1: 0.5, 3: 0.5, 10: 1.0}


def test_too_few_duplicates_recommend_nothing():
    assert summarise("", [replayed(0.9, True)] * 3, cutoff=0.5, precision=0.8, samples=0).recommended_cutoff is None


def test_a_thread_sees_neither_later_threads_nor_later_fixes(index):
    def thread(number, month, **fields):
        url, day = f"https://github.com/example/project/issues/{number}", f"2025-{month}-01"
        known = {"title": "Config loader rejects tabs", "body": "ParseError on tabs.", "repository": "example/project"}
        return Thread.model_validate({**known, "number": number, "html_url": url, "created_at": day, **fields})

    fix = [{"body": "Fixed in 1.2.", "created_at": "2025-03-01"}]
    index.add([thread(1, "01", state="closed", closed_at="2025-03-01", comments=fix), thread(2, "02"), thread(3, "04")])
    first, second, third = History(index, "example/project", last=10).replay(Options(), lambda: None)
    assert (first.found, first.reply) == ((), None)
    assert second.reply.startswith("**Already tracked:**")
    assert "> Fixed in 1.2." in third.reply


def test_the_command_reports_on_the_example_threads(cli, index):
    assert "No thread" in cli("evaluate", "example/project", ok=False).stderr
    index.add(example_threads())
    result = json.loads(cli("evaluate", "--json").stdout)
    assert (result["threads"], result["duplicates"], result["recall"]["1"], len(result["samples"])) == (12, 1, 1.0, 3)
    assert "arch-not-built" in [row["id"] for row in result["causes"]]
    text = cli("evaluate", "--cause", "arch-not-built").stdout
    assert "original in the top 1: 100%" in text and "    solved by: " in text
    assert text.endswith(f"{result['settings']}\n")
    assert "oom is not a cause" in cli("evaluate", "--cause", "oom", ok=False).stderr


def test_every_cutoff_agrees_with_a_replay_at_that_cutoff_and_nothing_is_embedded(index, monkeypatch):
    tabs = {"title": "Config loader rejects tabs", "body": "ParseError on tabs.", "state": "open"}
    home = example_threads()[0].repository
    copies = [
        Thread(**tabs, repository=home, number=n, html_url=f"https://github.com/{home}/issues/{n}") for n in (90, 91)
    ]
    index.add([*example_threads(), *copies])
    index.search(Query(body="warm"))
    monkeypatch.setattr(Exported, "encode", lambda *_: pytest.fail("embedded again"))
    history = History(index, home, last=100)
    rows = summarise("", history.replay(Options(), lambda: None), cutoff=0.75, precision=0.8, samples=0).cutoffs
    for row in rows[0], rows[-1]:
        again = history.replay(Options(cutoff=row.cutoff), lambda: None)
        assert row.replying == sum(bool(one.reply) for one in again) / len(again)
    assert rows[0].replying > rows[-1].replying


def diagnosed(title, id, confidence="likely", *, named=True, labels=()):
    cause = Cause(id=id, confidence=confidence, fix=id, summary="", evidence=(f"the error of {title}",))
    changes = {"title": title, "cause": cause, "named": named, "labels": labels, "reply": id if named else None}
    return replayed(0, False).model_copy(update=changes)


def test_replies_are_counted_and_sampled_by_cause():
    history = [diagnosed(f"memory {number}", "out-of-memory") for number in range(5)]
    history += [diagnosed("last", "out-of-memory", "possible"), diagnosed("driver", "driver-too-old")]
    history += [diagnosed("bug", "project-bug", named=False), replayed(0, False)]
    result = summarise("", history, cutoff=0.75, precision=0.8, samples=2, cause="driver-too-old")
    assert [(row.id, row.replies, row.likely, row.unspoken) for row in result.causes] == [
        ("out-of-memory", 6, 5, 0),
        ("driver-too-old", 1, 1, 0),
        ("project-bug", 0, 0, 1),
    ]
    assert [one.evidence for one in result.causes[0].samples] == ["the error of memory 0", "the error of memory 3"]
    assert [sample.title for sample in result.samples] == ["driver"]


def test_the_settings_are_valid_as_printed_and_with_every_choice_taken():
    odd = 'OOM "💥" \\'
    history = [diagnosed("", "out-of-memory", labels=("bug", odd))] * 3
    history += [diagnosed("", cause, labels=("bug",)) for cause in ("driver-too-old", "nccl-p2p")] * 3
    text = summarise("", history, cutoff=0.6, precision=0.8, samples=0).settings
    printed = SettingsFile(hourly_cap=1, **tomllib.loads(text))
    assert (printed.mode, printed.cutoff, list(printed.disabled_causes)) == ("review", 0.6, [])
    assert printed.cause_labels == {"out-of-memory": odd}  # "bug" is on threads of every cause
    chosen = SettingsFile(hourly_cap=1, **tomllib.loads(re.sub(r'(?m)^( *)# "', r'\1"', text)))
    assert set(chosen.disabled_causes) == set(chosen.cause_labels) == {"out-of-memory", "driver-too-old", "nccl-p2p"}


@pytest.mark.extended
def test_other_processes_store_and_replay_what_one_process_does(index, tmp_path, monkeypatch):
    def outcome(index):
        index.add(example_threads(), mapper=cores.mapper_for(len(example_threads())))
        return list(index.store.export()), History(index, "example/project", last=100).replay(Options(), lambda: None)

    alone = outcome(Index(open_database(f"sqlite:///{tmp_path / 'alone.sqlite'}")))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(cores, "MANY", 1)
    for module in "indexer.features.reports", "bot.triage.gather":
        monkeypatch.setattr(f"{module}.read_report", lambda *_, **__: pytest.fail("read in this process"))
    assert outcome(index) == alone
