"""What a server does by the clock: catching up, pruning, and taking over from dead replicas."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NoReturn
from uuid import uuid4

from bot.server.jobs.kinds import CatchUp
from bot.server.jobs.queue import Jobs
from bot.settings import Settings
from bot.state.journal import Journal

log = logging.getLogger(__name__)

_CATCH_UP = "catch-up-"
# Long enough to answer "why did it say nothing last month?".
_SILENCES_KEPT = timedelta(days=90)
_SPENDING_KEPT = timedelta(days=2)  # budgets are by the day


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> NoReturn:
    while True:
        try:
            await chore()
        except Exception:
            log.exception("upkeep failed, and will be tried again", extra={"chore": chore.__name__})
        await asyncio.sleep(seconds)


@dataclass
class Upkeep:
    jobs: Jobs
    journal: Journal
    settings: Settings
    _just_started: bool = True

    async def catch_up(self) -> None:
        """Replicas share one job for each interval. A server that starts has its own, since it may have been down."""
        turn = uuid4().hex[:8] if self._just_started else int(time.time() // self.settings.catch_up_seconds)
        await self.jobs.enqueue(CatchUp(), f"{_CATCH_UP}{turn}")
        self._just_started = False

    async def prune(self) -> None:
        pruned = await self.jobs.prune(timedelta(days=self.settings.job_retention_days))
        # Each catch-up covers whatever the failed ones before it did not, so only the latest failures are news.
        pruned += await self.jobs.discard_failed(_CATCH_UP, timedelta(seconds=2 * self.settings.catch_up_seconds))
        await asyncio.to_thread(self.journal.prune_silences, datetime.now(UTC) - _SILENCES_KEPT)
        await asyncio.to_thread(self.journal.prune_spending, datetime.now(UTC) - _SPENDING_KEPT)
        if pruned:
            log.info("pruned finished jobs", extra={"jobs": pruned})
