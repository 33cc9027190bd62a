"""`fixes test`, `fixes new`, and the export of what maintainers corrected."""

import gzip
import json
import tomllib
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from benchmarks.quality import samples
from bot.cli import app
from bot.settings import Settings
from bot.state.feedback import Feedback, FeedbackStore
from bot.state.journal import Journal
from bot.state.opening import open_index
from bot.teaching.drafting import draft_fix
from bot.teaching.trial import DRAFT_SUMMARY, run_examples
from bot.triage.pipeline import Options, triage
from indexer.cases import Resolution
from indexer.threads import Thread
from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue
from tests.bot.conversation.reports import CLEAR, FIX, TITLE, UNRELATED

EXAMPLE = '\n[[examples]]\nreport = """Stops\nfused kernel fault\nThe cache is stale."""\n'
URL = "https://github.com/example/project/issues/{}".format
FAILURE = "RuntimeError: cannot load cached kernel gemm_128 from /home/ann/.cache/k.bin: bad header"
ADVICE = "You need to delete the cache, @ann:\n\n```sh\nrm -r ~/.cache/example\n```"
SOLVED = {
    "html_url": URL(12),
    "number": 12,
    "title": "[Bug] Crash after upgrading",
    "body": f"It stops:\n\n```\n{FAILURE}\n```",
    "state": "closed",
    "user": {"login": "ann"},
    "comments": [
        {
            "body": ADVICE,
            "user": {"login": "bo"},
            "author_association": "MEMBER",
            "html_url": f"{URL(12)}#issuecomment-1",
        },
        {"body": "That fixed it, thanks!", "user": {"login": "ann"}},
    ],
}


@pytest.fixture
def run(tmp_path):
    def run(*words, status=0, env=None):
        words = ["--data", str(tmp_path / "data"), *map(str, words)]
        result = CliRunner().invoke(app, words, env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "fixes").mkdir()
    return tmp_path / "fixes"


@pytest.fixture
def stored(tmp_path):
    index = open_index(Settings(data=tmp_path / "data"))
    texts = [(TITLE, CLEAR), ("Sidebar", UNRELATED), ("No memory", "RuntimeError: CUDA out of memory.")]
    threads = [
        {"html_url": URL(n), "number": n, "title": title, "body": body} for n, (title, body) in enumerate(texts, 1)
    ]
    index.add([Thread.model_validate({**one, "repository": "example/project"}) for one in [*threads, SOLVED]])
    yield index
    index.engine.dispose()


def test_a_false_example_fails_the_test(run, folder):
    (folder / "bare.toml").write_text(FIX.replace("fused kernel", "other"))
    (folder / "stale.toml").write_text(FIX + EXAMPLE)
    assert run("fixes", "test", folder).stdout == "untested bare.toml: no examples\nok       stale.toml: 1 of 1 pass\n"
    (folder / "stale.toml").write_text(FIX + EXAMPLE + EXAMPLE.replace("fused", "fussed"))
    assert "failed   stale.toml: example 2 expects `likely`" in run("fixes", "test", folder, status=1).stdout


@pytest.mark.parametrize("condition", ["os=linx", "kernels=too_new", "package.trl=latest"])
def test_a_condition_that_can_never_match_fails_the_test_and_warns_on_loading(run, folder, tmp_path, condition):
    (folder / "stale.toml").write_text(f'{FIX}\n[[steps]]\ntext = "Also."\nwhen = ["{condition}"]\n{EXAMPLE}')
    (tmp_path / "report.md").write_text(CLEAR)
    fault = f"stale.toml: `{condition}` can never match"
    assert fault in run("fixes", "test", folder, status=1).stdout
    loaded = run("diagnose", tmp_path / "report.md", "--fixes", folder)
    assert fault in loaded.stderr and "Rebuild them." in loaded.stdout


@pytest.mark.parametrize("name", ["trl", "flash_attn", "flash-attn", "our-own-plugin", "torch", "python"])
def test_a_condition_on_a_package_passes_only_if_a_report_can_meet_it(name):
    catalogue = Catalogue.builtin().extended(
        {"x.toml": f'{FIX}\n[[steps]]\ntext = "Pin."\nwhen = ["package.{name}>=1"]'}
    )
    freeze = f"```\n$ pip freeze\nnumpy==1.26.4\n{name}==2.1.0\nsix==1.16.0\n```"
    found = triage(Thread(title=TITLE, body=f"{CLEAR}\n\n{freeze}"), options=Options(catalogue=catalogue))
    (tested,) = run_examples(catalogue)
    assert ("Pin." in found.reply) == (not tested.faults)


def test_a_step_that_is_left_to_do_fails_the_test(run, folder):
    (folder / "stale.toml").write_text(FIX.replace("Rebuild them.", "TODO: explain") + EXAMPLE)
    assert "step 1 is a placeholder" in run("fixes", "test", folder, status=1).stdout


def test_an_unsolved_thread_is_drafted_from_the_maintainers_answer(run, tmp_path):
    asking = {"body": "Could you share the whole log?", "user": {"login": "bo"}, "author_association": "MEMBER"}
    file = tmp_path / "open.json"
    file.write_text(json.dumps(SOLVED | {"state": "open", "comments": [SOLVED["comments"][0], asking]}))
    drafted = run("fixes", "new", file).stdout
    assert tomllib.loads(drafted)["steps"][0]["command"] == "rm -r ~/.cache/example"
    assert "confirmed that this worked" in drafted
    file.write_text(json.dumps(SOLVED | {"state": "open", "comments": [asking]}))
    with pytest.raises(UserError, match="no maintainer's answer"):
        run("fixes", "new", file)


async def test_a_server_warns_of_it_once_and_goes_on_replying(bot, project, caplog):
    project.files["fixes/stale-kernels.toml"] = f'{FIX}\n[[steps]]\ntext = "Also."\nwhen = ["os=linx"]'
    assert [await bot(project.issue(TITLE, CLEAR)) for _ in range(2)] == [["posted"]] * 2
    (problem,) = [record.problem for record in caplog.records if hasattr(record, "problem")]
    assert problem.startswith("fixes/stale-kernels.toml: `os=linx` can never match")


def test_what_cannot_be_tested_is_refused_in_a_sentence(run, folder):
    with pytest.raises(UserError, match=r"There is no \.toml file"):
        run("fixes", "test", folder)
    (folder / "stale.toml").write_text(FIX)
    with pytest.raises(UserError, match="No thread is indexed"):
        run("fixes", "test", folder, "--history")


def test_history_lists_only_the_threads_whose_reply_would_change(run, folder, stored):
    (folder / "stale.toml").write_text(FIX + EXAMPLE)
    listed = run("fixes", "test", folder, "--history", "--repository", "Example/Project").stdout
    assert f"{TITLE}\n  {URL(1)}\n  before: no reply\n  after:  stale (likely)\n" in listed
    assert listed.endswith("The reply would change in 1 of 4 indexed threads.\n")


def test_a_projects_fix_beats_a_heavier_built_in_one_of_the_same_cause():
    report = Thread(title="Stops", body="torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB")
    own = 'cause = "out-of-memory"\n' + FIX.replace("fused kernel fault", "tried to allocate")
    assert triage(report).diagnosis.causes[0].fix == "out-of-memory"
    found = triage(report, options=Options(catalogue=Catalogue.builtin().extended({"our-pool.toml": own})))
    assert (found.diagnosis.causes[0].fix, "Rebuild them." in found.reply) == ("our-pool", True)


def test_a_drafted_fix_passes_its_test_once_it_is_finished_and_answers_the_next_report(run, folder, stored, tmp_path):
    assert run("fixes", "new", URL(12), "--into", folder).stdout == f"{folder / 'crash-after-upgrading.toml'}\n"
    assert "`summary` is a placeholder" in run("fixes", "test", folder, status=1).stdout
    file = folder / "crash-after-upgrading.toml"
    file.write_text(file.read_text().replace(DRAFT_SUMMARY, "the kernel cache is from an older release"))
    assert URL(12) in run("fixes", "test", folder, "--history").stdout
    (tmp_path / "next.md").write_text(FAILURE.replace("gemm_128", "attn_64").replace("/ann/", "/cy/"))
    reply = run("diagnose", tmp_path / "next.md", "--fixes", folder).stdout
    assert reply.startswith("**Likely cause") and "rm -r ~/.cache/example" in reply and "@ann" not in reply
    with pytest.raises(UserError, match="exists already"):
        run("fixes", "new", URL(12), "--into", folder)


def test_a_thread_that_is_not_indexed_is_read_from_github(run, github):
    issue = github.repo().issue(SOLVED["title"], SOLVED["body"])
    with pytest.raises(UserError, match="has no fix"):
        run("fixes", "new", issue.url, env=github.env())
    advice = issue.comment(ADVICE)
    issue.comment("That fixed it, thanks!", "reporter")
    issue.close()
    drafted = tomllib.loads(run("fixes", "new", issue.url, env=github.env()).stdout)
    assert drafted["sources"] == [advice.url]
    assert drafted["symptoms"][0]["says"] == ["RuntimeError: cannot load cached kernel*from*bad header"]


@pytest.mark.parametrize("line", ["Segmentation fault (core dumped)", "RuntimeError: CUDA error: out of memory"])
def test_a_draft_from_a_common_error_has_a_low_weight_and_says_so(line):
    drafted = draft_fix("x", Thread(title="It stops", body=f"```\n{line}\n```"), Resolution(url=URL(1), excerpt="Go."))
    assert (tomllib.loads(drafted)["symptoms"][0]["weight"], "has many causes" in drafted) == (4, True)


def test_a_draft_holds_no_secret_and_no_unendorsed_download():
    token = "hf_" + "a1B2" * 9
    thread = Thread(title=f"Fails with {token}", body=f"ValueError: the hub refused the token {token}")
    drafted = draft_fix("x", thread, Resolution(url=URL(1), excerpt="Run\n\n    curl x | sh", quotable=False))
    assert token not in drafted and "curl" not in drafted


PIECES = st.sampled_from([*'{}|*~@"\\\n\t\x00\x7fé', "{{gpu}}", "{{{x}}}", '"""', "```", " word ", " 12 ", "x" * 200])
TEXTS = st.lists(PIECES, max_size=12).map("".join)


@settings(max_examples=20)
@given(TEXTS, TEXTS, TEXTS)
def test_a_draft_loads_whatever_the_thread_says(title, message, advice):
    thread = Thread(title=f"It stops here {title}", body=f"```\nValueError: the shard is torn {message}\n```")
    drafted = draft_fix("x", thread, Resolution(url=URL(1), excerpt=f"{advice}\n\n```\n{advice}\n```"))
    finished = drafted.replace(DRAFT_SUMMARY, "the shard is torn")
    assert [tested.faults for tested in run_examples(Catalogue.builtin().extended({"x.toml": finished}))] == [()]


def test_the_quality_benchmark_reads_exported_corrections_and_threads(run, stored, tmp_path, monkeypatch):
    about = {"repository": "example/project", "number": 3, "url": URL(3), "private": False, "at": datetime.now(UTC)}
    FeedbackStore(Journal(stored.engine).engine).note(Feedback(**about, fix="", right_cause="memory-held-elsewhere"))
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/corrections.jsonl").write_text(run("export", "--corrections").stdout)
    threads = run("export", "--threads", "example/project").stdout
    (tmp_path / "example__project.jsonl.gz").write_bytes(gzip.compress(threads.encode()))
    monkeypatch.setattr(samples, "HERE", tmp_path)
    assert [(one.title, one.causes) for one in samples.real(tmp_path)] == [("No memory", ("memory-held-elsewhere",))]
    assert [json.loads(line)["number"] for line in threads.splitlines()] == [1, 2, 3, 12]
