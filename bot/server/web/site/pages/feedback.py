"""How replies were received, the policy that this supports, and the maintainers' corrections as labels."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Literal

from aiohttp import web

from bot.conversation import config
from bot.server.web.site import policy
from bot.server.web.site.api.models import Name
from bot.server.web.site.context import SITE
from bot.server.web.site.forms import parse
from bot.server.web.site.pages.back_office import Listing, page, signed_in
from bot.server.web.site.pages.threads import thread_list
from bot.server.web.site.titles import fix_titles
from bot.state.feedback import Feedback, FeedbackStore

routes = web.RouteTableDef()

Grouping = Literal["proof", "writer", "confidence", "fix"]
GROUPINGS: dict[Grouping, Callable[[Feedback], str]] = {
    "proof": policy.kind_of,
    "writer": lambda row: row.written_by,
    "confidence": lambda row: row.confidence or "",
    "fix": lambda row: row.fix,
}


class Cell(Listing):
    """One number of the page."""

    by: Grouping | None = None  # None in the totals
    value: Name = ""
    outcome: Literal["unchanged", "edited", "rejected", "posted", "helped", "wrong"] | None = None

    def counts(self, row: Feedback) -> bool:
        in_group = self.by is None or GROUPINGS[self.by](row) == self.value
        return in_group and (self.outcome is None or self.outcome in row.outcomes)


@routes.get("/maintainers/feedback")
@signed_in
async def feedback(request: web.Request) -> web.Response:
    listing = parse(Listing, request.query)
    figures = await asyncio.to_thread(_figures, request, listing)
    return await page(request, "feedback", listing=listing, **figures)


def _figures(request: web.Request, listing: Listing) -> dict[str, Any]:
    engine = request.app[SITE].journal.engine
    rows = FeedbackStore(engine).all(listing.within)
    repositories = sorted({row.repository.lower() for row in rows})
    only = repositories[0] if len(repositories) == 1 else None  # settings are a repository's own
    titles = fix_titles(engine, only)
    return {
        "repositories": repositories,
        "titles": titles,
        "total": _outcomes(rows),
        "tables": {name: _grouped(rows, key) for name, key in GROUPINGS.items()},
        "policy": only and policy.supported(rows, titles),
        "settings_path": config.PATH,
        "bar": policy.BAR,
        "certainty": policy.CERTAINTY,
        "corrections": sum(row.right_cause is not None for row in rows),
    }


def _outcomes(rows: Iterable[Feedback]) -> Counter[str]:
    return Counter(outcome for row in rows for outcome in row.outcomes)


def _grouped(rows: Iterable[Feedback], key: Callable[[Feedback], str]) -> dict[str, Counter[str]]:
    """The largest group first."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return {name: _outcomes(groups[name]) for name in sorted(groups, key=lambda name: (-len(groups[name]), name))}


@routes.get("/maintainers/feedback/threads")
@signed_in
async def threads(request: web.Request) -> web.Response:
    cell = parse(Cell, request.query)
    rows = await asyncio.to_thread(FeedbackStore(request.app[SITE].journal.engine).all, cell.within)
    counted = [(row.repository, row.number) for row in rows if cell.counts(row)]
    labels = [cell.outcome, cell.by and f"{cell.by}: {cell.value or 'none'}"]
    return await thread_list(request, counted, cell, tab="feedback", labels=labels)


@routes.get("/maintainers/corrections.jsonl")
@signed_in
async def corrections(request: web.Request) -> web.Response:
    store, listing = FeedbackStore(request.app[SITE].journal.engine), parse(Listing, request.query)
    lines = (f"{label.model_dump_json()}\n" for label in await asyncio.to_thread(store.corrections, listing.within))
    headers = {"Content-Disposition": 'attachment; filename="corrections.jsonl"'}
    return web.Response(text="".join(lines), content_type="application/jsonl", headers=headers)
