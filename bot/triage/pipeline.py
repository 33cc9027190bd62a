"""From a thread to a reply, or to the reason for giving none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.triage.citations import news, similar_cases
from bot.triage.reply import render_reply, render_similar
from bot.triage.reply.card import render_card
from indexer.cases import Match, Query, Scope
from indexer.index import DEFAULT_CUTOFF, Index
from indexer.threads import Thread
from knowledge.base import Frozen
from knowledge.catalogue.fixes import Catalogue
from knowledge.diagnosis import diagnose
from knowledge.diagnosis.results import Cause, Diagnosis, Outcome, Question
from knowledge.reading import read_report
from knowledge.report import Crash, DetailKey, EnvironmentKey, Error, Fact, Report

# Threads closed with no fix are not shown, so more are fetched than are needed.
_CANDIDATES = 10


@dataclass(frozen=True, kw_only=True)
class Options:
    catalogue: Catalogue | None = None  # None: the built-in fixes
    cutoff: float = DEFAULT_CUTOFF
    scope: Scope = field(default_factory=Scope)
    environment_command: str | None = None
    public_url: str | None = None
    own_pages: bool = False  # the project's own fixes have pages there
    asked: bool = False  # someone asked for a diagnosis, so even "nothing found" is an answer
    verdicts: Mapping[str, Outcome] | None = None


class SimilarCase(Frozen):
    url: str
    title: str
    score: float
    same_crash: bool
    solved: bool
    reasons: tuple[str, ...]


class TriageSummary(Frozen):
    """What `diagnose --json` prints and `POST /api/diagnose` returns."""

    environment: dict[EnvironmentKey, tuple[Fact, ...]]
    details: dict[DetailKey, tuple[Fact, ...]]
    errors: tuple[Error, ...]
    crash: Crash | None
    causes: tuple[Cause, ...]
    questions: tuple[Question, ...]
    similar: tuple[SimilarCase, ...]
    reply: str | None
    silence: str | None


class Triage(Frozen):
    report: Report
    diagnosis: Diagnosis
    similar: tuple[Match, ...] = ()
    reply: str | None = None
    silence: str | None = None  # why `reply` is None

    def summary(self) -> TriageSummary:
        return TriageSummary(
            environment=self.report.environment,
            details=self.report.details,
            errors=self.report.errors,
            crash=self.report.crash,
            causes=self.diagnosis.causes,
            questions=self.diagnosis.questions,
            similar=tuple(
                SimilarCase(
                    url=match.case.url,
                    title=match.case.title,
                    score=match.score,
                    same_crash=match.same_crash,
                    solved=match.case.resolution is not None,
                    reasons=match.reasons,
                )
                for match in self.similar
            ),
            reply=self.reply,
            silence=self.silence,
        )


def triage(
    thread: Thread, *, index: Index | None = None, options: Options | None = None, follow_ups: Sequence[str] = ()
) -> Triage:
    """Diagnose a thread's title and body, and then `follow_ups`: the reporter's later comments and logs."""
    options = options or Options()
    report, diagnosis = examine(thread, options, follow_ups)
    wanted = index is not None and (options.asked or diagnosis.silence != "request")
    query = query_for(thread, options.scope, follow_ups)
    matches = index.search(query, report=report, thread=thread) if index and wanted else []
    return conclude(thread, report, diagnosis, matches, options)


def examine(thread: Thread, options: Options, follow_ups: Sequence[str] = ()) -> tuple[Report, Diagnosis]:
    project = thread.repository.partition("/")[2] or None
    report = read_report(thread.title, thread.body, follow_ups=follow_ups, project=project)
    return report, diagnose_with(report, options)


def diagnose_with(report: Report, options: Options) -> Diagnosis:
    return diagnose(
        report, catalogue=options.catalogue, environment_command=options.environment_command, verdicts=options.verdicts
    )


def query_for(thread: Thread, scope: Scope, follow_ups: Sequence[str] = ()) -> Query:
    return Query(
        title=thread.title,
        body="\n\n".join([thread.body, *follow_ups]),
        repository=thread.repository or None,
        created_at=thread.created_at,
        exclude_url=thread.html_url,
        scope=scope,
        limit=_CANDIDATES,
    )


def cited_cases(
    thread: Thread, report: Report, diagnosis: Diagnosis, similar: tuple[Match, ...], options: Options
) -> tuple[Match, ...]:
    """Those of the similar cases that the reply cites. Where the diagnosis is silent, they are the whole reply."""
    if options.asked or not diagnosis.silence:
        return similar
    return () if diagnosis.silence == "request" else news(similar, thread, report, options.cutoff)


def conclude(
    thread: Thread, report: Report, diagnosis: Diagnosis, matches: Sequence[Match], options: Options
) -> Triage:
    """Decide whether to speak, and write the reply."""
    similar = similar_cases(matches, options.cutoff)
    cited = cited_cases(thread, report, diagnosis, similar, options)
    if diagnosis.silence and not options.asked and not cited:
        return Triage(report=report, diagnosis=diagnosis, similar=similar, silence=diagnosis.silence)
    if options.asked:
        diagnosis = diagnosis.on_request()
    running = thread.repository, report.detail("project_version")
    reply = render_reply(
        report,
        # A close case is a reason to cite it, not to add advice that was too weak to post on its own.
        Diagnosis() if diagnosis.silence and not options.asked else diagnosis,
        cases=render_similar(cited, options.public_url, running=running),
        public_url=options.public_url,
        own_pages=_own_pages(thread, options),
    )
    if options.asked or any(match.same_crash for match in cited):
        reply = f"{reply}\n\n{render_card(report)}".strip()
    return Triage(report=report, diagnosis=diagnosis, similar=similar, reply=reply)


def _own_pages(thread: Thread, options: Options) -> dict[str, str | None]:
    names = options.catalogue.own if options.catalogue else ()
    return {name: f"{thread.repository}/{name}" if options.own_pages else None for name in names}
