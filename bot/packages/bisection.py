"""Finds the release that added or removed a symbol, in few looks."""

from collections.abc import Callable, Iterator, Sequence

from bot.packages.models import Change, Presence, Release

_MISSING = ("lacks", "inherits")


def find_change(releases: Sequence[Release], start: int, look: Callable[[Release], Presence]) -> Change | None:
    """A claim needs two neighbours of which one surely has the symbol, and the other surely has not."""
    if look(releases[start]) not in _MISSING:
        return None
    having = next((place for place in _places(start, len(releases) - 1) if look(releases[place]) == "has"), None)
    if having is None:
        return None
    lacking = start
    while abs(having - lacking) > 1:
        middle = (having + lacking) // 2
        if look(releases[middle]) == "has":
            having = middle
        else:
            lacking = middle
    if look(releases[lacking]) not in _MISSING:
        return None
    if having > start:
        return Change("added", releases[having], releases[having])
    return Change("removed", releases[lacking], releases[having])


def _places(start: int, last: int) -> Iterator[int]:
    """Ever further back and forth, as far as the oldest and the newest: a name may have gone and come back."""
    distances = [2**power for power in range(last.bit_length() + 1)]
    around = (min(max(start + sign * distance, 0), last) for distance in distances for sign in (-1, 1))
    return (place for place in dict.fromkeys(around) if place != start)
