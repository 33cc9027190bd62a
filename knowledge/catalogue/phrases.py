"""Literal phrases with three kinds of wildcard, found in time linear in the text whoever wrote them.

One pass of an automaton over a text rules out most phrases. The rest are tried only around their most telling word.
There each part between two `*` is searched for by itself, so that no part's ways of matching multiply another's.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache, reduce
from itertools import islice
from math import prod
from operator import or_
from typing import Annotated

from pydantic import AfterValidator

from knowledge.literals import Literals, Present
from knowledge.reading.prose.claims import is_denied
from knowledge.tables import read_toml
from knowledge.text import fold

GAP = 160  # what `*` may skip: a long path, but not the next message of a log flattened onto one line
MAX_LENGTH = 300
MAX_GAPS = 4
MAX_SPELLINGS = 512  # of the text between two gaps
MAX_WAYS = 8  # in which the choices of such a text are tried at one place
MAX_PLACES = 200  # tried for one phrase, so that a log full of near misses costs no more than one scan
EVIDENCE_LENGTH = 240
SET_NAME = re.compile(r"@[a-z-]+")
_CHOICE = re.compile(r"\{([^{}|]*\|[^{}]*)\}")
_WILDCARD = re.compile(r"[{}*~]")
_STEM = re.compile(r"(?<=[a-z])~|^~(?![/\d])")
_REACH = MAX_LENGTH + MAX_GAPS * GAP
# Between two letters a word ends only at a capital that starts another, as in RuntimeError and CUDAError.
_EDGE = r"(?-i:(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z]{2}))"
_STEM_LETTERS = 30
_LETTERS = f"[a-z~]{{0,{_STEM_LETTERS}}}"
# What the parts of a search take at worst, in the steps of `Text.work`.
_LEAST_STEPS, _GAP_STEPS = 20, 60  # at one place: for any phrase, and for each `*`
_STARTING, _COMPILING = 100, 5000  # a search and a pattern, each counted as so many places
_DENYING = 10_000  # telling whether a sentence denies one match
_CHARS_A_STEP = 4  # of a search for plain text
_NUMBER_END = r"(?!(?<=\d)\d)"
# By whether the phrase is loose. A module that is named after a thing, like container.py, is not that thing.
_CLOSINGS = {True: re.compile(_NUMBER_END), False: re.compile(rf"{_NUMBER_END}(?!\.py\b)", re.IGNORECASE)}

_Part = list[list[str]]  # the text between two gaps, as a row of choices


def _parts(phrase: str) -> list[_Part]:
    rows = (enumerate(_CHOICE.split(part)) for part in phrase.lower().split("*"))
    return [[piece.split("|") if place % 2 else [piece] for place, piece in row] for row in rows]


@lru_cache(maxsize=32768)
def _literals(phrase: str) -> tuple[tuple[str, ...], ...]:
    """Every match holds one text of each group. The most telling group is first."""
    if len(phrase) > MAX_LENGTH or phrase.count("*") > MAX_GAPS:
        raise ValueError(f"a phrase has at most {MAX_LENGTH} characters and {MAX_GAPS} `*`")
    if phrase.strip() and not _WILDCARD.search(phrase):
        return ((phrase.lower(),),)
    parts = _parts(phrase)
    if any(prod(map(len, part)) > MAX_SPELLINGS for part in parts):
        raise ValueError(f"the choices between two `*` may make at most {MAX_SPELLINGS} spellings")
    if not all(any(all(map(str.strip, choice)) for choice in part) for part in parts):
        raise ValueError("a phrase needs text before and after each `*`")
    if any("|" in text and ("{" in text or "}" in text) for part in parts for choice in part for text in choice):
        raise ValueError("a choice is written {one|other}, with no `*` inside")
    groups = (tuple(max(_STEM.split(text), key=len) for text in choice) for part in parts for choice in part)
    return tuple(sorted(filter(all, groups), key=_vagueness)) or (("~",),)


def _vagueness(group: tuple[str, ...]) -> float:
    return -min(len(text.strip()) for text in group) / len(group)


def _spelt(text: str, last_stem: str) -> str:
    """Each stem but the last runs to the first place where the text after it fits, and never reconsiders."""
    head, *tails = map(re.escape, _STEM.split("~" * text.startswith("n't") + text))
    stems = [f"(?>{_LETTERS}?{tail})" for tail in tails]
    if tails and (last_stem != "+" or not tails[-1]):
        stems[-1] = _LETTERS + last_stem + tails[-1]
    return head + "".join(stems)


def _row(part: _Part, *, shortest: bool) -> str:
    """Only a part's last stem and last few forks are reconsidered, since their tries multiply. Others take the most."""
    row, ways, last_stem = "", 1, "?" * shortest
    for choice in reversed(part):
        texts = list(dict.fromkeys(choice))
        heads = [text.partition("~")[0] for text in texts]
        forks = max(sum(map(head.startswith, heads)) for head in heads)  # how many can match at one place
        if forks > 1 and ways * forks > MAX_WAYS:
            group = "(?>"
            texts.sort(key=len, reverse=True)
        else:
            group, ways = "(?:", ways * forks
        row = f"{group}{'|'.join(_spelt(text, last_stem) for text in texts)}){row}"
        last_stem = "+" if any("~" in text for text in texts) else last_stem
    return row


@lru_cache(maxsize=32768)
def _patterns(phrase: str, loose: bool) -> list[re.Pattern[str]]:
    """One for each part, which finds every place of it, also those that overlap."""
    first, *rest = _parts(phrase)
    start, end = ("", "") if loose else (_EDGE, rf"s?{_EDGE}")
    rows = [_EDGE + _row(first, shortest=bool(rest)) + end + ("" if rest else _CLOSINGS[loose].pattern)]
    rows += [start + _row(part, shortest=False) + end for part in rest]
    return [re.compile(f"(?=({row}))", re.IGNORECASE) for row in rows]


def _matches(phrase: str, loose: bool, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    first, *rest = _patterns(phrase, loose)
    later: list[list[tuple[int, int]]] | None = None
    for match in first.finditer(text, start, end):
        if later is None:
            later = [[found.span(1) for found in pattern.finditer(text, start, end)] for pattern in rest]
        reached = _across_gaps(text, match.end(1), later) if match.start() >= start else None
        if reached is not None and _CLOSINGS[loose].match(text, reached, end):
            yield match.start(), reached
            start = reached


def _across_gaps(text: str, position: int, later: list[list[tuple[int, int]]]) -> int | None:
    """Where a phrase ends if each of its later parts is taken at its nearest place."""
    for places in later:
        nearest = bisect_left(places, (position, 0))
        if nearest == len(places) or places[nearest][0] > position + GAP or "\n" in text[position : places[nearest][0]]:
            return None
        position = places[nearest][1]
    return position


@cache
def shared_sets() -> dict[str, list[str]]:
    return read_toml("phrases.toml")


def _telling(phrase: str) -> Iterable[str]:
    """Texts of which every match holds one."""
    shared = shared_sets().get(phrase[1:]) if phrase[0] == "@" else None
    return [text for member in shared for text in _telling(member)] if shared else _literals(phrase)[0]


_PHRASES = Literals(_telling)


def _checked(phrase: str) -> str:
    if not SET_NAME.fullmatch(phrase):
        _literals(phrase)
    elif phrase[1:] not in shared_sets():
        raise ValueError(f"{phrase} is not a shared set of phrases; these are: {', '.join(shared_sets())}")
    _PHRASES.expect(phrase)
    return phrase


Phrases = tuple[Annotated[str, AfterValidator(_checked)], ...]


def scans(phrase: str) -> int:
    """What looking for this phrase can cost, in searches. A shared set is searched once for all who use it."""
    if SET_NAME.fullmatch(phrase):
        return 1
    return sum(prod(map(len, part)) for part in _parts(phrase)) + sum(map(len, _literals(phrase)))


class Text:
    """Lines of a report, searched without regard to case. In `prose`, what is denied is not found."""

    def __init__(self, lines: Iterable[str], *, prose: bool = False) -> None:
        self._written = "\n".join(_without_repeats(lines))
        self.folded = fold(self._written)
        self._prose = prose
        self._found: dict[tuple[str, bool, bool], str | None] = {}

    def find(self, phrases: Iterable[str], *, loose: bool = False, denied: bool = False) -> str | None:
        """The line that holds the first of the phrases to occur. A `loose` phrase may end inside a word."""
        for phrase in self.present.among(tuple(phrases)) if self.folded else ():
            key = (phrase, loose, denied)
            if key not in self._found:
                shared = shared_sets().get(phrase[1:]) if phrase[0] == "@" else None
                self._found[key] = self.find(shared, denied=denied) if shared else self._search(*key)
            if line := self._found[key]:
                return line
        return None

    @cached_property
    def present(self) -> Present[str]:
        return _PHRASES.scan(self.folded)

    def work(self, phrases: Iterable[str]) -> Iterator[int]:
        """The most that searching for these can take, piece by piece and without searching. The shared sets are free.

        A step is one character of a phrase tried at one place, and takes from 0.1 to 10 nanoseconds.
        """
        for phrase in self.present.among(tuple(phrases)) if self.folded else ():
            if not SET_NAME.fullmatch(phrase):
                literals = _literals(phrase)
                yield len(self.folded) * sum(map(len, literals)) // _CHARS_A_STEP
                yield _DENYING * sum(map(self.folded.count, literals[0])) if self._prose else 0
                steps = _LEAST_STEPS + len(phrase) + _STEM_LETTERS * phrase.count("~") + _GAP_STEPS * phrase.count("*")
                for place, (start, end) in enumerate(self._stretches(phrase)):
                    yield steps * (end - start + (_STARTING if place else _COMPILING))

    def _search(self, phrase: str, loose: bool, denied: bool) -> str | None:
        for start, end in self._stretches(phrase):
            for span in _matches(phrase, loose, self._written, start, end):
                if denied == (self._prose and is_denied(self._written, *span)):
                    return self._line_at(span[0])
        return None

    def _stretches(self, phrase: str) -> Iterator[tuple[int, int]]:
        """Each line that holds the phrase's most telling text, or each block of a long one, once."""
        literals, lines = _literals(phrase), "\n" not in phrase
        for group in literals[1:]:
            if not any(map(self.folded.__contains__, group)):
                return

        def around(literal: str) -> Iterator[tuple[int, int]]:
            searched = 0
            while (at := self.folded.find(literal, searched)) >= 0:
                block = at - at % _REACH
                start, end = max(0, block - _REACH), block + 3 * _REACH
                line_end = self.folded.find("\n", at, end) if lines else -1
                searched = block + _REACH if line_end < 0 else min(line_end, block + 2 * _REACH)
                line_start = self.folded.rfind("\n", start, at) if lines else -1
                yield max(start, line_start), end if line_end < 0 else line_end

        seen = set()
        for literal in literals[0]:
            for stretch in islice(around(literal), MAX_PLACES):
                if stretch not in seen:
                    seen.add(stretch)
                    yield stretch

    def _line_at(self, position: int) -> str:
        """The line at a position, cut to the stretch around that position."""
        before = self._written[max(0, position - EVIDENCE_LENGTH) : position].rpartition("\n")[2]
        after = self._written[position : position + EVIDENCE_LENGTH].partition("\n")[0]
        room = max(EVIDENCE_LENGTH // 4, EVIDENCE_LENGTH - len(after))
        return (before[-room:] + after)[:EVIDENCE_LENGTH].strip()


class Texts:
    """Several sections searched as one, in order."""

    def __init__(self, *texts: Text) -> None:
        self._texts = texts
        self.folded = "\n".join(text.folded for text in texts)

    def find(self, phrases: Iterable[str], *, loose: bool = False) -> str | None:
        if wanted := self._present.among(tuple(phrases)):
            for text in self._texts:
                if line := text.find(wanted, loose=loose):
                    return line
        return None

    @cached_property
    def _present(self) -> Present[str]:
        return reduce(or_, (text.present for text in self._texts))


def _without_repeats(lines: Iterable[str]) -> Iterator[str]:
    """Each pair of neighbouring lines once, so that a phrase may still span two."""
    seen: set[tuple[str, str]] = set()
    above, given = "", True
    for line in lines:
        if is_new := (above, line) not in seen:
            seen.add((above, line))
            yield from (line,) if given else (above, line)
        above, given = line, is_new
