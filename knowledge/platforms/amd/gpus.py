"""AMD's GPUs, and their names as people write them."""

import re
from collections.abc import Iterator
from functools import cache

from knowledge.base import Frozen
from knowledge.platforms.names import Spellings, orders, words
from knowledge.tables import rows
from knowledge.text import fold

_START = re.compile(
    r"(?=[\dairmsvwx])(?<![a-wyz](?=\D))"  # where most characters fail at once
    r"(?:(?<![a-z])(?:radeon|instinct|rx|vega|strix|steam|ryzen(?= ai max)|(?:mi|w|r|v|xtx?|amd)(?=[ -]?\d))"
    r"|(?<=\dx)mi(?=\d)|(?<![\d.])\d{3,4}(?=[ _-]?(?:[xgms]|rx)))",
    re.ASCII,
)
_PREFIXES = ("radeon", "instinct", "ai", "pro", "rx")
_NICKNAMES = {
    **dict.fromkeys(("strix halo", "ryzen ai max 395", "ryzen ai max pro 395"), "Radeon 8060S"),
    **dict.fromkeys(("ryzen ai max 390", "ryzen ai max pro 390"), "Radeon 8050S"),
    **dict.fromkeys(("ryzen ai max 385", "ryzen ai max pro 385"), "Radeon 8050S"),
    "strix point": "Radeon 890M",
}


class Card(Frozen):
    name: str
    gfx: str
    architecture: str
    segment: str  # consumer, workstation, datacenter or integrated


@cache
def all_cards() -> tuple[Card, ...]:
    """Oldest architecture first."""
    return tuple(map(Card.model_validate, rows("amd/gpus")))


def _wordings(card: Card) -> Iterator[list[str]]:
    """The parts of each way in which people put a card's name."""
    parts = card.name.lower().split()
    model = [part for part in parts if part not in _PREFIXES]
    yield from (parts, [parts[0], *model], ["radeon", *parts])
    if "rx" in parts:
        yield ["rx", *model]
        if model[0].startswith(("6", "90")):  # no Ryzen has such a number alone
            yield ["amd", *model]
    bare = words(" ".join(model))
    if len(bare) > 1 and (card.segment != "integrated" or bare[-1] == "s") and bare[-1] != "m":
        yield model


@cache
def _spellings() -> Spellings[Card]:
    wordings = [(parts, card) for card in all_cards() for parts in _wordings(card)]
    known = {name: card for parts, card in wordings for name in orders(parts) if name[-1] != "amd"}
    known |= {words(" ".join(parts)): card for parts, card in wordings}
    by_name = {card.name: card for card in all_cards()}
    named = by_name | {nickname: by_name[name] for nickname, name in _NICKNAMES.items()}
    return Spellings(known | {words(name): card for name, card in named.items()}, _START)  # a full name wins


def named_cards(lower: str) -> Iterator[tuple[int, int, Card]]:
    return _spellings().named(lower)


def find_card(text: str) -> Card | None:
    """The first card named in a short text, such as "AMD Radeon RX 7900 XTX", "6700xt" or "mi300x"."""
    return next((card for _, _, card in named_cards(fold(text))), None)
