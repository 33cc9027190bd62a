"""The search's weights, which `benchmarks/quality/retrieval.py` fits."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from knowledge.base import Strict

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_OF_DATES = ("quiet", "age")


class Weights(Strict):
    signs: dict[str, float]  # their weighed sum is a case's evidence
    even_odds: float  # the likeness at which a case is as likely as not to be the same problem
    spread: float  # how much more likeness makes the odds e times as good

    def evidence(self, signs: Mapping[str, float]) -> float:
        return sum(self.signs[name] * value for name, value in signs.items())

    def likeness(self, signs: Mapping[str, float]) -> float:
        """Dates say which of two like cases is meant, but not whether either is the same problem."""
        return self.evidence(signs) - sum(self.signs[name] * signs[name] for name in _OF_DATES)

    def chance(self, signs: Mapping[str, float]) -> float:
        return 1 / (1 + math.exp((self.even_odds - self.likeness(signs)) / self.spread))


@cache
def fitted() -> Weights:
    return Weights.model_validate_json(WEIGHTS_FILE.read_bytes())
