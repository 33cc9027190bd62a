"""The result of a look-up."""

from typing import NamedTuple

from bot.triage.answer import Source

RESULT_CHARS = 3200


class Found(NamedTuple):
    text: str  # redacted
    sources: tuple[Source, ...] = ()  # what it offers to cite
    endorsed: tuple[str, ...] = ()  # the parts that maintainers wrote: their comments, and the docs


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 4].rstrip()} […]"


def one_line(text: str, most: int) -> str:
    return clip(" ".join(text.split()), most)
