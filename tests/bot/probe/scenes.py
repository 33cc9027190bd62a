"""Reports, runners and results that the probe's tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

from bot.probe.artifact import Trial
from bot.probe.plan import make_plan
from bot.probe.source import script_text, write_runner_files
from bot.settings.probe import ProbeSettings
from bot.triage.pipeline import Options, triage
from indexer.threads import Thread
from knowledge.probe import ProbeResult
from tests.fake_github.actions import zipped

WORKFLOW = Path(__file__).parents[3] / "deploy" / "workflows" / "gpu-probe.yml"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
ILLEGAL_ACCESS = "RuntimeError: CUDA error: an illegal memory access was encountered"
MACHINE = "GPU: NVIDIA GeForce RTX 5090\nNvidia driver version: 570.148.08\nOS: Ubuntu 24.04\n"
NEW_GPU = f"Training stops at once.\n\n```\n{NO_KERNEL}\n```\n\n{MACHINE}PyTorch version: 2.5.1+cu124\n"
OWN_BUG = f"It crashes.\n\n```\n{ILLEGAL_ACCESS}\n```\n\n{MACHINE}PyTorch version: 2.7.1+cu128\n\nproject==1.2.0\n"
NO_FUNCTION = "RuntimeError: HIP error: invalid device function"
NEW_RADEON = f"```\n{NO_FUNCTION}\n```\n\nGPU: Radeon RX 9070 XT\nOS: Ubuntu 24.04\nPyTorch version: 2.5.1+rocm6.2\n"
RADEON = {"labels": ["rx-9070"], "gpu": "RX 9070 XT"}
BLACKWELL = {"labels": ["rtx-5090"], "gpu": "RTX 5090", "driver": "570.148.08"}
HOPPER = {"labels": ["h100"], "gpu": "H100", "gpus": 2}
NO_GPU = {"labels": ["cpu"]}


def run_script(*options, cwd=None, **env):
    """As after `curl ... | python -`, and without site-packages."""
    command = [sys.executable, "-S", "-", *options]
    done = subprocess.run(
        command, input=script_text(), env={**os.environ, **env}, cwd=cwd, capture_output=True, text=True, check=True
    )
    return ProbeResult.model_validate_json(done.stdout)


def options(*runners):
    return {
        "probe_repository": "example/runners",
        "probe_runners": json.dumps(runners or [HOPPER, BLACKWELL]),
        "probe_projects": json.dumps({"example/project": "project"}),
    }


def diagnosed(body, **more):
    return triage(Thread(title="A failure", body=body, repository="example/project"), options=Options(**more))


def planned(body=NEW_GPU, *runners, named=None, repository="example/project", **more):
    return make_plan(diagnosed(body, **more), repository, ProbeSettings(**options(*runners)), named)


def runners_repository(github, folder):
    """Set up as docs/probes.md says."""
    repo = github.repo("example/runners", private=True)
    repo.files[".github/workflows/gpu-probe.yml"] = WORKFLOW.read_text()
    repo.files |= {f"probe/{path.name}": path.read_text() for path in write_runner_files(folder)}
    return repo


def trial(pins, *, gpu=("NVIDIA GeForce RTX 5090", "12.0"), driver="570.148.08", targets=(), named=None, **failures):
    """A run on Linux in which everything passes, but for `failures`: a check's message, or its whole result."""
    checks = {name: {} for name in ("kernel", "matmul", "convolution", "stream-memops")}
    checks["driver"] = {"version": driver}
    target = {"gfx" if gpu[1].startswith("gfx") else "capability": gpu[1]}
    checks["devices"] = {"devices": [{"name": gpu[0], "total_mib": 32768, **target}]}
    for framework, version in (pin.split("==") for pin in pins if not pin.startswith("project")):
        checks["frameworks"] = {"framework": framework, "version": version, "targets": targets}
    for name, failure in failures.items():
        result = failure if isinstance(failure, dict) else {"status": "failed", "detail": failure}
        checks[name.replace("_", "-")] = result
    listed = [{"check": name, "status": "passed", **check} for name, check in checks.items()]
    probe = {"gpu_triage_probe": 1, "system": {"os": "linux", "python": "3.12.1"}, "checks": listed}
    return Trial(pins=pins, probe=probe, named=named and {"check": "attention", **named})


def confirming_artifact(run, **changes):
    """What a runner with the reporter's GPU would upload for NEW_GPU."""
    old, new = json.loads(run.inputs["plan"])["environments"]
    trials = [trial(old, matmul=NO_KERNEL).model_dump(), trial(new).model_dump()]
    result = {"version": 1, "id": run.inputs["id"], "trials": trials, **changes}
    return {"probe-result": zipped("probe-result.json", json.dumps(result))}
