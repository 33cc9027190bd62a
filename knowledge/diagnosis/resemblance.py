"""How much a report reads like each fix, which ranks a cause that is told in words no sign knows.

It is the cosine between TF-IDF vectors. A fix's text is all that its file says of the failure.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise

from knowledge.catalogue.fixes import Catalogue, Fix
from knowledge.catalogue.phrases import shared_sets
from knowledge.catalogue.scene import Scene

_WORD = re.compile(r"([a-z]{2,5})[a-z]*|(?=([ぁ-鿿]{2}))")  # five letters stand for all forms of a word
_UNKNOWN_WEIGHT = 3.0  # of a term that no fix has, which makes a report less like all of them
_TOO_GENERAL = ("@gpu", "@trouble")
_OPENING_CHARS = 900
_LOG_CHARS = 600  # at its end


class _Index:
    def __init__(self, catalogue: Catalogue) -> None:
        texts = [_terms(*_texts(fix)) for fix in catalogue.fixes]
        counts = Counter(chain.from_iterable(texts))
        self.weights = {term: math.log((len(texts) + 1) / (count + 0.5)) for term, count in counts.items()}
        self._vectors = [_unit(terms, self.weights) for terms in texts]
        self._shares: dict[str, list[tuple[int, float]]] = {}

    def shares(self, term: str) -> list[tuple[int, float]]:
        """The place in the catalogue of each fix that has a term, and the term's share in it."""
        if term not in self._shares:
            self._shares[term] = [(place, one[term]) for place, one in enumerate(self._vectors) if term in one]
        return self._shares[term]


_index = lru_cache(maxsize=16)(_Index)


def resemblances(scene: Scene, catalogue: Catalogue) -> dict[str, float]:
    """By cause, from 0 to 1, for its closest fix that suits the platform."""
    closest: dict[str, float] = {}
    for fix, cosine in zip(catalogue.fixes, fix_resemblances(scene, catalogue), strict=True):
        if fix.suits(scene.facts.get("platform")) and cosine > closest.get(fix.cause, 0):
            closest[fix.cause] = cosine
    return closest


def fix_resemblances(scene: Scene, catalogue: Catalogue | None = None) -> list[float]:
    """For each fix, in the catalogue's order. By default those are the built-in ones."""
    catalogue = catalogue or Catalogue.builtin()
    text, index, fixes = scene.text, _index(catalogue), catalogue.fixes
    stressed = (text.title.folded[:300], *scene.failing_lines)
    terms = _terms(*stressed, *stressed, text.opening.folded[:_OPENING_CHARS], text.logs.folded[-_LOG_CHARS:])
    cosines = [0.0] * len(fixes)
    for term, share in _unit(terms, index.weights).items():
        for place, other in index.shares(term) if term in index.weights else ():
            cosines[place] += share * other
    return cosines


def _texts(fix: Fix) -> Iterator[str]:
    yield from (fix.title, fix.summary, *fix.described_as) * 2
    yield fix.description
    yield from (example.report for example in fix.examples if example.expect in ("likely", "first"))
    for phrase in (phrase for sign in fix.symptoms for phrase in sum(sign.tells, sign.says + sign.title)):
        if phrase not in _TOO_GENERAL:
            yield from shared_sets().get(phrase[1:], (phrase,)) if phrase[0] == "@" else (phrase,)


def _terms(*texts: str) -> Counter[str]:
    terms: list[str] = []
    for text in texts:
        words = [latin or other for latin, other in _WORD.findall(text.lower())]
        terms += (*words, *map(" ".join, pairwise(words)))
    return Counter(terms)


def _unit(terms: Counter[str], weights: dict[str, float]) -> dict[str, float]:
    vector = {term: (1 + math.log(count)) * weights.get(term, _UNKNOWN_WEIGHT) for term, count in terms.items()}
    length = math.hypot(*vector.values())
    return {term: value / length for term, value in vector.items()}
