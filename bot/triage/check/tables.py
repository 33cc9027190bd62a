"""The lists in this folder's TOML files, and how a failure shows the words that it is about."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

from bot.triage.check.shell import PLACEHOLDER

SHOWN_CHARS = 80
UNSPACED = "[\\u3000-\\u9fff\\uac00-\\ud7af]"


@cache
def table(path: str) -> Any:
    """`programs.inert` is the key `inert` of programs.toml."""
    file, _, key = path.partition(".")
    return table(file)[key] if key else tomllib.loads((files(__package__) / f"{file}.toml").read_text("utf-8"))


@cache
def words(path: str) -> frozenset[str]:
    return frozenset(table(path).split())


@cache
def pattern(path: str) -> re.Pattern[str]:
    return any_of(table(path), re.I)


@cache
def any_of(alternatives: str, flags: int = 0) -> re.Pattern[str]:
    """Patterns are written with white space between them, and `\\s` within."""
    return re.compile("|".join(f"(?:{one})" for one in alternatives.split()) or "(?!)", flags)


def spaced(text: str) -> str:
    """Chinese, Japanese and Korean set no space around a Latin word."""
    return re.sub(f"{UNSPACED}+", r" \g<0> ", unicodedata.normalize("NFKC", text))


def shown(text: str) -> str:
    text = " ".join(text.replace(PLACEHOLDER, "<...>").split())
    return f'"{text[:SHOWN_CHARS]}{"..." * (len(text) > SHOWN_CHARS)}"'
