"""Reads a report, and collects what bears on it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from bot.triage.dossier import Dossier
from bot.triage.library import Library
from bot.triage.options import Options
from indexer.cases import Query
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue
from knowledge.diagnosis import diagnose
from knowledge.diagnosis.results import Diagnosis
from knowledge.reading import read_report
from knowledge.report import Report

if TYPE_CHECKING:
    from indexer.index import Index

# Threads closed with no fix are not shown, so more are fetched than are needed.
_CANDIDATES = 10


class Reading(NamedTuple):
    report: Report
    diagnosis: Diagnosis


def project_name(thread: Thread, options: Options) -> str | None:
    return thread.repository.partition("/")[2] or (options.project.name if options.project else None)


def examine(thread: Thread, options: Options, follow_ups: Sequence[str] = (), *, name: str | None = None) -> Reading:
    """The part that needs only the text and the project's `name`, and so can be done in another process."""
    name = name or project_name(thread, options)
    report = read_report(thread.title, thread.body, follow_ups=follow_ups, project=name)
    asking = options.environment_command
    return Reading(
        report, diagnose(report, catalogue=options.catalogue, environment_command=asking, verdicts=options.verdicts)
    )


def gather(
    thread: Thread, reading: Reading, index: "Index | None", options: Options, follow_ups: Sequence[str]
) -> Dossier:
    report, diagnosis = reading
    as_of = thread.created_at if options.as_filed else None
    library = Library(
        index=index,
        scope=options.scope,
        home=thread.repository,
        as_of=as_of,
        live=options.live,
        project=options.project and options.project.as_of(as_of),
        package_index=options.package_index,
    )
    dossier = Dossier(
        thread=thread,
        report=report,
        diagnosis=diagnosis,
        catalogue=options.catalogue or Catalogue.builtin(),
        cutoff=options.cutoff,
        library=library,
        follow_ups=follow_ups,
        logs=options.logs,
    )
    if diagnosis.silence == "request" and not options.circumstances.asked:
        return dossier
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


def _with_releases(dossier: Dossier) -> Dossier:
    """Each costs requests, so only the cases that may be cited are completed."""
    if not (dossier.library.live and dossier.similar):
        return dossier
    completed = {match.case.id: match for match in dossier.library.live.with_releases(dossier.similar)}
    return replace(dossier, matches=tuple(completed.get(match.case.id, match) for match in dossier.matches))
