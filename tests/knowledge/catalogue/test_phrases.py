import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from knowledge.catalogue.conditions import fill, hold
from knowledge.catalogue.phrases import EVIDENCE_LENGTH, GAP, Phrases, Text, shared_sets


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("out of memory", "CUDA Out Of Memory.", True),
        ("oom", "no room left", False),
        ("error: bad", "RuntimeError: bad", True),
        ("fork", "a forked child", False),
        ("fork~", "a forked child", True),
        ("psu", "import psutil", False),
        ("gpu", "two GPUs", True),
        ("container", "modules/container.py", False),
        ("error 35", "error 350", False),
        ("error 35", "error 350, then error 35.", True),
        ("lib{cudart|cublas}*not found", "libcublas.so.12 is not found", True),
        ("a.b", "a-b", False),
        ("load*failed", "load\nfailed", False),
        ("load*failed", "load" + " " * (GAP + 1) + "failed", False),
        ("load*failed", "failed to load", False),
        ("{cuda |}kernel", "the kernel", True),
        ("显存不足", "运行时显存不足了", True),
    ],
)
def test_phrases(phrase, text, found):
    assert bool(Text(text.split("\n")).find([phrase])) == found


@given(st.text(max_size=600), st.text(max_size=600))
def test_evidence_is_a_short_literal_piece_of_the_line(before, after):
    text = f"{before} Needle {after}"
    evidence = Text(text.split("\n")).find(["needle"])
    assert evidence in text
    assert 0 < len(evidence) <= EVIDENCE_LENGTH


@pytest.mark.parametrize(
    "phrase", ["a~" * 12 + "zq", "{a~|aa~}" * 9 + "zq", "*".join(["{a|}" * 9 + "a~"] * 4 + ["zqq"])]
)
def test_a_phrase_with_countless_ways_to_nearly_match_is_done_with(phrase):
    assert Text(["zqq " + "a" * 60 + " zq " + "aA" * 60]).find([phrase]) is None


def test_a_phrase_with_many_optional_words_is_found():
    assert Text(["the gpu is not found"]).find(["{a |the |}{cuda |}gpu{s|} {is |are |}{still |}{not |never |}found"])


def test_a_phrase_with_many_stems_is_found():
    assert Text(["it was reinitializing"]).find(["re~init~z~"])


def test_shared_sets_hold_valid_phrases():
    for phrases in shared_sets().values():
        assert TypeAdapter(Phrases).validate_python(phrases)


def test_a_phrase_of_format_1_may_end_inside_a_word():
    assert Text(["a forked child"]).find(["fork"], loose=True) == "a forked child"


def test_a_phrase_spans_two_lines_of_which_the_second_is_a_repeat():
    assert Text(["torch.backends.mps.is_built()", "False", "cuda.is_available()", "False"]).find(["available()\nfalse"])


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("torch", True),
        ("!torch", False),
        ("jax", False),
        ("!jax<1", True),
        ("torch<2.9", False),
        ("torch>=2.10", True),
        ("torch<=2.10", True),
        ("torch=2.10", True),
        ("torch=2.1", False),
        ("os=windows|wsl", True),
        ("variable.NCCL_DEBUG=info", True),
        ("os>1", False),
    ],
)
def test_conditions(condition, holds):
    assert hold([condition], {"torch": "2.10.1", "os": "wsl", "variable.nccl_debug": "INFO"}) == holds


def test_a_template_with_an_unknown_fact_is_left_out():
    assert fill("sm_{{sm}}", {"sm": "89"}) == "sm_89"
    assert fill("sm_{{sm}}", {}) is None


def test_a_phrase_of_choices_is_found_late_in_a_log():
    lines = [f"step {number:x} is done" for number in range(4096, 4600)]
    assert Text([*lines, "it hangs on two nodes"]).find(["{two|2|3} {nodes|hosts|pcs|vms}"]) == "it hangs on two nodes"
