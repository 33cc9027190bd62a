"""A damaged or unwritable database ends a command with one line."""

import resource
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bot.cli import main
from bot.server.backup import back_up, restore
from bot.server.jobs import Jobs
from bot.settings import Settings

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0"


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(RELEASED / "data", tmp_path / "data")


def refusal(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["gpu-triage", *map(str, words)])
    with pytest.raises(SystemExit) as raised:
        main()
    return raised.value.code


@pytest.mark.parametrize("kept", [50, 5000, 100_000])
@pytest.mark.parametrize("command", [["jobs"], ["backup", "copy.sqlite"]])
def test_a_truncated_jobs_file_is_named(monkeypatch, data, kept, command):
    monkeypatch.chdir(data)
    file = data / "jobs.sqlite"
    file.write_bytes(file.read_bytes()[:kept])
    said = refusal(monkeypatch, "--data", data, *command)
    assert said.startswith(f"gpu-triage: {file} is damaged") and "delete it" in said


def test_a_server_refuses_a_jobs_file_that_opens_but_is_damaged(cli, data):
    file = data / "jobs.sqlite"
    with closing(Jobs(Settings(data=data))) as jobs:
        jobs.create_tables()
    file.write_bytes(file.read_bytes()[:-8192] + bytes(8192))
    (line,) = cli("serve", "--port", 0, ok=False).stderr.splitlines()
    assert f"{file} is damaged" in line


def test_truncated_cases_point_to_a_backup(monkeypatch, data):
    file = data / "gpu-triage.sqlite"
    file.write_bytes(file.read_bytes()[:5000])
    said = refusal(monkeypatch, "--data", data, "export")
    assert f"{file} is damaged" in said and "Restore a backup" in said


@pytest.mark.parametrize(("command", "kilobytes"), [("backup", 40), ("restore", 40), ("restore", 400)])
def test_a_full_disk_is_named_and_the_command_can_be_repeated(data, tmp_path, command, kilobytes):
    back_up(Settings(data=data), tmp_path / "earlier.sqlite")  # which migrates it
    target = tmp_path / ("copy.sqlite" if command == "backup" else "new")
    words = (
        ["--data", data, "backup", target]
        if command == "backup"
        else ["--data", target, "restore", RELEASED / "backup.sqlite"]
    )
    done = subprocess.run(
        [sys.executable, "-m", "bot", *words],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1000,) * 2),
        capture_output=True,
        text=True,
    )
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"gpu-triage: Cannot write to {target}") and "disk space" in line
    if command == "backup":
        assert back_up(Settings(data=data), target) == 6
    else:
        assert restore(Settings(data=target), RELEASED / "backup.sqlite") == 6
