"""Which signs of which fixes a report shows, on which line, and what it refutes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from knowledge.catalogue.conditions import fill, hold
from knowledge.catalogue.fixes import Catalogue, Fix, Sign, Topic
from knowledge.catalogue.phrases import Phrases, Text, Texts
from knowledge.catalogue.scene import BROKEN, Scene
from knowledge.diagnosis.results import Fired, Outcome, Proof

MOST_SUPPORT = 5  # however many clues pile up, they cannot lift a vague error above a message that names its cause
NAMES_ITS_CAUSE = 8  # the weight of such a message
WORTH_NAMING = 4  # the least that the weights of a named cause add up to
PROBE_FAILED = 4
PROBE_PASSED = -2  # says less: the probe does not do what the reporter's program does


@dataclass(frozen=True)
class Hit:
    """A sign that matched."""

    sign: str
    weight: int
    reason: str | None = None
    line: str | None = None
    code: str | None = None
    described: bool = False  # in the reporter's words alone, with no message to show for it
    probed: bool = False  # it rests on the output of the probe
    proves: Proof | None = None
    turns_on: tuple[Topic, ...] = ()

    def fired(self, fix: Fix) -> Fired:
        return Fired(fix=fix.name, sign=self.sign, weight=self.weight, line=self.line)


@dataclass(frozen=True)
class Candidate:
    """A cause that the report does not refute, with the fix of it that suits best and the signs that match."""

    fix: Fix
    symptoms: tuple[Hit, ...] = ()  # heaviest first
    clues: tuple[Hit, ...] = ()
    own: bool = False  # the project wrote the fix
    confirmed: bool = False  # by a probe on a runner

    @property
    def support(self) -> int:
        return min(MOST_SUPPORT, sum(clue.weight for clue in self.clues if clue.weight > 0))

    @property
    def doubt(self) -> int:
        return sum(clue.weight for clue in self.clues if clue.weight < 0)

    @property
    def written(self) -> int:
        """What the weights in its file add up to."""
        return self.symptoms[0].weight + self.support + self.doubt if self.symptoms else 0


@dataclass(frozen=True)
class Evidence:
    candidates: tuple[Candidate, ...]  # one for each cause that the platform can have and nothing refutes
    refuted: tuple[tuple[Fix, Hit], ...]


def match(scene: Scene, catalogue: Catalogue, verdicts: Mapping[str, Outcome]) -> Evidence:
    by_cause: dict[str, list[Candidate]] = {}
    refuted: list[tuple[Fix, Hit]] = []
    for fix in catalogue.fixes:
        verdict = verdicts.get(fix.cause)
        if not (fix.suits(scene.facts.get("platform")) or verdict == "confirmed"):
            continue
        symptoms = list(hits(fix, "symptoms", scene))
        if not (symptoms or _is_general(fix)):  # only a general fix can stand for its cause
            continue
        candidate = _candidate(fix, symptoms, scene, own=fix.name in catalogue.own, confirmed=verdict == "confirmed")
        if verdict == "refuted":
            against: Hit | None = Hit("runner", 0, f"A probe on a GPU runner ruled out that {fix.summary}.")
        else:
            against = None if candidate.confirmed else next(hits(fix, "refutations", scene), None)
        if not against:
            by_cause.setdefault(fix.cause, []).append(candidate)
        elif candidate.symptoms:
            refuted.append((fix, against))
    return Evidence(tuple(max(candidates, key=_standing) for candidates in by_cause.values()), tuple(refuted))


def _is_general(fix: Fix) -> bool:
    """It is named after its cause, or after a platform and its cause."""
    return fix.name == fix.cause or fix.name in [f"{platform}-{fix.cause}" for platform in fix.platforms]


def _standing(candidate: Candidate) -> tuple[bool, bool, int, bool]:
    """A project knows its own remedy best, and a narrow fix wins a tie with the general one."""
    return (
        bool(candidate.symptoms),
        candidate.own and candidate.written > 0,
        candidate.written,
        not _is_general(candidate.fix),
    )


def _candidate(fix: Fix, symptoms: Sequence[Hit], scene: Scene, *, own: bool, confirmed: bool) -> Candidate:
    candidate = Candidate(fix, tuple(sorted(symptoms, key=lambda hit: -hit.weight)), own=own, confirmed=confirmed)
    if not (symptoms or fix.for_maintainers):  # a project's bug often has clues and no typical error
        return candidate
    return replace(candidate, clues=(*hits(fix, "clues", scene), *_probe_clue(candidate, scene)))


def _probe_clue(candidate: Candidate, scene: Scene) -> Iterator[Hit]:
    """The result of the probe that the reporter ran."""
    outcomes = {check: scene.facts.get(f"probe.{check}") for check in candidate.fix.checks}
    if failed := [check for check, outcome in outcomes.items() if outcome in BROKEN]:
        yield Hit("probe-failed", PROBE_FAILED, f"The probe's `{failed[0]}` check failed on your machine.")
    elif set(outcomes.values()) == {"passed"} and candidate.written < NAMES_ITS_CAUSE:
        yield Hit("probe-passed", PROBE_PASSED)


def hits(fix: Fix, kind: str, scene: Scene) -> Iterator[Hit]:
    """Those of a fix's `symptoms`, `clues` or `refutations` that match."""
    signs: Sequence[Sign] = getattr(fix, kind)
    for place, sign in enumerate(signs):
        if sign.errors and scene.errors.keys().isdisjoint(sign.errors):
            continue
        if sign.when and not hold(sign.when, scene.facts):
            continue
        lines = _lines(sign, scene, loose=fix.format == 1, is_symptom=kind == "symptoms")
        if lines is None:
            continue
        code = next((code for code in sign.errors if code in scene.errors), None)
        error = scene.errors.get(code or "")
        yield Hit(
            sign=sign.id or f"{kind}.{place}",
            weight=sign.weight,
            reason=sign.reason and fill(sign.reason, scene.facts | ({"error": error.code} if error else {})),
            line=error.evidence if error else next(iter(lines), None),
            code=code,
            described=bool(sign.tells or sign.title) and not (sign.errors or sign.says),
            probed=any(condition.startswith("probe.") for condition in sign.when),
            proves=sign.proves,
            turns_on=sign.turns_on,
        )


def _lines(sign: Sign, scene: Scene, *, loose: bool, is_symptom: bool) -> list[str] | None:
    """The line of each of the sign's lists of phrases, or None unless all match."""
    text = scene.text
    said = text.live if is_symptom and not loose else text.whole
    searches: list[tuple[Text | Texts, Phrases]] = [(said, sign.says), (text.title, sign.title)]
    for phrases in sign.tells:
        searches.append((text.opening, phrases))
    searches.append((text.whole, sign.also))
    lines = []
    for where, phrases in searches:
        if phrases:
            if not (line := where.find(phrases, loose=loose)):
                return None
            lines.append(line)
    if sign.denies:
        if not (line := text.prose.find(sign.denies, denied=True)):
            return None
        lines.append(line)
    return None if text.whole.find(sign.unless, loose=loose) else lines
