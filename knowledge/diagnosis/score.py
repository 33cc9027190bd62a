"""Gives each cause points from the weights in its fix file, and turns the points into probabilities.

Nothing is fitted, so a fix scores the same wherever its file lies, and a sign can be added or renamed freely.
"""

import math
from dataclasses import dataclass

from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.vague import vague
from knowledge.diagnosis.match import Candidate, Evidence
from knowledge.diagnosis.place import Place, place_of
from knowledge.diagnosis.resemblance import resemblances

SLOPE = 0.8  # each point multiplies a cause's odds by e to this power
# In points, like the weights of signs.
NO_FAILURE = 3.5  # so that a symptom of weight 4 is a little better than even
BY_PLACE = {Place.FAILURE: 1, Place.TOLD: 0, Place.ASIDE: -3}
FOLLOWS_ANOTHER = -2  # its error is one that any earlier failure brings about, and there is such a failure
RESEMBLES = 0.9  # for the cause that reads most like the report: less than a point, so it only breaks ties
UNSIGNED = -7  # a cause that shows no symptom
CONFIRMED = 50  # by a probe on a runner, which outweighs any sum of signs
# A fault of the maintainers' can read like anything, so its cosine with every report is taken to be at least this.
LIKE_ANYTHING = 0.08


@dataclass(frozen=True)
class Chances:
    candidates: tuple[tuple[Candidate, float], ...]  # likeliest first
    no_failure: float


def score(scene: Scene, evidence: Evidence, catalogue: Catalogue) -> Chances:
    by_cause = resemblances(scene, catalogue)
    cosines = [
        max(by_cause.get(one.fix.cause, 0), LIKE_ANYTHING * one.fix.for_maintainers) for one in evidence.candidates
    ]
    closest = max(cosines, default=0) or 1
    odds = [
        (one, math.exp(SLOPE * (_points(one, scene) + RESEMBLES * (cosine / closest) ** 2)))
        for one, cosine in zip(evidence.candidates, cosines, strict=True)
    ]
    no_failure = math.exp(SLOPE * NO_FAILURE)
    total = no_failure + sum(value for _, value in odds)
    ranked = sorted(odds, key=lambda pair: -pair[1])
    return Chances(tuple((one, value / total) for one, value in ranked), no_failure / total)


def _points(candidate: Candidate, scene: Scene) -> float:
    if candidate.confirmed:
        return CONFIRMED
    if not candidate.symptoms:
        return UNSIGNED + candidate.support
    first, follow_on = candidate.symptoms[0], vague().follow_on
    follows = first.code in follow_on and not follow_on.issuperset(scene.errors)
    place = min(place_of(hit, scene) for hit in candidate.symptoms if hit.weight == first.weight)
    return candidate.written + BY_PLACE[place] + FOLLOWS_ANOTHER * follows
