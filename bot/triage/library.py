"""Everything outside a report that its reply may draw on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from indexer.cases import Case, Match, Query, Scope
from indexer.threads import Thread, ThreadRef
from knowledge.report import Report

if TYPE_CHECKING:
    from bot.packages import Packages
    from indexer.index import Index
    from indexer.project import Project, Snapshot


class Live(Protocol):
    """GitHub as it is now, for a caller that can reach it. Every method blocks."""

    def is_public(self, repository: str) -> bool: ...

    def with_releases(self, matches: Sequence[Match]) -> Sequence[Match]:
        """Each with the release that has its fix, where GitHub knows one."""

    def thread(self, number: int) -> Thread | None:
        """An issue or a pull request of the report's own repository."""

    def image(self, address: str) -> bytes | None: ...


@dataclass(frozen=True, kw_only=True)
class Library:
    index: "Index | None" = None
    scope: Scope = field(default_factory=Scope)
    home: str = ""  # the report's repository
    as_of: datetime | None = None  # nothing later is seen
    live: Live | None = None
    project: "Project | None" = None  # as it was at `as_of`
    running: "Snapshot | None" = None  # the version of it that the reporter ran, or the nearest
    packages: "Packages | None" = None  # the well-known ones, and those that the project requires

    def search(self, query: Query, *, report: Report | None = None, thread: Thread | None = None) -> list[Match]:
        if self.index is None:
            return []
        seen = {"scope": self.scope, "as_of": self.as_of, "repository": self.home or None}
        return self.index.search(query.model_copy(update=seen), report=report, thread=thread)

    def may_cite(self, repository: str) -> bool:
        """The index may not have heard that a repository was made private, so GitHub is asked before it is quoted."""
        return self.live is None or repository.lower() in ("", self.home.lower()) or self.live.is_public(repository)

    def thread(self, ref: ThreadRef) -> Thread | None:
        stored = self.index.thread(ref, self.scope, self.as_of) if self.index else None
        return stored if stored and self.may_cite(ref.repository) else None

    def case_id(self, ref: ThreadRef) -> str | None:
        within = self.scope.model_copy(update={"repositories": frozenset({ref.repository})})
        found = self.index.store.cases(within, number=ref.number, limit=1) if self.index else []
        return next((case.id for case in found), None)

    def cases(self, ids: Collection[str]) -> list[Case]:
        """Those that are still stored. GitHub is not asked, so an answer can be made of them on any thread."""
        return list(self.index.store.by_ids(list(ids), self.scope).values()) if self.index and ids else []

    def may_cite_all(self, ids: Collection[str]) -> bool:
        return sum(self.may_cite(case.repository) for case in self.cases(ids)) == len(ids)
