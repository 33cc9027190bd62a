"""Puts the server together, runs it until it is told to stop, and takes it apart in the reverse order."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, closing
from functools import partial

from aiohttp import web

from bot.conversation import Reconciler
from bot.github import GitHub
from bot.probe import Probes
from bot.repositories.data import RepositoryData
from bot.server.jobs import Jobs
from bot.server.jobs.handlers import Handlers
from bot.server.jobs.rechecks import Rechecks
from bot.server.jobs.repositories import Repositories
from bot.server.jobs.runtime import runtime
from bot.server.jobs.shared_writes import SharedWrites
from bot.server.jobs.stranded import LOOK_SECONDS
from bot.server.jobs.upkeep import Upkeep, every
from bot.server.jobs.worker import PATIENCE_SECONDS, Worker
from bot.server.metrics import Metrics
from bot.server.web import mcp, site
from bot.server.web.health import Health
from bot.server.web.webhook import Webhook
from bot.settings import Settings
from bot.state.budget import settle_cut_off
from bot.state.opening import open_index
from indexer.index import Index
from knowledge.base import UserError

log = logging.getLogger(__name__)

# The usual fault is a model hub that cannot be reached yet.
_MODEL_RETRY_SECONDS = 60
# For requests under way at SIGTERM. With the jobs' drain it stays within Kubernetes' 30 s.
_REQUEST_DRAIN_SECONDS = 4


async def serve(settings: Settings, host: str, port: int) -> None:
    stop = _stop_on_signals()
    index = open_index(settings)
    data, metrics = RepositoryData(index, settings), Metrics()
    journal, watchlist = data.journal, data.watchlist
    writes_of = partial(SharedWrites, index.engine, settings)
    async with (
        GitHub.connect(settings, patience=PATIENCE_SECONDS, writes_of=writes_of) as github,
        runtime(settings) as dbos,
    ):
        with closing(Jobs(settings)) as jobs:
            probes = Probes(github, index, settings, jobs)
            reconciler = Reconciler(github, index, journal, settings, probes, on_consulted=metrics.count_consultation)
            repositories = Repositories(github, reconciler, jobs, data, settings)
            handlers = Handlers(reconciler, repositories, data, probes, jobs, metrics, settings)
            worker = Worker(handlers.run, jobs, metrics, settings)
            await dbos.launch()

            health = Health(jobs, watchlist, metrics)
            app = _application(Webhook(jobs, repositories.hide_at_once, metrics, settings), health)
            site.setup(
                app,
                index=index,
                journal=journal,
                jobs=jobs,
                probes=probes,
                settings=settings,
                started=health.started,
                on_consulted=metrics.count_consultation,
            )
            mcp.setup(app, settings)

            async with _listening(app, host, port):
                await probes.open()
                upkeep = Upkeep(jobs, journal, settings)
                rechecks = Rechecks(github, data, repositories, settings, replica=bool(dbos.replica))
                regular = upkeep.prune, rechecks.recheck, rechecks.keep_projects
                chores = [_warm_up(index, health), *(every(settings.catch_up_seconds, chore) for chore in regular)]
                if github.configured:
                    await worker.open()
                    chores.append(every(settings.catch_up_seconds, upkeep.catch_up))
                    chores.append(every(LOOK_SECONDS, worker.stranded.replace))
                if dbos.replica:
                    chores.append(every(dbos.replica.interval, dbos.replica.take_over_the_dead))
                _explain_what_is_off(settings, github)
                await _run_until(stop, chores)
            await worker.drain()
            await asyncio.to_thread(settle_cut_off)
    log.info("stopped")


def _application(webhook: Webhook, health: Health) -> web.Application:
    app = web.Application()
    app.router.add_post("/webhook", webhook.receive)
    app.router.add_get("/healthz", health.live)
    app.router.add_get("/readyz", health.ready)
    app.router.add_get("/metrics", health.metrics)
    return app


def _stop_on_signals() -> asyncio.Event:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def on_signal(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once, which loses nothing
        loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    return stop


@asynccontextmanager
async def _listening(app: web.Application, host: str, port: int) -> AsyncIterator[None]:
    # No access log: a search's address holds whatever the visitor pasted.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_REQUEST_DRAIN_SECONDS)
    await runner.setup()
    try:
        listener = web.TCPSite(runner, host, port, backlog=1024)
        try:
            await listener.start()
        except OSError as error:
            raise UserError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
        log.info("listening", extra={"url": listener.name})
        yield
    finally:
        await runner.cleanup()


async def _run_until(stop: asyncio.Event, chores: list[Coroutine[None, None, None]]) -> None:
    tasks = [asyncio.create_task(chore) for chore in chores]
    await stop.wait()
    for task in tasks:
        task.cancel()


async def _warm_up(index: Index, health: Health) -> None:
    while True:
        try:
            await asyncio.to_thread(index.warm)
            await asyncio.to_thread(index.known_fixes)
        except Exception as error:
            health.model = "failed"
            log.error(f"not ready: {error}", exc_info=not isinstance(error, UserError))
        else:
            gc.freeze()  # else each full collection stops every request to walk through torch's objects
            health.model = "ok"
            log.info("ready")
            return
        finally:
            health.started.set()
        await asyncio.sleep(_MODEL_RETRY_SECONDS)


def _explain_what_is_off(settings: Settings, github: GitHub) -> None:
    if not settings.webhook_secret:
        log.warning("GPU_TRIAGE_WEBHOOK_SECRET is not set, so /webhook refuses everything")
    elif not github.configured:
        log.warning("neither GPU_TRIAGE_GITHUB_TOKEN nor GPU_TRIAGE_APP_ID is set, so jobs are stored but not run")
