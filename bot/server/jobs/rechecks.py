"""Sees to it that nothing stays stored or shown which GitHub no longer shows, though no event said so."""

import logging
from asyncio import to_thread
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from bot.github import GitHub, GitHubError, NotInstalled, Repository
from bot.github.backfill import CURSORS
from bot.github.errors import ignoring
from bot.github.posts import is_from
from bot.repositories.data import RepositoryData
from bot.repositories.identity import follow
from bot.repositories.recheck import is_due, recheck_threads
from bot.server.jobs.backfills import BackfillError
from bot.server.jobs.kinds import Backfill
from bot.server.jobs.repositories import Repositories
from bot.settings import Settings
from bot.state.watchlist import Watched
from knowledge.base import UserError

log = logging.getLogger(__name__)

# For one repository in one round. Four rounds an hour then take a sixth of GitHub's allowance, and each asks after
# 20,000 posts. An anonymous reader has 60 requests an hour in all.
_REQUESTS, _ANONYMOUS_REQUESTS = 200, 8
_CLOSED = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS)


class Rechecks:
    """It only ever hides. A watched repository is shown again by its catch-up, and any other by `index`."""

    def __init__(
        self, github: GitHub, data: RepositoryData, repositories: Repositories, settings: Settings, *, replica: bool
    ) -> None:
        self._github = github
        self._data = data
        self._repositories = repositories
        self._replica = replica
        self._settings = settings
        self._started = datetime.now(UTC)  # what happened before, as ahead of a restore, may have sent no event

    async def recheck(self) -> None:
        """One round. Whether each repository is still public comes first, since threads can use up the requests."""
        since = max(self._started, datetime.now(UTC) - timedelta(hours=self._settings.recheck_hours))
        opened = []
        for name in await to_thread(self._data.store.homes):
            with _logging_faults(name):
                watched = await self._watched(name)
                due = await to_thread(is_due, self._data.store, name, since)
                if (due or not watched) and (repository := await self._open(name, watched)):
                    opened.append((repository, await self._watched(repository.name), due))
        for repository, watched, due in opened:
            with _logging_faults(repository.name):
                if due:
                    await self._recheck_threads(repository, watched)
        await self._repositories.strike_quotes()

    async def keep_projects(self) -> None:
        """Those that no job here looks after: of repositories that were only indexed, and a replica's own copies."""
        updates = self._repositories.projects
        fetched = {name.lower() for name in await to_thread(self._data.projects.names)}
        for name in fetched:
            await updates.drop_if_another_s(name)
        for name in await to_thread(self._data.store.homes):
            with _logging_faults(name):
                watched = await self._watched(name)
                if (self._replica if watched else name in fetched) and (repository := await self._open(name, watched)):
                    await to_thread(self._data.projects.set_private, repository.name, repository.private)
                    if updates.is_behind(repository):
                        watched = await self._watched(repository.name)
                        await self._repositories.read(Backfill(repository=repository.name, threads=False), watched)

    async def _watched(self, name: str) -> Watched | None:
        """Ask again after opening a repository, which can show that the name is now another's."""
        return await to_thread(self._data.watchlist.get, name) if self._github.configured else None

    async def _open(self, name: str, watched: Watched | None) -> Repository | None:
        return await (self._open_watched(watched) if watched else self._open_other(name))

    async def _recheck_threads(self, repository: Repository, watched: Watched | None) -> None:
        most = _ANONYMOUS_REQUESTS if repository.api.anonymous else _REQUESTS
        async with self._data.storing(watched) if watched else nullcontext():
            dropped = await recheck_threads(repository.limited(most), self._data)
        if dropped:
            log.info("dropped threads that have left", extra={"repository": repository.name, "threads": dropped})

    async def _open_watched(self, watched: Watched) -> Repository | None:
        """Its catch-up deals with its privacy, and with its being out of reach."""
        with ignoring(*_CLOSED), suppress(NotInstalled):
            repository = await self._github.repository(watched.repository, watched.installation_id)
            await follow(self._github, self._data, repository, watched.repository)
            return repository
        return None

    async def _open_other(self, name: str) -> Repository | None:
        if not await to_thread(self._is_from_github, name):
            return None
        repository = None
        with ignoring(*_CLOSED):
            repository = await self._github.repository(name, or_public=True)
        if repository:
            await follow(self._github, self._data, repository, name)
        if not repository or repository.private:
            await self._data.set_private(repository.name if repository else name, True)
        return repository

    def _is_from_github(self, name: str) -> bool:
        """A server that was given no GitHub at all asks github.com only about threads that link there."""
        store = self._data.store
        given = self._github.configured or "github_api_url" in self._settings.model_fields_set
        if given and (store.github_id(name) or any(store.cursor(name, cursor) for cursor in CURSORS)):
            return True
        return any(is_from(thread, str(self._github.addresses.web)) for thread in store.threads(name))


@contextmanager
def _logging_faults(name: str) -> Iterator[None]:
    try:
        yield
    except (GitHubError, BackfillError, UserError) as error:
        log.warning("a repository was not rechecked", extra={"repository": name, "error": str(error)})
