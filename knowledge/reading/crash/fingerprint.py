"""What two reports of one crash have in common, whatever their machines, inputs and versions.

As in Sentry's grouping, the stack counts for more than the message, frames that every crash passes through are left
out, and the message loses its values. Unlike there, a crash that cannot be told from others gets no fingerprint.
"""

import hashlib
import re
from collections.abc import Sequence

from knowledge.reading.crash.frames import Call
from knowledge.reading.crash.lists import among
from knowledge.reading.crash.sightings import Sighting
from knowledge.report import CrashKind

GIST_WORDS = 14  # a message's own words come first; hints and lists of values follow
LONG_FILE = 1000  # lines; such a file aborts in many places with the same words
NATIVE_FRAMES = 2
FRAMEWORK_FRAMES = 3
CHECKOUT_FILES = 3  # with fewer files outside site-packages, they are the reporter's script

_VALUES = re.compile(
    r"\S*[/\\]\S*|\b0x[\da-f]++|\b[\da-f]{8,}+\b|\[[^\[\]]*+\]|\b\d[\w.]*+|(?<=_)\d++\b|\b[kmgt]i?b\b|\bbytes?\b"
)
_OWNER = re.compile(r"\b[a-z_]\w*+\.(?=[a-z_])", re.IGNORECASE)


def fingerprint(sighting: Sighting) -> str | None:
    if among("circumstantial", sighting.message):
        return None
    parts = _of_assertion(sighting) if sighting.kind == "assertion" else _of_error(sighting)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16] if parts else None


def kind_of(sighting: Sighting) -> CrashKind:
    frames = [sighting.place] if sighting.place else _placing(sighting)
    if sighting.kind != "exception" and not any(frame.file.endswith(".py") for frame in frames):
        return "abort"
    return "framework" if sighting.kind != "exception" or all(map(is_framework, frames)) else "exception"


def telling(frames: Sequence[Call]) -> list[Call]:
    return [frame for frame in frames if not frame.is_passage]


def is_framework(frame: Call) -> bool:
    return among("frameworks", frame.package or "")


def _of_assertion(sighting: Sighting) -> list[str] | None:
    """A condition of its own outlives a move to another file, or into a struct. A commonplace one needs its place."""
    if sighting.gist == sighting.message:
        condition = _without_values(sighting.gist)
    else:
        condition = "".join(_OWNER.sub("", sighting.gist).split())
    if among("delayed", sighting.message):
        return None
    if not among("commonplace", sighting.gist):
        return [condition]
    if not (place := sighting.place):
        return None
    frames = telling(sighting.frames)
    function = place.function or (frames[0].function if frames else "")
    return [condition, place.file, (function or str(place.line)) if (place.line or 0) > LONG_FILE else ""]


def _of_error(sighting: Sighting) -> list[str] | None:
    frames = [sighting.place] if sighting.place else _placing(sighting)
    if not frames or _is_heading(sighting, frames[0]):
        return None
    if among("delayed", sighting.message):
        noticed = [*frames, *sighting.frames[:1]]
        if not frames[0].function or any(among("waits", f"{each.function} {each.statement}") for each in noticed):
            return None
    if sighting.kind == "signal":  # shells, debuggers and Python each have their own words for one
        return [frame.function for frame in frames]
    parts = [_without_values(sighting.gist), *(frame.function or frame.file for frame in frames)]
    if sighting.kind == "exception":
        parts.append(frames[-1].file)
        if not sighting.gist.partition(":")[2]:  # a bare `assert`: the function may have several
            parts.append("".join(frames[0].statement.rpartition("assert")[2].split()[-3:]))
    return parts


def _is_heading(sighting: Sighting, frame: Call) -> bool:
    """What went wrong is told in the lines below. A bare `assert` has nothing to tell but its statement."""
    return sighting.message.endswith(":") and not re.search(r"\bassert ", frame.statement)


def _placing(sighting: Sighting) -> list[Call]:
    """The frames that place a crash. They do not depend on whose tracker it is in, so any two reports compare."""
    frames = [frame for frame in telling(sighting.frames) if not frame.is_cell]
    if sighting.kind != "exception":
        return frames[:NATIVE_FRAMES]
    if not frames or not is_framework(frames[0]):
        return frames[:1]
    in_checkout = len({frame.path for frame in frames if not frame.package}) >= CHECKOUT_FILES
    callers = [frame for frame in frames if not is_framework(frame) and (frame.package or in_checkout)]
    return callers[:1] or [frame for frame in frames if is_framework(frame)][:FRAMEWORK_FRAMES]


def _without_values(message: str) -> str:
    return " ".join(re.findall(r"\w+", _VALUES.sub(" ", message.lower()))[:GIST_WORDS])
