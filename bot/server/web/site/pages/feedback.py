"""How each known fix has been received, and the maintainers' corrections as labels."""

import asyncio
from itertools import groupby
from operator import attrgetter

from aiohttp import web

from bot.server.web.site.context import SITE
from bot.server.web.site.forms import parse
from bot.server.web.site.pages.back_office import Listing, page, signed_in
from bot.server.web.site.titles import fix_titles
from bot.state.feedback import FeedbackStore

routes = web.RouteTableDef()


@routes.get("/maintainers/feedback")
@signed_in
async def feedback(request: web.Request) -> web.Response:
    engine, listing = request.app[SITE].journal.engine, parse(Listing, request.query)
    store = FeedbackStore(engine)
    tallies = await asyncio.to_thread(store.tallies, listing.within)
    tallies.sort(key=lambda tally: (tally.repository, -tally.replies, -tally.wrong, tally.fix))
    tables = [
        (repository, list(rows), await asyncio.to_thread(fix_titles, engine, repository))
        for repository, rows in groupby(tallies, attrgetter("repository"))
    ]
    corrections = await asyncio.to_thread(store.corrections, listing.within)
    return await page(request, "feedback", tables=tables, corrections=len(corrections), listing=listing)


@routes.get("/maintainers/corrections.jsonl")
@signed_in
async def corrections(request: web.Request) -> web.Response:
    store, listing = FeedbackStore(request.app[SITE].journal.engine), parse(Listing, request.query)
    lines = (f"{label.model_dump_json()}\n" for label in await asyncio.to_thread(store.corrections, listing.within))
    headers = {"Content-Disposition": 'attachment; filename="corrections.jsonl"'}
    return web.Response(text="".join(lines), content_type="application/jsonl", headers=headers)
