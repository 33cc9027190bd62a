"""What is firm enough to say, what to ask, or why to stay silent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.catalogue.fixes import Topic, message_codes
from knowledge.catalogue.phrases import Text
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.vague import vague
from knowledge.diagnosis import questions
from knowledge.diagnosis.advise import fitted_remedies, fitted_steps, logging_steps
from knowledge.diagnosis.match import NAMES_ITS_CAUSE, Evidence, Suspect
from knowledge.diagnosis.results import Cause, Diagnosis, Question
from knowledge.diagnosis.score import Chances
from knowledge.platforms import find_platform
from knowledge.reading.prose.intent import is_request

MAX_CAUSES = 3
# Thresholds on the model's probabilities.
LISTED = 0.002  # a cause with no sign is among the best three
SPEAKS = 0.55  # a cause is named
SPEAKS_UNSIGNED = 0.7  # it is named on the report's wording alone
LIKELY = 0.9
UNDOUBTED = 0.75  # from here on a question is asked only if the steps depend on its answer
SECOND = 0.75  # a second cause is named: two rivals together, or each of two separate failures by itself
# A reply that only asks needs a GPU failure, and either faults that the reporter can mend, together, or one such
# fault that turns on a version which the report lacks.
FAILURE = 0.8
ASKS = 0.4
ASKS_VERSION = 0.05
_PRINTED = re.compile(r"(?:error|fatal|failed)[^:]{0,30}:", re.IGNORECASE)
_VERSIONS = ("cuda", "rocm", "driver")


@dataclass(frozen=True)
class _Pick:
    suspect: Suspect
    probability: float
    shown: bool = False
    independent: bool = False

    @property
    def likely(self) -> bool:
        has_message = self.suspect.confirmed or any(not hit.described for hit in self.suspect.symptoms)
        return self.probability >= LIKELY and has_message


def select(scene: Scene, evidence: Evidence, chances: Chances, environment_command: str | None) -> Diagnosis:
    picks = _picks(scene, chances)
    causes = tuple(_cause(pick, scene) for pick in picks)
    asked = _asked(picks, scene, environment_command)
    settled = any(pick.shown and pick.likely for pick in picks)
    if not settled and questions.only_in_screenshot(scene):
        asked = (questions.SCREENSHOT,)
    explained = any(pick.shown and pick.suspect.fix.area == "communication" for pick in picks)
    next_steps = () if settled or explained else tuple(logging_steps(scene))
    silence, decision = _decide(scene, chances, causes, asked, has_steps=bool(next_steps))
    return Diagnosis(
        causes=tuple(cause.model_copy(update={"shown": False}) for cause in causes) if silence else causes,
        questions=asked,
        ruled_out=tuple(_ruled_out(scene, evidence, causes)),
        next_steps=next_steps,
        silence=silence,
        no_failure=round(chances.no_failure, 3),
        refuted=tuple(hit.fired(fix) for fix, hit in evidence.refuted),
        decision=decision,
    )


def _picks(scene: Scene, chances: Chances) -> list[_Pick]:
    """The best three causes. One is named, and a second only for a separate failure or as a close rival."""
    ranked = [_Pick(suspect, chance) for suspect, chance in chances.suspects if suspect.symptoms or chance >= LISTED]
    if not ranked:
        return []
    first, *others = ranked
    if separate := _separate_failures(first, others, chances):
        rest = [other for other in others if other.suspect is not separate[1].suspect]
        return [*separate, *rest][:MAX_CAUSES]
    if _is_firm(first, others, scene):
        return [_Pick(first.suspect, first.probability, shown=True), *others][:MAX_CAUSES]
    if others and _are_rivals(first, others[0], scene):
        return [*(_Pick(one.suspect, one.probability, shown=True) for one in ranked[:2]), *others[1:2]]
    return ranked[:MAX_CAUSES]


def _is_firm(pick: _Pick, others: Sequence[_Pick], scene: Scene) -> bool:
    suspect = pick.suspect
    if suspect.confirmed:
        return True
    if suspect.fix.for_maintainers:  # its fallback is the stock advice, and any other step is a workaround
        return pick.likely and any(not remedy.fallback for remedy, _ in fitted_remedies(suspect.fix, scene))
    if suspect.symptoms:
        # Whoever has followed a fault into the code is not helped by a guess about their set-up.
        return pick.probability >= (LIKELY if scene.passages.live.find(("@traced-to-code", "@leak")) else SPEAKS)
    has_rival = any(hit.line for other in others for hit in other.suspect.symptoms)
    on_the_gpu = bool(scene.errors or Text(scene.failing_lines).find(("@gpu", "@cuda-library")))
    return pick.probability >= SPEAKS_UNSIGNED and on_the_gpu and not has_rival


def _are_rivals(first: _Pick, second: _Pick, scene: Scene) -> bool:
    fixes = (first.suspect.fix, second.suspect.fix)
    if not (first.suspect.symptoms and second.suspect.symptoms) or any(fix.for_maintainers for fix in fixes):
        return False
    deciding = [topic for topic in fixes[0].decided_by if topic in fixes[1].decided_by]
    return first.probability + second.probability >= SECOND and bool(questions.choose(deciding, scene, None))


def _separate_failures(first: _Pick, others: Sequence[_Pick], chances: Chances) -> tuple[_Pick, _Pick] | None:
    """Two messages in different areas that each name a cause. Each is weighed as if the other were not there."""
    for second in others[: MAX_CAUSES - 1]:
        pair = (first.suspect, second.suspect)
        if any(not one.symptoms or one.symptoms[0].weight < NAMES_ITS_CAUSE for one in pair):
            continue
        lines = [{hit.line for hit in one.symptoms} for one in pair]
        if pair[0].fix.area == pair[1].fix.area or lines[0] & lines[1] or any(one.fix.for_maintainers for one in pair):
            continue
        rest = chances.no_failure + sum(chance for one, chance in chances.suspects if one not in pair)
        alone = [pick.probability / max(pick.probability + rest, 1e-300) for pick in (first, second)]
        if min(alone) >= SECOND:
            return _Pick(pair[0], alone[0], shown=True), _Pick(pair[1], alone[1], shown=True, independent=True)
    return None


def _cause(pick: _Pick, scene: Scene) -> Cause:
    suspect, fix = pick.suspect, pick.suspect.fix
    clues = sorted((clue for clue in suspect.clues if clue.weight > 0), key=lambda clue: -clue.weight)
    # A solid clue is particular to this report, so it leads.
    support = [*(clue for clue in clues if clue.weight >= 3), *suspect.symptoms[:1], *clues]
    reasons = ["A probe on a GPU runner confirmed it."] if suspect.confirmed else []
    reasons += list(dict.fromkeys(hit.reason for hit in support if hit.reason))[:2]
    follow_on, code = vague().follow_on, next((hit.code for hit in suspect.symptoms[:1]), None)
    after = [f"`{error.code}`" for name, error in scene.errors.items() if name in follow_on]
    if pick.likely and not pick.independent and code and code not in follow_on and after:
        first = "this failure" if code in message_codes() else f"the `{scene.errors[code].code}` one"
        reasons.append(f"The {' and '.join(after[:2])} errors follow from {first}.")
    lines = [hit.line for hit in (*suspect.symptoms[:1], *clues)] if suspect.symptoms else scene.failing_lines[:1]
    return Cause(
        id=fix.cause,
        confidence="likely" if pick.likely else "possible",
        fix=fix.name,
        summary=fix.summary,
        reasons=tuple(reasons),
        evidence=tuple(dict.fromkeys(filter(None, lines))),
        steps=fitted_steps(fix, scene),
        independent=pick.independent,
        local=fix.local,
        checks=fix.checks,
        probability=round(pick.probability, 3),
        shown=pick.shown,
        signs=tuple(hit.fired(fix) for hit in (*suspect.symptoms, *suspect.clues)) if suspect.symptoms else (),
        for_maintainers=fix.for_maintainers,
    )


def _asked(picks: Sequence[_Pick], scene: Scene, environment_command: str | None) -> tuple[Question, ...]:
    """What would fit or decide a named cause. With none named, what would decide those that the reporter can mend."""
    if shown := [pick for pick in picks if pick.shown]:
        return questions.choose((topic for pick in shown for topic in _topics(pick)), scene, environment_command)
    signed = [pick for pick in picks if pick.suspect.symptoms and pick.probability >= ASKS_VERSION]
    mendable = [pick for pick in signed if not pick.suspect.fix.for_maintainers]
    topics = (topic for pick in (mendable or signed)[:1] for topic in _topics(pick))
    checks = (_deciding_check(pick, scene) for pick in mendable)
    return (
        questions.choose(topics, scene, environment_command) or tuple(filter(None, checks))[: questions.MAX_QUESTIONS]
    )


def _topics(pick: _Pick) -> tuple[Topic, ...]:
    fix = pick.suspect.fix
    undoubted = pick.shown and pick.probability >= UNDOUBTED and not fix.for_maintainers
    return fix.fitted_by if undoubted else fix.decided_by + fix.fitted_by


def _deciding_check(pick: _Pick, scene: Scene) -> Question | None:
    steps = (step for remedy, step in fitted_remedies(pick.suspect.fix, scene) if remedy.decides)
    return next((Question(fact="check", text=step.text, command=step.command) for step in steps), None)


def _ruled_out(scene: Scene, evidence: Evidence, causes: Sequence[Cause]) -> Iterator[str]:
    """What a runner refuted and, beside a fault that is said not to be the set-up's, the rules that it passes."""
    yield from dict.fromkeys(hit.reason for _, hit in evidence.refuted if hit.sign == "runner" and hit.reason)
    if causes and causes[0].for_maintainers and causes[0].signs:
        yield from (finding.text for finding in scene.findings if finding.result == "ok" and finding.rule != "compiler")


def _is_misfiled(scene: Scene, causes: Sequence[Cause]) -> bool:
    """Its title is a program's message that names a cause, whichever form it was filed with."""
    title = scene.report.title
    fired = (fired for cause in causes if cause.shown for fired in cause.signs if fired.weight >= NAMES_ITS_CAUSE)
    return bool(_PRINTED.search(title)) and any(one.line and one.line[-30:] in title for one in fired)


def _decide(
    scene: Scene, chances: Chances, causes: Sequence[Cause], asked: Sequence[Question], *, has_steps: bool
) -> tuple[str | None, str]:
    """The reason for silence, if any, and a sentence on the decision."""
    is_failure = 1 - chances.no_failure >= FAILURE
    mendable = sum(chance for one, chance in chances.suspects if one.symptoms and not one.fix.for_maintainers)
    if is_request(scene.report) and not _is_misfiled(scene, causes):
        return "request", "The report asks for a feature or for documentation."
    if shown := [cause.id for cause in causes if cause.shown]:
        return None, f"The evidence for {' and '.join(shown)} is firm enough to name."
    elsewhere = not find_platform(scene.facts.get("platform")) and scene.facts["platform"] != "cpu"
    if elsewhere and (scene.errors or scene.report.crash or scene.passages.opening.find(("@trouble", "@hang"))):
        return "other-platform", "The failure is on a platform that no known fix covers."
    if questions.SCREENSHOT in asked:
        return None, "The error is only in a screenshot, so the reply asks for its text."
    if is_failure and mendable >= ASKS and (asked or has_steps):
        return None, "No cause is firm, and an answer could decide it."
    versioned = any(key in scene.report.environment for key in (*_VERSIONS, "driver_cuda"))
    if is_failure and scene.errors and not versioned and any(question.fact in _VERSIONS for question in asked):
        return None, "No cause is firm, and the report lacks a version that one of them turns on."
    if chances.no_failure >= SPEAKS and not scene.errors:
        return "no-gpu-failure", "The report most likely shows no current GPU failure."
    if causes and causes[0].for_maintainers:
        return "nothing-to-add", "The likeliest cause is for the maintainers, and no workaround is known."
    return "nothing-to-add", "No cause is firm, and no question would decide it."
