"""What one client's tools can see. The two transports differ in this, and only a local one has the probe."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.packages import open_index
from bot.settings import Settings
from bot.triage.decide import Circumstances
from bot.triage.gather import open_library
from bot.triage.library import Library
from bot.triage.options import Options
from bot.triage.projects import open_projects, public_project
from indexer.cases import Scope
from indexer.index import Index
from indexer.project import Project
from indexer.threads import Thread
from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue
from knowledge.report import Report

NO_REPORT = Report(title="", text="")


class Mistake(UserError):
    """In a call's arguments. Unlike another error's, its message is fit for any client."""


@dataclass(frozen=True, kw_only=True)
class Reach:
    settings: Settings
    index: Callable[[], Index | None]
    private: bool = False  # whether private repositories' cases and source are included
    checkout: Project | None = None  # in place of the stored projects
    catalogue: Catalogue | None = None

    @property
    def scope(self) -> Scope:
        return Scope(all_private=self.private)

    def projects(self) -> list[Project]:
        """Read for each call, since a repository can turn private at any time."""
        if self.checkout:
            return [self.checkout]
        store = open_projects(self.settings) if self.settings.projects_folder.exists() else None
        if store is None:
            return []
        index = self.index()
        found = (store.get(name) if self.private else public_project(store, name, index) for name in store.names())
        return [project for project in found if project]

    def project(self, repository: str) -> Project | None:
        """With no name, the only one. A private project is missing in the same way as one that never was."""
        wanted = repository.strip().lower()
        found = [one for one in self.projects() if wanted in ("", one.repository.lower(), one.name.lower())]
        return found[0] if len(found) == 1 else None

    def options(self, repository: str) -> Options:
        """With no language model: the client is one."""
        return Options(
            circumstances=Circumstances(asked=True),
            catalogue=self.catalogue,
            scope=self.scope,
            public_url=self.settings.public_url,
            project=self.project(repository),
            package_index=open_index(self.settings),
        )

    def library(self, repository: str = "") -> Library:
        """As for a report that names no version."""
        return open_library(self.index(), self.options(repository), Thread(title="", body=""), NO_REPORT)
