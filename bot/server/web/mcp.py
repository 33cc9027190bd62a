"""The public tools over stateless streamable HTTP at /mcp, and /llms.txt, which says how to connect."""

import asyncio
from collections.abc import Callable, MutableMapping
from importlib.resources import files
from inspect import getdoc
from typing import TYPE_CHECKING, Any

from aiohttp import web
from yarl import URL

from bot.mcp.reach import Mistake, Reach
from bot.mcp.tools import Tools
from bot.server.web.site.context import SITE, Site
from bot.server.web.site.forms import read_paste
from bot.server.web.site.guard import explain
from bot.settings import Settings
from knowledge.base import UserError

if TYPE_CHECKING:
    from mcp.server import MCPServer
    from starlette.types import ASGIApp

PATH = "/mcp"


def setup(app: web.Application, settings: Settings) -> None:
    """After the site's own, whose guard, limits and threads it shares."""
    endpoint = _Endpoint(app[SITE], settings)
    app.router.add_post(PATH, endpoint.exchange)
    app.router.add_get("/llms.txt", endpoint.describe)


class _Endpoint:
    def __init__(self, site: Site, settings: Settings) -> None:
        self._site, self._settings = site, settings
        self._tools = Tools(Reach(settings=settings, index=lambda: site.index))
        self._server: MCPServer | None = None

    async def exchange(self, request: web.Request) -> web.Response:
        body = await read_paste(request)
        server = self._server = self._server or await self._site.workers.run(self._build)
        from mcp.server.transport_security import TransportSecuritySettings

        # Any name may lead here, as it may to the pages. But no other site's page may call the tools.
        own = [str(URL(url).origin())] if (url := self._settings.public_url) else []
        server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=self._settings.site_max_bytes,
            transport_security=TransportSecuritySettings(validate_host=False, allowed_origins=own),
        )
        manager = server.session_manager  # this request's own, so nothing of it outlives the request
        async with manager.run():
            return await _through(manager.handle_request, request, body)

    async def describe(self, request: web.Request) -> web.Response:
        settings = self._settings
        text = files("bot.server.web").joinpath("llms.txt").read_text("utf-8")
        summaries = ((tool.__name__, (getdoc(tool) or "").replace("\n", " ")) for tool in self._tools.offered())
        rate = f", and one address may make {settings.site_rate_limit} a minute" if settings.site_rate_limit else ""
        return web.Response(
            text=text.format(
                site=(settings.public_url or f"{request.scheme}://{request.host}").rstrip("/"),
                tools="\n".join(f"- `{name}`: {summary}" for name, summary in summaries),
                limits=f"A request may have {settings.site_max_bytes:,} bytes{rate}.",
            )
        )

    def _build(self) -> "MCPServer":
        from bot.mcp.server import build

        return build(self._tools, self._run)

    async def _run(self, work: Callable[[], str]) -> str:
        try:
            await self._site.searchable()
            return await self._site.diagnosers.run(work)
        except Mistake:
            raise
        except Exception as error:  # its own message may hold the operator's paths, or what the visitor sent
            raise UserError(explain(error, PATH).detail) from None


async def _through(application: "ASGIApp", request: web.Request, body: bytes) -> web.Response:
    """One request to an ASGI application that answers in one piece."""
    response, chunks = web.Response(), list[bytes]()
    arriving = asyncio.Queue[dict[str, Any]]()
    arriving.put_nowait({"type": "http.request", "body": body})

    async def send(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            response.set_status(message["status"])
            response.headers.extend((name.decode(), value.decode("latin-1")) for name, value in message["headers"])
        else:
            chunks.append(message.get("body", b""))

    headers = [(name.lower(), value) for name, value in request.raw_headers]
    scope = {"type": "http", "method": request.method, "path": PATH, "query_string": b"", "headers": headers}
    await application(scope, arriving.get, send)
    response.body = b"".join(chunks)
    return response
