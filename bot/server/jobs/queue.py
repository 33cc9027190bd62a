"""Stores jobs in DBOS's database, and lists, retries and prunes them. This works with or without a running server."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from pydantic import AwareDatetime
from sqlalchemy import Engine, column, func, inspect, select, table
from sqlalchemy.exc import DBAPIError

from bot.server.jobs.batching import Batches
from bot.server.jobs.kinds import JOB, Backfill, Job, ProbePoll, ThreadChanged
from bot.settings.service import ServiceSettings
from bot.state.faults import JOBS_REMEDY
from indexer.storage.database import open_database
from indexer.threads import ThreadRef
from knowledge.base import Frozen, UserError

APPLICATION = "gpu-triage"
# DBOS runs only jobs of the same version. Change it only for a release that cannot run the stored ones.
JOBS_VERSION = "1"
WORKFLOW = "job"
MAIN_QUEUE = "jobs"
BACKFILL_QUEUE = "backfills"

_FAILED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_STATES = {"ENQUEUED": "waiting", "DELAYED": "retrying", "PENDING": "running"} | dict.fromkeys(_FAILED, "failed")
# Small enough that deliveries get their turn at the database between two batches.
_PRUNE_BATCH = 200


class FailedJob(Frozen):
    id: str
    subject: str
    error: str
    at: AwareDatetime


class Jobs:
    def __init__(self, settings: ServiceSettings) -> None:
        self._engine = open_database(settings.jobs_database)
        self._client = DBOSClient(
            system_database_engine=self._engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )
        self._batches = Batches(self._insert)

    @staticmethod
    def exist(settings: ServiceSettings) -> bool:
        """Whether a server has made the tables."""
        if not settings.database_url and not settings.jobs_file.exists():
            return False
        with checked_database(settings) as engine:
            return inspect(engine).has_table("workflow_status", schema=_schema(engine))

    def create_tables(self) -> None:
        """A server does this itself when it starts."""
        try:
            DBOS.migrate(self._engine.url.render_as_string(hide_password=False))
        except DBAPIError as error:  # from a connection of DBOS's own
            error.add_note(str(self._engine.url.database))
            raise

    def close(self) -> None:
        self._client.destroy()
        self._engine.dispose()

    async def enqueue(self, job: Job, job_id: str, *, attempt: int = 1, delay: float = 0, copy: str = "") -> None:
        """Returns once the job is on disk. An ID that is already stored is left as it is.

        `copy` goes into the stored ID, for an attempt that is queued once more.
        """
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "workflow_id": ".".join(filter(None, [job_id, f"try{attempt}" if attempt > 1 else "", copy])),
            "app_version": JOBS_VERSION,
            "queue_name": BACKFILL_QUEUE if isinstance(job, Backfill) else MAIN_QUEUE,
            "queue_partition_key": job.partition,
        }
        if delay:
            options["delay_seconds"] = delay
        await self._batches.add((options, (job.model_dump(mode="json"), job_id, attempt)))

    def _insert(self, batch: list[tuple[EnqueueOptions, tuple[object, ...]]]) -> None:
        with self._engine.begin() as connection:
            # In one order, or two replicas that were sent the same deliveries could deadlock.
            for options, arguments in sorted(batch, key=lambda each: each[0]["workflow_id"]):
                self._client.enqueue_in_transaction(connection, options, *arguments)

    async def enqueue_thread(self, ref: ThreadRef, installation_id: int | None, job_id: str) -> None:
        await self.enqueue(ThreadChanged(ref=ref, installation_id=installation_id), job_id)

    async def enqueue_poll(self, probe_id: str) -> None:
        """Look at a probe now, and from then on until it has ended."""
        await self.enqueue(ProbePoll(probe_id=probe_id), f"{poll_prefix(probe_id)}{uuid4().hex}")

    async def drop_polls(self, probe_id: str) -> None:
        found = await self._client.list_workflows_async(status="DELAYED", workflow_id_prefix=poll_prefix(probe_id))
        await self._client.delete_workflows_async([status.workflow_id for status in found])

    def check_writable(self) -> None:
        """Raises what storing a job would. On PostgreSQL any write shows that, since there is one database."""
        if self._engine.dialect.name == "sqlite":
            with self._engine.begin() as connection:
                connection.exec_driver_sql(f"PRAGMA user_version = {random.getrandbits(31)}")

    async def failed(self, limit: int | None = None) -> list[FailedJob]:
        """The jobs that ran out of tries, newest first."""
        found = await self._client.list_workflows_async(status=_FAILED, sort_desc=True, limit=limit)
        return [_describe(status) for status in found]

    async def unfinished(self) -> dict[str, Job]:
        """The waiting, running and failed jobs by ID, oldest first."""
        found = await self._client.list_workflows_async(name=WORKFLOW, status=list(_STATES), load_output=False)
        return {status.workflow_id: _job(status) for status in found}

    async def retry(self, id: str) -> None:
        found = await self._client.list_workflows_async(workflow_ids=[id], status=_FAILED, load_output=False)
        if not found:
            raise UserError(f"No failed job has the ID {id!r}.")
        # Its own queue and partition, so that it cannot run beside another job of the same thread.
        await self._client.rewind_workflow_async(
            id, queue_name=found[0].queue_name, queue_partition_key=found[0].queue_partition_key
        )

    async def prune(self, age: timedelta) -> int:
        """Delete the jobs that finished that long ago. Failed ones stay until they are retried."""
        return await self._delete(["SUCCESS", "CANCELLED"], age, prefix=None)

    async def discard_failed(self, prefix: str, age: timedelta) -> int:
        """Delete failed jobs whose work a later job has taken on."""
        return await self._delete(_FAILED, age, prefix=prefix)

    async def _delete(self, statuses: list[str], age: timedelta, *, prefix: str | None) -> int:
        before = (datetime.now(UTC) - age).isoformat()
        pruned = 0
        while found := await self._client.list_workflows_async(
            status=statuses,
            workflow_id_prefix=prefix,
            completed_before=before,
            limit=_PRUNE_BATCH,
            load_input=False,
            load_output=False,
        ):
            await self._client.delete_workflows_async([status.workflow_id for status in found])
            pruned += len(found)
        return pruned

    async def counts(self) -> dict[str, int]:
        """How many jobs are waiting, retrying, running and failed."""
        return await asyncio.to_thread(self._count)

    def _count(self) -> dict[str, int]:
        # DBOS's own calls can only list, which would load every row of a long queue for each scrape.
        status = table("workflow_status", column("status"), schema=_schema(self._engine)).c.status
        counts = dict.fromkeys(_STATES.values(), 0)
        with self._engine.connect() as connection:
            for name, count in connection.execute(
                select(status, func.count()).where(status.in_(_STATES)).group_by(status)
            ):
                counts[_STATES[name]] += count
        return counts


@contextmanager
def checked_database(settings: ServiceSettings) -> Iterator[Engine]:
    """A damaged file is refused here. It may open well, and DBOS would then fail at every poll."""
    engine = open_database(settings.jobs_database)
    try:
        with engine.connect() as connection:  # turns on SQLite's WAL mode, which DBOS does not, and which stays on
            if engine.dialect.name == "sqlite" and connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise UserError(f"{settings.jobs_file} is damaged. {JOBS_REMEDY}")
        yield engine
    finally:
        engine.dispose()


def poll_prefix(probe_id: str) -> str:
    return f"probe-{probe_id}-poll-"


def _schema(engine: Engine) -> str | None:
    return None if engine.dialect.name == "sqlite" else "dbos"


def _job(status: WorkflowStatus) -> Job:
    assert status.input
    return JOB.validate_python(status.input["args"][0])


def _describe(status: WorkflowStatus) -> FailedJob:
    subject = status.name
    if status.name == WORKFLOW:
        job = _job(status)
        subject = f"{job.kind}: {job.subject}"
    return FailedJob(
        id=status.workflow_id,
        subject=subject,
        error=str(status.error or "The server died each time it ran this job."),
        at=datetime.fromtimestamp((status.updated_at or 0) / 1000, UTC),
    )
