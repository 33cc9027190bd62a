import pytest

from knowledge.catalogue.fixes import Catalogue, read_fix
from scripts import list_messages
from scripts.check_messages import check, main, sign_quotes
from scripts.verdicts import report
from tests.scripts.packages import wheel

FIX = """
format = 2
title = "Ranks share a GPU"
summary = "two ranks share a GPU"
symptoms = [{{id = "said", printed_by = "nccl", says = {says}, weight = 9}}]
steps = [{{text = "Give each its own."}}]
"""


@pytest.fixture
def folder(tmp_path):
    wheel(tmp_path, "nccl", "2.9", {"init.cc": 'WARN("Duplicate GPU detected : rank %d and rank %d");'})
    wheel(tmp_path, "nccl", "2.30", {"init.cc": 'WARN("Multiple Ranks are using the same GPU/Partition");'})
    return tmp_path


def verdicts(folder, *says):
    return list(check(list(sign_quotes([read_fix("shared.toml", FIX.format(says=list(says)))])), folder))


@pytest.mark.parametrize(
    ("says", "kinds", "status"),
    [
        (["multiple ranks*same gpu"], ["ok"], 0),
        (["duplicate gpu detected"], ["stale", "older"], 1),
        (["duplicate gpu detected", "using the same gpu"], ["older", "ok"], 0),
        (["using the same {gpu|card}"], ["ok", "stale"], 1),
    ],
    ids=["current", "reworded", "both wordings", "misquoted"],
)
def test_a_sign_must_quote_the_newest_release(folder, says, kinds, status):
    found = verdicts(folder, *says)
    assert [verdict.kind for verdict in found] == kinds
    assert report(found) == status


def test_a_run_with_no_packages_says_what_it_could_not_check_and_fails(tmp_path, capsys):
    assert main([str(tmp_path)]) == 1
    output = capsys.readouterr().out
    assert "unchecked: messages.toml: torch-no-driver: no release of torch is at hand" in output
    assert "0 ok, 0 older, 0 stale" in output


def test_only_gpu_failures_that_no_fix_quotes_are_listed():
    source = """raise OSError("Found no NVIDIA driver on your system. Please check that you have one")
raise OSError("The GPU's flux capacitor is too old")
raise OSError("The settings file is too old to be read")
# The CUDA mismatch is handled below"""
    assert list_messages.unquoted(source, Catalogue.builtin()) == ["The GPU's flux capacitor is too old"]
