"""No built-in step deletes, or changes the machine as root, unless the report calls for it and the way back is told."""

import re

import pytest

from knowledge.catalogue.fixes import Catalogue, Remedy
from tests.knowledge.diagnosis.helpers import diagnosed

# Root that only reads, or whose effect ends with the next boot.
PASSING = r"dmesg|journalctl|lspci|fuser|nvidia-bug-report|reboot|modprobe|rmmod"
HARMFUL_COMMAND = re.compile(
    rf"sudo (?!{PASSING})|(?<![\w-])(?:rm|mv|del|rmdir) |Remove-Item (?!Env:)|\breg (?:add|delete)"
    r"|uninstall|purge|prune"
)
HARMFUL_TEXT = re.compile(
    rf"sudo (?!{PASSING})|/etc/(?!pki)|\bdelete\b|\bremove `|BIOS|turn (?:off Secure Boot|Secure Boot off)|patchelf"
    r"|kernel(?: option|'s command line)|boot option|administrator",
    re.IGNORECASE,
)
WAY_BACK = re.compile(r"To undo it, |(?:is|are) rebuilt at the next start")
NOT_A_CONDITION = re.compile(r"!|os=|platform")  # true of most reports


def is_harmful(step):
    commands, texts = f"{step.command} {step.windows}", f"{step.text} {step.general}"
    return bool(HARMFUL_COMMAND.search(commands) or HARMFUL_TEXT.search(texts))


def faults(step):
    shown = step.says or not all(NOT_A_CONDITION.match(condition) for condition in step.when)
    undone = all(WAY_BACK.search(text) for text in (step.text, step.general or step.text))
    return ["no condition"] * (not shown) + ["no way back"] * (not undone) if is_harmful(step) else []


def test_a_step_that_deletes_or_needs_root_has_a_condition_and_a_way_back():
    steps = [(fix.name, step) for fix in Catalogue.builtin().fixes for step in fix.steps]
    assert [(name, step.text[:50], faults(step)) for name, step in steps if faults(step)] == []


@pytest.mark.parametrize(
    "keys",
    [
        {"command": "rm -r ~/.cache/x"},
        {"command": "ls; sudo usermod -aG video $USER", "when": ("!container", "os=linux")},
        {"windows": "Remove-Item -Recurse x"},
        {"general": "Turn off the IOMMU in the BIOS."},
    ],
)
def test_the_check_knows_a_careless_step(keys):
    assert faults(Remedy(text="Try this.", **keys)) == ["no condition", "no way back"]


def advice(report):
    return "\n".join(f"{step.text} {step.command}" for cause in diagnosed(report).causes for step in cause.steps)


@pytest.mark.parametrize("versions", ["torch 2.11.0+rocm7.2", "ROCm 7.1.1 and PyTorch", "PyTorch"])
def test_a_runtime_that_may_load_librocdxg_is_left_in_place(versions):
    steps = advice(f"No RX 7900 XTX in WSL2\n{versions}\nRuntimeError: No HIP GPUs are available")
    assert "export HSA_ENABLE_DXG_DETECTION=1" in steps and "libhsa-runtime64" not in steps


@pytest.mark.parametrize(("setting", "advised"), [("I use rootless Docker.", True), ("I run sudo docker.", False)])
def test_cgroups_are_turned_off_only_for_rootless_containers(setting, advised):
    error = (
        "nvidia-container-cli: mount error: failed to add device rules: bpf_prog_query failed: operation not permitted"
    )
    steps = advice(f"The container does not start\n{setting}\n{error}")
    assert ("no-cgroups" in steps) == advised and "nvidia.com/gpu=all" in steps


def test_no_driver_is_removed_from_wsl_unless_one_shows():
    assert "apt remove" not in advice("No GPU in WSL2\ntorch.cuda.is_available() returns False")
    assert "apt remove" in advice("No GPU in WSL2\nFailed to initialize NVML: Driver/library version mismatch")
