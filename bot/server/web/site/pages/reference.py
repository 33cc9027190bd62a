"""A page for each case, known fix and error code, and the probe script. Replies link to all of these."""

from collections.abc import Iterable

from aiohttp import web

from bot.probe.source import script_text
from bot.server.web.site import public
from bot.server.web.site.context import SITE, in_worker
from bot.server.web.site.refusal import Refusal
from bot.server.web.site.rendering import render
from bot.triage import meanings
from bot.triage.meanings import Meaning
from knowledge.catalogue.fixes import Catalogue

routes = web.RouteTableDef()

SOLVED_CASES = 10  # the search page has the rest
# Rendering is linear but slow, and a body read from a file has no limit. GitHub's own is about this.
PROBLEM_CHARS = 66_000


@routes.get("/cases/{id}")
@in_worker
def case(request: web.Request) -> web.Response:
    found = public.case(request.app[SITE], request.match_info["id"])
    return render(request, "case.html", case=found, problem=found.problem[:PROBLEM_CHARS])


@routes.get("/fixes")
@in_worker
def fixes(request: web.Request) -> web.Response:
    return render(request, "fixes.html", fixes=Catalogue.builtin().fixes, own=public.own_fixes(request.app[SITE]))


@routes.get("/fixes/{name}")
@in_worker
def fix(request: web.Request) -> web.Response:
    found = public.fix(request.match_info["name"])
    related = [other for other in Catalogue.builtin().fixes if other.cause == found.cause and other is not found]
    return render(request, "fix.html", fix=found, related=related, repository=None)


@routes.get("/fixes/{owner}/{repo}/{name}")
@in_worker
def own_fix(request: web.Request) -> web.Response:
    """A private project's fix is refused in the same words as one that never was."""
    repository = "{owner}/{repo}".format_map(request.match_info).lower()
    found = public.own_fixes(request.app[SITE], repository).get(repository, {}).get(request.match_info["name"])
    if found is None:
        raise Refusal(404, "No public project has a known fix with this name.")
    return render(request, "fix.html", fix=found, related=(), repository=repository)


@routes.get("/errors")
@in_worker
def errors(request: web.Request) -> web.Response:
    return _listing(request, meanings.every())


@routes.get("/errors/{code}")
@in_worker
def error(request: web.Request) -> web.Response:
    name = request.match_info["code"]
    listed = meanings.lookup(name)
    if len(listed) > 1 and not meanings.are_twins(listed):  # a number that several libraries use
        return _listing(request, listed, shared=name)
    entry = listed[0] if listed else None
    code = entry.code if entry else name
    store = request.app[SITE].index.store
    causes = public.fixes_for(code)
    if not (entry or causes or store.cases(public.PUBLIC, error=code, limit=1)):
        raise Refusal(404, "This error code is not in the tables, and no public case has it.")
    return render(
        request,
        "error.html",
        code=code,
        entry=entry,
        twins=listed[1:],
        aliases=meanings.aliases(code),
        fixes=causes,
        cases=store.cases(public.PUBLIC, error=code, solved_only=True, limit=SOLVED_CASES),
    )


def _listing(request: web.Request, codes: Iterable[Meaning], shared: str = "") -> web.Response:
    libraries: dict[str, list[Meaning]] = {}
    for code in codes:
        libraries.setdefault("messages" if code.number is None else code.library, []).append(code)
    return render(request, "errors.html", libraries=libraries, shared=shared)


@routes.get("/probe.py")
@in_worker
def probe(request: web.Request) -> web.Response:
    return web.Response(text=script_text(), headers={"Content-Disposition": 'attachment; filename="probe.py"'})
