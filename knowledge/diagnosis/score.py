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

SLOPE = 0.6  # each point multiplies a cause's odds by e to this power
NO_FAILURE = 3.5  # the points of "no GPU failure", so that a symptom of weight 4 is a little better than even
UNSIGNED = -7.0  # of a cause that shows no symptom
UNEXPLAINED = 1.0  # more for a fault of the maintainers', which is what most failures without a symptom are
BY_PLACE = {Place.FAILURE: 1.0, Place.TOLD: 0.0, Place.ASIDE: -3.0}
FOLLOWS_ANOTHER = -2.0  # its error is one that any earlier failure brings about, and there is such a failure
RESEMBLES = 2.0  # for the cause whose fixes read most like the report
CONFIRMED = 50.0  # by a probe on a runner, which outweighs any sum of signs


@dataclass(frozen=True)
class Chances:
    candidates: tuple[tuple[Candidate, float], ...]  # likeliest first
    no_failure: float


def score(scene: Scene, evidence: Evidence, catalogue: Catalogue) -> Chances:
    cosines = resemblances(scene, catalogue)
    closest = max((cosines.get(one.fix.cause, 0) for one in evidence.candidates), default=0) or 1
    odds = [
        math.exp(SLOPE * (_points(one, scene) + RESEMBLES * (cosines.get(one.fix.cause, 0) / closest) ** 2))
        for one in evidence.candidates
    ]
    total = sum(odds) + (no_failure := math.exp(SLOPE * NO_FAILURE))
    ranked = sorted(zip(evidence.candidates, odds, strict=True), key=lambda pair: -pair[1])
    return Chances(tuple((one, value / total) for one, value in ranked), no_failure / total)


def _points(candidate: Candidate, scene: Scene) -> float:
    if candidate.confirmed:
        return CONFIRMED
    if not candidate.symptoms:
        return UNSIGNED + candidate.support + candidate.doubt + UNEXPLAINED * candidate.fix.for_maintainers
    first, follow_on = candidate.symptoms[0], vague().follow_on
    follows = first.code in follow_on and not follow_on.issuperset(scene.errors)
    place = min(place_of(hit, scene) for hit in candidate.symptoms if hit.weight == first.weight)
    return candidate.written + BY_PLACE[place] + FOLLOWS_ANOTHER * follows
