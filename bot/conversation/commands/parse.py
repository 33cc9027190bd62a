"""Finds `/diagnose` commands in a comment, and says nothing of who may give them."""

import re
from difflib import SequenceMatcher, get_close_matches
from html.parser import HTMLParser
from typing import Literal, NamedTuple, get_args

from markdown_it import MarkdownIt

Verb = Literal["diagnose", "approve", "wrong", "similar", "solved", "forget", "mute", "probe", "help", "typo"]

_VERBS: dict[str, Verb] = {verb: verb for verb in get_args(Verb) if verb not in ("diagnose", "typo")}
_TAKES_ARGUMENT = ("solved", "probe", "wrong", "approve")
# `/daignose` and `/diagnosis` are this like `/diagnose`. `/diagnostics`, which may be another bot's, is not.
_TYPO_LIKENESS = 0.82
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_SHOWN_NOT_SAID = frozenset(["blockquote", "pre", "code", "tt", "kbd", "s", "del", "ul", "ol", "table", "details"])


class Command(NamedTuple):
    verb: Verb
    argument: str | None = None  # for a typo, what was probably meant


class Said(NamedTuple):
    commands: tuple[Command, ...]
    prose: bool  # it says something besides


class _OwnLines(HTMLParser):
    """The rendered comment's lines. What it only shows, such as quotes and code, becomes a placeholder."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._open: list[str] = []
        self._in_link = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _SHOWN_NOT_SAID:
            # `/diagnose probe` may be followed by a name in backticks.
            self.text += "" if self._open else "`"
            self._open.append(tag)
        elif tag in ("a", "img") and not self._open:
            self.text += dict(attrs).get("href") or "`"
            self._in_link = tag == "a"

    def handle_endtag(self, tag: str) -> None:
        if self._open and tag == self._open[-1]:
            self._open.pop()
        self._in_link = self._in_link and tag != "a"

    def handle_data(self, data: str) -> None:
        if self._open == ["code"]:
            self.text += data.replace("\n", " ")
        elif not self._open and not self._in_link:
            self.text += data


def parse(body: str) -> Said:
    """A command starts a line of the author's own words."""
    if "/" not in body:
        return Said((), prose=bool(body.strip()))
    reader = _OwnLines()
    reader.feed(_MARKDOWN.render(body))
    reader.close()
    lines = [_command(words) for line in reader.text.replace("\ufeff", "").split("\n") if (words := line.split())]
    return Said(tuple(dict.fromkeys(filter(None, lines))), prose=None in lines)


def _command(words: list[str]) -> Command | None:
    words[-1] = words[-1].rstrip(".!") or words[-1]
    name, *rest = words
    if name.lower() != "/diagnose":
        is_typo = re.fullmatch(r"/[a-z]{6,10}", name, re.I) and _likeness(name[1:], "diagnose") >= _TYPO_LIKENESS
        return Command("typo", "/diagnose") if is_typo else None
    if not rest:
        return Command("diagnose")
    typed, *arguments = rest
    verb = _VERBS.get(typed.lower())
    if verb is None or len(arguments) > (verb in _TAKES_ARGUMENT):
        guesses = [] if verb else get_close_matches(typed.lower(), _VERBS, n=1)
        return Command("typo", f"/diagnose {guesses[0]}" if guesses else None)
    argument = arguments[0].lstrip("`") if arguments else None
    return Command(verb, argument.lower() if argument and verb == "wrong" else argument)


def _likeness(typed: str, word: str) -> float:
    return SequenceMatcher(None, typed.lower(), word).ratio()
