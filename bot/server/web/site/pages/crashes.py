"""The maintainers' page of crashes, grouped."""

import asyncio
from datetime import UTC, datetime, timedelta

from aiohttp import web

from bot.server.web.site.api.models import Name
from bot.server.web.site.context import SITE
from bot.server.web.site.forms import parse
from bot.server.web.site.pages.back_office import PAGE_SIZE, Listing, page, signed_in
from indexer.cases import Scope
from indexer.storage.crashes import Order, crash_cases, crash_groups

routes = web.RouteTableDef()

RECENT_DAYS = 14  # most people have met a release by then


class Sorted(Listing):
    sort: Order = "recent"


class OneCrash(Listing):
    crash: Name  # its fingerprint


@routes.get("/maintainers/crashes")
@signed_in
async def crashes(request: web.Request) -> web.Response:
    listing = parse(Sorted, request.query)
    groups = await asyncio.to_thread(
        crash_groups,
        request.app[SITE].index.engine,
        _scope(listing),
        since=datetime.now(UTC) - timedelta(days=RECENT_DAYS),
        limit=PAGE_SIZE + 1,
        offset=listing.offset,
        by=listing.sort,
    )
    more = len(groups) > PAGE_SIZE
    return await page(request, "crashes", groups=groups[:PAGE_SIZE], more=more, listing=listing, days=RECENT_DAYS)


@routes.get("/maintainers/crashes/reports")
@signed_in
async def reports(request: web.Request) -> web.Response:
    listing, engine = parse(OneCrash, request.query), request.app[SITE].index.engine
    window = {"limit": PAGE_SIZE + 1, "offset": listing.offset}
    found = await asyncio.to_thread(crash_cases, engine, _scope(listing), listing.crash, **window)
    more = len(found) > PAGE_SIZE
    return await page(request, "crash", tab="crashes", cases=found[:PAGE_SIZE], more=more, listing=listing)


def _scope(listing: Listing) -> Scope:
    return Scope(repositories=frozenset({listing.within}) if listing.within else None, all_private=True)
