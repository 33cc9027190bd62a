"""What each kind of job does."""

import logging
from dataclasses import dataclass
from http import HTTPStatus

from bot.conversation import Reconciler
from bot.github import GitHubError
from bot.probe import Probes
from bot.repositories.data import RepositoryData
from bot.server.jobs.kinds import (
    Backfill,
    CatchUp,
    InstallationChanged,
    Job,
    ProbePoll,
    RepositoryChanged,
    RunCompleted,
    ThreadChanged,
)
from bot.server.jobs.polls import poll
from bot.server.jobs.queue import Jobs
from bot.server.jobs.repositories import Repositories
from bot.server.metrics import Metrics
from bot.settings import Settings
from bot.state.journal import Entry

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Handlers:
    reconciler: Reconciler
    repositories: Repositories
    data: RepositoryData
    probes: Probes
    jobs: Jobs
    metrics: Metrics
    settings: Settings

    async def run(self, job: Job, job_id: str) -> None:
        match job:
            case ThreadChanged():
                await self._thread_changed(job, job_id)
            case InstallationChanged():
                await self.repositories.installation_changed(job, job_id)
            case RepositoryChanged():
                await self.repositories.repository_changed(job, job_id)
            case Backfill():
                await self.repositories.backfill(job)
            case CatchUp():
                await self.repositories.catch_up(job_id)
            case RunCompleted():
                await self.probes.run_completed(job.repository, job.run_id)
            case ProbePoll():
                await poll(job, self.probes, self.jobs, self.settings.probe_poll_interval)
        await self.repositories.strike_quotes()

    async def _thread_changed(self, job: ThreadChanged, job_id: str) -> None:
        watched = await self.repositories.identify(job)
        if watched.repository_id not in (None, job.repository_id):
            # Only the repository's ID keeps a thread's jobs from running side by side under two names.
            await self.jobs.enqueue(
                job.model_copy(update={"repository_id": watched.repository_id}),
                job_id,
                copy=f"in-{watched.repository_id}",
            )
            return
        async with self.data.storing(watched):
            entries = await self._reconcile(job)
        for entry in entries:
            self.metrics.count(entry)
            fields = entry.model_dump(include={"action", "reason", "cause"})
            if entry.reason == "invalid-settings":
                fields["problem"] = entry.reply
            message = "kept silent" if entry.action == "silent" else "replied"
            log.info(message, extra={"job": job_id, "subject": job.subject, **fields})

    async def _reconcile(self, job: ThreadChanged) -> list[Entry]:
        """A job may outlive its installation. Then there is a new one, or nothing left to do."""
        try:
            entries = await self.reconciler.reconcile(job.ref, job.installation_id)
        except GitHubError as error:
            # A public repository that has left an installation can still be read through it, but no more than that.
            refused = error.status == HTTPStatus.FORBIDDEN and not error.transient
            if refused and not await self.repositories.reread(job.ref.repository, None):
                return []
            raise
        out_of_reach = any(entry.reason == "no-access" for entry in entries)
        if out_of_reach and (repository := await self.repositories.reread(job.ref.repository, None)):
            return await self.reconciler.reconcile(job.ref, repository.installation_id)
        return entries
