"""Pasted output of the probe script. Each check is read alone, so a paste that was cut short still counts."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from knowledge.probe import Check, System
from knowledge.reading.packages.names import normalised
from knowledge.report import DetailKey, EnvironmentKey, Fact

Found = Iterator[tuple[EnvironmentKey | DetailKey | Literal["package"], Fact]]

_MARK = re.compile(r'"gpu_triage_probe"\s*:\s*1\b')
# `jq -S` puts `container` first.
_START = re.compile(r'\{\s*"(check|os|container)"\s*:')
_DETAIL = re.compile(r'"detail"\s*:\s*"((?:[^"\\]|\\.)*)"')
_LONGEST = 40_000  # characters in one check: room for 200 libraries
_MOST = 200  # checks in one report: about ten runs of the script


class _Piece(NamedTuple):
    start: int
    source: str
    value: Check | System


def read(text: str) -> Found:
    """The environment and details that the probe measured, with each check's status as a `probe` fact."""
    for _, source, value in _pieces(text):
        yield from _system_facts(value, source) if isinstance(value, System) else _check_facts(value, source)


def checks(text: str) -> list[Check]:
    return [value for _, _, value in _pieces(text) if isinstance(value, Check)]


def mask(text: str) -> str:
    """`text` with probe output reduced to the messages of its failed checks, for the other readers.

    They would take a library on the path for the one in use, and an optional API's refusal for a failure.
    """
    kept, end = [], 0
    for start, source, value in _pieces(text):
        detail = _DETAIL.search(source) if isinstance(value, Check) and value.broke else None
        kept += [text[end:start], f"\n{detail[1]}\n" if detail else "\n"]
        end = start + len(source)
    return "".join(kept) + text[end:]


def _pieces(text: str) -> Iterator[_Piece]:
    position = 0 if _MARK.search(text) else len(text)
    for _ in range(_MOST):
        if not (start := _START.search(text, position)):
            return
        position = start.end()
        window = text[start.start() : start.start() + _LONGEST]
        try:
            _, length = json.JSONDecoder(strict=False).raw_decode(window)
            # A terminal may have wrapped the line anywhere.
            data = json.loads(window[:length].replace("\n", ""))
            value = Check.model_validate(data) if start[1] == "check" else System.model_validate(data)
        except (ValueError, RecursionError):
            continue
        position = start.start() + length
        yield _Piece(start.start(), window[:length], value)


def _fact(source: str, key: str, value: object, kind: str | None = None, *, printed: object = None) -> Fact:
    """A fact whose evidence is the `"key": value` pair that it came from."""
    shown = json.dumps(value if printed is None else printed)
    pair = re.search(rf'"{re.escape(key)}"\s*:\s*{re.escape(shown)}', source)
    return Fact(value=str(value), evidence=pair[0] if pair else source[:200], kind=kind)


def _system_facts(system: System, source: str) -> Found:
    if system.os in ("linux", "windows", "wsl", "macos"):
        yield "os", _fact(source, "os", system.os)
    yield "python", _fact(source, "python", system.python)
    if system.platform == "amd":
        yield "platform", _fact(source, "platform", system.platform)
    if system.container:
        yield "container", _fact(source, "container", "container", printed=True)
    for name, value in system.variables.items():
        yield "variable", _fact(source, name, value, name)


def _check_facts(check: Check, source: str) -> Found:
    yield "probe", Fact(value=check.status, evidence=source[:300], kind=check.check)
    if check.check == "driver":
        if check.version:
            yield "driver", _fact(source, "version", check.version)
        if check.cuda:
            yield "driver_cuda", _fact(source, "cuda", check.cuda)
    elif check.check == "frameworks":
        yield from _framework_facts(check, source)
    if check.hip:
        yield "rocm", _fact(source, "hip", check.hip, "build" if check.framework else None)
    if check.devices:
        yield "gpu_count", Fact(value=str(len(check.devices)), evidence=source[:200])
    for device in check.devices:
        yield "gpu", _fact(source, "name", re.sub("^(NVIDIA|AMD) ", "", device.name), printed=device.name)
        if device.capability:
            yield "compute_capability", _fact(source, "capability", device.capability)
        if device.gfx:
            yield "gfx", _fact(source, "gfx", device.gfx)
        yield "gpu_memory", _fact(source, "total_mib", device.total_mib)
        if device.free_mib is not None:
            yield "free_memory", _fact(source, "free_mib", device.free_mib)
    for name, version in check.packages.items():
        yield "package", _fact(source, name, version.partition("+")[0], normalised(name), printed=version)


def _framework_facts(check: Check, source: str) -> Found:
    if check.framework and check.version:
        version, _, variant = check.version.partition("+")
        if check.framework == "torch" and check.status == "passed" and not (variant or check.hip):
            variant = "cu" + check.cuda.replace(".", "") if check.cuda else "cpu"
        yield check.framework, _fact(source, "version", version, variant or None, printed=check.version)
    if check.cuda:
        yield "cuda", _fact(source, "cuda", check.cuda, "build")
    if check.cudnn:
        yield "cudnn", _fact(source, "cudnn", check.cudnn)
    if check.nccl:
        yield "nccl", _fact(source, "nccl", check.nccl)
    if check.targets:
        yield "built_for", _fact(source, "targets", " ".join(check.targets), printed=check.targets)
