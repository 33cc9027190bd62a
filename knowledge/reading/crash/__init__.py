"""A report's crash: the first failure in its logs that neither wraps another nor follows from one."""

import re
from itertools import islice

from knowledge.reading.crash.fingerprint import fingerprint, is_framework, kind_of, telling
from knowledge.reading.crash.frames import Call
from knowledge.reading.crash.lists import among
from knowledge.reading.crash.sightings import Sighting, sightings
from knowledge.report import Crash, Frame

MOST_SIGHTINGS = 500  # the first failure is long past by then


def read_crash(text: str, project: str | None = None) -> Crash | None:
    """`text` begins with the report's title. `project` is the name of the package or checkout whose frame is wanted."""
    return read_trace(text, project)[0]


def read_trace(text: str, project: str | None = None) -> tuple[Crash | None, tuple[Frame, ...]]:
    """The crash with the frames that lead to it, outermost first."""
    found = list(islice(sightings(text), MOST_SIGHTINGS))
    texts = {text for each in found for text in (each.gist, each.message)}
    wrappers = {text for text in texts if among("wrappers", text)}
    real = [each for each in found if not each.handled and wrappers.isdisjoint((each.gist, each.message))]
    if not real:
        return None, ()
    first = min(real, key=_order)
    # People quote the failing line before they paste the log that has its frames.
    crash = max((each for each in real if each.gist == first.gist), key=lambda each: (bool(each.frames), each is first))
    frame = _top_frame(crash, project)
    described = Crash(
        message=crash.message, frame=str(frame) if frame else None, fingerprint=fingerprint(crash), kind=kind_of(crash)
    )
    return described, _frames(crash)


def _frames(crash: Sighting) -> tuple[Frame, ...]:
    """Without the nameless frames of the C runtime. The place that an assertion names is the innermost."""
    calls = [*reversed(crash.frames), *filter(None, [crash.place])]
    named = [(call, call.function.strip("?")) for call in calls]
    return tuple(
        Frame(file=call.path, line=call.line, function=name or None) for call, name in named if call.path or name
    )


def _order(sighting: Sighting) -> tuple[bool, ...]:
    """A log's line beats a title or a mention, which have no frames, and any message beats a signal."""
    placed = sighting.place or telling(sighting.frames) or sighting.kind == "assertion"
    return not placed, sighting.kind == "signal", sighting.row == 0


def _top_frame(crash: Sighting, project: str | None) -> Call | None:
    frames = telling(crash.frames)
    if crash.place:
        named = not crash.place.function and frames
        return crash.place._replace(function=frames[0].function) if named else crash.place
    name = _letters((project or "").rpartition("/")[2])
    own = [frame for frame in frames if name and name in map(_letters, _homes(frame))]
    return next(iter(own or [frame for frame in frames if not is_framework(frame)] or frames), None)


def _homes(frame: Call) -> list[str]:
    """An environment is often named after the project, so an installed file belongs to its package alone."""
    return [frame.package] if frame.package else frame.path.split("/")[:-1]


def _letters(name: str) -> str:
    return re.sub(r"^py(?=torch$)|[\W_]", "", name.lower())
