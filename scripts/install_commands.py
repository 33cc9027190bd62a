"""Every install command that the bot can give, with the systems and Pythons that it can give it for."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import get_args

from knowledge.catalogue.conditions import fill, hold
from knowledge.catalogue.fixes import Fix, Remedy
from knowledge.catalogue.libraries import NUMBERED_AS_CUDA
from knowledge.catalogue.scene import Scene
from knowledge.platforms import platforms
from knowledge.platforms.builds import PACKAGES, System, numbers
from knowledge.platforms.compatibility import Setup
from knowledge.platforms.installs import COMPANIONS, install_command
from knowledge.platforms.interface import Platform
from knowledge.platforms.recommend import known_pythons, known_runtimes
from knowledge.platforms.solver import solve
from knowledge.reading import read_report

MACHINES: dict[System, dict[str, str]] = {
    "linux": {"os": "linux", "machine": "x86_64"},
    "windows": {"os": "windows", "machine": "x86_64"},
    "aarch64": {"os": "linux", "machine": "aarch64"},
}
OLDEST_PYTHON = (3, 9)  # for the steps of fix files; the solver's commands are checked for every Python
INSTALL = re.compile(r"\b(?:pip3?|conda|mamba) install (?:\"[^\"]*\"|'[^']*'|[^;&|\n\"'])+")
MACHINE_CONDITION = re.compile(r"!?(?:os|machine|python)\s*[<=>]")
WITH_VALUE = ("--index-url", "--extra-index-url", "--no-binary", "--only-binary", "--config-settings", "-c")


@dataclass(frozen=True)
class Install:
    command: str
    system: System
    python: str
    origin: str  # the solver, or a fix file's name

    @property
    def words(self) -> list[str]:
        return shlex.split(self.command)

    def option(self, name: str) -> str | None:
        words = [part for word in self.words for part in (word.split("=", 1) if word.startswith("--") else [word])]
        return words[words.index(name) + 1] if name in words else None

    @property
    def requirements(self) -> list[str]:
        pairs = zip(self.words[1:], self.words[2:], strict=False)
        return [word for before, word in pairs if not word.startswith("-") and before not in WITH_VALUE]


def from_solver() -> Iterator[Install]:
    """Each release of each build, alone and with its companions."""
    for platform, package, system, python in product(platforms(), PACKAGES, get_args(System), known_pythons()):
        os, processor = MACHINES[system].values()
        for target in _targets(platform):
            setup = Setup(platform.name, target=target, os=os, processor=processor, python=python, package=package)
            for choice, companions in product(solve(platform, setup).choices, ((), COMPANIONS.get(package, ()))):
                yield Install(install_command(replace(setup, companions=companions), choice), system, python, "solver")


def _targets(platform: Platform) -> Iterable[str | None]:
    """A command can name the GPU's target, and a report may name no GPU."""
    return dict.fromkeys((None, *(device.target for device in platform.devices())))


def from_fixes(fixes: Iterable[Fix]) -> Iterator[Install]:
    """The commands that the files spell out. One that a file takes from the solver is among the solver's."""
    pythons = [python for python in known_pythons() if numbers(python) >= OLDEST_PYTHON]
    systems: tuple[System, ...] = ("linux", "windows")
    for fix in fixes:
        for step, system, python in product(fix.steps, systems, pythons):
            if hold(filter(MACHINE_CONDITION.match, step.when), MACHINES[system] | {"python": python}):
                yield from (Install(command, system, python, fix.name) for command in _commands(step, system))


def _commands(step: Remedy, system: System) -> Iterator[str]:
    text = step.windows if system == "windows" and step.windows is not None else step.command
    for command in (match[0].strip() for match in INSTALL.finditer(text or "")):
        yield from dict.fromkeys(filter(None, (fill(command, facts) for facts in _missing_libraries()))) or [command]


@cache
def _missing_libraries() -> list[dict[str, str]]:
    """The facts of a report for each library that a step can name the package of."""
    majors = {numbers(version)[0] for version in known_runtimes(platforms()[0])}
    files = (f"lib{name}.so.{major}" for name, major in product(sorted(NUMBERED_AS_CUDA), sorted(majors)))
    return [Scene.of(read_report("", f"ImportError: {file}: cannot open shared object file")).facts for file in files]
