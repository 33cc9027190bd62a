"""Finds jobs that the database calls running in this server, while nothing here runs them.

DBOS leaves a job so when it cannot write down its start or its end, as on a full disk. Until the server restarts,
the job would keep every later one of its thread waiting.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from dbos import DBOS

from bot.server.jobs.kinds import JOB
from bot.server.jobs.queue import WORKFLOW, Jobs
from bot.server.metrics import Metrics

log = logging.getLogger(__name__)

LOOK_SECONDS = 2


class Stranded:
    def __init__(self, jobs: Jobs, metrics: Metrics) -> None:
        self._jobs = jobs
        self._metrics = metrics
        self._held: set[str | None] = set()
        self._suspects: set[str] = set()
        self._replaced: set[str] = set()

    @contextmanager
    def holding(self, stored_id: str | None) -> Iterator[bool]:
        """Around a job's run. It gives False to one that was only slow to start, and has been replaced."""
        self._held.add(stored_id)
        try:
            yield stored_id not in self._replaced
        finally:
            self._held.discard(stored_id)
            self._suspects.discard(stored_id or "")

    async def replace(self) -> None:
        """To be called every `LOOK_SECONDS`. A job is stranded when two looks in a row find it so."""
        running = await DBOS.list_workflows_async(
            name=WORKFLOW, status="PENDING", executor_id=DBOS.executor_id, load_output=False
        )
        idle = {status.workflow_id: status.input for status in running if status.workflow_id not in self._held}
        confirmed, self._suspects = self._suspects.intersection(idle), set(idle)
        for stored_id in confirmed:
            arguments = idle[stored_id]
            assert arguments
            stored, job_id, attempt = arguments["args"]
            job = JOB.validate_python(stored)
            # The copy waits its turn behind the job, so it does no harm should that start after all.
            await self._jobs.enqueue(job, job_id, attempt=attempt, copy=f"again-{uuid4().hex[:8]}")
            if stored_id not in self._held:
                self._replaced.add(stored_id)
                await DBOS.cancel_workflow_async(stored_id)
                self._metrics.jobs.labels(job.kind, "stranded").inc()
                log.warning("queued a stranded job again", extra={"job": job_id, "subject": job.subject})
