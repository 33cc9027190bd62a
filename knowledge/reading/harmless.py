"""Lines that look like failures and are not, from `data/harmless.toml`."""

from functools import cache
from typing import Any, Literal

from knowledge.tables import read_toml


@cache
def _table() -> dict[str, Any]:
    return read_toml("harmless.toml")


def lines_of(kind: Literal["start-up", "advice"]) -> tuple[str, ...]:
    """The lower-case phrases that mark a line of that kind."""
    return tuple(_table()["lines"][kind])


def warnings() -> dict[str, dict[str, str]]:
    return dict(_table()["warnings"])
