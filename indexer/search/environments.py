"""Where the set-ups of a report and a case agree, and where they conflict."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from indexer.features.reports import Environment
from indexer.features.tags import gpu_tag
from knowledge.platforms.nvidia.gpus import find_gpu
from knowledge.report import EnvironmentKey


class Remark(NamedTuple):
    agrees: bool
    text: str


@lru_cache(maxsize=4096)
def _architecture(name: str) -> str | None:
    gpu = find_gpu(name)
    return gpu.architecture if gpu else None


def _major(version: str) -> str:
    return version.partition(".")[0]


# Each key's name, and what must differ for a fix on one set-up to be in doubt on the other.
_FAMILIES: dict[EnvironmentKey, tuple[str, Callable[[str], str | None]]] = {
    "gpu": ("GPU", _architecture),
    "cuda": ("CUDA", _major),
    "torch": ("PyTorch", _major),
    "tensorflow": ("TensorFlow", _major),
    "os": ("system", str),
}


def compare(asked: Environment, stored: Environment) -> Iterator[Remark]:
    """A remark for each key that both state."""
    for key in _FAMILIES:
        if key in asked and key in stored and (remark := _remark(key, tuple(asked[key]), tuple(stored[key]))):
            yield remark


@lru_cache(maxsize=4096)
def _remark(key: EnvironmentKey, asked: tuple[str, ...], stored: tuple[str, ...]) -> Remark | None:
    label, family = _FAMILIES[key]
    ours, theirs = ({family(value): value for value in each} for each in (asked, stored))
    ours.pop(None, None)
    theirs.pop(None, None)
    if not (ours and theirs):
        return None
    spell = gpu_tag if key == "gpu" else str
    shared = next((name for name in theirs if name in ours), None)
    if shared is None:
        return Remark(False, f"but another {label}: {spell(stored[0])}")
    value = spell(theirs[shared])
    return Remark(True, f"{'same' if value == spell(ours[shared]) else 'similar'} {label}: {value}")
