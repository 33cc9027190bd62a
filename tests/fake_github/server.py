"""The fake's HTTP side: authentication, rate limits, faults, and checking each exchange against the description."""

import asyncio
import hashlib
import importlib
import inspect
import json
import math
import pkgutil
import re
import secrets
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import jwt
from aiohttp import web
from yarl import URL

from tests.fake_github import git, graph
from tests.fake_github.description import described
from tests.fake_github.faults import graphql_limit
from tests.fake_github.routing import ROUTES, Call, Caller, Refusal
from tests.fake_github.state import now


@dataclass
class Seen:
    """A request that reached the fake."""

    method: str
    path: str
    query: dict
    body: object
    authorization: str | None
    at: float = field(default_factory=time.monotonic)
    status: int | None = None

    @property
    def operation(self):
        """The name of a GraphQL query or mutation."""
        return re.search(r"\w+(?=\(input:)|(?<=query )\w+", self.body["query"])[0] if self.is_graphql else ""

    @property
    def is_graphql(self):
        return self.path.endswith("/graphql")

    @property
    def name(self):
        """Such as "POST /repos/example/project/issues/1/comments" or "POST /graphql addDiscussionComment"."""
        return f"{self.method} {self.path} {self.operation}".strip()

    @property
    def is_write(self):
        if self.is_graphql:
            return self.body["query"].startswith("mutation")
        return self.method != "GET" and "/app/" not in self.path


def application(github):
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"tests.fake_github.{module.name}")  # each registers its routes
    server = Server(github)
    app = web.Application(middlewares=[server.observe], client_max_size=2**24)
    for rest, graphql in (("", "/graphql"), ("/api/v3", "/api/graphql")):
        app.router.add_post(graphql, server.graphql)
        # A fixed word must be tried before a parameter in its place: /issues/comments before /issues/{number}.
        for route in sorted(ROUTES, key=lambda route: route.operation.path.replace("{", "~")):
            path = route.operation.path.replace("{path}", "{path:.*}").replace("{name}", "{name:[^/]+}")
            for spelling in {path, path.replace("/repos/{owner}/{repo}", "/repositories/{repository_id}")}:
                app.router.add_route(route.operation.method, rest + spelling, partial(server.rest, route))
    app.router.add_get("/user-attachments/files/{id}/{name}", server.stored)
    app.router.add_get("/user-attachments/assets/{id}", server.stored)
    app.router.add_get("/storage/{id}", server.stored)
    app.router.add_route("*", git.PATH, partial(git.serve_git, github), name="git")
    app.router.add_post("/settings/apps/new", server.register_app)
    app.router.add_post("/organizations/{organization}/settings/apps/new", server.register_app)
    return app


async def _later(seconds, handle):
    await asyncio.sleep(seconds)
    with suppress(Refusal):
        await handle()


class Server:
    def __init__(self, github):
        self.github = github
        self._late = set()  # requests that have failed, and will yet be carried out

    @web.middleware
    async def observe(self, request, handler):
        if request.match_info.route.name == "git":
            return await handler(request)
        body = await request.json() if request.content_type == "application/json" and request.can_read_body else None
        seen = Seen(request.method, request.path, dict(request.query), body, request.headers.get("Authorization"))
        self.github.requests.append(seen)
        try:
            response = await self._faulty(request, partial(handler, request), seen)
        except web.HTTPException:
            self.github.violations.append(f"{seen.name}: the fake has no such route")
            raise
        except Exception:
            self.github.violations.append(f"{seen.name}: {traceback.format_exc()}")
            response = web.Response(status=400)
        seen.status = response.status
        return response

    async def _faulty(self, request, handle, seen):
        fault = next((fault for fault in list(self.github.faults) if fault.strikes(seen)), None)
        if fault and fault.what == "expire":
            self.github.expire_tokens()
            fault = None
        if fault and fault.stored and fault.late:
            self._late.add(task := asyncio.create_task(_later(fault.late, handle)))
            task.add_done_callback(self._late.remove)
        elif fault is None or fault.stored:
            try:
                response = await handle()
            except Refusal as refusal:
                response = refusal.response
        if fault is None:
            return response
        if fault.what not in ("hang", "drop"):
            return fault.response()
        if fault.what == "drop" and request.transport:
            request.transport.abort()
        while request.transport:  # noqa: ASYNC110 (aiohttp has no event for the client's leaving)
            await asyncio.sleep(0.05)
        return web.Response(status=504)

    def _caller(self, request):
        if "Authorization" not in request.headers:
            return Caller("anonymous")
        token = request.headers["Authorization"].split()[1]
        caller, expires_at = self.github.tokens.get(token, (None, None))
        if caller and (expires_at is None or expires_at > now()):
            return caller
        try:
            claims = jwt.decode(token, self.github.public_key, algorithms=["RS256"], issuer=self.github.APP_ID)
        except jwt.InvalidTokenError:
            raise Refusal(401, "Bad credentials") from None
        assert claims["exp"] <= time.time() + 600
        return Caller("app")

    def _spend(self, call, resource):
        """Count the request against its hourly allowance, and say whether that had room."""
        remaining, reset = self.github.allowances.get(resource, (0, 0))
        if time.time() >= reset:
            remaining, reset = 1_000_000, math.ceil(time.time()) + 3600
        self.github.allowances[resource] = max(remaining - 1, 0), reset
        limits = {"Limit": 5000, "Remaining": max(remaining - 1, 0), "Reset": reset, "Resource": resource}
        call.headers |= {f"X-RateLimit-{name}": str(value) for name, value in limits.items()}
        return remaining > 0

    async def _call(self, request):
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28"
        body = await request.json() if await request.read() else None
        return Call(self.github, request, self._caller(request), dict(request.match_info), body)

    async def graphql(self, request):
        call = await self._call(request)
        if call.caller.kind in ("anonymous", "app"):
            raise Refusal(401, "This endpoint requires you to be authenticated.")
        if not self._spend(call, "graphql"):
            return graphql_limit(call.headers)
        return web.json_response(graph.execute(call), headers=call.headers)

    async def rest(self, route, request):
        call = await self._call(request)
        if (route.needs == "app") != (call.caller.kind == "app"):
            raise Refusal(401, "This endpoint takes another kind of token.")
        if route.needs != "app" and not self._spend(call, "core"):
            raise Refusal(403, "API rate limit exceeded", call.headers)
        self._find_repository(call, route.needs)
        query = {name: value for name, value in request.query.items() if name != "after"}  # our own Link's cursor
        model = route.operation.check_request(call.path, query, call.body)
        result = route.handler(call)
        result = await result if inspect.isawaitable(result) else result
        if isinstance(result, web.StreamResponse):
            return result
        if result is None:
            return web.Response(status=204, headers=call.headers)
        text = json.dumps(described(model, result))
        if request.method == "GET":
            call.headers["ETag"] = f'W/"{hashlib.sha256(text.encode()).hexdigest()}"'
            if request.headers.get("If-None-Match") == call.headers["ETag"]:
                return web.Response(status=304, headers=call.headers)
        return web.json_response(text=text, status=route.status, headers=call.headers)

    def _find_repository(self, call, needs):
        if "repository_id" in call.path:
            wanted = int(call.path.pop("repository_id"))
            if not (repo := next((repo for repo in self.github.repos if repo.id == wanted), None)):
                raise Refusal(404, "Not Found")
            call.path["owner"], call.path["repo"] = repo.name.split("/")
        if "repo" not in call.path:
            return
        name = f"{call.path['owner']}/{call.path['repo']}"
        call.repo = self.github.find(name)
        if call.repo is None or not call.caller.sees(call.repo):
            raise Refusal(404, "Not Found")
        if name.lower() != call.repo.name.lower():
            raise Refusal(301 if call.request.method == "GET" else 307, "Moved", {"Location": str(call.by_id())})
        if needs not in (None, "app") and not call.caller.may(call.repo, needs):
            raise Refusal(403, "Resource not accessible by integration", call.headers)

    async def stored(self, request):
        assert "Authorization" not in request.headers, "a token was sent to file storage"
        content = self.github.storage.get(request.path)
        if content is None:
            raise Refusal(404, "Not Found")
        if isinstance(content, URL):
            return web.Response(status=302, headers={"Location": str(content)})
        return web.Response(body=content)

    async def register_app(self, request):
        """The page on which a person accepts a manifest."""
        manifest, code = json.loads((await request.post())["manifest"]), secrets.token_hex(20)
        assert manifest["url"] and len(manifest["name"]) <= 34
        self.github.manifest = self.github.manifest_codes[code] = manifest
        back = URL(manifest["redirect_url"]).with_query(code=code, state=request.query["state"])
        return web.Response(status=302, headers={"Location": str(back)})
