"""The lists of `data/crashes.toml`."""

import re
from functools import cache
from typing import Literal

from knowledge.tables import read_toml

Name = Literal["wrappers", "circumstantial", "delayed", "waits", "commonplace", "frameworks", "passages"]


@cache
def _lists() -> dict[str, re.Pattern[str]]:
    lists = read_toml("crashes.toml")
    return {name: re.compile("|".join(patterns), re.IGNORECASE) for name, patterns in lists.items()}


def among(name: Name, text: str) -> bool:
    return bool(_lists()[name].search(text))
