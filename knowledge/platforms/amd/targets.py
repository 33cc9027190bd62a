"""The gfx targets: which ROCm releases have them, under which systems, and which may stand in for which."""

import re
from dataclasses import dataclass
from functools import cache

from knowledge.platforms.builds import numbers, release
from knowledge.tables import rows

TARGET = re.compile(r"gfx[0-9]{1,2}[0-9][0-9a-f]")
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


@dataclass(frozen=True)
class Target:
    name: str
    stand_ins: tuple[str, ...] = ()  # whose code it runs under an override, the safest first
    supported_from: str = ""  # where AMD's support began later than its libraries had the code
    wsl_from: str = ""  # the first ROCm that runs it under WSL
    windows: bool = False


@dataclass(frozen=True)
class Rocm:
    """The releases from `first` to `last`, with the targets that their rocBLAS has."""

    first: str
    last: str
    targets: tuple[str, ...]


@cache
def _targets() -> dict[str, Target]:
    return {
        row["gfx"]: Target(
            row["gfx"], tuple(row["stand_ins"].split()), row["supported_from"], row["wsl_from"], row["windows"] == "yes"
        )
        for row in rows("amd/targets")
    }


def find_target(gfx: str | None) -> Target | None:
    return _targets().get(gfx or "")


@cache
def rocm_releases() -> tuple[Rocm, ...]:
    """Oldest first."""
    return tuple(Rocm(row["first"], row["last"], tuple(row["targets"].split())) for row in rows("amd/releases"))


def find_rocm(version: str | None) -> Rocm | None:
    return next((r for r in rocm_releases() if release(r.first) <= release(version) <= release(r.last)), None)


@cache
def _by_hip() -> dict[tuple[int, ...], str]:
    return {release(row["hip"]): row["rocm"] for row in rows("amd/hip")}


def rocm_release(version: str) -> str | None:
    """The ROCm that a version stands for. From 7.15 on it is HIP's own, and None unless it is listed."""
    first, stated = min(_by_hip()), release(version)
    return _by_hip().get(stated) if stated[0] == first[0] and stated >= first else version


def releases_with(gfx: str | None) -> list[Rocm]:
    return [rocm for rocm in rocm_releases() if gfx in rocm.targets]


def override_value(gfx: str) -> str:
    """10.3.0 for gfx1030, and 9.0.10 for gfx90a."""
    return f"{gfx[3:-2]}.{gfx[-2]}.{int(gfx[-1], 16)}"


def overridden_to(value: str | None) -> str | None:
    """The target that an override's value names."""
    parts = numbers((value or "").strip("\"' "))
    return f"gfx{parts[0]}{parts[1]}{parts[2]:x}" if len(parts) == 3 and parts[1] < 10 and parts[2] < 16 else None
