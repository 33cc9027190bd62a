"""Lets replicas on one PostgreSQL database tell which of them are alive, and take over the jobs of the dead.

Each holds an advisory lock on its own executor ID for as long as it lives. Whoever else can take that lock has
found a dead replica.
"""

import asyncio
import logging
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import uuid4

import psycopg
from dbos import DBOS
from sqlalchemy import make_url

log = logging.getLogger(__name__)

# Cut off from the database, a replica gives up after 10 s, well before the server frees its lock after 30 s.
_CLIENT_PATIENCE_MS = 10_000
_SERVER_PATIENCE = {"tcp_keepalives_idle": 15, "tcp_keepalives_interval": 5, "tcp_keepalives_count": 3}


class Replica:
    def __init__(self, connection: psycopg.AsyncConnection[tuple[bool]], takeover_seconds: float) -> None:
        self.executor_id = uuid4().hex
        self._connection = connection
        self._takeover_seconds = takeover_seconds
        self._dead_since: dict[str, float] = {}  # those whose locks we hold

    @classmethod
    @asynccontextmanager
    async def join(cls, url: str, takeover_seconds: float) -> AsyncIterator["Replica"]:
        address = make_url(url).set(drivername="postgresql").render_as_string(hide_password=False)
        async with await psycopg.AsyncConnection.connect(
            address, autocommit=True, tcp_user_timeout=_CLIENT_PATIENCE_MS, application_name="gpu-triage replica"
        ) as connection:
            for name, value in _SERVER_PATIENCE.items():
                await connection.execute("SELECT set_config(%s, %s, false)", (name, str(value)))
            replica = cls(connection, takeover_seconds)
            await replica._try_lock(replica.executor_id)
            heartbeat = asyncio.create_task(replica._exit_when_cut_off())
            try:
                yield replica
            finally:
                heartbeat.cancel()
                await asyncio.wait([heartbeat])

    @property
    def interval(self) -> float:
        return self._takeover_seconds / 5

    async def take_over_the_dead(self) -> None:
        """To be called every `interval` seconds."""
        running = await DBOS.list_workflows_async(status="PENDING", load_input=False, load_output=False)
        for other in {status.executor_id for status in running} - {self.executor_id, *self._dead_since}:
            if other and await self._try_lock(other):
                self._dead_since[other] = time.monotonic()
        for other, since in list(self._dead_since.items()):
            if time.monotonic() - since >= self._takeover_seconds:
                recovered = await DBOS.recover_workflows_async([other])
                await self._connection.execute("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", (other,))
                del self._dead_since[other]
                log.warning("took over a dead replica's jobs", extra={"replica": other, "jobs": len(recovered)})

    async def _try_lock(self, executor_id: str) -> bool:
        cursor = await self._connection.execute("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", (executor_id,))
        return await cursor.fetchone() == (True,)

    async def _exit_when_cut_off(self) -> None:
        """Without its lock a replica counts as dead, and it must be: else two would run one job, and both post."""
        try:
            while True:
                await asyncio.sleep(self.interval)
                await self._connection.execute("SELECT 1")
        except psycopg.Error:
            log.critical("lost the replica's lock in the database; exiting so that no job runs twice", exc_info=True)
            os._exit(1)
