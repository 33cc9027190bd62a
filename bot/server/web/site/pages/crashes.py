"""The maintainers' page of crashes, grouped."""

import asyncio
from datetime import UTC, datetime, timedelta

from aiohttp import web

from bot.server.web.site.context import SITE
from bot.server.web.site.forms import parse
from bot.server.web.site.pages.back_office import PAGE_SIZE, Listing, page, signed_in
from indexer.cases import Scope
from indexer.storage.crashes import crash_groups

routes = web.RouteTableDef()

RECENT_DAYS = 14  # most people have met a release by then


@routes.get("/maintainers/crashes")
@signed_in
async def crashes(request: web.Request) -> web.Response:
    listing = parse(Listing, request.query)
    groups = await asyncio.to_thread(
        crash_groups,
        request.app[SITE].index.engine,
        Scope(repositories=frozenset({listing.within}) if listing.within else None, all_private=True),
        since=datetime.now(UTC) - timedelta(days=RECENT_DAYS),
        limit=PAGE_SIZE + 1,
        offset=listing.offset,
    )
    more = len(groups) > PAGE_SIZE
    return await page(request, "crashes", groups=groups[:PAGE_SIZE], more=more, listing=listing, days=RECENT_DAYS)
