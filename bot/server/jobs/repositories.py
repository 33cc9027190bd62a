"""Follows installations and repositories: watching, catching up, backfills, renames, privacy and removal."""

import logging
from asyncio import Lock, to_thread
from collections import defaultdict
from contextlib import nullcontext, suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from uuid import uuid4

from bot.conversation import Reconciler
from bot.github import GitHub, Repository
from bot.github.errors import NotInstalled, ignoring
from bot.repositories.data import RepositoryData
from bot.repositories.identity import follow
from bot.server.jobs.backfills import BackfillError, run_backfill
from bot.server.jobs.kinds import Backfill, InstallationChanged, Job, RepositoryChanged, ThreadChanged
from bot.server.jobs.projects import ProjectUpdates
from bot.server.jobs.queue import Jobs
from bot.settings import Settings
from bot.state.scrubbing import strike_retracted, struck_drafts
from bot.state.watchlist import Watched

log = logging.getLogger(__name__)

# GitHub's clock is not ours, and its listings lag. A thread that is looked at twice comes to no harm.
_OVERLAP = timedelta(minutes=2)
# How far back GitHub keeps deliveries.
_DELIVERY_HISTORY = timedelta(days=3)


class Repositories:
    def __init__(
        self, github: GitHub, reconciler: Reconciler, jobs: Jobs, data: RepositoryData, settings: Settings
    ) -> None:
        self._github = github
        self._reconciler = reconciler
        self._jobs = jobs
        self._data = data
        self._watchlist = data.watchlist
        self._settings = settings
        self.projects = ProjectUpdates(data, settings)
        self._meeting: defaultdict[str, Lock] = defaultdict(Lock)  # by name, so that all wait for a first fetch

    async def identify(self, job: ThreadChanged) -> Watched:
        """The job's repository, under its present name. GitHub is asked only if the job's name and ID are news."""
        async with self._meeting[job.ref.repository.lower()]:
            return await self._identify(job)

    async def _identify(self, job: ThreadChanged) -> Watched:
        name = job.ref.repository
        known = await to_thread(self._watchlist.get, name)
        familiar = known and known.repository_id and job.repository_id in (None, known.repository_id)
        familiar = familiar and known and known.repository_id == await to_thread(self._data.store.github_id, name)
        served = self._settings.serves
        if not familiar and (repository := await self._open(name, job.installation_id)) and served(repository.name):
            await follow(self._github, self._data, repository, name)
            watched = await self._watch(repository, job.installation_id, job.at)
            if not repository.installation_id:  # an installation's is fetched by a job of its own
                async with self._data.storing(watched):
                    await self.projects.fetch_first(repository)
        else:
            watched = await to_thread(self._watchlist.watch, name, job.installation_id, job.at)
        await self.projects.drop_if_another_s(watched.repository)
        return watched

    async def strike_quotes(self) -> None:
        """Of whatever has just been deleted. The drafts that held one are written again."""
        for ref in await to_thread(strike_retracted, self._data.index.engine):
            await self._jobs.enqueue(ThreadChanged(ref=ref), f"struck-{uuid4().hex}")

    async def hide_at_once(self, job: Job) -> None:
        """For the webhook: what a delivery makes private or deletes must not stay public while its job waits."""
        if isinstance(job, RepositoryChanged) and job.change in ("privatized", "deleted"):
            await self._data.hide(job.repository, job.repository_id)

    async def installation_changed(self, job: InstallationChanged, job_id: str) -> None:
        removed = set(job.removed)
        if job.uninstalled:
            watched = await to_thread(self._watchlist.all)
            removed |= {each.repository for each in watched if each.installation_id == job.installation_id}
        for name in removed:
            await self._data.remove(name)
        for name in job.added:
            await to_thread(self._watchlist.watch, name, job.installation_id, job.at)
            await self._reread_later(name, job.installation_id, job_id)

    async def repository_changed(self, job: RepositoryChanged, job_id: str) -> None:
        """What hides or removes data is taken at its word. If it came late, the next catch-up sets it right."""
        if job.change == "deleted":
            names = await self._data.names_of(job.repository_id)
            reused = await to_thread(self._data.store.github_id, job.repository) not in (None, job.repository_id)
            for name in names if reused and job.repository_id else names | {job.repository.lower()}:
                await self._data.remove(name)
        elif job.change == "privatized":
            await self._data.hide(job.repository, job.repository_id)
        elif job.previous_name:
            # Either name may have passed to another repository since.
            for name in (job.previous_name, job.repository):
                if await self._data.holds(name) or await self._data.names_of(job.repository_id) - {name.lower()}:
                    await self.reread(name, job.installation_id)
        elif self._settings.serves(job.repository):
            await self._catch_up_on(job, job_id)

    async def catch_up(self, job_id: str) -> None:
        """Give every repository a job that rereads it, and have GitHub send an App's failed deliveries again."""
        installations = {each.repository.lower(): each.installation_id for each in await to_thread(self._watchlist.all)}
        try:
            listed = {each.name.lower(): each.installation_id for each in await self._github.repositories()}
            # An installation can still read a public repository that has left it, so an unlisted one gets no ID.
            installations = dict.fromkeys(installations) | listed
        finally:
            # Even if the listing failed, so that one broken installation does not hold up the others.
            for name, installation_id in installations.items():
                await self._reread_later(name, installation_id, job_id)
        if self._github.app:
            await self._redeliver()

    async def backfill(self, job: Backfill) -> None:
        watched = await to_thread(self._watchlist.get, job.repository)
        if watched and (job.threads or self.projects.is_wanted(job.repository, job.at)):
            await self.read(job, watched)

    async def read(self, job: Backfill, before: Watched | None) -> None:
        name = job.repository

        async def outdated() -> bool:
            return before is not None and await self._data.has_changed(before)

        self.projects.beginning(name)
        async with self._data.storing(before) if before else nullcontext():
            try:
                await run_backfill(self._settings, name, threads=job.threads, outdated=outdated)
                log.info("backfill finished" if job.threads else "project read", extra={"repository": name})
            except BackfillError:
                still = await to_thread(self._watchlist.get, name)
                if still or not before:
                    raise

    async def reread(self, name: str, installation_id: int | None) -> Repository | None:
        """Bring the stored name and existence up to date. None if the repository is out of our reach."""
        repository = await self._open(name, installation_id)
        installation = None if repository else await self._github.installation(name)
        if installation and installation["id"] != installation_id:
            repository = await self._open(name, installation["id"])
        if repository:
            await follow(self._github, self._data, repository, name)
        elif watched := await to_thread(self._watchlist.get, name):
            if self._github.app and watched.installation_id and not installation:
                await self._data.remove(name)
            else:
                # The installation is suspended, or a token is refused. It may be private by now; hiding can be undone.
                log.warning("no access to a repository, so its cases are hidden", extra={"repository": name})
                await self._data.set_private(name, True)
        return repository

    async def _watch(self, repository: Repository, installation_id: int | None, since: datetime) -> Watched:
        async with self._data.following:
            watched = await to_thread(self._watchlist.watch, repository.name, installation_id, since)
            if watched.repository_id != repository.id:
                await to_thread(self._watchlist.identify, repository.name, repository.id)
        return watched.model_copy(update={"repository_id": repository.id})

    async def _open(self, name: str, installation_id: int | None) -> Repository | None:
        with ignoring(HTTPStatus.NOT_FOUND), suppress(NotInstalled):
            return await self._github.repository(name, installation_id)
        return None

    async def _catch_up_on(self, job: RepositoryChanged, job_id: str) -> None:
        hiding = await to_thread(self._watchlist.checkpoint, "hiding")
        repository = await self.reread(job.repository, job.installation_id)
        if not repository or not self._settings.serves(repository.name):
            return
        watched = await self._watch(repository, repository.installation_id, job.at)
        if repository.private:
            await self._data.set_private(repository.name, True)
        elif not await self._data.show(repository.name, hiding):
            await self._catch_up_on(job, job_id)
            return
        if self._settings.backfill and repository.installation_id:
            # One ID for each installing, so it runs again, for what is new, only once it has been pruned.
            backfill_id = f"backfill-{_in_id(repository.name)}-{watched.since.timestamp():.3f}"
            await self._jobs.enqueue(Backfill(repository=repository.name), backfill_id)
        if self.projects.is_behind(repository):
            await self._jobs.enqueue(Backfill(repository=repository.name, threads=False), f"project-{job_id}")
        await self._reconciler.notice(repository)
        now = datetime.now(UTC)
        changed = await repository.changed_since(watched.caught_up_to - _OVERLAP)
        struck = await to_thread(struck_drafts, self._data.index.engine, repository.name)
        for ref in [*changed, *struck, *await self._reconciler.due(repository)]:
            missed = ThreadChanged(ref=ref, repository_id=repository.id, installation_id=repository.installation_id)
            await self._jobs.enqueue(missed, f"missed-{job_id}-{ref.number}")
        await to_thread(self._watchlist.advance, repository.name, now)

    async def _redeliver(self) -> None:
        """No listing shows a thread that was deleted or transferred; only its delivery does."""
        now = datetime.now(UTC)
        checked = await to_thread(self._watchlist.checkpoint, "deliveries")
        await self._github.redeliver_failed(checked - _OVERLAP if checked else now - _DELIVERY_HISTORY)
        await to_thread(self._watchlist.set_checkpoint, "deliveries", now)

    async def _reread_later(self, name: str, installation_id: int | None, job_id: str) -> None:
        job = RepositoryChanged(repository=name, installation_id=installation_id)
        await self._jobs.enqueue(job, f"{job_id}-{_in_id(name)}")


def _in_id(name: str) -> str:
    """IDs go into URL paths."""
    return name.lower().replace("/", ":")
