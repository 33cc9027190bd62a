"""The text that readers search, and the rules that they search it with.

Time stays linear because a rule runs only on lines that hold one of its literal words, and because every pattern
either bounds its repeats or never gives back what they took.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from knowledge.literals import Literals, Present
from knowledge.redaction import SOMEONE
from knowledge.text import fold

EVIDENCE_CHARS = 240  # a terminal's line or two; a longer line is quoted around the fact
CONTEXT_CHARS = 120  # how far a reader looks to either side of a match
MOST_REPEATS = 25  # the same words again, as from each rank of a job, add no fact
VERSION = r"\d{1,6}+(?:\.\d{1,4}+){0,3}"
DOTTED = r"\d{1,4}+(?:\.\d{1,4}+){1,3}"
GFX = r"gfx(?:[6-9]\d[\da-f]|1[0-3]\d\d)(?![a-z\d])"

_PATH_START = re.compile(r"(?:^|[\s'\"`(=:])[~.]{0,2}/(?! )\S*\Z|\\\S*\Z")
_PATH_END = re.compile(r"\S*?(?:/\S*\.[a-z]|\\\w)")
_FULL_WIDTH = re.compile("[！-～]")
_WORDS: Literals[str] = Literals(lambda word: (word,))  # of all rules


class Trust(IntEnum):
    ELSEWHERE = 0  # a set-up that works, which counts only if no other is named
    HINT = 1  # a path or file name, which may be left over or merely looked for
    PROSE = 2
    FAILING = 3  # prose that says it fails there, which counts beside a labelled field
    STATED = 4  # a labelled field
    TOOL = 5  # a program printed it
    LOADED = 6  # the running process printed it, which settles which of several installed copies is in use


@dataclass(frozen=True, slots=True)
class Mention:
    key: str
    value: str
    start: int
    end: int
    trust: Trust
    kind: str | None = None


class Rule:
    """A pattern for lower-cased text, tried on each line that holds one of `words`, with `below` more lines.

    A group named after a key, as `key` or `key__kind`, is a mention. Add `__kind__2` to use a name twice.
    A group named `ignored` keeps later readers from taking its text for a fact.
    """

    def __init__(self, words: str, pattern: str, trust: Trust = Trust.TOOL, *, below: int = 0) -> None:
        self.words = words.split("|")
        self.trust = trust
        self.below = below
        self._pattern = pattern
        for word in self.words:
            _WORDS.expect(word)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        """Compiled on first use, as most reports wake few rules."""
        return re.compile(self._pattern, re.ASCII | re.MULTILINE)


class Page:
    """One text in three aligned forms: `source` for evidence, `text` with what is no fact blanked, and `lower`."""

    def __init__(self, source: str, hidden: Iterable[tuple[int, int]] = ()) -> None:
        self.source = source
        shown, blanked, done = [], [], 0
        for start, end in sorted(hidden):
            start = max(start, done)
            shown.append(source[done:start])
            blanked += [shown[-1], " " * (end - start)]
            done = max(done, end)
        self.visible = "".join([*shown, source[done:]])
        self.text = "".join([*blanked, source[done:]])
        if not self.text.isascii():
            self.text = _FULL_WIDTH.sub(lambda match: chr(ord(match[0]) - 0xFEE0), self.text)
        self.lower = fold(self.text)
        self._known_lines: dict[tuple[str, int], list[tuple[int, int]]] = {}

    @cached_property
    def _present(self) -> Present[str]:
        return _WORDS.scan(self.lower)

    def all_matches(self, rule: Rule) -> Iterable[re.Match[str]]:
        words = self._present.among(rule.words)
        return self._matches(rule, words) if words else ()

    def matches(self, rule: Rule) -> Iterable[re.Match[str]]:
        """The matches of a rule in order, but for the late ones of many that read the same."""
        words = self._present.among(rule.words)
        return _without_late_repeats(self._matches(rule, words)) if words else ()

    def _matches(self, rule: Rule, words: Sequence[str]) -> Iterator[re.Match[str]]:
        stretches = {stretch for word in words for stretch in self._lines(word, rule.below)}
        joined: list[list[int]] = []
        for start, end in sorted(stretches):
            if joined and start <= joined[-1][1]:
                joined[-1][1] = end
            else:
                joined.append([start, end])
        for start, end in joined:
            yield from rule.regex.finditer(self.lower, start, end)

    def read(self, rules: Iterable[Rule]) -> Iterator[Mention]:
        for rule in rules:
            for match in self.matches(rule):
                for name, value in match.groupdict().items():
                    if value:
                        key, kind, *_ = *name.split("__"), ""
                        start, end = match.span(name)
                        yield Mention(key, self.text[start:end], start, end, rule.trust, kind or None)

    def before(self, position: int, chars: int = CONTEXT_CHARS) -> str:
        """The lower-cased text that leads up to a position on its line."""
        return self.lower[max(0, position - chars) : position].rpartition("\n")[2]

    def after(self, position: int, chars: int = CONTEXT_CHARS) -> str:
        return self.lower[position : position + chars].partition("\n")[0]

    def label(self, position: int) -> str:
        """What leads up to a position on its line or, at the start of a line, the line above: a form's heading."""
        before = self.before(position)
        if before.strip(" -*`"):
            return before
        above = self.lower[max(0, position - CONTEXT_CHARS) : position].rstrip("\n -*`").rpartition("\n")[2]
        return f"{above.rstrip(':')}: " if len(above) < 60 else ""

    def in_path(self, position: int) -> bool:
        """Whether a position lies in a path or address, and not in a list such as "Linux/WSL"."""
        return bool(_PATH_START.search(self.before(position)) or _PATH_END.match(self.after(position)))

    def evidence(self, start: int, end: int) -> str:
        """The line of a match, or as much of a long line as lies around the match. It stops at a removed name."""
        end = min(end, start + EVIDENCE_CHARS)
        room = EVIDENCE_CHARS - (end - start)
        left = self.source[max(0, start - room) : start].rpartition("\n")[2].rpartition(SOMEONE)[2]
        right = self.source[end : end + room].partition("\n")[0].partition(SOMEONE)[0]
        left = left[max(0, len(left) - max(room // 3, room - len(right))) :]
        return (left + self.source[start:end] + right[: room - len(left)]).strip()

    def _lines(self, word: str, below: int) -> list[tuple[int, int]]:
        if (word, below) not in self._known_lines:
            lower, line_end, lines = self.lower, 0, []
            while (found := lower.find(word, line_end)) >= 0:
                end = line_end = self._line_end(found + len(word))
                for _ in range(below):
                    end = self._line_end(end + 1)
                lines.append((lower.rfind("\n", 0, found) + 1, end))
            self._known_lines[word, below] = lines
        return self._known_lines[word, below]

    def _line_end(self, position: int) -> int:
        end = self.lower.find("\n", position)
        return len(self.lower) if end < 0 else end


def _without_late_repeats(matches: Iterable[re.Match[str]]) -> Iterator[re.Match[str]]:
    seen: dict[str, int] = {}
    for match in matches:
        times = seen[match[0]] = seen.get(match[0], 0) + 1
        if times <= MOST_REPEATS:
            yield match
