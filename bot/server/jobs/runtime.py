"""Configures, launches and stops DBOS, of which a process has one."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer
from filelock import FileLock, Timeout

from bot.server.jobs.queue import APPLICATION, JOBS_VERSION, checked_database
from bot.server.jobs.replicas import Replica
from bot.settings.service import ServiceSettings
from knowledge.base import UserError


@dataclass(frozen=True)
class Runtime:
    replica: Replica | None  # None on SQLite, where a server is alone

    async def launch(self) -> None:
        """Workflows are defined before this, and queues after. They run on the caller's event loop."""
        DBOS.launch()


@asynccontextmanager
async def runtime(settings: ServiceSettings) -> AsyncIterator[Runtime]:
    settings.data.mkdir(parents=True, exist_ok=True)
    with checked_database(settings) as engine:
        url = engine.url.render_as_string(hide_password=False)
    config: DBOSConfig = {
        "name": APPLICATION,
        "application_version": JOBS_VERSION,
        "system_database_url": url,
        "serializer": DBOSPortableJSONSerializer(),  # the default is pickle
        "log_level": "WARNING",
    }
    async with AsyncExitStack() as stack:
        replica = None
        if engine.dialect.name == "sqlite":
            stack.enter_context(alone(settings))
            config["sys_db_pool_size"] = 1  # writers wait in line, which is far quicker than SQLite's sleep and retry
        else:
            replica = await stack.enter_async_context(Replica.join(settings.jobs_database, settings.takeover_seconds))
            config["executor_id"] = replica.executor_id
        DBOS(config=config)
        try:
            yield Runtime(replica)
        finally:
            # DBOS has put its own threads behind `to_thread`, and they end with it.
            with ThreadPoolExecutor(1) as thread:
                await asyncio.wrap_future(thread.submit(DBOS.destroy, destroy_registry=True))
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())


@contextmanager
def alone(settings: ServiceSettings) -> Iterator[None]:
    """A second server on the same file would take the first one's running jobs for interrupted, and post again."""
    try:
        lock = FileLock(settings.data / "serve.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"Another server is using {settings.data}; replicas need PostgreSQL in GPU_TRIAGE_DATABASE_URL."
        ) from None
    with lock:
        yield
