"""`/healthz`, `/readyz` and `/metrics`."""

import asyncio
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Literal

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from bot.server.jobs import Jobs
from bot.server.jobs.batching import Batches
from bot.server.metrics import Metrics
from bot.state.watchlist import Watchlist

# Under the 5 s or more that monitors usually allow, so that they get an answer.
_DATABASE_SECONDS = 4


class Health:
    def __init__(self, jobs: Jobs, watchlist: Watchlist, metrics: Metrics) -> None:
        self._watchlist = watchlist
        self._write_checks: Batches[None] = Batches(self._write)  # however many ask, one write is under way
        self._jobs = jobs
        self._metrics = metrics
        self.model: Literal["loading", "failed", "ok"] = "loading"
        self.started = asyncio.Event()  # the first try to load the model is over, however it went

    async def live(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def ready(self, request: web.Request) -> web.Response:
        parts = {"database": "ok" if await self._writable() else "failed", "model": self.model}
        if set(parts.values()) == {"ok"}:
            return web.json_response({"status": "ok", **parts})
        return web.json_response({"status": "not ready", **parts}, status=HTTPStatus.SERVICE_UNAVAILABLE)

    async def metrics(self, request: web.Request) -> web.Response:
        if counts := await self._counts():
            self._metrics.failed_jobs.set(counts.pop("failed"))
            for state, count in counts.items():
                self._metrics.queue_depth.labels(state).set(count)
        return web.Response(
            body=generate_latest(self._metrics.registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        )

    async def _writable(self) -> bool:
        """A full disk still answers reads."""
        try:
            await asyncio.wait_for(self._write_checks.add(None), _DATABASE_SECONDS)
        except (SQLAlchemyError, TimeoutError):
            return False
        return True

    def _write(self, _askers: list[None]) -> None:
        self._jobs.check_writable()
        self._watchlist.set_checkpoint("readiness", datetime.now(UTC))

    async def _counts(self) -> dict[str, int] | None:
        try:
            return await asyncio.wait_for(self._jobs.counts(), _DATABASE_SECONDS)
        except (SQLAlchemyError, TimeoutError):
            return None
