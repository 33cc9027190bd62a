"""AMD's cards as a report names them: in its own words, in an issue form, or in the output of lspci."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from knowledge.platforms.amd.gpus import named_cards
from knowledge.reading.facts import MOST_FINDINGS
from knowledge.reading.gpu_names import describe, is_labelled
from knowledge.reading.page import Mention, Page, Rule, Trust

_ENDS_WELL = re.compile(r"(?:s|x\d{1,2}|gpus?|\d{1,2}gb?)?(?![a-z\d])(?!\.[a-z\d])")
_IN_A_NAME = re.compile(r"(?:[@#%=.]|(?<!\dx)(?<!amd)(?<!instinct)(?<!radeon)(?<=[a-z\d])[_-])\Z")
_PROCESSOR = re.compile(r"ryzen[^,;+|]{0,40}(?:w/|with) (?:amd )?\Z")
_OTHER_BRAND = re.compile(r"(?:geforce|[rg]tx|quadro|ryzen \d|core i\d|xeon)[ -]\Z")
_ONE_OF_MANY = re.compile(r"\[(?:amd )?radeon[^\]]{0,60}/[^\]]{0,60}\]")  # lspci names every card with the chip
_OUTSIDE_THE_TABLE = Rule(
    "radeon|rx",
    r"\b(?:radeon (?:hd ?[5-8]\d{3}[md]?|r[579] (?:m?\d{3}x?|fury|nano)|pro (?:wx? ?|v)\d{3,4})"
    r"|rx ?[5-9]\d[05]0(?: ?xtx?)?)\b",
)


def read(page: Page) -> Iterator[Mention]:
    cards = list(islice(_cards(page), MOST_FINDINGS))
    title_end = page.text.find("\n")
    in_title = {card.value for card in cards if card.end <= title_end}
    # ROCm's form once offered only the supported cards, so people picked any and named theirs in the title.
    has_menu = bool(in_title) and "### rocm component" in page.lower
    for card in cards:
        if has_menu and card.value not in in_title and page.label(card.start).startswith("### gpu:"):
            card = replace(card, trust=Trust.HINT)
        yield from describe(page, card)


def _cards(page: Page) -> Iterator[Mention]:
    named = [(start, end, card.name) for start, end, card in named_cards(page.lower)]
    listed = {position for start, end, _ in named for position in range(start, end)}
    unlisted = (match.span() for match in page.matches(_OUTSIDE_THE_TABLE))
    named += [
        (start, end, f"Radeon {page.lower[start:end].removeprefix('radeon ').upper()}")
        for start, end in unlisted
        if listed.isdisjoint(range(start, end))
    ]
    for start, end, name in named:
        start -= len("amd ") * page.before(start, 4).startswith("amd ")
        before, labelled = page.before(start), is_labelled(page, start)
        if not _ENDS_WELL.match(page.after(end, 12)) or _IN_A_NAME.search(before[-12:]) or _OTHER_BRAND.search(before):
            continue
        bracket = before[before.rfind("[") :] if before.rfind("[") > before.rfind("]") else ""
        if (page.in_path(start) and not labelled) or _ONE_OF_MANY.match(bracket + page.after(start)):
            continue
        trust = Trust.HINT if _PROCESSOR.search(before) else Trust.STATED if labelled else Trust.PROSE
        yield Mention("gpu", name, start, end, trust)
