"""From all that the readers found to the few facts that describe the failing machine."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, get_args

from knowledge.platforms.names import words
from knowledge.reading import platforms
from knowledge.reading.page import Mention, Page, Trust
from knowledge.reading.prose.stance import elided, stance
from knowledge.reading.values import spell
from knowledge.reading.versions import offered
from knowledge.report import Contrast, EnvironmentKey, Fact

ENVIRONMENT_KEYS: tuple[EnvironmentKey, ...] = get_args(EnvironmentKey)
NAMED_KEYS = ("variable", "flag", "package", "compiler", "probe")  # their `kind` names separate things
MOST_VALUES = 8  # of one key: a machine has no more, and a list this long is a table of something else
MOST_NAMES = 100
MOST_FINDINGS = 400  # of one key and trust, in one text
MOST_PACKAGES = 2000  # Colab comes with 700

# The least trust that counts beside the most.
_COUNTS_BESIDE = {Trust.TOOL: Trust.FAILING, Trust.STATED: Trust.FAILING, Trust.FAILING: Trust.PROSE}
_VERSION_KEYS = frozenset(ENVIRONMENT_KEYS) - {"gpu", "os"}
_RELEASES = frozenset({"package", "project_version"})  # one that works is not the one that the report is about
_DISCUSSED = frozenset({*ENVIRONMENT_KEYS, "platform", *_RELEASES})
_VARIANT = re.compile(
    r"[\w.]{0,20}?(?:\+|%2b|[ (/]{1,3}(?=cu\d)| ++py3[\d.]++_)(cu\d{2,3}|cpu|rocm[\d.]*\d|rocm(?=sdk)|xpu|cuda\d+\.\d)"
)


class Weighed(NamedTuple):
    fact: Fact
    trust: Trust


Facts = dict[str, list[Weighed]]


def weigh(page: Page, mentions: Iterable[Mention]) -> tuple[Facts, list[Contrast]]:
    """The facts of one text, most trusted first, and the set-ups that it says work or fail."""
    by_key: dict[str, list[Mention]] = defaultdict(list)
    verdicts: dict[tuple[bool, str, str], Mention] = {}
    if lists := offered(page):
        mentions = (mention for mention in mentions if not any(mention.start in each for each in lists))
    for mention in _sound(page, mentions):
        said = mention.key in _DISCUSSED and mention.trust in (Trust.PROSE, Trust.STATED)
        attitude = stance(page, mention) if said else "has"
        if attitude in ("works", "worked", "fails"):
            subject = mention.kind if mention.key == "package" else None
            verdicts.setdefault((attitude != "fails", subject or mention.key, mention.value), mention)
        if attitude == "works" and mention.key not in _RELEASES:
            by_key[mention.key].append(replace(mention, trust=Trust.ELSEWHERE))
        elif attitude == "fails":
            by_key[mention.key].append(replace(mention, trust=max(mention.trust, Trust.FAILING)))
        elif attitude == "has":
            by_key[mention.key].append(mention)
    platforms.settle(by_key)
    facts = {
        key: [Weighed(_fact(page, mention), mention.trust) for mention in _choose(key, found)]
        for key, found in by_key.items()
        if found
    }
    contrasts = [
        Contrast(works=works, key=key, value=value, evidence=page.evidence(mention.start, mention.end))
        for (works, key, value), mention in verdicts.items()
    ]
    return facts, contrasts


def _sound(page: Page, mentions: Iterable[Mention]) -> Iterator[Mention]:
    """Findings with possible values, in their usual spelling. A version belongs to the first reader that took it."""
    taken: set[int] = set()
    counts: Counter[tuple[str, Trust]] = Counter()
    borrowed: list[Mention] = []

    def accept(mention: Mention) -> Iterator[Mention]:
        is_version = mention.key in _VERSION_KEYS
        most = MOST_PACKAGES if mention.key == "package" else MOST_FINDINGS
        if mention.key == "ignored":
            taken.add(mention.start)
        elif counts[mention.key, mention.trust] < most and not (is_version and mention.start in taken):
            value = spell(mention.key, mention.value)
            if value or mention.key in NAMED_KEYS:
                counts[mention.key, mention.trust] += 1
                if is_version:
                    taken.add(mention.start)
                yield replace(mention, value=value)

    for mention in mentions:
        for sound in accept(mention):
            yield sound
            if (sound.key in _VERSION_KEYS or sound.key in _RELEASES) and sound.trust in (Trust.PROSE, Trust.STATED):
                borrowed += reversed(list(elided(page, sound)))
    for mention in sorted(borrowed, key=lambda mention: mention.start):
        yield from accept(mention)


def _choose(key: str, found: list[Mention]) -> list[Mention]:
    found.sort(key=lambda mention: (-mention.trust, mention.start))
    if key == "package":
        return list({mention.kind: mention for mention in reversed(found)}.values())[::-1]
    if key in NAMED_KEYS:
        return list({(mention.kind, mention.value): mention for mention in reversed(found)}.values())[::-1][:MOST_NAMES]
    if key == "os":
        return _system(found)
    best = found[0].trust
    if best <= Trust.HINT and key in ENVIRONMENT_KEYS:
        votes = Counter(mention.value for mention in found if mention.trust == best)
        trusted = [max(found, key=lambda mention: (mention.trust, votes[mention.value]))]
    else:
        floor = _COUNTS_BESIDE.get(best, best)
        trusted = [mention for mention in found if mention.trust >= floor or _adds_a_kind(mention, found)]
    if key not in _VERSION_KEYS and key != "gpu":
        return list({mention.value: mention for mention in reversed(trusted)}.values())[::-1][:MOST_VALUES]
    chosen: list[Mention] = []
    for mention in trusted:
        _merge(chosen, mention, may_add=len(chosen) < MOST_VALUES)
    for mention in found:
        if mention.trust >= Trust.HINT:
            _merge(chosen, mention, may_add=False)
    return sorted(chosen, key=platforms.is_integrated)  # the card is what people mean to use


def _adds_a_kind(mention: Mention, found: list[Mention]) -> bool:
    """A CUDA version in prose counts beside a dump that has none of its kind."""
    if mention.trust < Trust.PROSE or mention.key != "cuda" or not mention.kind:
        return False
    return not any(other.kind == mention.kind and other.trust > mention.trust for other in found)


def _merge(chosen: list[Mention], mention: Mention, *, may_add: bool) -> None:
    """Add a mention, unless it repeats one. Then keep the fuller: 10.1.243 for 10.1, and A100-SXM4-80GB for A100."""
    for place, other in enumerate(chosen):
        if other.kind and mention.kind and other.kind != mention.kind:
            continue
        if covers(mention.key, mention.value, other.value):
            fuller = mention if mention.value != other.value else other
            chosen[place] = replace(fuller, kind=other.kind or mention.kind)
            return
        if covers(mention.key, other.value, mention.value):
            chosen[place] = replace(other, kind=other.kind or mention.kind)
            return
    if may_add:
        chosen.append(mention)


def covers(key: str, full: str, short: str) -> bool:
    """Whether `full` says all that `short` does."""
    whole, part = words(full), words(short)
    if key == "gpu":
        return set(part) <= set(whole) and not (set(whole) - set(part)) & {"ti", "super", "s", "g", "m"}
    if key == "gfx":
        return full == short
    if key == "os":
        return full == short or (full == "wsl" and short != "macos")
    return [number.lstrip("0") for number in whole[: len(part)]] == [number.lstrip("0") for number in part]


def _system(found: list[Mention]) -> list[Mention]:
    """One system. WSL's users also name Windows and their Linux."""
    if wsl := [mention for mention in found if mention.value == "wsl" and mention.trust >= Trust.PROSE]:
        return wsl[:1]
    votes = Counter(mention.value for mention in found)
    return [max(found, key=lambda mention: (mention.trust, votes[mention.value]))]


def _fact(page: Page, mention: Mention) -> Fact:
    kind = mention.kind
    if mention.key == "torch" and (variant := _VARIANT.match(page.after(mention.end))):
        kind = re.sub(r"cuda(\d+)\.", r"cu\1", variant[1])
    return Fact(value=mention.value, evidence=page.evidence(mention.start, mention.end), kind=kind)
