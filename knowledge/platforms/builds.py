"""The GPU builds that each package has published, and the wheels in which they come."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, get_args

from knowledge.base import Strict
from knowledge.tables import read_toml, rows

FRAMEWORKS = {"torch": "PyTorch", "tensorflow": "TensorFlow", "jax": "JAX"}
PACKAGES = {**FRAMEWORKS, "onnxruntime": "ONNX Runtime", "cupy": "CuPy"}
System = Literal["linux", "windows", "aarch64"]  # the first two on x86-64, the last with Linux
VERSION = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,4}")


@lru_cache(maxsize=4096)
def numbers(version: str | None) -> tuple[int, ...]:
    """The leading numbers of a version: (2, 5, 1) for "2.5.1+cu124", and () for what is no version."""
    match = VERSION.match(version or "")
    return tuple(map(int, match[0].split("."))) if match else ()


def dotted(version: str | None) -> str | None:
    """A version without whatever follows its numbers, which makes it safe to print."""
    match = VERSION.match(version or "")
    return match[0] if match else None


@lru_cache(maxsize=4096)
def release(version: str | None) -> tuple[int, ...]:
    """Major and minor: (9, 0) for "9"."""
    return (*numbers(version), 0, 0)[:2]


class Channel(Strict):
    """How a kind of build is installed. Each text may hold the build's `{variant}`, `{version}` and `{target}`."""

    distribution: str  # whose rows in wheels.tsv say which releases exist, and for which Pythons
    requirements: tuple[str, ...]
    index: str
    companions: dict[str, str] = {}  # the requirement for each package that must be of the same build
    any_cudnn: bool = False  # pip takes the newest cuDNN of the build's major version
    note: str = ""  # what else it needs; may hold `{runtime}` and `{cudnn}`


@dataclass(frozen=True)
class Wheels:
    """One release of a distribution."""

    version: str
    pythons: dict[System, range]  # minor versions
    needs: str  # for a companion: the releases of its framework that it accepts


@dataclass(frozen=True, eq=False)
class Build:
    package: str
    version: str  # major and minor, or with `last` the first release of a range
    last: str
    variant: str  # cu128, cuda12, rocm6.4
    runtime: str  # the CUDA or ROCm release
    cudnn: str
    default: bool  # what the package's makers install when nothing else is asked for
    targets: dict[System, tuple[str, ...]]  # a system that it is not published for is left out; empty: unknown
    channel: Channel | None  # None: never recommended
    broken: tuple[str, ...]  # releases that cannot be installed

    def covers(self, version: str) -> bool:
        if self.last:
            return numbers(self.version) <= (*numbers(version), 0, 0)[:3] <= numbers(self.last)
        return numbers(version)[:2] == numbers(self.version)

    @property
    def distribution(self) -> str | None:
        return self.channel.distribution.format(variant=self.variant) if self.channel else None


@cache
def platform_data(platform: str) -> dict[str, Any]:
    return read_toml(f"{platform}/platform.toml")


@cache
def builds(platform: str, package: str) -> tuple[Build, ...]:
    """Oldest first."""
    channels = {name: Channel.model_validate(data) for name, data in platform_data(platform)["channels"].items()}
    found = (
        Build(
            package=package,
            version=row["version"],
            last=row["last"],
            variant=row["variant"],
            runtime=row["runtime"],
            cudnn=row["cudnn"],
            default=row["default"] == "yes",
            targets={system: _targets(row, system) for system in get_args(System) if row[system]},
            channel=channels[row["channel"]] if row["channel"] else None,
            broken=tuple(row["broken"].split()),
        )
        for row in rows(f"{platform}/builds")
        if row["package"] == package
    )
    return tuple(sorted(found, key=lambda build: (numbers(build.version), numbers(build.runtime))))


def _targets(row: dict[str, str], system: str) -> tuple[str, ...]:
    return tuple((row["linux"] if row[system] == "same" else row[system]).removeprefix("?").split())


@lru_cache(maxsize=1024)
def find_builds(platform: str, package: str, version: str, runtime: str | None = None) -> tuple[Build, ...]:
    """The builds that a version can be, narrowed by its runtime where a release has several."""
    found = [build for build in builds(platform, package) if build.covers(version)]
    if runtime and package != "tensorflow":
        places = 2 if package == "torch" and len(numbers(runtime)) > 1 else 1
        found = [build for build in found if numbers(build.runtime)[:places] == numbers(runtime)[:places]]
    return tuple(found)


@cache
def wheels(distribution: str) -> tuple[Wheels, ...]:
    """Oldest first."""
    return tuple(
        Wheels(row["version"], {name: _pythons(row[name]) for name in get_args(System) if row[name]}, row["needs"])
        for row in rows("wheels")
        if row["distribution"] == distribution
    )


def _pythons(cell: str) -> range:
    """From "3.9-3.13", or from "3.9-" where one wheel serves every later Python."""
    first, _, last = cell.partition("-")
    return range(release(first)[1], release(last)[1] + 1 if last else 100)


@cache
def releases(build: Build) -> tuple[Wheels, ...]:
    """The releases of a build that can be installed, oldest first."""
    listed = wheels(build.distribution) if build.distribution else ()
    return tuple(found for found in listed if build.covers(found.version) and found.version not in build.broken)
