"""What a project's repository, and its packages' releases, prove about a report."""

import logging

from bot.packages import Packages
from bot.triage.finding import Finding
from bot.triage.findings import docs, flags, forms, lines, names, releases, requirements, support
from indexer.project import Project, ProjectError
from indexer.threads import Thread
from knowledge.catalogue.steps import Step
from knowledge.reading.prose.intent import reports_failure
from knowledge.report import Report

log = logging.getLogger(__name__)


def find(
    thread: Thread, report: Report, project: Project | None, packages: Packages | None = None
) -> tuple[Finding, ...]:
    """Best first. A request for details comes only alone. A project that cannot be read costs its own findings."""
    if not reports_failure(report):
        return ()
    try:
        return _find(thread, report, project, packages)
    except ProjectError as error:
        log.warning("The project was not read: %s", error)
        return _find(thread, report, None, packages)


def _find(thread: Thread, report: Report, project: Project | None, packages: Packages | None) -> tuple[Finding, ...]:
    # Each of a group tells the reporter what to install, and two such steps could conflict.
    found = [names.find(thread, report, project, packages) or requirements.find(thread, report, project, packages)]
    if project:
        upgrades = (each.find(thread, report, project) for each in (releases, support, lines))
        found.append(next(filter(None, upgrades), None))
        found.append(docs.find(thread, report, project))
    return tuple(filter(None, found if any(found) else [forms.find(thread, report, project)]))


def without_unknown_flags(steps: tuple[Step, ...], report: Report, project: Project | None) -> tuple[Step, ...]:
    """The steps that the reporter's version of the project can follow."""
    try:
        return tuple(flags.followable(steps, report, project)) if project else steps
    except ProjectError as error:
        log.warning("The project was not read: %s", error)
        return steps
