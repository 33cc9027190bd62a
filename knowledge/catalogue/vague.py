"""Errors that say little on their own, from `data/vague.toml`."""

from functools import cache

from knowledge.base import Strict
from knowledge.catalogue.phrases import Phrases
from knowledge.tables import read_toml


class Logging(Strict):
    errors: frozenset[str]
    tried: Phrases
    text: str
    command: str


class Vague(Strict):
    follow_on: frozenset[str]
    logging: tuple[Logging, ...]


@cache
def vague() -> Vague:
    return Vague.model_validate(read_toml("vague.toml"))
