"""What to say and to ask, whether all of that is proved, or why to stay silent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from knowledge.catalogue.fixes import Topic, message_codes
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.steps import Step
from knowledge.catalogue.vague import vague
from knowledge.diagnosis import questions
from knowledge.diagnosis.advise import best_step_is_news, fitted_remedies, is_stock, logging_steps, uses_pip
from knowledge.diagnosis.match import NAMES_ITS_CAUSE, Evidence
from knowledge.diagnosis.objections import OBJECTIONS, objection, points_at_the_project, ran_its_image, was_attempted
from knowledge.diagnosis.picks import LIKELY, NAMED, Pick, best_causes
from knowledge.diagnosis.proof import PROOFS, deciding_facts
from knowledge.diagnosis.results import Cause, Diagnosis, Objection, Proof, Question
from knowledge.diagnosis.score import Chances
from knowledge.platforms import find_platform
from knowledge.reading.prose.intent import is_request


@dataclass(frozen=True)
class _Reply:
    picks: Sequence[Pick]
    questions: tuple[Question, ...] = ()
    next_steps: tuple[Step, ...] = ()
    proof: Proof | None = None

    @property
    def shown(self) -> list[Pick]:
        return [pick for pick in self.picks if pick.shown]


def conclude(scene: Scene, evidence: Evidence, chances: Chances, environment_command: str | None) -> Diagnosis:
    picks = best_causes(scene, evidence, chances)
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


def _proved(picks: Sequence[Pick], scene: Scene, environment_command: str | None) -> _Reply | None:
    """Only the causes that are proved, and only the questions that their steps depend on or a project wrote."""
    if not (picks and picks[0].shown and picks[0].proof):
        return None
    picks = [replace(pick, shown=pick.shown and bool(pick.proof)) for pick in picks]
    topics = (
        topic
        for pick in picks
        if pick.shown
        for topic in (_topics(pick) if pick.candidate.own else pick.candidate.fix.fitted_by)
    )
    return _Reply(picks, questions.choose(topics, scene, environment_command), proof=picks[0].proof)


def _missing_fact(picks: Sequence[Pick], scene: Scene, environment_command: str | None) -> _Reply | None:
    """Only the questions, where the failure cannot be understood without a fact that the report lacks."""
    if any(pick.shown and hit.weight >= NAMES_ITS_CAUSE for pick in picks for hit in pick.candidate.symptoms):
        return None
    for topics in (deciding_facts(pick.candidate, scene) for pick in picks):
        if questions.choose(topics[:1], scene, None):
            unnamed = [replace(pick, shown=False) for pick in picks]
            return _Reply(unnamed, questions.choose(topics, scene, environment_command), proof="missing-fact")
    return None


def _judged(picks: Sequence[Pick], scene: Scene, environment_command: str | None) -> _Reply:
    if any(pick.shown and pick.likely for pick in picks):
        return _Reply(picks, _asked(picks, scene, environment_command))
    unread = questions.only_in_screenshot(scene)
    explained = any(pick.shown and pick.candidate.fix.area == "communication" for pick in picks)
    asked = (questions.SCREENSHOT,) if unread else _asked(picks, scene, environment_command)
    return _Reply(picks, asked, () if explained else tuple(logging_steps(scene)))


def _objection(reply: _Reply, scene: Scene, evidence: Evidence) -> Objection | None:
    shown = [pick.candidate for pick in reply.shown]
    about_the_project = any(one.own or one.confirmed for one in shown)
    if found := objection(scene, reply.proof, about_the_project=about_the_project):
        return found
    if not about_the_project and reply.proof != "memory" and ran_its_image(scene):  # no image changes what fits
        return "own-example"
    if shown and not about_the_project and points_at_the_project(evidence):
        return "traced"
    for fix in (one.fix for one in shown):
        first = [] if about_the_project else [step for _, step in fitted_remedies(fix, scene)[:1]]
        if "bundled" in scene.facts and any(map(uses_pip, first)):
            return "own-example"
        # Stock advice is worth a post only beside the question that would make it exact.
        is_vague = (
            not about_the_project and is_stock(fix, scene) and not questions.choose(fix.fitted_by[:1], scene, None)
        )
        if is_vague or not best_step_is_news(fix, scene) or any(was_attempted(step, scene) for step in first):
            return "no-step"
    return None


def _cause(pick: Pick, scene: Scene) -> Cause:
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


def _asked(picks: Sequence[Pick], scene: Scene, environment_command: str | None) -> tuple[Question, ...]:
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


def _topics(pick: Pick) -> tuple[Topic, ...]:
    fix = pick.candidate.fix
    undoubted = pick.shown and pick.probability >= LIKELY and not fix.for_maintainers
    return fix.fitted_by if undoubted else fix.decided_by + fix.fitted_by


def _deciding_check(pick: Pick, scene: Scene) -> Question | None:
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
    if elsewhere and (scene.errors or scene.report.crash or scene.text.opening.find(("@trouble", "@hang"))):
        return "other-platform", "The failure is on a platform that no known fix covers."
    mendable = sum(chance for one, chance in chances.candidates if one.symptoms and not one.fix.for_maintainers)
    is_open = 1 - mendable < NAMED  # it is not firm that there is nothing for the reporter to mend
    if questions.SCREENSHOT in reply.questions or (is_open and (reply.questions or reply.next_steps)):
        return None
    if chances.no_failure >= NAMED and not scene.errors:
        return "no-gpu-failure", "The report most likely shows no current GPU failure."
    if reply.picks and reply.picks[0].candidate.fix.for_maintainers:
        return "nothing-to-add", "The likeliest cause is for the maintainers, and no workaround is known."
    return "nothing-to-add", "No cause is firm, and no question would decide it."
