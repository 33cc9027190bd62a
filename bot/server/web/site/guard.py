"""The middleware in front of every page and API route: rate limit, errors and security headers."""

import logging
import traceback

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.server.web.site.api.models import ErrorDetail, ErrorResponse
from bot.server.web.site.api.routes import json_response
from bot.server.web.site.context import SITE
from bot.server.web.site.limits import visitor
from bot.server.web.site.refusal import Refusal
from bot.server.web.site.rendering import render, root
from knowledge.base import UserError
from knowledge.text import InputTooLarge

log = logging.getLogger(__name__)

SERVICE_PATHS = frozenset({"/webhook", "/healthz", "/readyz", "/metrics"})
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; script-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # a search is in the URL, and results link to other sites
    "X-Content-Type-Options": "nosniff",
}


@web.middleware
async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path in SERVICE_PATHS:
        return await handler(request)
    site = request.app[SITE]
    static = isinstance(request.match_info.route.resource, web.StaticResource)
    try:
        if not static:  # the page that says "slow down" needs its styles too
            site.requests.spend(visitor(request, site.settings.trusted_proxies))
        response = _drop_slash(request) if _has_stray_slash(request) else await handler(request)
    except Exception as error:
        resource = request.match_info.route.resource
        response = _refuse(request, explain(error, resource.canonical if resource else None))
    response.headers.update(SECURITY_HEADERS)
    # A repository can turn private at any time, so no copy of a page may be reused unasked.
    # The visitor's own browser may keep one: without it, Back cannot return to the result of a paste.
    response.headers["Cache-Control"] = "no-store" if request.path.startswith("/maintainers") else "private, no-cache"
    return response


def _has_stray_slash(request: web.Request) -> bool:
    return isinstance(request.match_info.http_exception, web.HTTPNotFound) and request.rel_url.raw_path.endswith("/")


def _drop_slash(request: web.Request) -> web.Response:
    """aiohttp's own redirect starts from the host, and would leave a site that is mounted under a path."""
    path, query = request.rel_url.raw_path.strip("/"), request.rel_url.raw_query_string
    return web.Response(status=308, headers={"Location": root(request) + path + (query and f"?{query}")})


def explain(error: Exception, where: str | None) -> Refusal:
    """In a visitor's words. A fault of ours is logged as having happened `where`."""
    match error:
        case Refusal():
            return error
        case InputTooLarge():
            return Refusal(413, str(error))
        case UserError():  # the model cannot be loaded, which is for the operator to read, in the start-up log
            return Refusal(503, "Search is not available at the moment.", headers={"Retry-After": "60"})
        case web.HTTPMethodNotAllowed():
            allowed = error.headers["Allow"]
            return Refusal(405, f"This address takes {allowed} only.", headers={"Allow": allowed})
        case web.HTTPNotFound() | web.HTTPForbidden():  # the latter for a folder of static files
            return Refusal(404, "There is nothing at this address.")
    # An exception's message can quote what was pasted, so only its type and its stack are logged.
    stack = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s in %s\n%s", type(error).__name__, where, stack)
    return Refusal(500, "Something went wrong on our side, and the operator's log says where.")


def _refuse(request: web.Request, refusal: Refusal) -> web.Response:
    if request.path.startswith("/api/"):
        response = json_response(ErrorResponse(error=ErrorDetail(code=refusal.code, message=refusal.detail)))
    elif request.path == "/mcp":  # Its clients show only a JSON-RPC error. The code is that of a server's own.
        error = {"code": -32000, "message": refusal.detail}
        response = web.json_response({"jsonrpc": "2.0", "id": None, "error": error})
    else:
        response = render(request, "refusal.html", refusal=refusal, posted=request.method == "POST")
    response.set_status(refusal.status)
    response.headers.update(refusal.headers)
    return response
