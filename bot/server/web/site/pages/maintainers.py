"""What the bot did and why, for whoever has the token."""

import asyncio
from datetime import UTC, datetime

from aiohttp import web

from bot.server.web.site import chart
from bot.server.web.site.context import SITE
from bot.server.web.site.forms import parse, read_form
from bot.server.web.site.pages.back_office import PAGE_SIZE, Listing, page, signed_in
from bot.server.web.site.refusal import Refusal
from bot.server.web.site.rendering import redirect
from bot.server.web.site.titles import fix_titles
from bot.state.journal import Action
from knowledge.base import UserError

routes = web.RouteTableDef()

WEEKS = 12  # a quarter: long enough to show a release's effect
PROBES = 100
SPOKEN: tuple[Action, ...] = ("posted", "edited", "follow-up", "command", "drafted", "labelled", "dry-run")


@routes.get("/maintainers")
@signed_in
async def causes(request: web.Request) -> web.Response:
    stored, guesses = request.app[SITE].journal, "guesses" in request.query
    rows = await asyncio.to_thread(stored.causes_by_week, WEEKS, guesses=guesses)
    drawn = chart.draw(rows, weeks=WEEKS, today=datetime.now(UTC).date())
    titles = await asyncio.to_thread(fix_titles, stored.engine)
    return await page(request, "causes", chart=drawn, weeks=WEEKS, guesses=guesses, titles=titles, size=chart)


@routes.get("/maintainers/{kind:replies|silences}")
@signed_in
async def journal(request: web.Request) -> web.Response:
    kind, listing = request.match_info["kind"], parse(Listing, request.query)
    entries = await asyncio.to_thread(
        request.app[SITE].journal.entries,
        actions=SPOKEN if kind == "replies" else ("silent",),
        repository=listing.within,
        limit=PAGE_SIZE + 1,
        offset=listing.offset,
    )
    more = len(entries) > PAGE_SIZE
    return await page(request, "journal", tab=kind, entries=entries[:PAGE_SIZE], listing=listing, more=more)


@routes.get("/maintainers/probes")
@signed_in
async def probes(request: web.Request) -> web.Response:
    service = request.app[SITE].probes
    return await page(request, "probes", probes=await asyncio.to_thread(service.recent, PROBES) if service else [])


@routes.get("/maintainers/jobs")
@signed_in
async def jobs(request: web.Request) -> web.Response:
    return await page(request, "jobs", retried="retried" in request.query)


@routes.post("/maintainers/jobs/retry")
@signed_in
async def retry(request: web.Request) -> web.Response:
    try:
        await request.app[SITE].jobs.retry((await read_form(request)).get("job", ""))
    except UserError:
        raise Refusal(409, "This job is not in the failed list. It may have been retried already.") from None
    return redirect(request, "maintainers/jobs?retried")
