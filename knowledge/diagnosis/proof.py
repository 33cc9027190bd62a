"""Whether a cause is proved, which its fix file says sign by sign. A probability, however high, proves nothing."""

import re

from knowledge.catalogue.fixes import Topic
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.match import Candidate, Hit
from knowledge.diagnosis.place import Place, place_of
from knowledge.diagnosis.results import Proof

DOUBTED = -3  # clues that weigh this much against a cause undo its proof
PLAIN = 6  # the weight from which a symptom with no error code is plain enough
_WARNING = re.compile(r"(?i:warn)|\b(?:INFO|DEBUG)\b|(?:^|: )[WI][ \d]")
_OTHER_MAKERS = (
    "intel{(r)|} {iris|uhd|hd graphics|graphics|integrated}",
    "iris{(r)|} {xe|plus}",
    "{adreno|moore threads|ascend npu|ascend 910~}",
)
_NOT_INSTALLED = (
    "{cannot|can't|unable to|fail~ to} install",
    "{install|installer|installation|installing}*{fail~|error|hang~|stuck|freez~|crash~}",
)
PROOFS: dict[Proof, str] = {
    "tables": "The tables show a conflict that explains the error.",
    "message": "The program's message has one cause.",
    "memory": "The memory figures point away from the job, or to one setting of this program.",
    "own-fix": "One of the project's own fix files matches.",
    "probe": "A probe shows the cause.",
    "missing-fact": "A fact that decides the matter is missing.",
}


def proof_of(candidate: Candidate, scene: Scene) -> Proof | None:
    if candidate.confirmed:
        return "probe"
    if candidate.own and candidate.symptoms:
        return "own-fix"
    failures = _failures(candidate, scene)
    if not failures or candidate.doubt <= DOUBTED or _has_another_makers_gpu(scene):
        return None
    # A clue explains an error or a plain account of one, but not any trouble that a report may tell of.
    explained = candidate.clues if any(hit.code or hit.weight >= PLAIN for hit in failures) else ()
    proving = next((hit for hit in (*explained, *failures) if hit.proves), None)
    if not proving:
        return None
    return "probe" if proving.probed else proving.proves


def deciding_facts(candidate: Candidate, scene: Scene) -> tuple[Topic, ...]:
    """The facts on which the meaning of the failure turns, the one that decides most first."""
    return next((hit.turns_on for hit in _failures(candidate, scene) if hit.turns_on), ())


def _failures(candidate: Candidate, scene: Scene) -> list[Hit]:
    """The symptoms that a program printed, if they are the failure and not something that the log also holds."""
    places = {hit: place_of(hit, scene) for hit in candidate.symptoms if not hit.described}
    if Place.FAILURE in places.values():
        return list(places)
    if all(_is_beside_the_matter(hit, scene) for hit in places):
        return []
    # A program that finds no GPU warns and carries on, so there the warning is all that a report can show.
    warned_of = scene.text.title.find(("@gpu-unseen", "@gpu-unused"))
    told = (hit for hit, place in places.items() if place is Place.TOLD)
    return [hit for hit in told if warned_of or not _WARNING.search(hit.line or "")]


def _is_beside_the_matter(hit: Hit, scene: Scene) -> bool:
    """People show their failure first, and what a form asks them to run after it. A failed install ran no GPU work."""
    if hit.probed or not hit.line:
        return False
    if scene.text.title.find(_NOT_INSTALLED) and hit.line.lower() not in scene.text.logs.folded:
        return True
    text, first = scene.report.text, next(iter(scene.errors.values()), None)
    at = text.find(first.evidence) if first else -1
    return at >= 0 and text.find(hit.line) > text.find("\n", at) >= 0


def _has_another_makers_gpu(scene: Scene) -> bool:
    """The only GPU that the report names is one that the tables and the steps know nothing of."""
    return not scene.facts.keys() & {"gpu", "driver"} and bool(scene.text.whole.find(_OTHER_MAKERS))
