"""The best three causes, and which of them are firm enough to name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowledge.catalogue.scene import Scene
from knowledge.diagnosis import questions
from knowledge.diagnosis.advise import fitted_remedies
from knowledge.diagnosis.match import NAMES_ITS_CAUSE, WORTH_NAMING, Candidate, Evidence
from knowledge.diagnosis.objections import points_at_the_project
from knowledge.diagnosis.proof import proof_of
from knowledge.diagnosis.results import Proof
from knowledge.diagnosis.score import Chances

MAX_CAUSES = 3
# The two thresholds on probabilities. They shape a reply, and have no say in whether it is proved.
NAMED = 0.55  # from here on an outcome is firm, and a cause is named
LIKELY = 0.9


@dataclass(frozen=True)
class Pick:
    candidate: Candidate
    probability: float
    proof: Proof | None = None
    shown: bool = False
    independent: bool = False
    disputed: bool = False  # the report points at the project, and no proof answers that

    @property
    def likely(self) -> bool:
        candidate = self.candidate
        if candidate.confirmed or (self.shown and self.proof and candidate.written > NAMES_ITS_CAUSE):
            return True
        # That the set-up is not at fault takes more than an error that any fault can bring about.
        borne_out = candidate.support > 0 if candidate.fix.for_maintainers else not self.disputed
        return self.probability >= LIKELY and borne_out and any(not hit.described for hit in candidate.symptoms)


def best_causes(scene: Scene, evidence: Evidence, chances: Chances) -> list[Pick]:
    """The best three causes. One is named, and a second only for a separate failure or as a close rival."""
    picks = [Pick(one, chance, proof_of(one, scene)) for one, chance in chances.candidates[:MAX_CAUSES]]
    if not picks:
        return []
    if points_at_the_project(evidence):
        picks = [replace(pick, disputed=not pick.proof) for pick in picks]
    first, *others = picks
    if separate := _separate_failures(first, others, chances):
        return [*separate, *(other for other in others if other.candidate is not separate[1].candidate)]
    if _is_firm(first, scene):
        return [replace(first, shown=True), *others]
    if others and _are_rivals(first, others[0], scene):
        return [*(replace(pick, shown=True, proof=None) for pick in picks[:2]), *others[1:]]
    return picks


def _is_firm(pick: Pick, scene: Scene) -> bool:
    candidate = pick.candidate
    if candidate.confirmed:
        return True
    if candidate.fix.for_maintainers:  # its fallback is the stock advice, and any other step is a workaround
        steps = fitted_remedies(candidate.fix, scene) if candidate.symptoms else ()
        return pick.probability >= NAMED and any(not remedy.fallback for remedy, _ in steps)
    return candidate.written >= WORTH_NAMING and pick.probability >= NAMED


def _are_rivals(first: Pick, second: Pick, scene: Scene) -> bool:
    fixes = (first.candidate.fix, second.candidate.fix)
    if not (first.candidate.symptoms and second.candidate.symptoms) or any(fix.for_maintainers for fix in fixes):
        return False
    deciding = [topic for topic in fixes[0].decided_by if topic in fixes[1].decided_by]
    return first.probability + second.probability >= LIKELY and bool(questions.choose(deciding, scene, None))


def _separate_failures(first: Pick, others: Sequence[Pick], chances: Chances) -> tuple[Pick, Pick] | None:
    """Two messages in different areas that each name a cause. Each is weighed as if the other were not there."""
    for second in others:
        pair = (first.candidate, second.candidate)
        if any(not one.symptoms or one.symptoms[0].weight < NAMES_ITS_CAUSE for one in pair):
            continue
        lines = [{hit.line for hit in one.symptoms} for one in pair]
        if pair[0].fix.area == pair[1].fix.area or lines[0] & lines[1] or any(one.fix.for_maintainers for one in pair):
            continue
        rest = chances.no_failure + sum(chance for one, chance in chances.candidates if one not in pair)
        one, other = (pick.probability / (pick.probability + rest) for pick in (first, second))
        if min(one, other) >= NAMED:
            return (
                replace(first, probability=one, shown=True),
                replace(second, probability=other, shown=True, independent=True),
            )
    return None
