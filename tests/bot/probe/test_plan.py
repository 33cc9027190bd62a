import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.probe import runner
from bot.probe.causes import methods
from bot.probe.pins import pin
from bot.probe.plan import NoProbe, Plan, make_plan
from bot.settings import load_settings
from bot.settings.probe import ProbeSettings
from indexer.cases import Case, Match, Resolution
from knowledge import Catalogue
from knowledge.base import UserError
from tests.bot.probe.scenes import (
    BLACKWELL,
    HOPPER,
    NEW_GPU,
    NEW_RADEON,
    NO_GPU,
    OWN_BUG,
    RADEON,
    diagnosed,
    options,
    planned,
)

OLD_DRIVER = """RuntimeError: The NVIDIA driver on your system is too old (found version 11040).

GPU: Tesla T4
Nvidia driver version: 470.82.01
OS: Ubuntu 20.04
PyTorch version: 2.5.1+cu124
"""


def test_the_runner_gets_check_names_and_pins_and_nothing_else():
    inputs = planned(NEW_GPU + "\nTo reproduce, run `sh my-own-script.sh`.").inputs("a" * 32)
    plan = json.loads(inputs.pop("plan"))
    assert inputs == {"id": "a" * 32, "labels": '["self-hosted", "rtx-5090"]'}
    runner.validate(plan)
    assert plan["environments"] == [["torch==2.5.1+cu124"], ["torch==2.7.1+cu128"]]
    assert {"driver", "devices", "kernel", "frameworks", "matmul"} <= set(plan["checks"])


def test_for_an_old_driver_the_second_build_is_for_an_older_cuda():
    same_driver = {"labels": ["old"], "gpu": "A100", "driver": "470.82.01"}
    plan = planned(OLD_DRIVER, {"labels": ["new"], "gpu": "T4", "driver": "570.148.08"}, same_driver)
    assert plan.environments == (("torch==2.5.1+cu124",), ("torch==2.5.1+cu118",))
    assert plan.runner.labels == ("old",)


@given(st.text(), st.text())
def test_a_pin_is_never_anything_but_a_name_and_a_version(version, variant):
    made = pin("torch", f"2.5{version}", variant)
    assert made is None or re.fullmatch(r"torch==[a-z0-9.+]+", made)


@pytest.mark.parametrize(
    ("gpu", "label"),
    [("RTX 5090", "rtx-5090"), ("RTX 5070", "rtx-5090"), ("B200", "h100"), ("RTX PRO 6000", "rtx-5090")],
)
def test_the_closest_runner_is_chosen(gpu, label):
    body = NEW_GPU.replace("GeForce RTX 5090", gpu)
    assert planned(body, NO_GPU, {"labels": ["t4"], "gpu": "T4"}, HOPPER, BLACKWELL).runner.labels == (label,)


def test_a_named_check_runs_on_the_reporters_version_and_on_the_release_that_fixed_a_similar_case():
    fix = Resolution(url="", excerpt="", release="v1.3.0")
    case = Case(id="1", kind="issue", title="", problem="", repository="example/project", resolution=fix)
    triage = diagnosed(OWN_BUG)
    triage = replace(triage, dossier=replace(triage.dossier, matches=(Match(case=case, score=1),)))
    plan = make_plan(triage, "example/project", ProbeSettings(**options()), "attention")
    assert plan.environments == (("project==1.2.0", "torch==2.7.1+cu128"), ("project==1.3.0", "torch==2.7.1+cu128"))


@pytest.mark.parametrize(
    ("body", "runners", "more", "reason"),
    [
        ("Please add a dark theme.", [], {}, "no diagnosis to test"),
        ("Failed to initialize NVML: Driver/library version mismatch", [], {}, "gpu-triage probe --script"),
        (NEW_GPU.replace("2.5.1+", "2.6.0.dev20241001+"), [], {}, "no released version"),
        (NEW_GPU, [], {"repository": "stranger/project"}, "not opened"),
        (OLD_DRIVER, [NO_GPU], {}, "No runner is suitable: this test needs a GPU"),
        (NEW_RADEON, [], {}, "needs a GPU from AMD"),
        (NEW_RADEON.replace("2.5.1+rocm6.2", "2.13.0+rocm10.0.0"), [RADEON], {}, "no released version"),
        ("RuntimeError: MPS backend out of memory", [], {}, "not from the GPU software of NVIDIA or AMD"),
        (OWN_BUG, [], {"named": "../setup"}, "no check's name"),
        (OWN_BUG, [], {"named": "attention", "repository": "example/other"}, "GPU_TRIAGE_PROBE_PROJECTS"),
        (NEW_GPU, [], {"named": "attention"}, "no released version of `project`"),
    ],
)
def test_where_a_run_could_show_nothing_it_says_why(body, runners, more, reason):
    with pytest.raises(NoProbe, match=reason):
        planned(body, *runners, **more)


@pytest.mark.parametrize(
    ("runners", "message"),
    [("[{labels: h100}]", "GPU_TRIAGE_PROBE_RUNNERS: "), ('[{"labels": ["a"]}]', "needs GPU_TRIAGE_PROBE_REPOSITORY")],
)
def test_a_mistake_in_the_settings_is_named(monkeypatch, runners, message):
    monkeypatch.setenv("GPU_TRIAGE_PROBE_RUNNERS", runners)
    with pytest.raises(UserError, match=message):
        load_settings()


def test_the_causes_with_a_method_of_their_own_exist():
    assert {methods().named_check, *methods().causes} <= {fix.cause for fix in Catalogue.builtin().fixes}


def test_for_a_dropped_gpu_the_second_build_is_one_that_still_has_its_kernels():
    body = NEW_GPU.replace("RTX 5090", "GTX 1080").replace("2.5.1+cu124", "2.8.0+cu128")
    assert planned(body).environments == (("torch==2.8.0+cu128",), ("torch==2.8.0+cu126",))


def test_an_amd_report_goes_to_the_closest_amd_runner_with_the_solvers_rocm_build():
    others = [{"labels": [gpu], "gpu": gpu} for gpu in ("MI300X", "9060XT")]
    plan = planned(NEW_RADEON, BLACKWELL, *others)
    assert plan.environments == (("torch==2.5.1+rocm6.2",), ("torch==2.7.1+rocm6.3",))
    assert plan.runner.labels == ("9060XT",)
    runner.validate(json.loads(plan.inputs("a" * 32)["plan"]))
    assert planned(NEW_GPU, RADEON, HOPPER).runner.labels == ("h100",)


def test_jax_is_installed_for_the_cuda_that_the_reporter_or_the_solver_has():
    error = "CUDA driver version is insufficient for CUDA runtime version"
    plan = planned(f"```\n{error}\n```\n\nGPU: A100\nDriver Version: 550.54\njax 0.8.0\njax-cuda13-plugin 0.8.0\n")
    assert plan.environments == (("jax==0.8.0+cuda13",), ("jax==0.8.0",))
    installed = [runner.requirement(pins[0], has_gpu=True) for pins in plan.environments]
    assert installed == ["jax[cuda13]==0.8.0", "jax[cuda12]==0.8.0"]
    assert runner.requirement("jax==0.8.0+cuda13", has_gpu=False) == "jax==0.8.0"


def test_a_plan_that_the_last_release_stored_keeps_its_gpu():
    stored = planned().model_dump() | {"reporter": {"gpu": "GeForce RTX 5090", "sm": 120}}
    reporter = Plan.model_validate_json(json.dumps(stored)).reporter
    assert (reporter.platform, reporter.target) == ("nvidia", "sm_120")
