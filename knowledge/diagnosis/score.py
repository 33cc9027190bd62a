"""One multinomial logistic model gives each cause, and "no GPU failure", its probability.

`benchmarks/quality/causes.py` fits the weights.
"""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from knowledge.base import Frozen
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis import features
from knowledge.diagnosis.match import Evidence, Suspect

NO_FAILURE = "none"
UNSIGNED = -3.0  # every cause's log-odds against no failure, before any sign or fitted weight
CONFIRMED = 30.0  # outweighs any sum of signs
# A project's own fix has no fitted weights. Each written point multiplies its odds by e to this power...
OWN_SLOPE = 0.6
OWN_EVEN = 3.5  # ...and at this many points it is as likely as the likeliest outcome that has less written for it.


class Weights(Frozen):
    signs: dict[str, float] = features.PRIORS  # by feature of a suspect
    wording: dict[str, dict[str, float]] = {}  # by feature of a report, then by cause

    @staticmethod
    @cache
    def fitted() -> "Weights":
        return Weights.model_validate_json((files("knowledge") / "data" / "cause_weights.json").read_bytes())


@dataclass(frozen=True)
class Chances:
    suspects: tuple[tuple[Suspect, float], ...]  # likeliest first
    no_failure: float


def score(scene: Scene, evidence: Evidence, weights: Weights) -> Chances:
    odds = {suspect.fix.cause: UNSIGNED for suspect in evidence.suspects} | {NO_FAILURE: 0.0}
    for name, value in features.of_report(scene).items():
        for cause, weight in weights.wording.get(name, {}).items():
            if cause in odds:
                odds[cause] += weight * value
    for cause, shown in features.of_suspects(evidence.suspects, scene).items():
        odds[cause] += sum(weights.signs.get(name, 0) * value for name, value in shown.items())
    odds |= _own_odds(odds, evidence)
    odds |= {suspect.fix.cause: max(odds.values()) + CONFIRMED for suspect in evidence.suspects if suspect.confirmed}
    top = max(odds.values())
    total = sum(math.exp(value - top) for value in odds.values())
    chance = {cause: math.exp(value - top) / total for cause, value in odds.items()}
    ranked = sorted(evidence.suspects, key=lambda suspect: -odds[suspect.fix.cause])
    return Chances(tuple((suspect, chance[suspect.fix.cause]) for suspect in ranked), chance[NO_FAILURE])


def _own_odds(odds: dict[str, float], evidence: Evidence) -> dict[str, float]:
    """A project's fixes, placed by their written weights against the fitted outcomes. They win a tie."""
    fitted = [(odds[one.fix.cause], max(OWN_EVEN, one.written - 1)) for one in evidence.suspects if not one.own]
    fitted.append((odds[NO_FAILURE], OWN_EVEN))
    placed = {}
    for suspect in (one for one in evidence.suspects if one.own):
        beaten = [(value, points) for value, points in fitted if points <= max(OWN_EVEN, suspect.written - 1)]
        terms = [value + OWN_SLOPE * (suspect.written - points) for value, points in beaten]
        placed[suspect.fix.cause] = max(terms) + math.log(sum(math.exp(term - max(terms)) for term in terms))
    return placed
