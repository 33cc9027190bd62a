"""A report's error as words, to be found in what a project wrote: its docs, notes and commits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from indexer.features.messages import ANY_MISTAKE, ANY_NAME, LEAST_WORDS, MOST_WORDS
from indexer.project.docs import bare_words
from knowledge.reading.crash.lists import among
from knowledge.report import Report

LONG_RUN = 9  # so many words in a row are the same message, however each goes on

_ANY = "*"
_ERROR_LINE = re.compile(r"^[^\n]{0,80}?\b((?:fatal )?error(?:: |\] )[^\n]{10,400})", re.I | re.M)
_CLASS = re.compile(r"\W*(?:\w+\.)*(\w*(?:Error|Exception))\b")
# What a program puts before its message: a class, a function's name, or what it was doing.
_PREFIX = re.compile(
    r"\W*(?:[\w. ]{0,40}(?:error|exception|failed)[\w ]{0,30}|\w+_\w+)[:\]] +(?:\[Errno \d+\] )?", re.I
)
_ADVICE = re.compile(r"(?<=\w\w|\w['\")\]])[.;!]\s+(?=[A-Z(])|\\n| \(run with ")
_PLACEHOLDER = re.compile(r"<[\w -]{1,30}>|\{\w{0,30}\}|\.\.\.|…|\b[xX]{3,}\b|\b[NXY]\b")
_PATH = re.compile(r"(?<![^\s'\"`(])(?:[~.]{0,2}/|[A-Za-z]:\\)[^\s'\"`)]*?(?=(?<=/)lib[\w+-]+\.so|[\s'\"`)]|$)")
_WORD = re.compile(r"(?<!\w)(?:[A-Za-z_]\w*(?:\.so(?:\.\d+)?)?|\0)", re.ASCII)
_NAME = re.compile(r"[^\W_]_+[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|^_|\.so|[a-z]{2}\d")
_QUOTED = re.compile(r"['\"`]([\w.]+)['\"`]")
# In these, the names are all that tells one fault from another.
_ABOUT_A_NAME = re.compile(r"has no attribute|cannot import name|no module named|argument|is not defined|symbol", re.I)


@dataclass(frozen=True)
class Wording:
    message: str  # as the report has it
    exception: str  # its class in lower case, if it has one
    names: frozenset[str]  # the identifiers in it, in lower case
    values: frozenset[str]  # those of them that are a user's own, where a page would show another
    phrases: tuple[tuple[str, ...], ...]  # its words, with and without what the program put before them
    commonplace: bool  # any number of faults give it

    @property
    def runs(self) -> set[str]:
        """Each three words in a row of its beginning. A text that quotes it has one, whatever it puts for values."""
        phrase = self.phrases[-1][:LONG_RUN]
        return {" ".join(phrase[at : at + 3]) for at in range(max(1, len(phrase) - 2))}

    def may_be_in(self, text: str) -> bool:
        """A quick test, before `is_in`."""
        bare = bare_words(text)
        return any(run in bare for run in self._bare_runs)

    @cached_property
    def _bare_runs(self) -> list[str]:
        return [bare_words(run) for run in self.runs]

    def is_in(self, text: str) -> bool:
        """Whether the text quotes it. Numbers and paths may differ, and a placeholder stands for a few words."""
        if not self.may_be_in(text):
            return False
        found = [word.lower() if word != "\0" else _ANY for word in words(_PLACEHOLDER.sub(" \0 ", text))]
        return any(
            _follows(phrase, self.values, found, start)
            for phrase in self.phrases
            for start, word in enumerate(found)
            if word == phrase[0]
        )


def words(text: str) -> list[str]:
    return _WORD.findall(_PATH.sub(" ", text))


def is_name(word: str) -> bool:
    """Whether it is an identifier of some program in particular."""
    return bool(_NAME.search(word)) and not ANY_NAME.fullmatch(word.lower())


def wording_of(report: Report) -> Wording | None:
    """The report's crash, or else its first error."""
    message = next(_messages(report), None)
    if not message or among("wrappers", message):
        return None
    exception = match[1].lower() if (match := _CLASS.match(message)) else ""
    whole = message[match.start(1) if match else 0 :][:600]
    ends = (end.start() for end in _ADVICE.finditer(whole) if len(words(whole[: end.start()])) > LEAST_WORDS)
    said = [whole[: next(ends, None)]]
    while (prefix := _PREFIX.match(said[-1])) and said[-1][prefix.end() :]:
        said.append(said[-1][prefix.end() :])
    quoted = {word.lower() for name in _QUOTED.findall(said[-1]) for word in words(name)}
    own = words(said[-1])[:MOST_WORDS]
    names = {word.lower() for word in own if is_name(word) or word.lower() in quoted}
    names = {name for name in names if not ANY_NAME.fullmatch(name)}
    phrases = [tuple(word.lower() for word in words(each)[:MOST_WORDS]) for each in said]
    telling = [phrase for phrase in phrases if len(phrase) >= LEAST_WORDS]
    if not telling and not (names and len(phrases[0]) > 1):
        return None
    of_any_program = ANY_MISTAKE.search(said[0]) or _ABOUT_A_NAME.search(said[0])
    general = of_any_program or among("circumstantial", said[0]) or len(own) < LEAST_WORDS
    commonplace = among("delayed", message) or "out of memory" in message.lower() or bool(general and not names)
    values = frozenset(() if _ABOUT_A_NAME.search(said[-1]) or len(own) <= LEAST_WORDS else quoted)
    return Wording(message, exception, frozenset(names), values, tuple(telling or phrases[:1]), commonplace)


def _messages(report: Report) -> Iterator[str]:
    if report.crash:
        yield report.crash.message
    yield from (error.evidence for error in report.errors)
    yield from (match[1] for match in _ERROR_LINE.finditer(report.text, len(report.title)))


def _follows(phrase: tuple[str, ...], values: frozenset[str], found: list[str], at: int) -> bool:
    place = same = 0
    while place < len(phrase) and at < len(found):
        if found[at] == phrase[place]:
            place, same = place + 1, same + 1
        elif found[at] != _ANY and phrase[place] in values:
            place += 1
        elif found[at] != _ANY:
            break
        elif (after := found[at + 1 : at + 2]) and after[0] in phrase[place : place + LEAST_WORDS]:
            place = phrase.index(after[0], place)
        elif after != [_ANY]:
            place += 1
        at += 1
    return same >= LONG_RUN or (place >= len(phrase) and same >= min(len(phrase), LEAST_WORDS))
