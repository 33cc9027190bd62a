import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.settings import Settings

PATH = Path(__file__).parents[3] / "deploy/workflows/gpu-triage.yml"
WORKFLOW = yaml.safe_load(PATH.read_text())
SCHEDULE = yaml.safe_load(PATH.with_name("gpu-triage-schedule.yml").read_text())
STEPS = [step for workflow in (WORKFLOW, SCHEDULE) for job in workflow["jobs"].values() for step in job["steps"]]
SCRIPTS = {step["id"]: step["run"] for step in STEPS if "id" in step and "run" in step}
ON = True  # as YAML reads the key


@pytest.mark.extended
def test_actionlint_finds_nothing():
    done = subprocess.run(["actionlint", *PATH.parent.glob("gpu-triage*")], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_no_expression_reaches_a_shell():
    assert [step["run"] for step in STEPS if "${{" in step.get("run", "")] == []


def test_it_has_only_the_permissions_it_uses():
    reads, writes = ["actions", "contents", "pull-requests"], ["issues", "discussions"]
    assert WORKFLOW["permissions"] == dict.fromkeys(reads, "read") | dict.fromkeys(writes, "write")
    assert "permissions" not in WORKFLOW["jobs"]["triage"]


def test_the_schedule_cannot_get_the_replies_disabled():
    assert ("schedule" in WORKFLOW[ON], list(SCHEDULE[ON])) == (False, ["schedule"])
    assert f"gh workflow run {PATH.name}" in SCHEDULE["jobs"]["ask-for-a-refresh"]["steps"][0]["run"]


def test_only_a_refresh_saves_caches_and_under_the_names_that_are_restored():
    restored = [step["with"] for step in STEPS if "cache/restore" in step.get("uses", "")]
    saving = [step for step in STEPS if "cache/save" in step.get("uses", "")]
    assert all(step["if"].startswith("github.event_name == 'workflow_dispatch' &&") for step in saving)
    assert [step["with"] for step in saving] == [{"path": one["path"], "key": one["key"]} for one in restored]
    assert all(one["key"].startswith(one["restore-keys"]) for one in restored)


def run_step(name, folder, **env):
    """The step's outputs. Only `folder/bin` is on the path, so what it does not hold cannot be run."""
    files = {f"GITHUB_{each}": folder / each for each in ("OUTPUT", "PATH", "ENV")}
    files["GITHUB_OUTPUT"].write_text("")
    env |= {"RUNNER_TEMP": folder, "PATH": folder / "bin", "SOURCE": "git+https://example.com/gpu-triage@1", **files}
    subprocess.run(["/bin/bash", "-ec", SCRIPTS[name]], env=env, check=True)
    return files["GITHUB_OUTPUT"].read_text()


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
    path.chmod(0o755)


def test_with_a_warm_cache_nothing_is_installed_and_with_a_broken_one_everything(tmp_path):
    tools = tmp_path / "gpu-triage-program/venv/bin"
    program(tools / "gpu-triage", f'cd "{PATH.parents[2]}" && exec "{sys.executable}" -m bot "$@"')
    assert run_step("install", tmp_path) == ""
    program(tools / "gpu-triage", "exit 1")
    program(tools / "pip", f'echo "$3" >>"{tmp_path}/installed"')
    program(tmp_path / "bin/python", "")
    assert run_step("install", tmp_path) == "changed=true\n"
    assert (tmp_path / "installed").read_text().splitlines()[2].startswith("gpu-triage @ git+https://")


@pytest.mark.parametrize(
    ("prepare", "outputs"),
    [
        pytest.param("", "", id="sound"),
        pytest.param(
            'sleep 0.05; [ ! -d "$HF_HOME" ] && mkdir "$HF_HOME" && touch "$HF_HOME/new"',
            "changed=true\n",
            id="damaged",
        ),
        pytest.param("exit 1", "", id="no hub"),
    ],
)
def test_a_refresh_saves_the_model_only_when_it_has_a_new_and_sound_one(tmp_path, prepare, outputs):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").touch()
    program(tmp_path / "bin/gpu-triage", prepare)
    for tool in "touch", "rm", "find":
        program(tmp_path / "bin" / tool, f'exec {tool} "$@"')
    assert run_step("model", tmp_path, HF_HOME=tmp_path / "model") == outputs


def test_its_variables_are_settings():
    names = {name for step in STEPS for name in step.get("env", ()) if name.startswith("GPU_TRIAGE_")}
    assert names and {name.removeprefix("GPU_TRIAGE_").lower() for name in names} <= set(Settings.model_fields)


def test_a_missing_source_is_named_before_anything_is_installed():
    install = SCRIPTS["install"]
    done = subprocess.run(["/bin/sh", "-ec", install], env={"SOURCE": "", "PATH": ""}, capture_output=True, text=True)
    assert done.returncode and "set the repository variable GPU_TRIAGE_SOURCE" in done.stderr
