"""Signing in and out, and what all of the maintainers' pages share. These routes exist only when a token is set."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import wraps

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import Field

from bot.server.web.site.api.models import Name
from bot.server.web.site.context import SITE
from bot.server.web.site.forms import read_form
from bot.server.web.site.limits import visitor
from bot.server.web.site.refusal import Refusal
from bot.server.web.site.rendering import redirect, render
from bot.server.web.site.session import COOKIE, LIFETIME_SECONDS, Sessions
from bot.state.drafts import Drafts
from bot.state.sign_outs import SignOuts
from knowledge.base import Frozen

routes = web.RouteTableDef()

View = Callable[[web.Request], Awaitable[web.Response]]

PAGE_SIZE = 25
THREAD = r"{owner:[\w.-]{1,100}}/{repo:[\w.-]{1,100}}/{number:[0-9]{1,9}}"
_HOME = "maintainers"
# Where signing in may lead: one of these pages, by a path that cannot climb out of them.
_OWN_PAGE = re.compile(r"maintainers(?:/\.?[\w-][\w.-]*)*(?:\?[\w=&%+./-]*)?", re.ASCII)


class Listing(Frozen):
    repository: Name = ""
    page: int = Field(1, ge=1, le=10**6)

    @property
    def within(self) -> str | None:
        return self.repository.strip() or None

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_SIZE


def guarded(*, on_stale_form: View) -> Callable[[View], Handler]:
    """Ask for the token first, and take a form only from a page of this session."""

    def guard(handler: View) -> Handler:
        @wraps(handler)
        async def checked(request: web.Request) -> web.Response:
            form = await read_form(request) if request.method == "POST" else None
            if not await _has_session(request):
                # Only a draft's form goes to the address of a page.
                has_page = form is None or "decision" in form
                return _ask_for_token(request, request.raw_path[1:] if has_page else _HOME, undone=form)
            if form is None or _sessions(request).owns_form(request.cookies[COOKIE], form.get("key", "")):
                return await handler(request)
            return await on_stale_form(request)

        return checked

    return guard


async def _refuse_form(request: web.Request) -> web.Response:
    raise Refusal(403, "This form is not from your current session. Reload the page and try again.")


signed_in = guarded(on_stale_form=_refuse_form)


def thread_of(request: web.Request) -> tuple[str, int]:
    """For a route with `THREAD` in it."""
    return "{owner}/{repo}".format_map(request.match_info), int(request.match_info["number"])


async def page(request: web.Request, name: str, *, status: int = 200, **values: object) -> web.Response:
    """Not on the visitors' threads: a maintainer is needed most when those are all taken."""
    site = request.app[SITE]
    frame = {
        "tab": name,
        "query": dict(request.query),
        "failed": await site.jobs.failed(),
        "waiting": await asyncio.to_thread(Drafts(site.journal.engine).count_waiting),
        "key": _sessions(request).form_key(request.cookies[COOKIE]),
    }
    response = await asyncio.to_thread(render, request, f"maintainers/{name}.html", **frame | values)
    response.set_status(status)
    return response


@routes.get("/maintainers/sign-in")
async def sign_in_form(request: web.Request) -> web.Response:
    return redirect(request, _HOME) if await _has_session(request) else _ask_for_token(request, _HOME, status=200)


@routes.post("/maintainers/sign-in")
async def sign_in(request: web.Request) -> web.Response:
    site = request.app[SITE]
    site.sign_ins.spend(visitor(request, site.settings.trusted_proxies))
    form = await read_form(request)
    session = _sessions(request).open(form.get("token", ""))
    if session is None:
        return _ask_for_token(request, form.get("next", ""), wrong=True, undone=form if "text" in form else None)
    response = _set_session(request, session, LIFETIME_SECONDS, _own_page(form.get("next", "")))
    if (
        "text" in form
    ):  # The browser posts the wording on to its draft, which shows it and, with no key, decides nothing.
        response.set_status(307)
    return response


@routes.post("/maintainers/sign-out")
@signed_in
async def sign_out(request: web.Request) -> web.Response:
    await asyncio.to_thread(_sessions(request).close, request.cookies[COOKIE])
    return _set_session(request, "", 0, _HOME)


def _sessions(request: web.Request) -> Sessions:
    site = request.app[SITE]
    assert site.settings.maintainer_token is not None
    return Sessions(site.settings.maintainer_token, SignOuts(site.journal.engine))


async def _has_session(request: web.Request) -> bool:
    return await asyncio.to_thread(_sessions(request).is_open, request.cookies.get(COOKIE, ""))


def _own_page(path: str) -> str:
    return path if len(path) < 1000 and _OWN_PAGE.fullmatch(path) else _HOME


def _ask_for_token(
    request: web.Request,
    asked_for: str,
    *,
    wrong: bool = False,
    undone: Mapping[str, str] | None = None,
    status: int = 401,
) -> web.Response:
    """`undone` is a form that came too late."""
    response = render(request, "maintainers/sign-in.html", wrong=wrong, undone=undone, next=_own_page(asked_for))
    response.set_status(status)
    return response


def _set_session(request: web.Request, session: str, seconds: int, then: str) -> web.Response:
    response = redirect(request, then)
    # TLS ends at the proxy, but the browser says where it is. With no path, it keeps the cookie to /maintainers.
    secure = request.headers.get("Origin", "").startswith("https://")
    response.set_cookie(COOKIE, session, max_age=seconds, path="", secure=secure, httponly=True, samesite="Strict")
    return response
