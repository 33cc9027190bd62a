"""The knowledge base: public pages, the maintainers' pages and the JSON API."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from aiohttp import web

from bot.probe import Probes
from bot.server.jobs import Jobs
from bot.server.web.site.api import routes as api
from bot.server.web.site.context import SITE, Site
from bot.server.web.site.guard import guard
from bot.server.web.site.pages import (
    back_office,
    compatibility,
    crashes,
    diagnose,
    drafts,
    feedback,
    maintainers,
    reference,
    search,
    threads,
)
from bot.settings import Settings
from bot.state.journal import Journal
from bot.triage.answer import Consultation
from indexer.index import Index


def setup(
    app: web.Application,
    *,
    index: Index,
    journal: Journal,
    jobs: Jobs,
    probes: Probes | None,
    settings: Settings,
    started: asyncio.Event | None = None,
    on_consulted: Callable[[Consultation], None] = lambda _: None,
) -> None:
    """Add every route but the webhook's and the operator's. Searches wait for `started`, if there is one."""
    site = app[SITE] = Site(index, journal, jobs, probes, settings, started, on_consulted)
    for module in (search, diagnose, reference, compatibility, api):
        app.add_routes(module.routes)
    if settings.maintainer_token:
        for module in (back_office, maintainers, crashes, drafts, feedback, threads):
            app.add_routes(module.routes)
    app.router.add_static("/static", Path(__file__).parent / "static")
    app.middlewares.append(guard)

    async def close(_: web.Application) -> None:
        site.workers.close()
        site.diagnosers.close()

    app.on_cleanup.append(close)
