"""Decides when this server fetches a project. Each replica has its own copies, so what it knows of them is its own."""

from asyncio import to_thread
from datetime import UTC, datetime, timedelta

from bot.github import Repository
from bot.repositories.data import RepositoryData
from bot.settings import Settings
from bot.triage.projects import open_projects, sync_project

# A push shows in the repository's `pushed_at`, but a release's notes do not, and a failed fetch is worth another try.
_FRESH = timedelta(hours=1)
_FIRST_SECONDS = 15  # that a reply waits for a first fetch, which is enough for all but large projects


class ProjectUpdates:
    def __init__(self, data: RepositoryData, settings: Settings) -> None:
        self._data = data
        self._settings = settings
        self._began: dict[str, datetime] = {}  # the last fetch of each

    async def fetch_first(self, repository: Repository) -> None:
        """A token's repository becomes known by a thread, whose reply cannot wait for a catch-up to get the project."""
        name, seconds = repository.name.lower(), min(_FIRST_SECONDS, self._settings.project_timeout)
        projects = open_projects(self._settings.model_copy(update={"project_timeout": seconds}))
        wanted = repository.clone_url and name not in self._began
        if projects and wanted and not await to_thread(projects.repository_id, name):
            await sync_project(projects, repository)

    def is_behind(self, repository: Repository) -> bool:
        changed = max(repository.pushed_at or datetime.now(UTC), datetime.now(UTC) - _FRESH)
        return bool(repository.clone_url) and self.is_wanted(repository.name, changed)

    def is_wanted(self, name: str, changed: datetime) -> bool:
        """A fetch that began after a change has it, so a burst of pushes costs two."""
        began = self._began.get(name.lower())
        return self._settings.projects and not (began and began > changed)

    def beginning(self, name: str) -> None:
        self._began[name.lower()] = datetime.now(UTC)

    async def drop_if_another_s(self, name: str) -> None:
        """Another replica may have followed a renaming, a removal or the reuse of a name."""
        fetched = await to_thread(self._data.projects.repository_id, name)
        if fetched and fetched != await to_thread(self._data.store.github_id, name):
            self._began.pop(name.lower(), None)
            await to_thread(self._data.projects.remove, name)
