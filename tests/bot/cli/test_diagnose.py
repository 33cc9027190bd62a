import json
import os
import re
import subprocess
import sys

import pytest

from indexer.cores import MANY_FOR_FORKS
from knowledge.text import MAX_REPORT_CHARS
from tests.examples import ISSUE, THREADS

FORK = "RuntimeError: Cannot re-initialize CUDA in forked subprocess."


def imported(done):
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_the_contract_with_no_index_and_no_torch(tmp_path):
    words = ["-X", "importtime", "-m", "bot", "--data", tmp_path / "data", "diagnose", ISSUE, "--json"]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)
    assert result["environment"]["gpu"][0]["value"] == "GeForce RTX 5090"
    assert result["errors"][0]["code"] == "cudaErrorNoKernelImageForDevice"
    assert (result["causes"][0]["id"], result["causes"][0]["confidence"]) == ("arch-not-built", "likely")
    assert result["similar"] == []
    heavy = {
        "aiohttp",
        "alembic",
        "chardet",
        "faiss",
        "indexer.project",
        "numpy",
        "requests",
        "rich",
        "sqlalchemy",
        "torch",
    }
    assert not heavy & imported(done)
    assert not (tmp_path / "data").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only there are processes forked")
@pytest.mark.parametrize("indexed", [False, pytest.param(True, marks=pytest.mark.extended)])
def test_forked_processes_print_what_one_process_does(cli, tmp_path, indexed):
    lines = THREADS.read_text().splitlines() * MANY_FOR_FORKS
    (tmp_path / "many.jsonl").write_text("\n".join(lines[:MANY_FOR_FORKS]))
    if indexed:
        cli("index", THREADS)
    words = ["diagnose", tmp_path / "many.jsonl", "--explain"]
    command = [sys.executable, "-X", "importtime", "-m", "bot", "--data", tmp_path / "data", *words]
    done = subprocess.run(
        command, env=os.environ | {"OMP_NUM_THREADS": "2"}, capture_output=True, text=True, check=True
    )
    assert "multiprocessing.popen_fork" in imported(done)
    assert done.stdout == cli(*words).stdout


def test_threads_on_standard_input_give_one_line_each(cli):
    lines = [{"title": "Crash", "body": FORK}, {"title": "Typo in the docs\u2028", "body": None}]
    printed = cli("diagnose", "-", "--json", stdin="\n".join(map(json.dumps, lines))).stdout.splitlines()
    assert [json.loads(line)["reply"] is None for line in printed] == [False, True]


def test_a_file_from_windows_reads_like_a_clean_one(cli, tmp_path):
    (tmp_path / "issue.txt").write_text(ISSUE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert cli("diagnose", tmp_path / "issue.txt").stdout == cli("diagnose", ISSUE).stdout


@pytest.mark.parametrize(("encoding", "cut"), [("utf-16", None), ("cp1252", None), ("utf-8", -1)])
def test_a_log_is_diagnosed_as_windows_saved_it_or_cut_in_a_character(cli, tmp_path, encoding, cut):
    (tmp_path / "train.log").write_bytes(f"C:\\Users\\José> python train.py\r\n{FORK}\r\né".encode(encoding)[:cut])
    printed = cli("diagnose", tmp_path / "train.log", "--json").stdout
    assert json.loads(printed)["causes"][0]["id"] == "fork-after-init"


def test_a_log_whose_first_line_is_json_is_still_a_report(cli):
    printed = cli("diagnose", "-", "--json", stdin=f'{{"level": "error", "pid": 7}}\n{FORK}').stdout
    assert json.loads(printed)["causes"][0]["id"] == "fork-after-init"


def test_an_issue_is_read_by_its_address_and_nothing_is_posted(cli, github):
    issue = github.repo("example/project").issue("Crash", FORK)
    printed = cli("diagnose", f"{github.url}/example/project/issues/{issue.ref.number}", env=github.env()).stdout
    assert printed.startswith("**Likely cause:")
    assert not issue.bot_comments
    elsewhere = cli("diagnose", "https://git.example.com/example/project/issues/1", env=github.env(), ok=False)
    assert "is not on" in elsewhere.stderr


@pytest.mark.parametrize(
    ("text", "message"), [("", "is empty"), ("x" * (MAX_REPORT_CHARS + 1), "limit")], ids=["empty", "huge"]
)
def test_refusals(cli, text, message):
    assert message in cli("diagnose", "-", stdin=text, ok=False).stderr


def test_the_demo_quotes_the_solved_thread(cli):
    assert "12 added" in cli("index", THREADS).stderr
    reply = cli("diagnose", ISSUE).stdout
    assert reply.startswith("**Likely cause:")
    assert "> pip install --upgrade torch --index-url https://download.pytorch.org/whl/cu128" in reply


def test_explain_shows_the_chances_the_signs_what_was_refuted_and_the_decision(cli):
    report = (
        "Fails\nGTX 1080 Ti, torch 2.9.0+cu128\nCUDA error: no kernel image is available for execution on the device"
    )
    printed = cli("diagnose", "-", "--explain", stdin=report).stdout
    assert re.search(r"^[01]\.\d\d  arch-dropped \(likely, named\)$", printed, re.M)
    assert "+6 arch-dropped/no-kernel-image: CUDA error: no kernel image" in printed
    assert "Refuted by arch-not-built/build-is-newer-than-gpu" in printed
    assert printed.endswith("Post (tables). The tables show a conflict that explains the error.\n")


def test_a_silent_line_still_ranks_causes_and_repeats_the_threads_number(cli):
    body = "RuntimeError: CUDA error: an illegal memory access was encountered"
    thread = {
        "title": "Crash in decode",
        "body": body,
        "number": 7,
        "html_url": "https://github.com/example/a/issues/7",
    }
    result = json.loads(cli("diagnose", "-", "--json", stdin=json.dumps(thread)).stdout)
    assert (result["reply"], result["number"], result["url"]) == (None, 7, thread["html_url"])
    assert "illegal memory access" in result["crash"]["message"]
    assert (result["causes"][0]["id"], result["causes"][0]["shown"]) == ("project-bug", False)
    assert 0.5 < result["causes"][0]["probability"] <= 1
