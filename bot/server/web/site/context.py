"""What the handlers share."""

import asyncio
from collections.abc import Callable
from functools import cached_property

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.probe import Probes
from bot.server.jobs import Jobs
from bot.server.web.site.limits import WAIT_SECONDS, RateLimit, Workers
from bot.server.web.site.refusal import Refusal
from bot.settings import Settings
from bot.state.journal import Journal
from bot.triage.answer import Consultation
from bot.triage.llm import Consultant, for_visitors
from indexer.index import Index

SIGN_INS_PER_MINUTE = 10  # room for slips of the finger, none for guessing
START_SECONDS = 50  # ends before a proxy's usual 60 seconds


class Site:
    def __init__(
        self,
        index: Index,
        journal: Journal,
        jobs: Jobs,
        probes: Probes | None,
        settings: Settings,
        started: asyncio.Event | None,
        on_consulted: Callable[[Consultation], None],
    ) -> None:
        self._started = started
        self._on_consulted = on_consulted
        self.index = index
        self.journal = journal
        self.jobs = jobs
        self.probes = probes
        self.settings = settings
        self.workers = Workers(settings.site_workers)
        # A diagnosis may wait for the package index and a model, and must not keep the other pages waiting too.
        patience = WAIT_SECONDS + settings.package_timeout + (settings.llm_timeout if settings.llm_for_visitors else 0)
        self.diagnosers = Workers(settings.site_workers, wait_seconds=patience)
        self.requests = RateLimit(settings.site_rate_limit)
        self.sign_ins = RateLimit(SIGN_INS_PER_MINUTE)

    @cached_property
    def model(self) -> Consultant | None:
        """None unless the operator lets visitors reach it."""
        return for_visitors(self.settings, self.journal.engine, self._on_consulted)

    async def searchable(self) -> None:
        """Wait out the start-up, holding no thread. Until it ends, a search would miss the known fixes."""
        if self._started is None or self._started.is_set():
            return
        try:
            await asyncio.wait_for(self._started.wait(), START_SECONDS)
        except TimeoutError:
            message = "The server is still loading its model. Try again in a moment."
            raise Refusal(503, message, headers={"Retry-After": "10"}) from None


SITE = web.AppKey("site", Site)


def in_worker(view: Callable[[web.Request], web.Response]) -> Handler:
    """Make a handler of a view that blocks, as all do that read the database or render Markdown."""

    async def handler(request: web.Request) -> web.Response:
        return await request.app[SITE].workers.run(lambda: view(request))

    return handler
