"""Answers by the rules, which know facts and pass no judgement."""

from collections.abc import Iterator, Sequence
from typing import Literal

from bot.triage.answer import PROBABILITY, Answer, Point
from bot.triage.dossier import Dossier
from bot.triage.finding import Finding
from knowledge.catalogue.steps import STEPS_SHOWN
from knowledge.diagnosis.results import Cause, Diagnosis
from knowledge.reading.crash.lists import among

_CAUSAL = ("requirement", "missing-name", "release")  # the findings that tell why it failed
RETRACTED = "The report no longer shows a GPU failure, so I have withdrawn my diagnosis."
OUTDATED = "The report has changed, and my earlier reply no longer fits it, so I have withdrawn that."


def volunteered(dossier: Dossier, *, replacing: bool = False) -> list[Answer]:
    """Each answer that could be given unasked, proofs first. With none, one that says why.

    A comment that this is `replacing` cannot be left quoting what was taken back.
    """
    silence = dossier.diagnosis.silence
    if found := [] if silence == "request" else list(_candidates(dossier)):
        return sorted(found, key=lambda answer: not answer.proof or bool(answer.objection))
    if not replacing:
        return [Answer(silence=silence)]
    if dossier.logs.unread:
        return [Answer(silence="log-unread")]
    return [Answer(proof="retraction", note=OUTDATED if dossier.report.errors else RETRACTED)]


def on_request(dossier: Dossier) -> Answer:
    """For someone who asked, to whom a fair guess or a loosely similar thread is worth more than silence."""
    best = volunteered(dossier)[0]
    if best.points and not best.causes:
        return best.model_copy(update={"cases": dossier.similar})
    return _of_diagnosis(dossier.diagnosis.on_request(), dossier)


def _candidates(dossier: Dossier) -> Iterator[Answer]:
    diagnosis, repeats = dossier.diagnosis, tuple(match for match in dossier.news if match.same_crash)
    findings = [_of_finding(finding).model_copy(update={"cases": repeats}) for finding in dossier.findings]
    if diagnosis.shown:
        yield _of_diagnosis(diagnosis, dossier)
    yield from (answer for answer in findings if answer.proof != "form")
    if repeats:
        yield Answer(proof=None if _is_a_framework(dossier) else "repeat", cases=repeats)
    if not (diagnosis.shown or diagnosis.silence):
        yield _of_diagnosis(diagnosis, dossier)
    yield from (answer for answer in findings if answer.proof == "form")
    if dossier.logs.points_to_unread_log:
        yield Answer(proof="missing-fact")
    if dossier.news:
        yield Answer(cases=dossier.news)


def _is_a_framework(dossier: Dossier) -> bool:
    """Its errors are mostly its users' mistakes, so that two reports of one are often two problems."""
    return among("frameworks", (dossier.report.project or "").removeprefix("py"))


def _of_finding(finding: Finding) -> Answer:
    causal = finding.kind in _CAUSAL
    return Answer(
        proof=finding.kind,
        confidence="high" if causal else None,
        probability=PROBABILITY["high"] if causal else 0,
        points=(Point(headline=finding.headline, explanation=finding.explanation, steps=finding.steps),),
        questions=finding.questions,
        evidence=finding.evidence,
    )


def _of_diagnosis(diagnosis: Diagnosis, dossier: Dossier) -> Answer:
    shown = diagnosis.shown
    confidence: Literal["high", "medium"] | None = None
    if shown:
        confidence = "high" if shown[0].confidence == "likely" else "medium"
    return Answer(
        proof=diagnosis.proof,
        objection=diagnosis.objection,
        silence=diagnosis.silence,
        confidence=confidence,
        probability=shown[0].probability if shown else 0,
        points=_points(shown),
        checked=diagnosis.ruled_out if shown else (),
        next_steps=diagnosis.next_steps,
        questions=diagnosis.questions,
        cases=dossier.similar,
        offers_probe=bool(shown) and shown[0].local and "probe" not in dossier.report.details,
        causes=shown,
        evidence=tuple(dict.fromkeys(line for cause in shown for line in cause.evidence)),
    )


def _points(shown: Sequence[Cause]) -> tuple[Point, ...]:
    match shown:
        case [only]:
            return (_point(f"{only.confidence.capitalize()} cause", only, STEPS_SHOWN),)
        case [first, second, *_] if second.independent:
            separate = f"A separate failure, and its {second.confidence} cause"
            return _point(f"{first.confidence.capitalize()} cause", first, 2), _point(separate, second, 1)
        case [first, second, *_]:
            return _point("Possible cause", first, 1), _point("Or", second, 1)
    return ()


def _point(heading: str, cause: Cause, most_steps: int) -> Point:
    speaks_for_itself = cause.reasons and cause.signs
    return Point(
        headline=f"{heading}: {cause.summary}.",
        explanation=" ".join(cause.reasons),
        evidence=None if speaks_for_itself else next(iter(cause.evidence), None),
        steps=cause.steps[:most_steps],
        fix=cause.fix,
    )
