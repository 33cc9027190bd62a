"""All that is known about a report before anyone answers it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.triage.citations import MOST_CASES, news, similar_cases
from bot.triage.finding import Finding
from bot.triage.library import Library
from indexer.cases import Match
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue
from knowledge.diagnosis.results import Diagnosis
from knowledge.report import Report

_RELATED = 0.05


@dataclass(frozen=True)
class Logs:
    """The files that the reporter attached."""

    read: tuple[str, ...] = ()  # their addresses
    unread: tuple[str, ...] = ()  # and of those that are too large, binary, private or gone
    points_to_unread_log: bool = False  # the title, or the line that links one of those, speaks of a GPU
    max_bytes: int = 0  # of a log


@dataclass(frozen=True)
class Dossier:
    thread: Thread
    report: Report
    diagnosis: Diagnosis
    catalogue: Catalogue
    cutoff: float
    library: Library = field(default_factory=Library)
    follow_ups: Sequence[str] = ()  # the reporter's later comments and logs, oldest first
    logs: Logs = field(default_factory=Logs)
    verdicts: tuple[str, ...] = ()  # a sentence on each cause that a probe has decided
    matches: tuple[Match, ...] = ()  # the closest cases, however far they are
    findings: tuple[Finding, ...] = ()  # best first

    @cached_property
    def similar(self) -> tuple[Match, ...]:
        return similar_cases(self.matches, self.cutoff)

    @property
    def nearest(self) -> tuple[Match, ...]:
        """For someone who looks for themselves: cases that may be other problems, but are not unrelated."""
        codes = {error.code for error in self.report.errors}
        related = (one for one in self.matches if one.score >= _RELATED or one.same_crash or codes & {*one.case.errors})
        return tuple(related)[:MOST_CASES]

    @cached_property
    def news(self) -> tuple[Match, ...]:
        """The similar cases that are worth a reply with nothing else in it."""
        return news(self.similar, self.thread, self.report, self.cutoff)
