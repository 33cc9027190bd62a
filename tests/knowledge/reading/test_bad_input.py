import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.reading import read_report
from knowledge.reading.page import EVIDENCE_CHARS
from knowledge.text import MAX_REPORT_CHARS, InputTooLarge, normalise
from tests.knowledge.reading.samples import FULL_REPORT, NVIDIA_SMI

DAMAGE = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "colours": lambda text: re.sub(r"(\d+|CUDA)", "\x1b[1;31m\\1\x1b[0m", text),
    "colours as GitHub stores them": lambda text: text.replace("CUDA", "\ufffd[33mCUDA\ufffd[0m"),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "smart quotes": lambda text: text.replace("'", "’").replace('"', "“"),
    "quoted": lambda text: "> " + text.replace("\n", "\n> "),
    "nul": lambda text: text.replace("e", "e\0"),
    "lone surrogates": lambda text: text.replace("o", "\ud83do"),
}
WORDS = [
    *sorted(set((FULL_REPORT + NVIDIA_SMI).split())),
    "\n",
    "<!--",
    "-->",
    "```",
    "(e.g.,",
    "İ",
    "９",
    "٣",
    "²",
    "![",
    "/",
]
reports = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=80).map(" ".join)


def quotations(report):
    facts = [fact for facts in (report.environment | report.details).values() for fact in facts]
    return [item.evidence for item in (*facts, *report.errors, *report.warnings, *report.contrasts)]


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_text_reads_as_clean_text(damage):
    assert read_report("t", damage(FULL_REPORT)) == read_report("t", FULL_REPORT)


@given(st.sets(st.sampled_from(["crlf", "colours", "non-breaking spaces", "smart quotes", "quoted"])))
def test_damage_of_several_kinds_changes_nothing(kinds):
    text = FULL_REPORT
    for kind in DAMAGE:
        text = DAMAGE[kind](text) if kind in kinds else text
    assert read_report("t", text) == read_report("t", FULL_REPORT)


@given(reports)
def test_evidence_is_a_short_piece_of_any_input(body):
    for evidence in quotations(read_report("t", body)):
        assert 0 < len(evidence) <= EVIDENCE_CHARS
        assert evidence in f"t\n{normalise(body)}"


@given(st.text(st.characters(exclude_categories=())), reports, reports)
def test_any_text_gives_a_report_that_can_be_stored(title, body, follow_up):
    report = read_report(title, body, follow_ups=[follow_up], project=title)
    assert type(report).model_validate_json(report.model_dump_json()) == report
    assert "\0" not in report.text


@given(st.integers(2, 40))
def test_repeating_a_report_adds_no_facts(times):
    once, repeated = read_report("t", FULL_REPORT), read_report("t", FULL_REPORT * times)
    assert (repeated.environment, repeated.details) == (once.environment, once.details)
    assert [error.count for error in repeated.errors] == [error.count * times for error in once.errors]


@pytest.mark.parametrize("filler", ["x", " ", "1", "cuda ", "(", "a/", "CUDA 12.1 ", "<!--"])
def test_the_end_of_one_very_long_line_is_read(filler):
    report = read_report("t", filler * (100_000 // len(filler)) + " so with cuDNN 8.9.2: ncclSystemError")
    assert (report.first("cudnn"), report.errors[0].code) == ("8.9.2", "ncclSystemError")


def test_the_limit_counts_follow_ups_and_names_itself():
    with pytest.raises(InputTooLarge, match="8,000,001 characters and the limit is 8,000,000"):
        read_report("t", "x" * (MAX_REPORT_CHARS - 1), follow_ups=["y"])


def test_secrets_reach_neither_text_nor_evidence():
    secret = "hf_" + "aB3" * 12
    report = read_report(
        secret, f"HF_TOKEN={secret} CUDA_VISIBLE_DEVICES=0 serve --api-key hunter22", follow_ups=[secret]
    )
    assert (
        report.details["variable"][0].evidence
        == "HF_TOKEN=[redacted] CUDA_VISIBLE_DEVICES=0 serve --api-key [redacted]"
    )
    assert secret not in report.model_dump_json()


def test_a_home_path_loses_its_owner_and_evidence_stays_literal():
    body = 'File "/home/ann/env/lib/python3.12/site-packages/mill/a.py", line 3, in run\nKeyError: 1'
    report = read_report("t", body)
    assert "ann" not in report.model_dump_json()
    assert report.environment["python"][0].evidence in body
    assert report.frames[0].file.endswith("/site-packages/mill/a.py")


def test_reading_never_imports_torch():
    script = "import sys, knowledge.reading as r; r.read_report('t', 'torch 2.1'); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
