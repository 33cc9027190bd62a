"""What a few typed words find."""

import pytest

from indexer.cases import Query
from indexer.features.embedding import DEFAULT_MODEL, load_embedder
from indexer.search.fixes import FixSearch
from knowledge.reading import read_report
from tests.indexer.corpus import everyday, numbers, solved, thread


def fixes(words):
    return [match.fix.name for match in FixSearch.builtin(load_embedder(DEFAULT_MODEL)).search(read_report(words, ""))]


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("just got a 5090 and nothing works", "arch-not-built"),
        ("which pytorch for 5090", "arch-not-built"),
        ("rx 580 not detected", "amd-arch-dropped"),
        ("tf.config.list_physical_devices('GPU') is empty", "library-not-found"),
    ],
)
def test_the_first_fix(words, first):
    assert fixes(words)[0] == first


@pytest.mark.parametrize(
    ("words", "ruled_out"),
    [
        ("7900 xtx not detected", "amd-arch-dropped"),
        ("mi300x not detected", "amd-arch-dropped"),
        ("3090 no kernel image", "arch-dropped"),
        ("rtx 5090 not working", "amd-arch-dropped"),
    ],
)
def test_the_tables_rule_a_fix_out(words, ruled_out):
    found = fixes(words)
    assert found and ruled_out not in found


@pytest.mark.parametrize("words", ["rtx 3090 training is slow", "rtx 4090 price", "is an rtx 3060 enough"])
def test_a_card_s_name_alone_resembles_no_fix_for_another_card(words):
    assert "arch-not-built" not in fixes(words)


def test_a_missing_module_is_no_fault_of_the_card():
    assert fixes("No module named 'yaml' on my RTX 3090") == []


def test_the_word_error_finds_no_case(index):
    index.add([*everyday(), thread(5, "Video is not supported", "An error at line 801: the codec is not supported.")])
    assert numbers(index, "error 801", related_only=True) == []
    assert numbers(index, "zeppelin error", related_only=True) == []
    index.add([thread(6, "Shared memory handles", "RuntimeError: CUDA error: operation not supported")])
    assert numbers(index, "error 801", related_only=True) == [6]


def test_solved_means_confirmed(index):
    claim = {"body": "I fixed it by setting `NCCL_P2P_DISABLE=1` before launching.", "user": {"login": "passer-by"}}
    index.add([solved(1), thread(2, state="closed", comments=[claim])])
    assert sorted(match.case.number for match in index.search(Query()) if match.case.resolution) == [1, 2]
    assert numbers(index, "hangs", solved_only=True) == numbers(index, "", solved_only=True) == [1]
