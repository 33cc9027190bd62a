"""REST and GraphQL calls under one credential."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import gidgethub
from cachetools import LRUCache
from gidgethub import sansio
from yarl import URL

from bot.github.errors import GitHubError, RateLimited, Unconfirmed
from bot.github.transport import Request, Response, Transport

PAGE = 100  # the most that GitHub gives
REMEMBERED = 64  # answers kept for conditional requests: the settings and fixes of the repositories in use
_GRAPHQL_STATUS = {"NOT_FOUND": 404, "FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "UNPROCESSABLE": 422}
_ADVICE = {401: " Check the token, or the App's ID and key."}


class Api:
    def __init__(self, transport: Transport, *, anonymous: bool = False) -> None:
        self.anonymous = anonymous  # GraphQL is then closed
        self._transport = transport
        self._remembered: LRUCache[URL, Response] = LRUCache(REMEMBERED)

    def limited(self, requests: int) -> "Api":
        """The same credential and rate limits, but raising BudgetSpent after so many requests."""
        return Api(replace(self._transport, budget=requests), anonymous=self.anonymous)

    async def token(self) -> str | None:
        """For git, which signs in with the same one."""
        return await self._transport.credential.token()

    async def get(self, path: str) -> Any:
        """One object. Asking again for one that has not changed costs nothing of the hourly allowance."""
        url = self._url(path)
        known = self._remembered.pop(url, None)
        request = Request("GET", url, etag=known.headers["etag"] if known else None)
        response = await self._transport.send(request)
        if known and response.status == 304:
            response = known
        if response.status == 200 and "etag" in response.headers:
            self._remembered[url] = response
        return _decipher(request, response)[0]

    async def page(self, path: str, **query: str | int) -> tuple[Any, str | None]:
        """One page and the next one's address. Never conditional: a full last page keeps its ETag as the list grows."""
        request = Request("GET", self._url(path).update_query(query) if query else self._url(path))
        return _decipher(request, await self._transport.send(request))

    async def items(self, path: str, *, key: str | None = None, **query: str | int) -> AsyncIterator[Any]:
        """Every item of a list, which some endpoints wrap in an object under `key`."""
        page, following = await self.page(path, per_page=PAGE, **query)
        while True:
            for item in page[key] if key else page:
                yield item
            if not following:
                return
            page, following = await self.page(following)

    async def write(
        self, method: str, path: str, data: Any = None, *, idempotent: bool, creates: bool = False, paced: bool = True
    ) -> Any:
        request = Request(method, self._url(path), data, writes=paced, creates=creates, idempotent=idempotent)
        with _minding_fate(request):
            return _decipher(request, await self._transport.send(request))[0]

    async def query(self, query: str, **variables: Any) -> Any:
        """The `data` of a GraphQL query, with null for what was not found."""
        return (await self._graphql(self._graphql_request(query, variables), ("NOT_FOUND",)))["data"]

    async def query_allowed(self, query: str, **variables: Any) -> tuple[Any, int]:
        """As `query`, with null also for the parts that the credential may not read, and the number of those."""
        answer = await self._graphql(self._graphql_request(query, variables), ("NOT_FOUND", "FORBIDDEN"))
        return answer["data"], sum(error["type"] == "FORBIDDEN" for error in answer.get("errors") or ())

    async def mutate(self, mutation: str, *, idempotent: bool, creates: bool = False, **variables: Any) -> Any:
        request = replace(
            self._graphql_request(mutation, variables), writes=True, creates=creates, idempotent=idempotent
        )
        with _minding_fate(request):
            return (await self._graphql(request))["data"]

    async def download(self, path: str, max_bytes: int, *, may_visit: Callable[[URL], bool]) -> bytes:
        request = Request("GET", self._url(path), max_bytes=max_bytes)
        response = await self._transport.send(request, may_visit=may_visit)
        if response.status != 200:
            raise GitHubError(f"GitHub answered {response.status} to {request}.", response.status)
        return response.body

    def _url(self, path: str) -> URL:
        return URL(sansio.format_url(path, None, base_url=str(self._transport.addresses.api)))

    def _graphql_request(self, query: str, variables: dict[str, Any]) -> Request:
        if self.anonymous:
            raise GitHubError("GitHub shows Discussions only with a token; set GPU_TRIAGE_GITHUB_TOKEN.", 401)
        return Request("POST", self._transport.addresses.graphql, {"query": query, "variables": variables})

    async def _graphql(self, request: Request, tolerated: tuple[str, ...] = ()) -> Any:
        answer, _ = _decipher(request, await self._transport.send(request))
        for error in answer.get("errors") or ():
            kind = error.get("type")
            if kind not in tolerated or not answer.get("data"):
                # An error with neither a type nor a code is GitHub's own failure, such as a time-out.
                status = _GRAPHQL_STATUS.get(kind, 400 if kind or "extensions" in error else 502)
                raise GitHubError(f"GitHub refused a GraphQL request: {error.get('message')}", status)
        return answer


@contextmanager
def _minding_fate(request: Request) -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if request.idempotent or not error.transient or isinstance(error, RateLimited):
            raise
        raise Unconfirmed(str(error), error.status) from None


def _decipher(request: Request, response: Response) -> tuple[Any, str | None]:
    try:
        data, _, following = sansio.decipher_response(response.status, response.headers, response.body)
    except (gidgethub.HTTPException, ValueError) as error:  # the latter for a proxy's own status or a cut body
        message = f"GitHub answered {response.status} to {request}: {str(error).rstrip('.')}."
        status = response.status if response.status >= 300 else 502
        raise GitHubError(message + _ADVICE.get(status, ""), status) from None
    if isinstance(data, str):
        advice = "GPU_TRIAGE_GITHUB_API_URL should end in /api/v3 on Enterprise Server."
        raise GitHubError(f"The answer to {request} is not JSON. {advice}", 502)
    return data, following
