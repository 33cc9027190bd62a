"""Runs jobs as DBOS workflows: retries, waits, metrics and the drain."""

import asyncio
import contextvars
import logging
import random
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from dbos import DBOS
from sqlalchemy.exc import SQLAlchemyError
from tenacity import retry, retry_if_exception_type, wait_fixed

from bot.github.errors import RateLimited, Unconfirmed
from bot.server.jobs.kinds import JOB, Backfill, Job
from bot.server.jobs.queue import BACKFILL_QUEUE, MAIN_QUEUE, WORKFLOW, Jobs
from bot.server.jobs.stranded import Stranded
from bot.server.logs import secrets_of, without_secrets
from bot.server.metrics import Metrics
from bot.settings import Settings
from bot.state.budget import Busy

log = logging.getLogger(__name__)

Handler = Callable[[Job, str], Coroutine[Any, Any, None]]

# A tenth of a second costs 3% of a core when idle, and bounds how soon a free worker gets its next job.
_POLL_SECONDS = 0.1
_LONGEST_RETRY_SECONDS = 3600
# The longest that a job sleeps for GitHub. For more, it gives up its worker and starts again later.
PATIENCE_SECONDS = 1.5
# After this, a rate limit uses up tries like any fault, so that a job which is refused for good is listed.
_WAITS_END = timedelta(days=1)
# Times the first retry's wait: 30 s by default, well past the 10 s in which GitHub ends a request.
_SECOND_LOOK = 15
# Likewise, for a job that found the language model busy: 10 s, since each try reads its thread again.
_MODEL_WAIT = 5


class JobFailed(Exception):
    """What DBOS stores of a job's last error: a message with no secret in it."""


class Worker:
    """Construct it before DBOS is launched, and `open` it afterwards."""

    def __init__(self, handle: Handler, jobs: Jobs, metrics: Metrics, settings: Settings) -> None:
        self._handle = handle
        self._jobs = jobs
        self._metrics = metrics
        self._settings = settings
        self._taking_jobs = asyncio.Event()
        self._running: dict[asyncio.Task[None], Job] = {}
        self.stranded = Stranded(jobs, metrics)

        @DBOS.workflow(name=WORKFLOW)
        async def workflow(stored: dict[str, Any], job_id: str, attempt: int) -> None:
            with self.stranded.holding(DBOS.workflow_id) as wanted:
                if wanted:
                    await self._taking_jobs.wait()
                    job = JOB.validate_python(stored)
                    task = _apart(self._try(job, job_id, attempt))
                    self._running[task] = job
                    task.add_done_callback(self._running.pop)
                    await task

        @DBOS.workflow(name="probe")
        async def probe_of_first_release(probe_id: str) -> None:
            await _apart(jobs.enqueue_poll(probe_id))

    async def open(self) -> None:
        with_the_model = self._settings.llm_concurrency if self._settings.llm else 0  # these only wait
        await DBOS.register_queue_async(
            MAIN_QUEUE,
            worker_concurrency=self._settings.workers + with_the_model,
            partition_concurrency=1,
            polling_interval_sec=_POLL_SECONDS,
        )
        # Each backfill loads a model of its own.
        await DBOS.register_queue_async(BACKFILL_QUEUE, worker_concurrency=1, partition_concurrency=1)
        self._taking_jobs.set()

    async def drain(self) -> None:
        """Start nothing new, and let running jobs finish. What is left is still stored, and runs after a restart."""
        self._taking_jobs.clear()
        # A backfill takes hours, and resumes where it stopped.
        short = [task for task, job in self._running.items() if not isinstance(job, Backfill)]
        log.info("draining", extra={"jobs": len(short)})
        if short:
            await asyncio.wait(short, timeout=self._settings.drain_seconds)

    async def _try(self, job: Job, job_id: str, attempt: int) -> None:
        try:
            await self._handle(job, job_id)
        except Exception as error:
            fields = {"job": job_id, "kind": job.kind, "subject": job.subject, "attempt": attempt}
            message = without_secrets(f"{type(error).__name__}: {error}", secrets_of(self._settings))
            age = datetime.now(UTC) - job.at
            if (wait := self._wait_after(error)) and age < _WAITS_END:
                self._metrics.jobs.labels(job.kind, "put-off").inc()
                log.info("job put off", extra={**fields, "error": message})
                # The longer jobs have waited, the more they spread out, or all would reread GitHub for one free turn.
                delay = wait + random.uniform(0, max(age.total_seconds(), 0) / 10)
                await self._again(job, job_id, attempt, delay, f"wait-{uuid4().hex[:8]}")
                return
            if attempt >= self._settings.job_attempts:
                self._metrics.jobs.labels(job.kind, "failed").inc()
                log.exception("job failed", extra=fields)
                raise JobFailed(message) from None
            self._metrics.jobs.labels(job.kind, "retried").inc()
            log.warning("job will be tried again", extra={**fields, "error": message})
            await self._try_later(job, job_id, attempt, unconfirmed=isinstance(error, Unconfirmed))
        else:
            self._metrics.jobs.labels(job.kind, "done").inc()
            self._metrics.job_latency_seconds.labels(job.kind).observe((datetime.now(UTC) - job.at).total_seconds())

    def _wait_after(self, error: Exception) -> float | None:
        """Seconds, where the job has not failed and only has to wait its turn."""
        if isinstance(error, Busy):
            return self._settings.job_retry_seconds * _MODEL_WAIT
        return error.seconds if isinstance(error, RateLimited) else None

    async def _try_later(self, job: Job, job_id: str, attempt: int, *, unconfirmed: bool) -> None:
        first = self._settings.job_retry_seconds
        await self._again(job, job_id, attempt + 1, min(first * 3 ** (attempt - 1), _LONGEST_RETRY_SECONDS))
        if unconfirmed:
            # The comment may yet appear. The thread's other jobs are kept out for a moment, and one more look finds
            # it if it comes after the next try has posted again.
            await self._again(job, job_id, attempt + 1, first * _SECOND_LOOK, "look")
            await asyncio.sleep(first)

    @retry(retry=retry_if_exception_type(SQLAlchemyError), wait=wait_fixed(1))
    async def _again(self, job: Job, job_id: str, attempt: int, delay: float, copy: str = "") -> None:
        """As a delayed job, which holds no worker. The database may be the very reason, so this waits for it."""
        await self._jobs.enqueue(job, job_id, attempt=attempt, delay=delay, copy=copy)


def _apart(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """A job rereads GitHub and never replays steps, so it runs outside DBOS's context and records none."""
    return asyncio.create_task(work, context=contextvars.Context())
