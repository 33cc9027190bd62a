"""What the bot did and why, for whoever has the token."""

import asyncio
from collections import Counter
from datetime import UTC, date, datetime
from typing import Any

from aiohttp import web

from bot.server.web.site import chart
from bot.server.web.site.api.models import Name
from bot.server.web.site.context import SITE
from bot.server.web.site.forms import parse, read_form
from bot.server.web.site.pages.back_office import PAGE_SIZE, Listing, page, signed_in
from bot.server.web.site.pages.threads import thread_list
from bot.server.web.site.refusal import Refusal
from bot.server.web.site.rendering import redirect
from bot.server.web.site.titles import fix_titles
from bot.state.history import Diagnosed, History
from bot.state.journal import Action, Journal
from knowledge.base import UserError

routes = web.RouteTableDef()

WEEKS = 12  # a quarter: long enough to show a release's effect
PROBES = 100
SPOKEN: tuple[Action, ...] = ("posted", "edited", "follow-up", "command", "drafted", "labelled", "dry-run")


class Cause(Listing):
    fix: Name
    week: date | None = None


class Entries(Listing):
    reason: Name = ""  # of a silence


@routes.get("/maintainers")
@signed_in
async def causes(request: web.Request) -> web.Response:
    weekly = Counter((one.week, one.fix) for one in await _diagnosed(request))
    drawn = chart.draw(((*key, count) for key, count in weekly.items()), weeks=WEEKS, today=datetime.now(UTC).date())
    titles = await asyncio.to_thread(fix_titles, request.app[SITE].journal.engine)
    guesses = "guesses" in request.query
    return await page(request, "causes", chart=drawn, weeks=WEEKS, guesses=guesses, titles=titles, size=chart)


@routes.get("/maintainers/causes")
@signed_in
async def threads_of_cause(request: web.Request) -> web.Response:
    cause = parse(Cause, request.query)
    found = [one for one in await _diagnosed(request) if one.fix == cause.fix and cause.week in (None, one.week)]
    labels = [cause.fix, f"week of {cause.week}" if cause.week else f"last {WEEKS} weeks"]
    threads = [(one.repository, one.number) for one in found if cause.repository.lower() in ("", one.repository)]
    return await thread_list(request, threads, cause, tab="causes", labels=labels)


async def _diagnosed(request: web.Request) -> list[Diagnosed]:
    history = History(request.app[SITE].journal.engine)
    return await asyncio.to_thread(history.diagnosed, WEEKS, guesses="guesses" in request.query)


@routes.get("/maintainers/{kind:replies|silences}")
@signed_in
async def journal(request: web.Request) -> web.Response:
    kind, listing = request.match_info["kind"], parse(Entries, request.query)
    values = await asyncio.to_thread(_entries, request.app[SITE].journal, listing, silent=kind == "silences")
    return await page(request, "journal", tab=kind, listing=listing, **values)


def _entries(stored: Journal, listing: Entries, *, silent: bool) -> dict[str, Any]:
    """Each with its thread's story, since what it says may have been overtaken."""
    history, limit = History(stored.engine), PAGE_SIZE + 1
    if silent:
        entries = history.silences(listing.within, listing.reason, limit=limit, offset=listing.offset)
    else:
        entries = stored.entries(actions=SPOKEN, repository=listing.within, limit=limit, offset=listing.offset)
    stories = history.stories((entry.repository, entry.number) for entry in entries)
    rows = [(entry, story) for entry in entries if (story := stories.get((entry.repository.lower(), entry.number)))]
    reasons = history.reasons(listing.within) if silent else {}
    return {"rows": rows[:PAGE_SIZE], "more": len(entries) > PAGE_SIZE, "reasons": reasons}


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
