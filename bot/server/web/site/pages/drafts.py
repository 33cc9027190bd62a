"""Reviewing drafts. A decision is only stored here: the thread's own job rereads the thread, and posts."""

import asyncio
from typing import Literal
from uuid import uuid4

from aiohttp import web

from bot.server.jobs.kinds import ThreadChanged
from bot.server.web.site.context import SITE, Site
from bot.server.web.site.forms import parse, read_form
from bot.server.web.site.pages.back_office import PAGE_SIZE, Listing, page, signed_in
from bot.server.web.site.refusal import Refusal
from bot.server.web.site.rendering import redirect
from bot.state.drafts import Draft, Drafts
from bot.state.feedback import Feedback, FeedbackStore
from bot.state.journal import Entry, Journal
from bot.state.watchlist import Watchlist
from bot.triage.reply.safety import MAX_REPLY_CHARS
from knowledge.base import Frozen

routes = web.RouteTableDef()

_ONE = r"/maintainers/drafts/{owner:[\w.-]{1,100}}/{repo:[\w.-]{1,100}}/{number:[0-9]{1,9}}"
_RELOAD_SECONDS = 2  # while an approved draft is on its way


class Decision(Frozen):
    decision: Literal["approve", "edit", "reject"]
    version: str  # of the draft that the page showed
    text: str = ""


@routes.get("/maintainers/drafts")
@signed_in
async def drafts(request: web.Request) -> web.Response:
    listing, stored = parse(Listing, request.query), Drafts(request.app[SITE].journal.engine)
    found = await asyncio.to_thread(stored.open, listing.within, limit=PAGE_SIZE + 1, offset=listing.offset)
    return await page(request, "drafts", drafts=found[:PAGE_SIZE], listing=listing, more=len(found) > PAGE_SIZE)


@routes.get(_ONE)
@signed_in
async def one_draft(request: web.Request) -> web.Response:
    """A thread's draft, or what became of it."""
    journal, (repository, number) = request.app[SITE].journal, _thread(request)
    draft = await asyncio.to_thread(Drafts(journal.engine).of, repository, number)
    outcome = None if draft else await asyncio.to_thread(_outcome, journal, repository, number)
    if not (draft or outcome):
        raise Refusal(404, "This thread has no draft. It may have been deleted or transferred.")
    response = await page(request, "draft", tab="drafts", draft=draft, outcome=outcome)
    if draft and draft.state == "approved":
        response.headers["Refresh"] = str(_RELOAD_SECONDS)
    return response


@routes.post(_ONE)
@signed_in
async def decide(request: web.Request) -> web.Response:
    site, form = request.app[SITE], parse(Decision, await read_form(request))
    stored = Drafts(site.journal.engine)
    draft = await asyncio.to_thread(stored.of, *_thread(request))
    edited = _wording(form, draft)
    if draft is None:
        pass  # It has been posted or dropped, as the next page tells.
    elif draft.version != form.version:
        await asyncio.to_thread(stored.overtake, draft, edited)
    elif form.decision == "reject":
        await asyncio.to_thread(_reject, site.journal, draft)
    elif await asyncio.to_thread(stored.approve, draft, edited):
        await _post_later(site, draft)
    return redirect(request, request.rel_url.raw_path[1:])


def _thread(request: web.Request) -> tuple[str, int]:
    return "{owner}/{repo}".format_map(request.match_info), int(request.match_info["number"])


def _wording(form: Decision, draft: Draft | None) -> str | None:
    """The maintainer's own, which only the editor's button sends. White space counts: it is markup in Markdown."""
    text = form.text.lstrip("\n").rstrip()
    if form.decision != "edit" or (draft and text == draft.text.strip()):
        return None
    if not text:
        raise Refusal(400, "The reply is empty. To post nothing, reject the draft.")
    if len(text) > MAX_REPLY_CHARS:
        raise Refusal(413, f"A reply may have at most {MAX_REPLY_CHARS:,} characters, which is what GitHub takes.")
    return text


def _outcome(journal: Journal, repository: str, number: int) -> Entry | None:
    """Of the entries since the thread's last draft: the reply that was written, or else the first silence."""
    since: list[Entry] = []
    for entry in journal.entries(repository=repository, number=number, limit=500):
        if entry.action == "drafted":
            ends = [one for one in since if one.action in ("silent", "dry-run") and one.reason != "awaiting-review"]
            written = [one for one in since if one.is_diagnosis]
            return next(iter(written or [one for one in ends if one.automatic] or since), entry)
        since.insert(0, entry)
    return None


def _reject(journal: Journal, draft: Draft) -> None:
    if Drafts(journal.engine).reject(draft):
        about = draft.model_dump(include={"repository", "number", "kind", "private", "url"})
        entry = Entry(**about, title=draft.title, action="silent", reason="rejected", automatic=True)
        FeedbackStore(journal.engine).note(Feedback(**about, at=entry.at, fix=draft.marker.fix or "", rejected=True))
        journal.record(entry)


async def _post_later(site: Site, draft: Draft) -> None:
    """If the job cannot be stored, the next catch-up finds the approved draft."""
    watched = await asyncio.to_thread(lambda: Watchlist(site.journal.engine).get(draft.repository))
    known = watched.model_dump(include={"repository_id", "installation_id"}) if watched else {}
    await site.jobs.enqueue(ThreadChanged(ref=draft.ref, **known), f"approved-{uuid4().hex}")
