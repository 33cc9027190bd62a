"""What is firm enough to say, what to ask, whether all of that is proved, or why to stay silent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from knowledge.catalogue.fixes import Topic, message_codes
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.steps import Step
from knowledge.catalogue.vague import vague
from knowledge.diagnosis import questions
from knowledge.diagnosis.advise import best_step_is_news, fitted_remedies, is_stock, logging_steps
from knowledge.diagnosis.match import NAMES_ITS_CAUSE, WORTH_NAMING, Candidate, Evidence
from knowledge.diagnosis.objections import OBJECTIONS, objection, points_at_the_project, ran_its_image
from knowledge.diagnosis.proof import PROOFS, deciding_facts, proof_of
from knowledge.diagnosis.results import Cause, Diagnosis, Objection, Proof, Question
from knowledge.diagnosis.score import Chances
from knowledge.platforms import find_platform
from knowledge.reading.prose.intent import is_request

MAX_CAUSES = 3
# The two thresholds on probabilities. They shape a reply, and have no say in whether it is proved.
NAMED = 0.55  # a cause is named; so are two rivals, or a question is asked, that reach it together
LIKELY = 0.9


@dataclass(frozen=True)
class _Pick:
    candidate: Candidate
    probability: float
    proof: Proof | None = None
    shown: bool = False
    independent: bool = False
    disputed: bool = False  # the report points at the project, and no proof answers that

    @property
    def likely(self) -> bool:
        candidate = self.candidate
        if candidate.confirmed:
            return True
        # That the set-up is not at fault takes more than an error that any fault can bring about.
        borne_out = candidate.support > 0 if candidate.fix.for_maintainers else not self.disputed
        return self.probability >= LIKELY and borne_out and any(not hit.described for hit in candidate.symptoms)


@dataclass(frozen=True)
class _Reply:
    picks: Sequence[_Pick]
    questions: tuple[Question, ...] = ()
    next_steps: tuple[Step, ...] = ()
    proof: Proof | None = None

    @property
    def shown(self) -> list[_Pick]:
        return [pick for pick in self.picks if pick.shown]


def conclude(scene: Scene, evidence: Evidence, chances: Chances, environment_command: str | None) -> Diagnosis:
    picks = _picks(scene, evidence, chances)
    reply = (
        _proved(picks, scene, environment_command)
        or _missing_fact(picks, scene, environment_command)
        or _judged(picks, scene, environment_command)
    )
    silence, decision = _silence(scene, chances, reply) or (None, "No rule proves a cause, so this is a judgement.")
    if silence:
        reply = replace(reply, picks=[replace(pick, shown=False) for pick in picks], proof=None)
    against = _objection(reply, scene, evidence) if reply.proof else None
    causes = tuple(_cause(pick, scene) for pick in reply.picks)
    return Diagnosis(
        causes=causes,
        questions=reply.questions,
        ruled_out=tuple(_ruled_out(scene, evidence, causes)),
        findings=tuple(one.text for one in sorted(scene.findings, key=lambda one: one.status != "incompatible")),
        next_steps=reply.next_steps,
        silence=silence,
        proof=reply.proof,
        objection=against,
        no_failure=round(chances.no_failure, 3),
        refuted=tuple(hit.fired(fix) for fix, hit in evidence.refuted),
        decision=OBJECTIONS[against] if against else PROOFS[reply.proof] if reply.proof else decision,
    )


def _picks(scene: Scene, evidence: Evidence, chances: Chances) -> list[_Pick]:
    """The best three causes. One is named, and a second only for a separate failure or as a close rival."""
    picks = [_Pick(one, chance, proof_of(one, scene)) for one, chance in chances.candidates[:MAX_CAUSES]]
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


def _is_firm(pick: _Pick, scene: Scene) -> bool:
    candidate = pick.candidate
    if candidate.confirmed:
        return True
    if candidate.fix.for_maintainers:  # its fallback is the stock advice, and any other step is a workaround
        steps = fitted_remedies(candidate.fix, scene) if candidate.symptoms else ()
        return pick.probability >= NAMED and any(not remedy.fallback for remedy, _ in steps)
    return candidate.written >= WORTH_NAMING and pick.probability >= NAMED


def _are_rivals(first: _Pick, second: _Pick, scene: Scene) -> bool:
    fixes = (first.candidate.fix, second.candidate.fix)
    if not (first.candidate.symptoms and second.candidate.symptoms) or any(fix.for_maintainers for fix in fixes):
        return False
    deciding = [topic for topic in fixes[0].decided_by if topic in fixes[1].decided_by]
    return first.probability + second.probability >= LIKELY and bool(questions.choose(deciding, scene, None))


def _separate_failures(first: _Pick, others: Sequence[_Pick], chances: Chances) -> tuple[_Pick, _Pick] | None:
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


def _proved(picks: Sequence[_Pick], scene: Scene, environment_command: str | None) -> _Reply | None:
    """Only the causes that are proved, and only the questions that their steps depend on."""
    if not (picks and picks[0].shown and picks[0].proof):
        return None
    picks = [replace(pick, shown=pick.shown and bool(pick.proof)) for pick in picks]
    topics = (topic for pick in picks if pick.shown for topic in pick.candidate.fix.fitted_by)
    return _Reply(picks, questions.choose(topics, scene, environment_command), proof=picks[0].proof)


def _missing_fact(picks: Sequence[_Pick], scene: Scene, environment_command: str | None) -> _Reply | None:
    """Only the questions, where the failure cannot be understood without a fact that the report lacks."""
    if any(pick.shown and hit.weight >= NAMES_ITS_CAUSE for pick in picks for hit in pick.candidate.symptoms):
        return None
    for topics in (deciding_facts(pick.candidate, scene) for pick in picks):
        if questions.choose(topics[:1], scene, None):
            unnamed = [replace(pick, shown=False) for pick in picks]
            return _Reply(unnamed, questions.choose(topics, scene, environment_command), proof="missing-fact")
    return None


def _judged(picks: Sequence[_Pick], scene: Scene, environment_command: str | None) -> _Reply:
    if any(pick.shown and pick.likely for pick in picks):
        return _Reply(picks, _asked(picks, scene, environment_command))
    unread = questions.only_in_screenshot(scene)
    explained = any(pick.shown and pick.candidate.fix.area == "communication" for pick in picks)
    asked = (questions.SCREENSHOT,) if unread else _asked(picks, scene, environment_command)
    return _Reply(picks, asked, () if explained else tuple(logging_steps(scene)))


def _objection(reply: _Reply, scene: Scene, evidence: Evidence) -> Objection | None:
    shown = [pick.candidate for pick in reply.shown]
    about_the_project = any(one.own or one.confirmed for one in shown)
    if found := objection(scene, about_the_project=about_the_project):
        return found
    if not about_the_project and reply.proof != "memory" and ran_its_image(scene):  # no image changes what fits
        return "own-example"
    if shown and not about_the_project and points_at_the_project(evidence):
        return "traced"
    # Stock advice is worth a post only beside the question that would make it exact.
    vague_steps = not (about_the_project or reply.questions) and any(is_stock(one.fix, scene) for one in shown)
    return None if all(best_step_is_news(one.fix, scene) for one in shown) and not vague_steps else "no-step"


def _cause(pick: _Pick, scene: Scene) -> Cause:
    candidate, fix = pick.candidate, pick.candidate.fix
    clues = sorted((clue for clue in candidate.clues if clue.weight > 0), key=lambda clue: -clue.weight)
    # A solid clue is particular to this report, so it leads.
    support = [*(clue for clue in clues if clue.weight >= 3), *candidate.symptoms[:1], *clues]
    reasons = ["A probe on a GPU runner confirmed it."] if candidate.confirmed else []
    reasons += list(dict.fromkeys(hit.reason for hit in support if hit.reason))[:2]
    follow_on, code = vague().follow_on, next((hit.code for hit in candidate.symptoms[:1]), None)
    after = [f"`{error.code}`" for name, error in scene.errors.items() if name in follow_on]
    if pick.likely and not pick.independent and code and code not in follow_on and after:
        first = "this failure" if code in message_codes() else f"the `{scene.errors[code].code}` one"
        reasons.append(f"The {' and '.join(after[:2])} errors follow from {first}.")
    lines = [hit.line for hit in (*candidate.symptoms[:1], *clues)] if candidate.symptoms else scene.failing_lines[:1]
    return Cause(
        id=fix.cause,
        confidence="likely" if pick.likely else "possible",
        fix=fix.name,
        summary=fix.summary,
        reasons=tuple(reasons),
        evidence=tuple(dict.fromkeys(filter(None, lines))),
        steps=tuple(step for _, step in fitted_remedies(fix, scene)),
        independent=pick.independent,
        local=fix.local,
        checks=fix.checks,
        probability=round(pick.probability, 3),
        shown=pick.shown,
        signs=tuple(hit.fired(fix) for hit in (*candidate.symptoms, *candidate.clues)) if candidate.symptoms else (),
        for_maintainers=fix.for_maintainers,
    )


def _asked(picks: Sequence[_Pick], scene: Scene, environment_command: str | None) -> tuple[Question, ...]:
    """What would fit or decide a named cause. With none named, what would decide those that the reporter can mend."""
    if shown := [pick for pick in picks if pick.shown]:
        return questions.choose((topic for pick in shown for topic in _topics(pick)), scene, environment_command)
    signed = [pick for pick in picks if pick.candidate.symptoms]
    mendable = [pick for pick in signed if not pick.candidate.fix.for_maintainers]
    topics = (topic for pick in (mendable or signed)[:1] for topic in _topics(pick))
    checks = (_deciding_check(pick, scene) for pick in mendable)
    return (
        questions.choose(topics, scene, environment_command) or tuple(filter(None, checks))[: questions.MAX_QUESTIONS]
    )


def _topics(pick: _Pick) -> tuple[Topic, ...]:
    fix = pick.candidate.fix
    undoubted = pick.shown and pick.probability >= LIKELY and not fix.for_maintainers
    return fix.fitted_by if undoubted else fix.decided_by + fix.fitted_by


def _deciding_check(pick: _Pick, scene: Scene) -> Question | None:
    steps = (step for remedy, step in fitted_remedies(pick.candidate.fix, scene) if remedy.decides)
    return next((Question(fact="check", text=step.text, command=step.command) for step in steps), None)


def _ruled_out(scene: Scene, evidence: Evidence, causes: Sequence[Cause]) -> Iterator[str]:
    """What a runner refuted and, beside a fault that is said not to be the set-up's, the rules that it passes."""
    yield from dict.fromkeys(hit.reason for _, hit in evidence.refuted if hit.sign == "runner" and hit.reason)
    if causes and causes[0].for_maintainers and causes[0].signs:
        yield from (finding.text for finding in scene.findings if finding.result == "ok" and finding.rule != "compiler")


def _silence(scene: Scene, chances: Chances, reply: _Reply) -> tuple[str, str] | None:
    """The reason why there is nothing to say, and a sentence on it."""
    if is_request(scene.report):
        return "request", "The report asks for a feature or for documentation."
    if reply.shown or reply.proof:
        return None
    elsewhere = not find_platform(scene.facts.get("platform")) and scene.facts["platform"] != "cpu"
    if elsewhere and (scene.errors or scene.report.crash or scene.passages.opening.find(("@trouble", "@hang"))):
        return "other-platform", "The failure is on a platform that no known fix covers."
    mendable = sum(chance for one, chance in chances.candidates if one.symptoms and not one.fix.for_maintainers)
    if questions.SCREENSHOT in reply.questions or (mendable >= NAMED and (reply.questions or reply.next_steps)):
        return None
    if chances.no_failure >= NAMED and not scene.errors:
        return "no-gpu-failure", "The report most likely shows no current GPU failure."
    if reply.picks and reply.picks[0].candidate.fix.for_maintainers:
        return "nothing-to-add", "The likeliest cause is for the maintainers, and no workaround is known."
    return "nothing-to-add", "No cause is firm, and no question would decide it."
