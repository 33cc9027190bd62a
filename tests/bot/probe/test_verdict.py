import pytest

from bot.probe.artifact import Trial
from bot.probe.comments import render_verdict
from bot.probe.verdict import judge
from knowledge.catalogue.fixes import Catalogue
from tests.bot.probe.scenes import (
    ILLEGAL_ACCESS,
    MACHINE,
    NEW_GPU,
    NEW_RADEON,
    NO_FUNCTION,
    NO_GPU,
    NO_KERNEL,
    OWN_BUG,
    RADEON,
    planned,
    trial,
)

OLD, NEW = ("torch==2.5.1+cu124",), ("torch==2.7.1+cu128",)
H100 = ("NVIDIA H100 80GB HBM3", "9.0")
OUT_OF_MEMORY = "OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 MiB"


def test_the_strongest_answer_in_full():
    plan = planned()
    trials = [trial(OLD, matmul=NO_KERNEL, driver="575.57.08"), trial(NEW)]
    head, _, folded = render_verdict(plan, judge(plan, trials)).partition("\n\n<details>")
    assert head == (
        "**Probe verdict: confirmed.** `matmul` fails on `torch==2.5.1+cu124` with the reporter's error, and passes on "
        f"`torch==2.7.1+cu128`.\n\nTested: whether {plan.claim}.\n\n"
        "| | Reporter | Runner | Matched |\n|---|---|---|---|\n"
        "| GPU model | GeForce RTX 5090 | GeForce RTX 5090 | yes |\n"
        "| Compute capability | sm\\_120 | sm\\_120 | yes |\n"
        "| GPU count | 1 | 1 | yes |\n"
        "| Driver | 570.148.08 | 575.57.08 | no |\n"
        "| System | linux | linux | yes |\n"
        "| Build | torch 2.5.1+cu124 | torch 2.5.1+cu124 | yes |"
    )
    assert f"matmul: failed\n    {NO_KERNEL}" in folded


@pytest.mark.parametrize(
    ("trials", "outcome", "reason"),
    [
        ([trial(OLD), trial(NEW)], "refuted", "under the reporter's conditions"),
        ([trial(OLD, gpu=H100), trial(NEW)], "inconclusive", "refutes nothing: the runner did not match"),
        ([trial(OLD, targets=["compute_90"]), trial(NEW)], "inconclusive", "other kernels may still fail"),
        ([trial(OLD, gpu=("B200", "10.0"), matmul=NO_KERNEL), trial(NEW)], "inconclusive", "supports the diagnosis"),
        ([trial(OLD, gpu=H100, targets=["compute_90", "sm_130"]), trial(NEW)], "inconclusive", "speaks against"),
        ([trial(OLD, matmul=OUT_OF_MEMORY), trial(NEW)], "inconclusive", "not with an error that the report shows"),
        ([trial(OLD, matmul={"status": "timeout"}), trial(NEW)], "inconclusive", "not with an error"),
        ([trial(OLD, matmul={"status": "skipped"}), trial(NEW)], "inconclusive", "could not all run"),
        ([trial(OLD, matmul=NO_KERNEL), trial(NEW, matmul=NO_KERNEL)], "inconclusive", "should have fixed it"),
        ([trial(OLD, matmul=NO_KERNEL), Trial(pins=NEW)], "confirmed", "could not be tested"),
        ([trial(OLD, matmul=NO_KERNEL, kernel="cuInit"), trial(NEW)], "inconclusive", "own basic checks"),
        ([Trial(pins=OLD), trial(NEW)], "inconclusive", "could not install `torch==2.5.1+cu124`"),
    ],
)
def test_only_the_reporters_error_confirms_and_only_their_conditions_refute(trials, outcome, reason):
    verdict = judge(planned(), trials)
    assert verdict.outcome == outcome
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (NEW_GPU.replace("OS: Ubuntu 24.04\n", ""), "the report does not give its system"),
        (NEW_GPU.replace("+cu124", ""), "did not match the reporter's build"),
        (NEW_GPU.replace("2.5.1+cu124", "2.7.1+cu128"), "do not do what the reporter's program does"),
    ],
)
def test_a_pass_refutes_nothing_that_the_report_leaves_open(body, reason):
    plan = planned(body)
    verdict = judge(plan, [trial(pins) for pins in plan.environments])
    assert verdict.outcome == "inconclusive"
    assert reason in verdict.reason


def test_without_a_gpu_a_builds_targets_are_support_and_no_more():
    error = "'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'"
    plan = planned(f"{error}\n\n{MACHINE}TensorFlow version: 2.20.0", NO_GPU)
    targets = ["sm_60", "sm_70", "sm_80", "sm_89", "compute_90"]
    (pins,) = plan.environments
    measured = trial(pins, targets=targets, kernel={"status": "skipped"}, devices={"status": "skipped"})
    checks = [c.model_copy(update={"status": "failed"}) if c.check == "driver" else c for c in measured.probe.checks]
    verdict = judge(plan, [Trial(pins=pins, probe=measured.probe.model_copy(update={"checks": tuple(checks)}))])
    assert (verdict.outcome, verdict.reason) == (
        "inconclusive",
        "`tensorflow==2.20.0` has no sm_120 target, only older PTX for the driver to compile, which supports the "
        "diagnosis. No kernel was run: the runner has no usable GPU.",
    )


@pytest.mark.parametrize(("call", "outcome"), [("cuStreamBatchMemOp", "confirmed"), ("My test", "inconclusive")])
def test_a_refused_memory_operation_confirms_only_where_the_report_names_the_call(call, outcome):
    plan = planned(f"{call} fails: 801 (CUDA_ERROR_NOT_SUPPORTED, operation not supported)\n\n{MACHINE}")
    symbols = {"cuStreamBatchMemOp": "CUDA_ERROR_NOT_SUPPORTED", "cuStreamBatchMemOp_v2": "CUDA_SUCCESS"}
    refusal = {"status": "warning", "detail": "cuStreamBatchMemOp: CUDA_ERROR_NOT_SUPPORTED", "symbols": symbols}
    verdict = judge(plan, [trial(plan.environments[0], stream_memops=refusal)])
    assert verdict.outcome == outcome
    assert "passes through `cuStreamBatchMemOp_v2`" in verdict.reason


@pytest.mark.parametrize(
    ("named", "more", "outcome"),
    [
        ({"status": "failed", "detail": ILLEGAL_ACCESS}, {"gpu": H100}, "confirmed"),
        ({"status": "failed", "detail": ILLEGAL_ACCESS}, {"matmul": ILLEGAL_ACCESS}, "inconclusive"),
        ({"status": "failed", "detail": "ModuleNotFoundError: No module named 'numpy'"}, {}, "inconclusive"),
        ({"status": "skipped"}, {}, "inconclusive"),
        ({"status": "passed"}, {}, "refuted"),
        ({"status": "passed"}, {"gpu": ("NVIDIA GeForce RTX 5070", "12.0")}, "inconclusive"),
    ],
)
def test_a_named_check(named, more, outcome):
    plan = planned(OWN_BUG, named="attention")
    assert judge(plan, [trial(plan.environments[0], named=named, **more)]).outcome == outcome


def test_what_a_runner_prints_stays_text():
    plan, loud = planned(), "``` | @maintainer <!-- gpu-triage -->"
    text = render_verdict(plan, judge(plan, [trial(OLD, gpu=(loud, "12.0"), matmul=loud), trial(NEW)]))
    assert "@maintainer" not in text
    assert "<!--" not in text


def test_a_projects_own_entry_is_refuted_only_when_every_condition_matches():
    entry = (
        'title = "Tiles"\nsummary = "the tiles are too large"\nchecks = ["convolution"]\n'
        '[[symptoms]]\nsays = ["tile overflow"]\nweight = 10\n[[steps]]\ntext = "Use smaller tiles."'
    )
    catalogue = Catalogue.builtin().extended({"tiles.toml": entry})
    plan = planned(f"RuntimeError: tile overflow\n\n{MACHINE}PyTorch version: 2.7.1+cu128", catalogue=catalogue)
    assert judge(plan, [trial(NEW)]).outcome == "refuted"
    assert judge(plan, [trial(NEW, driver="575.57.08")]).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("found", "outcome", "reason"),
    [
        ({"gpu": ("AMD Radeon Graphics", "gfx1201"), "matmul": NO_FUNCTION}, "confirmed", "passes on `torch==2.7.1+"),
        ({"gpu": ("AMD Radeon RX 9070 XT", "gfx1201")}, "refuted", "under the reporter's conditions"),
        ({"gpu": ("AMD Instinct MI300X", "gfx942"), "targets": ["gfx942"]}, "inconclusive", "has no gfx1201 target"),
    ],
)
def test_an_amd_run_is_judged_by_its_gfx_target(found, outcome, reason):
    plan = planned(NEW_RADEON, RADEON)
    theirs, remedy = plan.environments
    verdict = judge(plan, [trial(theirs, driver=None, **found), trial(remedy, gpu=found["gpu"])])
    assert verdict.outcome == outcome
    assert reason in verdict.reason
