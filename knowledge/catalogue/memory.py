"""The arithmetic of a memory error: is the job too big, the cache fragmented, or the memory someone else's?"""

import re
from dataclasses import dataclass

from knowledge.report import Report

UNITS = {"b": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "p": 2**50, "e": 2**60}
SIZE = r"([0-9][0-9,]{0,24}(?:\.[0-9]{1,9})?) ?([kmgtpe]i?b|bytes|b)\b"
CONTEXT = 1.5 * 2**30  # what a process's own CUDA context and libraries can take outside its allocator
MESSAGE_LENGTH = 900  # PyTorch's, with a few other processes listed


def _sized(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(pattern.replace("SIZE", SIZE) for pattern in patterns))


# Matched against lower-case text.
REQUESTED = _sized(
    "tried to allocate SIZE",
    "trying to allocate SIZE",
    "out of memory allocating SIZE",
    "allocating SIZE on device",
    "failed to allocate SIZE",
)
TOTAL = _sized("SIZE total capacity", "total capaci?ty of SIZE")
FREE = _sized("SIZE (?:is )?free")
ALLOCATED = _sized("SIZE already allocated", "SIZE is allocated by pytorch")
RESERVED = _sized("SIZE reserved in total")
UNUSED = _sized("SIZE is reserved by pytorch but unallocated", "SIZE cached")
OWN = _sized("this process has SIZE")
FITTING_LENGTH = re.compile(r"(?:stored in kv cache \(|estimated maximum model length is )([1-9][0-9]{0,8})\b")


@dataclass(frozen=True)
class Usage:
    """In bytes."""

    requested: float | None
    total: float | None
    free: float | None = None
    allocated: float | None = None
    unused: float = 0  # reserved by the allocator, in pieces that did not fit the request
    own: float | None = None  # all that the process holds, where the message says


def _size(pattern: re.Pattern[str], text: str) -> float | None:
    if not (match := pattern.search(text)):
        return None
    amount, unit = filter(None, match.groups())
    return float(amount.replace(",", "")) * UNITS[unit[0]]


def _stated(report: Report, key: str) -> float | None:
    values = [fact.value for name, facts in report.details.items() if name == key for fact in facts]
    return float(values[0]) * UNITS["m"] if values and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", values[0]) else None


def read_usage(report: Report, folded: str) -> Usage:
    """The figures of the first memory message, or else those of the report's environment."""
    start = REQUESTED.search(folded)
    message = " ".join(folded[start.start() : start.start() + MESSAGE_LENGTH].split()) if start else ""
    requested, total, allocated = (_size(pattern, message) for pattern in (REQUESTED, TOTAL, ALLOCATED))
    if total is None:
        return Usage(requested, _stated(report, "gpu_memory"), _stated(report, "free_memory"))
    reserved = _size(RESERVED, message)
    unused = reserved - allocated if reserved and allocated is not None else _size(UNUSED, message)
    return Usage(requested, total, _size(FREE, message), allocated, unused or 0, _size(OWN, message))


def fitting_length(folded: str) -> str | None:
    """The longest context that a server says it has room for. None if that changed from run to run."""
    lengths = set(FITTING_LENGTH.findall(folded))
    return lengths.pop() if len(lengths) == 1 else None


def _text(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"


def judge(usage: Usage) -> tuple[str, str] | None:
    """A verdict (too-big, held, fragmented, full or low) and the sum behind it, where the figures allow one."""
    requested, total, free, allocated = usage.requested or 0, usage.total, usage.free, usage.allocated
    if not total:
        return None
    if requested > total:
        return "too-big", f"One allocation of {_text(requested)} is more than the whole GPU has ({_text(total)})."
    if free is None or free > total:
        return None
    if allocated is None:
        return ("low", f"Only {_text(free)} of the GPU's {_text(total)} was free.") if free < total / 8 else None
    ours = usage.own or allocated + usage.unused
    others = total - free - ours
    if others > max(total / 4, CONTEXT) and ours + requested < total:
        held = f"the other {_text(others)} in use is held outside {'it' if usage.own else 'PyTorch'}"
        return "held", f"This process has {_text(ours)} of the GPU's {_text(total)}; {held}."
    if usage.unused > max(requested, total / 10):
        unused = f"PyTorch has {_text(usage.unused)} reserved but unused"
        return "fragmented", f"{unused}, yet found no piece of {_text(requested)}: its cache is fragmented."
    if free > 2 * requested + CONTEXT:
        return None  # the request should have fitted, so the figures do not explain the error
    if allocated > total:  # Windows lets allocations spill into system memory
        return "full", f"The job holds {_text(allocated)}, already more than the GPU's {_text(total)}."
    asked = f"asks for {_text(requested)} more, with {_text(free)} free"
    return "full", f"The job itself holds {_text(allocated)} of the GPU's {_text(total)} and {asked}."
