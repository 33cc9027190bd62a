"""How packages and their versions are spelt, and the names in `data/package_names.toml`."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from knowledge.reading.page import Mention, Trust
from knowledge.tables import read_toml

NAME = r"[a-z][a-z\d]{0,40}+(?:[._-]{1,2}+[a-z\d]{1,40}+){0,7}+"
# PEP 440's public part. What follows a `+` tells the build, not the release.
TAIL = r"(?:[.-]?(?:a|b|rc)\d{1,4}+)?(?:\.post\d{1,9}+)?(?:[.-]?dev\d{0,14}+)?"
RELEASE = rf"\d{{1,8}}+(?:\.\d{{1,8}}+){{1,4}}+{TAIL}"


class Names(NamedTuple):
    known: frozenset[str]
    aliases: dict[str, str]
    other_things: frozenset[str]


@cache
def names() -> Names:
    table = read_toml("package_names.toml")
    return Names(frozenset(table["known"].split()), table["aliases"], frozenset(table["other_things"].split()))


@lru_cache(maxsize=8192)
def normalised(name: str) -> str:
    """As in PEP 503, and under the name that pip knows."""
    name = re.sub(r"[-_. ]+", "-", name.lower())
    return names().aliases.get(name, name)


def is_known(name: str) -> bool:
    return name in names().known or bool(re.match(r"nvidia-.+-cu1\d|cupy-|jax-cuda\d", name))


def mention(match: re.Match[str], trust: Trust, name: str | None = None) -> Mention:
    """From a match with the groups `version` and, unless it is given, `name`."""
    start = match.start() if name else match.start("name")
    return Mention("package", match["version"], start, match.end("version"), trust, name or normalised(match["name"]))
