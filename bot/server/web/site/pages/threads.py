"""One page for each thread, with where it stands and how it came there, and lists that lead to such pages."""

import asyncio
import re
from collections.abc import Sequence

from aiohttp import web
from pydantic import Field

from bot.server.web.site.context import SITE, Site
from bot.server.web.site.forms import parse
from bot.server.web.site.pages.back_office import PAGE_SIZE, THREAD, Listing, page, signed_in, thread_of
from bot.server.web.site.rendering import redirect
from bot.state.history import History
from indexer.cases import Case, Scope

routes = web.RouteTableDef()

# 12, #12, OWNER/REPO#12, or the address of the thread or of one of its comments.
_NAMED = re.compile(
    r"(?:(?:\S*?/)??(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})(?:/(?:issues|discussions|pull)/|\s*#|\s+)|#)?"
    r"(?P<number>[0-9]{1,9})(?:[/?#]\S*)?",
    re.ASCII,
)


class Wanted(Listing):
    q: str = Field("", max_length=500)


@routes.get("/maintainers/threads")
@signed_in
async def find(request: web.Request) -> web.Response:
    site, wanted = request.app[SITE], parse(Wanted, request.query)
    if not (named := _NAMED.fullmatch(wanted.q.strip())):
        return await page(request, "unknown", status=404, tab="threads", typed=wanted.q, number=None, case=None)
    number = int(named["number"])
    homes = [named["repository"]] if named["repository"] else await asyncio.to_thread(_homes, site, number)
    if len(homes) == 1:
        return redirect(request, f"maintainers/threads/{homes[0]}/{number}")
    if not homes:
        return await page(request, "unknown", status=404, tab="threads", typed=wanted.q, number=number, case=None)
    return await thread_list(request, [(home, number) for home in homes], wanted, tab="threads", labels=[f"#{number}"])


@routes.get(f"/maintainers/threads/{THREAD}")
@signed_in
async def one_thread(request: web.Request) -> web.Response:
    site, (repository, number) = request.app[SITE], thread_of(request)
    story = await asyncio.to_thread(History(site.journal.engine).story, repository, number)
    subject = f"{repository}#{number}"
    jobs = [job for job in await site.jobs.failed() if job.subject.lower() == subject.lower()]
    if story:
        return await page(request, "thread", tab="threads", story=story, jobs=jobs)
    case = next(iter(await asyncio.to_thread(_cases, site, number, repository)), None)
    return await page(request, "unknown", status=404, tab="threads", typed=subject, number=number, case=case, jobs=jobs)


async def thread_list(
    request: web.Request,
    threads: Sequence[tuple[str, int]],
    listing: Listing,
    *,
    tab: str,
    labels: Sequence[str | None],
) -> web.Response:
    """The threads behind a number on another page. `labels` say what was counted."""
    shown = threads[listing.offset : listing.offset + PAGE_SIZE]
    stories = await asyncio.to_thread(History(request.app[SITE].journal.engine).stories, shown)
    return await page(
        request,
        "threads",
        tab=tab,
        rows=[(repository, number, stories.get((repository.lower(), number))) for repository, number in shown],
        total=len(threads),
        labels=[label for label in (*labels, listing.within) if label],
        listing=listing,
        more=len(threads) > listing.offset + PAGE_SIZE,
    )


def _homes(site: Site, number: int) -> list[str]:
    """The repositories where the bot has met a thread of this number, or else those where one is indexed."""
    met = History(site.journal.engine).repositories_with(number)
    return met or sorted({case.repository for case in _cases(site, number) if case.repository})


def _cases(site: Site, number: int, repository: str | None = None) -> list[Case]:
    scope = Scope(repositories=frozenset({repository}) if repository else None, all_private=True)
    return site.index.store.cases(scope, number=number, limit=PAGE_SIZE)
