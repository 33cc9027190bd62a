import pytest

from benchmarks.quality import samples
from knowledge import Catalogue, UserError


@pytest.mark.parametrize(
    ("tracker", "number", "set_aside"),
    [("vllm-project__vllm", 11, True), ("vllm-project__vllm", 12, False), ("ray-project__ray", 11, False)],
)
def test_half_of_some_trackers_is_set_aside(tracker, number, set_aside):
    url = f"https://github.com/{tracker.replace('__', '/')}/issues/{number}"
    sample = samples.Sample(url, "inbox", tracker, "", "", (), failure=False)
    assert (sample.set_aside, sample.project) == (set_aside, tracker.partition("__")[2])


def test_every_retold_report_has_a_known_cause_or_none():
    known = {fix.cause for fix in Catalogue.builtin().fixes}
    assert {cause for sample in samples.retold() for cause in sample.causes} <= known


def test_a_missing_tracker_is_named(tmp_path):
    with pytest.raises(UserError, match=r"\.jsonl\.gz is missing"):
        next(samples.real(tmp_path))
