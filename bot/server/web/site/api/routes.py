"""The API's operations."""

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel

from bot.server.web.site import public
from bot.server.web.site.api import models, openapi
from bot.server.web.site.api.openapi import Operation
from bot.server.web.site.context import SITE, Site, in_worker
from bot.server.web.site.forms import parse, read_paste
from bot.server.web.site.installs import Wish
from bot.server.web.site.refusal import Refusal
from bot.triage.summary import TriageSummary, summarise
from knowledge.catalogue.fixes import Catalogue
from knowledge.platforms.recommend import Recommendation, TypedMachine


def search(site: Site, asked: models.SearchRequest) -> models.SearchResponse:
    one_list, end = not (asked.repository or asked.gpu or asked.cuda or asked.framework), asked.offset + asked.limit
    found = public.search(site, asked, one_list=one_list)
    pages = f"{(site.settings.public_url or '').rstrip('/')}/fixes/"
    fixes = tuple(models.SearchResult.of_fix(match, pages + match.fix.name) for match in found.fixes)
    cases = tuple(models.SearchResult.of(one.case, score=one.score, reasons=one.reasons) for one in found.matches)
    leading = fixes[asked.offset : end] if one_list else ()
    return models.SearchResponse(results=leading + cases, fixes=fixes, next_offset=end if found.more else None)


def diagnose(site: Site, asked: models.DiagnoseRequest) -> TriageSummary:
    if asked.title is None and asked.body is None:
        raise Refusal(400, "Give the report as `title`, `body` or both.")
    return summarise(public.diagnose(site, asked.title or "", asked.body or "", asked.project))


def recommend(site: Site, asked: models.RecommendRequest) -> Recommendation:
    beside = Wish.read(asked.gpu).model_dump(include={"driver", "os", "python"})
    return TypedMachine(**beside | asked.model_dump(exclude_unset=True)).recommend()


def cases(site: Site, asked: models.CaseListing) -> models.CasesResponse:
    found = site.index.store.cases(
        public.scope(asked.repository),
        error=asked.error or None,
        solved_only=asked.solved,
        limit=asked.limit + 1,
        offset=asked.offset,
    )
    return models.CasesResponse(
        cases=tuple(map(models.CaseSummary.of, found[: asked.limit])),
        next_offset=asked.offset + asked.limit if len(found) > asked.limit else None,
    )


def case(site: Site, asked: models.ById) -> models.CaseDetail:
    return models.CaseDetail.of(public.case(site, asked.id))


def fixes(site: Site, asked: models.Nothing) -> models.FixesResponse:
    return models.FixesResponse(fixes=tuple(map(models.KnownFix.of, Catalogue.builtin().fixes)))


def fix(site: Site, asked: models.ById) -> models.KnownFix:
    return models.KnownFix.of(public.fix(asked.id))


OPERATIONS = (
    Operation("search", "GET", "/api/search", "Search public cases and known fixes", search),
    Operation("searchLog", "POST", "/api/search", "The same search, for a log too long for a URL", search),
    Operation("diagnose", "POST", "/api/diagnose", "Diagnose a report, which is not stored", diagnose),
    Operation("recommend", "GET", "/api/recommend", "The builds that work on a GPU", recommend),
    Operation("listCases", "GET", "/api/cases", "List public cases, newest first", cases),
    Operation("getCase", "GET", "/api/cases/{id}", "One public case", case),
    Operation("listFixes", "GET", "/api/fixes", "List the built-in known fixes", fixes),
    Operation("getFix", "GET", "/api/fixes/{id}", "One known fix", fix),
)


def json_response(model: BaseModel) -> web.Response:
    return web.json_response(text=model.model_dump_json())


def _handler(operation: Operation) -> Handler:
    takes = operation.takes

    async def handle(request: web.Request) -> web.Response:
        site = request.app[SITE]
        if operation.method == "POST":
            asked = parse(takes, await read_paste(request))
        else:
            asked = parse(takes, {**request.query, **request.match_info})
        if isinstance(asked, models.SearchRequest):
            await site.searchable()
        workers = site.diagnosers if isinstance(asked, models.DiagnoseRequest) else site.workers
        return await workers.run(lambda: json_response(operation.answer(site, asked)))

    return handle


@in_worker
def _document(request: web.Request) -> web.Response:
    return web.json_response(openapi.document(OPERATIONS))


routes = [
    *(web.route(operation.method, operation.path, _handler(operation)) for operation in OPERATIONS),
    web.get("/api/openapi.json", _document),
]
