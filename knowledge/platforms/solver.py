"""From a GPU, driver, system and Python to the builds that work, or to what must change first."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from knowledge.platforms.builds import PACKAGES, Build, Wheels, builds, numbers, release, releases
from knowledge.platforms.compatibility import Setup
from knowledge.platforms.interface import Fit, Platform

CACHED = 2048  # machines
SYSTEMS = {"linux": "Linux", "windows": "native Windows", "wsl": "WSL 2", "macos": "macOS"}


class Choice(NamedTuple):
    """One release of one build, which works."""

    build: Build
    wheels: Wheels
    fit: Fit
    numbers: tuple[int, ...]  # of its version
    series: tuple[int, ...]  # major and minor


class Merit(NamedTuple):
    """What makes one working build better than another of its series, the weightiest first."""

    native: bool  # needs no override
    installed: bool
    # Needs no newer driver than the installed runtime suggests; runs on more of the GPUs that an unstated one may be;
    # shares the installed runtime; suits an unstated driver.
    caution: tuple[bool, int, bool, bool]
    complete: bool
    default: bool
    runtime: tuple[int, ...]


@dataclass(frozen=True)
class Obstacle:
    what: Literal["driver", "python", "os", "gpu"]
    text: str


@dataclass(frozen=True)
class Solution:
    """Without an obstacle there is at least one choice. With one there is none."""

    choices: tuple[Choice, ...] = ()
    obstacle: Obstacle | None = None


def solve(platform: Platform, setup: Setup) -> Solution:
    """The builds of `setup.package` that work: the newest series first, and within a series the most suitable."""
    if obstacle := find_obstacle(platform, setup):
        return Solution(obstacle=obstacle)
    choices = _working(platform, _limits(setup))
    merits = _merits(platform, setup, choices)
    return Solution(tuple(sorted(choices, key=lambda c: (c.series, merits[c.build], c.numbers), reverse=True)))


def find_obstacle(platform: Platform, setup: Setup) -> Obstacle | None:
    """What must change before any build works. With no package, only a driver that does not run the GPU at all."""
    limits = _limits(setup)
    if obstacle := _wrong_driver(platform, replace(limits, package=None, python=None)):
        return obstacle
    return _obstacle(platform, limits) if setup.package and not _working(platform, limits) else None


def any_driver(setup: Setup) -> Setup:
    return replace(setup, driver=None, driver_ceiling=None)


def nearest(platform: Platform, setup: Setup) -> Choice | None:
    """The working build that changes least: the installed version, else the next newer, else the last older one."""
    if find_obstacle(platform, setup) or not (choices := _working(platform, _limits(setup))):
        return None
    choices = tuple(choice for choice in choices if not choice.fit.environment) or choices
    if not setup.version:
        merits = _merits(platform, setup, choices)
        return max(choices, key=lambda c: (merits[c.build].caution, c.series, merits[c.build], c.numbers))
    installed, listed = numbers(setup.version), {choice.series for choice in choices}
    series = min((series for series in listed if series >= release(setup.version)), default=max(listed))
    choices = tuple(choice for choice in choices if choice.series == series)
    merits = _merits(platform, setup, choices)
    return max(choices, key=lambda c: (c.numbers == installed, merits[c.build], c.numbers))


def _limits(setup: Setup) -> Setup:
    """Only what decides whether a build works, so that like machines share what is cached."""
    python = _short(setup.python) if len(numbers(setup.python)) > 1 else None
    machine = (setup.gpu, setup.target, setup.driver, setup.driver_ceiling, setup.os, setup.processor)
    return Setup(setup.platform, *machine, python=python, package=setup.package)


@lru_cache(maxsize=CACHED)
def _wrong_driver(platform: Platform, limits: Setup) -> Obstacle | None:
    found = (finding for finding in platform.findings(limits) if finding.rule == "gpu_driver")
    return next((Obstacle("driver", finding.text) for finding in found), None)


@lru_cache(maxsize=CACHED)
def _working(platform: Platform, limits: Setup) -> tuple[Choice, ...]:
    major, minor = release(limits.python)
    return tuple(
        Choice(build, wheels, fit, numbers(wheels.version), release(wheels.version))
        for build in builds(platform.name, limits.package or "")
        if build.channel and limits.os != "macos" and limits.system in build.targets
        if (fit := platform.fit(limits, build))
        for wheels in releases(build)
        if (pythons := wheels.pythons.get(limits.system)) and (not limits.python or (major == 3 and minor in pythons))
    )


def _merits(platform: Platform, setup: Setup, choices: Iterable[Choice]) -> dict[Build, Merit]:
    installed = setup.builds if setup.runtime else ()
    major, driver_known = release(setup.toolkit or setup.runtime)[0], bool(setup.driver or setup.driver_ceiling)
    return {
        build: Merit(
            native=not fit.environment,
            installed=build in installed,
            caution=(
                driver_known or not (0 < major < release(build.runtime)[0] and platform.needs_recent_driver(build)),
                0 if setup.target else _reach(platform, build, setup.os, setup.processor),
                release(build.runtime)[0] == major,
                driver_known or not platform.needs_recent_driver(build),
            ),
            complete=fit.complete,
            default=build.default,
            runtime=numbers(build.runtime),
        )
        for build, fit in {choice.build: choice.fit for choice in choices}.items()
    }


@cache
def _reach(platform: Platform, build: Build, os: str, processor: str | None) -> int:
    """On how many of the common GPUs a build runs."""
    machines = (Setup(platform.name, target=target, os=os, processor=processor) for target in platform.common_targets)
    return sum(bool(platform.fit(machine, build)) for machine in machines)


@lru_cache(maxsize=CACHED)
def _obstacle(platform: Platform, setup: Setup) -> Obstacle:
    """The least that has to change, found by lifting one limit after another."""
    package = PACKAGES[setup.package or ""]
    gpu = f" on {setup.gpu_name}" if setup.target else ""
    any_python = replace(setup, python=None)
    if choices := _working(platform, any_driver(setup)):
        return Obstacle("driver", f"No {package} build runs{gpu} with this driver. {_update(platform, setup, choices)}")
    elsewhere = _other_system(platform, any_driver(setup))
    for driver_too in (False, True):
        if choices := _working(platform, any_driver(any_python) if driver_too else any_python):
            text = f"No {package} build that runs{gpu} has a wheel for Python {setup.python}."
            text += f" Use {_pythons(setup, choices)} first" + (f", or move to {elsewhere}." if elsewhere else ".")
            return Obstacle("python", f"{text} {_update(platform, setup, choices)}" if driver_too else text)
    if elsewhere := elsewhere or _other_system(platform, any_driver(any_python)):
        return Obstacle("os", f"No {package} build runs{gpu} under {SYSTEMS[setup.os]}. Use {elsewhere}.")
    return Obstacle("gpu", platform.without_builds(setup))


def _update(platform: Platform, setup: Setup, choices: tuple[Choice, ...]) -> str:
    """Name the driver for the newest build, so that one update is enough."""
    series = max(choice.series for choice in choices)
    newest = [choice.build for choice in choices if choice.series == series]
    oldest = min((platform.oldest_driver(setup, build) or "" for build in newest), key=numbers)
    last = platform.driver_range(setup).maximum
    return f"Update the driver to {f'{last}, the last for this GPU' if last else f'{oldest} or newer'}."


def _pythons(setup: Setup, choices: tuple[Choice, ...]) -> str:
    minors = sorted({minor for choice in choices for minor in choice.wheels.pythons[setup.system]})
    if release(setup.python) < (3, minors[0]):
        return f"a newer Python (3.{minors[0]} to 3.{minors[-1]})"
    return f"Python 3.{minors[-1]} or older"


def _other_system(platform: Platform, setup: Setup) -> str | None:
    others = {"windows": ("wsl", "linux"), "wsl": ("windows", "linux"), "macos": ("linux",)}.get(setup.os, ())
    return " or ".join(SYSTEMS[os] for os in others if _working(platform, replace(setup, os=os))) or None


def _short(version: str | None) -> str:
    return "{}.{}".format(*release(version))
