"""The front page, and search by words or by a whole log."""

from collections.abc import Mapping
from urllib.parse import urlencode

from aiohttp import web
from pydantic import Field

from bot.server.web.site import installs, public
from bot.server.web.site.api.models import MAX_OFFSET, SearchRequest
from bot.server.web.site.context import SITE, in_worker
from bot.server.web.site.forms import parse, read_form
from bot.server.web.site.rendering import redirect, render
from indexer.search.fixes import is_short
from knowledge.base import Frozen
from knowledge.catalogue.fixes import Catalogue
from knowledge.platforms.error_codes import canonical

routes = web.RouteTableDef()

PAGE_SIZE = 10
RECENT_CASES = 5
SHARED_ERRORS = 3
# A few words score far lower than a whole report. Below this, a result shares no more than a stray word.
WEAK_SCORE = 0.05
FILTERS = ("repository", "gpu", "cuda", "framework", "solved")


class Paging(Frozen):
    page: int = Field(1, ge=1, le=MAX_OFFSET // PAGE_SIZE + 1)


@routes.get("/")
async def front(request: web.Request) -> web.StreamResponse:
    return await (listing if _filled(request.query, "q", "page", *FILTERS) else _home)(request)


@routes.get("/cases")
async def listing(request: web.Request) -> web.StreamResponse:
    return await _search(request, _filled(request.query, "q", *FILTERS), parse(Paging, request.query).page)


@in_worker
def _home(request: web.Request) -> web.Response:
    store = request.app[SITE].index.store
    return render(
        request,
        "home.html",
        asked=SearchRequest(),
        facets=store.facets(public.PUBLIC),
        threads=store.count(public.PUBLIC),
        fixes=Catalogue.builtin().fixes,
        recent=store.cases(public.PUBLIC, solved_only=True, limit=RECENT_CASES),
    )


@routes.post("/")
async def submit(request: web.Request) -> web.Response:
    """A few words become an address to share. A log does not: it would not fit, and proxies keep addresses."""
    form = await read_form(request)
    fields = _filled(form, "q", *FILTERS)
    if is_short(fields.get("q", "")):
        return redirect(request, _address(fields))
    return await _search(request, fields, parse(Paging, form).page)


async def _search(request: web.Request, fields: dict[str, str], page: int) -> web.Response:
    site = request.app[SITE]
    await site.searchable()
    return await site.workers.run(lambda: _results(request, fields, page))


def _results(request: web.Request, fields: dict[str, str], page: int) -> web.Response:
    site, asked = request.app[SITE], parse(SearchRequest, fields)
    found = public.search(site, asked.model_copy(update={"limit": PAGE_SIZE, "offset": (page - 1) * PAGE_SIZE}))
    log = not is_short(asked.q)
    shared = _filled(fields, *FILTERS) if log else fields
    wish = None if log or page > 1 or found.codes or found.not_gpu else installs.wished(asked.q, found.fixes)
    return render(
        request,
        "search.html",
        asked=asked,
        log=log,
        facets=site.index.store.facets(public.PUBLIC),
        found=found,
        wish=wish,
        install=wish and installs.answer(wish),
        install_leads=bool(wish) and installs.is_asked(asked.q),
        weak=bool(asked.q) and _is_weak(found),
        page=page,
        first=(page - 1) * PAGE_SIZE + 1,
        filtered=any(name in fields for name in FILTERS),
        address=lambda **changes: _address(shared | changes),
        unfiltered=_address(_filled(shared, "q")),
        errors=" ".join(found.errors[:SHARED_ERRORS]) if log else "",
    )


def _is_weak(found: public.Found) -> bool:
    """Whether no case is close. One with the query's error is, however much else the query holds."""
    codes = {canonical(code) for code in (*found.errors, *(named.code for named in found.codes))}
    return all(one.score < WEAK_SCORE and codes.isdisjoint(map(canonical, one.case.errors)) for one in found.matches)


def _filled(values: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: value for name in names if (value := values.get(name, "").strip())}


def _address(fields: Mapping[str, object]) -> str:
    return f"?{urlencode(fields)}" if fields else ""
