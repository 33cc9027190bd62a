"""Whether a line that a sign matched is what the report is about, or only something that it also holds."""

import re
from enum import IntEnum

from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.match import Hit

_WORD = re.compile(r"[a-z]{2,20}|[ぁ-鿿]{2}")
_SYMBOL = re.compile(r"\blib\w{3,40}\.so\b|\b\w{3,40}\.dll\b|\b[A-Z]+_(?:ERROR|STATUS)_[A-Z_]+|/dev/\w+")
_RELAYED = re.compile(r"NCCL error|DistBackendError")  # a crash that only passes on what an earlier line says
_SAME_LINE = 0.6  # the share of the shorter text's words that the longer has


class Place(IntEnum):
    """Nearest to the matter first."""

    FAILURE = 0  # it is the crash or the title
    TOLD = 1  # it is in a log or the opening sentences, and no other line is the crash
    ASIDE = 2


def place_of(hit: Hit, scene: Scene) -> Place:
    report, text, line = scene.report, scene.text, hit.line
    if not line or hit.probed:
        return Place.TOLD
    names_it = any(name.lower() in text.title.folded for name in _SYMBOL.findall(line))
    if names_it or any(_is_same(line, one) for one in (report.title, report.crash.message if report.crash else "")):
        return Place.FAILURE
    shown = line.lower() in text.logs.folded or line.lower()[:60] in text.opening.folded
    return Place.TOLD if shown and (not report.crash or _RELAYED.search(report.crash.message)) else Place.ASIDE


def _is_same(one: str, other: str) -> bool:
    words, others = (set(_WORD.findall(text[:400].lower())) for text in (one, other))
    return len(words & others) / max(2, min(len(words), len(others))) >= _SAME_LINE
