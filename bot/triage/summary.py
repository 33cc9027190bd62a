"""The pipeline's result as programs get it: from `diagnose --json`, `POST /api/diagnose` and MCP."""

from typing import Literal

from bot.triage.finding import Finding
from bot.triage.pipeline import Triage
from knowledge.base import Frozen
from knowledge.diagnosis.results import Cause, Question
from knowledge.report import Crash, DetailKey, EnvironmentKey, Error, Fact

_MOST_CAUSES = 3


class SimilarCase(Frozen):
    url: str
    title: str
    score: float
    same_crash: bool
    solved: bool
    reasons: tuple[str, ...]


class ProjectSummary(Frozen):
    name: str
    running: str | None
    latest: str | None


class TriageSummary(Frozen):
    environment: dict[EnvironmentKey, tuple[Fact, ...]]
    details: dict[DetailKey, tuple[Fact, ...]]
    errors: tuple[Error, ...]
    crash: Crash | None
    causes: tuple[Cause, ...]
    questions: tuple[Question, ...]
    similar: tuple[SimilarCase, ...]
    packages: dict[str, str]
    project: ProjectSummary | None
    findings: tuple[Finding, ...]
    tables: tuple[str, ...]  # what the compatibility tables say of this machine
    decision: Literal["post", "hold", "silent"]
    reason: str
    why: str
    written_by: Literal["rules", "model"]
    reply: str | None
    silence: str | None


def summarise(result: Triage) -> TriageSummary:
    report, answer, decision = result.report, result.answer, result.decision
    named = answer.causes if result.reply else ()
    others = (cause for cause in result.diagnosis.causes if all(cause.id != one.id for one in named))
    return TriageSummary(
        environment=report.environment,
        details=report.details,
        errors=report.errors,
        crash=report.crash,
        causes=(*named, *(cause.model_copy(update={"shown": False}) for cause in others))[:_MOST_CAUSES],
        questions=answer.questions if result.reply else result.diagnosis.questions,
        similar=tuple(
            SimilarCase(
                url=match.case.url,
                title=match.case.title,
                score=match.score,
                same_crash=match.same_crash,
                solved=match.case.is_solved,
                reasons=match.reasons,
            )
            for match in result.similar or result.dossier.nearest
        ),
        packages={name: fact.value for name, fact in report.packages.items()},
        project=_project(result),
        findings=result.dossier.findings,
        tables=result.diagnosis.findings,
        decision=decision.action,
        reason=decision.reason,
        why=decision.why,
        written_by=answer.written_by,
        reply=result.reply,
        silence=result.silence,
    )


def _project(result: Triage) -> ProjectSummary | None:
    if (project := result.dossier.library.project) is None:
        return None
    running, latest = project.running(result.report), project.latest
    return ProjectSummary(name=project.name, running=running and running.version, latest=latest and latest.version)
