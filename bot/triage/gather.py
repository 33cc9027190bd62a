"""Reads a report, and collects what bears on it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from bot.triage.dossier import Dossier
from bot.triage.library import Library
from bot.triage.missing import misses_a_name
from bot.triage.options import Options
from indexer.cases import Query
from indexer.threads import Thread
from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue
from knowledge.diagnosis import diagnose
from knowledge.diagnosis.results import Diagnosis
from knowledge.reading import read_report
from knowledge.report import Report

if TYPE_CHECKING:
    from indexer.index import Index

log = logging.getLogger(__name__)

# Threads closed with no fix are not shown, so more are fetched than are needed.
_CANDIDATES = 10


class Reading(NamedTuple):
    report: Report
    diagnosis: Diagnosis


def project_name(thread: Thread, options: Options) -> str | None:
    return options.project.name if options.project else thread.repository.partition("/")[2] or None


def examine(thread: Thread, options: Options, follow_ups: Sequence[str] = (), *, name: str | None = None) -> Reading:
    """The part that needs only the text and the project's `name`, and so can be done in another process."""
    name = name or project_name(thread, options)
    report = read_report(thread.title, thread.body, follow_ups=follow_ups, project=name)
    asking = options.environment_command
    return Reading(
        report, diagnose(report, catalogue=options.catalogue, environment_command=asking, verdicts=options.verdicts)
    )


def open_library(index: "Index | None", options: Options, thread: Thread, report: Report) -> Library:
    as_of = thread.created_at if options.as_filed else None
    project, packages = options.project and options.project.as_of(as_of), None
    try:
        running = project.running(report) if project else None
    except UserError as error:  # a project that cannot be read costs only what needs it
        log.warning("the project was not read", extra={"error": str(error)})
        project = running = None
    if options.package_index and (project or options.model or misses_a_name(report)):
        from bot.triage.findings.pins import packages_for

        packages = packages_for(options.package_index, project, report, as_of)
    return Library(
        index=index,
        scope=options.scope,
        home=thread.repository or (project.repository if project else ""),
        as_of=as_of,
        live=options.live,
        project=project,
        running=running.snapshot if running else None,
        packages=packages,
    )


def gather(
    thread: Thread, reading: Reading, index: "Index | None", options: Options, follow_ups: Sequence[str]
) -> Dossier:
    report, diagnosis = reading
    library = open_library(index, options, thread, report)
    dossier = Dossier(
        thread=thread,
        report=report,
        diagnosis=diagnosis,
        catalogue=options.catalogue or Catalogue.builtin(),
        cutoff=options.cutoff,
        library=library,
        follow_ups=follow_ups,
        logs=options.logs,
        verdicts=tuple(
            f"A probe on a GPU runner {outcome} {cause}."
            for cause, outcome in sorted((options.verdicts or {}).items())
            if outcome != "inconclusive"
        ),
    )
    if diagnosis.silence == "request" and not options.circumstances.asked:
        return dossier
    dossier = _with_findings(dossier) if library.project or library.packages else dossier
    query = Query(
        title=thread.title,
        body="\n\n".join([thread.body, *follow_ups]),
        created_at=thread.created_at,
        before=thread.number if options.as_filed else None,
        exclude_url=thread.html_url,
        limit=_CANDIDATES,
    )
    found = library.search(query, report=report, thread=thread)
    matches = tuple(match for match in found if library.may_cite(match.case.repository))
    return _with_releases(replace(dossier, matches=matches))


def _with_findings(dossier: Dossier) -> Dossier:
    """What the project proves, and the diagnosis less the steps that the reporter's version of it cannot follow."""
    from bot.triage.findings import find, without_unknown_flags

    report, library, diagnosis = dossier.report, dossier.library, dossier.diagnosis
    causes = tuple(
        cause.model_copy(update={"steps": without_unknown_flags(cause.steps, report, library.project)})
        if cause.shown
        else cause
        for cause in diagnosis.causes
    )
    emptied = any(old.steps and not new.steps for old, new in zip(diagnosis.causes, causes, strict=True))
    checked = diagnosis.model_copy(update={"causes": causes} | ({"objection": "no-step"} if emptied else {}))
    return replace(dossier, diagnosis=checked, findings=find(dossier.thread, report, library.project, library.packages))


def _with_releases(dossier: Dossier) -> Dossier:
    """Each costs requests, so only the cases that may be cited are completed."""
    if not (dossier.library.live and dossier.similar):
        return dossier
    completed = {match.case.id: match for match in dossier.library.live.with_releases(dossier.similar)}
    return replace(dossier, matches=tuple(completed.get(match.case.id, match) for match in dossier.matches))
