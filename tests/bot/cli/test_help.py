import re
import subprocess
import sys
from importlib.metadata import version

from bot.cli import COMMANDS, LazyCommands
from tests.examples import ROOT


def test_the_help_sums_up_each_command_in_its_own_words_and_imports_none():
    command = [sys.executable, "-X", "importtime", "-m", "bot", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert not re.findall(r"\b(?:knowledge|indexer|pydantic|bot\.cli\.\w+)$", done.stderr, re.M)
    assert "ROCm" in done.stdout.splitlines()[2]
    listing = " ".join(done.stdout.split())
    for name in COMMANDS:
        assert f"{name} {LazyCommands().get_command(None, name).get_short_help_str(500)}" in listing


def test_the_version_is_the_packages(cli):
    assert cli("--version").stdout == f"gpu-triage {version('gpu-triage')}\n"
