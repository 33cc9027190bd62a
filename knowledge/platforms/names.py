"""Finds a table's GPUs in a text, whatever the spacing, the case and the order of their words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import permutations
from typing import Generic, TypeVar

Name = tuple[str, ...]
Named = TypeVar("Named")

_WORD = re.compile(r"[a-z]+|\d+", re.ASCII)
_NEXT_WORD = re.compile(r"(?:\((?:r|tm)\)|[ _(®™+-]){0,4}(?!(?<= )m\.?2\b)([a-z]+|\d+)", re.ASCII)  # not an M.2 disk
_MOBILE = re.compile(r"(?<=\d)m\b")  # a GTX 670M is another chip than a GTX 670
_UNSAID = ("gpu", "generation", "edition")
_SYNONYMS = {"tis": "ti", "tix": "ti", "mobile": "laptop", "notebook": "laptop"}
_MOST_WORDS = 10
_MOST_REORDERED = 4


@lru_cache(maxsize=4096)
def words(name: str) -> Name:
    """A name's runs of letters and of digits, so that "RTX3080Ti" and "rtx 3080 ti" are the same."""
    return tuple(word for word in _WORD.findall(name.lower()) if word not in _UNSAID)


def orders(parts: Sequence[str]) -> Iterator[Name]:
    """A name with its parts in each order. One with a lone letter has only its own: "a 3050" is no RTX 3050 A."""
    fixed = len(parts) > _MOST_REORDERED or min(map(len, parts)) == 1
    split = [words(part) for part in parts]
    return (sum(order, ()) for order in ([split] if fixed else permutations(split)))


class Spellings(Generic[Named]):
    """`start` matches wherever a name can begin."""

    def __init__(self, known: Mapping[Name, Named], start: re.Pattern[str]) -> None:
        laptops = {(*name[:-1], "laptop"): gpu for name, gpu in known.items() if name[-1] == "m"}
        self._known = {**laptops, **known}
        self._beginnings: set[Name] = set()
        names = set(self._known)
        while names:
            self._beginnings |= names
            names = {name[:-1] for name in names if len(name) > 1} - self._beginnings
        self._start = start

    def named(self, lower: str) -> Iterator[tuple[int, int, Named]]:
        """The start, end and GPU of each longest name in a lower-cased text, whether or not a GPU is meant there."""
        done = 0
        for start in self._start.finditer(lower):
            if start.start() >= done and (found := self._longest(lower, start.start())):
                done = found[0]
                yield start.start(), *found

    def _longest(self, lower: str, position: int) -> tuple[int, Named] | None:
        name: Name = ()
        found = None
        for _ in range(_MOST_WORDS):
            if not (word := _NEXT_WORD.match(lower, position, position + 20)):
                break
            position = word.end()
            if word[1] in _UNSAID:
                continue
            name += (_SYNONYMS.get(word[1], word[1]),)
            if name not in self._beginnings:
                break
            if name in self._known and not _MOBILE.match(lower, position):
                found = position, self._known[name]
        return found
