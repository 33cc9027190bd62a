"""Reviewing drafts. A decision is only stored here: the thread's own job rereads the thread, and posts."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Literal
from urllib.parse import urlencode
from uuid import uuid4

from aiohttp import web
from pydantic import Field

from bot.server.jobs.kinds import ThreadChanged
from bot.server.web.site.api.models import Name
from bot.server.web.site.context import SITE, Site
from bot.server.web.site.forms import parse, read_form
from bot.server.web.site.marking import mark_evidence
from bot.server.web.site.pages.back_office import THREAD, guarded, page, signed_in, thread_of
from bot.server.web.site.policy import kind_of
from bot.server.web.site.refusal import Refusal
from bot.server.web.site.rendering import redirect
from bot.state.drafts import Draft, Drafts
from bot.state.history import History, Story
from bot.state.journal import Entry, Journal
from bot.state.marker import digest
from bot.state.watchlist import Watchlist
from bot.triage.reply.safety import MAX_REPLY_CHARS
from indexer.cases import Scope
from knowledge.base import Frozen

routes = web.RouteTableDef()

_DESK = "#desk"  # below the page's heading, which takes half of a phone's screen
_RELOAD_SECONDS = 2  # while an approved draft is on its way
LISTED = 50  # of the queue; the filters find the rest

# Why a decision was not applied.
Snag = Literal["signed-out", "changed", "decided", "empty", "too-long"]
_STATUSES: dict[Snag, int] = {"signed-out": 403, "changed": 409, "decided": 409, "empty": 400, "too-long": 413}


class Filters(Frozen):
    repository: Name = ""
    reason: Name = ""
    proof: Name = ""
    writer: Name = ""
    confidence: Name = ""

    def admit(self, draft: Draft) -> bool:
        return all(facets(draft)[name] == value.lower() for name, value in self.chosen.items())

    @property
    def chosen(self) -> dict[str, str]:
        return {name: value.strip() for name in Filters.model_fields if (value := getattr(self, name))}


class Place(Filters):
    after: str = Field("", pattern=r"^([\w.-]{1,100}/[\w.-]{1,100}#[0-9]{1,9})?$")  # the draft that was just decided


class Decision(Frozen):
    decision: Literal["approve", "edit", "reject", "undo"]
    version: str  # of the draft that the page showed
    text: str = ""

    @property
    def wording(self) -> str | None:
        """The maintainer's own, which only the editor's button sends. White space counts: it is markup."""
        return self.text.lstrip("\n").rstrip() if self.decision == "edit" else None


def facets(draft: Draft) -> dict[str, str]:
    """What each filter compares."""
    marker = draft.marker
    return {
        "repository": draft.repository.lower(),
        "reason": draft.reason,
        "proof": kind_of(marker),
        "writer": marker.written_by,
        "confidence": marker.confidence or "",
    }


@routes.get("/maintainers/drafts")
@signed_in
async def first_draft(request: web.Request) -> web.Response:
    return await _desk(request, None)


@routes.get(f"/maintainers/drafts/{THREAD}")
@signed_in
async def one_draft(request: web.Request) -> web.Response:
    """A thread's draft, or what became of it."""
    story = await _story(request)
    response = await _desk(request, story)
    if story and story.standing == "approved":
        response.headers["Refresh"] = str(_RELOAD_SECONDS)
    return response


async def _signed_out(request: web.Request) -> web.Response:
    return await _desk(
        request, await _story(request, or_none=True), "signed-out", (await read_form(request)).get("text")
    )


@routes.post(f"/maintainers/drafts/{THREAD}")
@guarded(on_stale_form=_signed_out)
async def decide(request: web.Request) -> web.Response:
    site, form, filters = request.app[SITE], parse(Decision, await read_form(request)), parse(Filters, request.query)
    repository, number = thread_of(request)
    draft = await asyncio.to_thread(Drafts(site.journal.engine).of, repository, number)
    snag = _unfit(form.wording) or await _apply(site, form, draft)
    if snag:
        story = await _story(request, or_none=form.wording is not None)
        if snag != "decided" or not (story and _is_so(form, story)):
            return await _desk(request, story, snag, form.wording, attempt=form.decision)
    if form.decision == "undo":
        return redirect(request, address(draft, filters.chosen) + _DESK)
    queue = await asyncio.to_thread(Drafts(site.journal.engine).open, workings=False)
    following = _next([one for one in queue if filters.admit(one)], draft)
    return redirect(request, address(following, filters.chosen | {"after": f"{repository}#{number}"}) + _DESK)


def address(draft: Draft | None, query: dict[str, str]) -> str:
    """From the site's top. Without a draft, that of the queue."""
    path = "maintainers/drafts" + (f"/{draft.repository}/{draft.number}" if draft else "")
    return f"{path}?{urlencode(query)}" if query else path


async def _story(request: web.Request, *, or_none: bool = False) -> Story | None:
    """With `or_none`, there is a maintainer's wording to give back even if the thread is gone."""
    story = await asyncio.to_thread(History(request.app[SITE].journal.engine).story, *thread_of(request))
    if story and story.fate_of_draft:
        return story
    if or_none:
        return None
    raise Refusal(404, "This thread has no draft. It may have been deleted or transferred.")


async def _desk(
    request: web.Request, story: Story | None, snag: Snag | None = None, typed: str | None = None, attempt: str = ""
) -> web.Response:
    """One draft beside its report, over the queue. With no story and no snag, the first that waits."""
    values = await asyncio.to_thread(_lay_out, request.app[SITE], parse(Place, request.query), story, bool(snag))
    status = _STATUSES[snag] if snag else 200
    return await page(request, "drafts", status=status, snag=snag, typed=typed, attempt=attempt, **values)


def _lay_out(site: Site, place: Place, story: Story | None, snagged: bool) -> dict[str, object]:
    history, everything = History(site.journal.engine), Drafts(site.journal.engine).open(workings=False)
    queue = [one for one in everything if place.admit(one)]
    if not (story or snagged) and (first := _next(queue, None)):
        story = history.story(first.repository, first.number)
    draft = story.draft if story else None
    repository, _, number = place.after.partition("#")
    return {
        "story": story,
        "draft": draft,
        "passages": mark_evidence(_report(site, draft), draft.workings.evidence) if draft else [],
        "following": _next(queue, draft),
        "last": history.story(repository, int(number)) if place.after else None,
        "queue": queue[:LISTED],
        "total": len(queue),
        "chosen": place.chosen,
        "choices": {name: sorted({facets(one)[name] for one in everything} - {""}) for name in Filters.model_fields},
        "address": lambda one: address(one, place.chosen),
        "most_characters": MAX_REPLY_CHARS,
    }


def _report(site: Site, draft: Draft) -> str:
    """A draft that was stored without its report is shown beside the indexed thread."""
    if draft.workings.report:
        return draft.workings.report
    thread = site.index.thread(draft.ref, Scope(all_private=True))
    return thread.body if thread else ""


def _next(queue: Sequence[Draft], draft: Draft | None) -> Draft | None:
    """The waiting draft after this one. After the last come those that were skipped."""

    def place(one: Draft) -> tuple[datetime, str, int]:
        return one.at, one.repository, one.number

    others = [one for one in queue if one.state == "waiting" and not (draft and place(one)[1:] == place(draft)[1:])]
    older = [one for one in others if draft and place(one) < place(draft)]
    return max(older or others, key=place, default=None)


def _unfit(wording: str | None) -> Snag | None:
    if wording is None:
        return None
    return "too-long" if len(wording) > MAX_REPLY_CHARS else None if wording else "empty"


async def _apply(site: Site, form: Decision, draft: Draft | None) -> Snag | None:
    stored = Drafts(site.journal.engine)
    if draft is None or draft.state != ("rejected" if form.decision == "undo" else "waiting"):
        return "decided"
    if draft.version != form.version:
        if form.wording:
            await asyncio.to_thread(stored.overtake, draft, form.wording)
        return "changed"
    if form.decision in ("reject", "undo"):
        done = await asyncio.to_thread(_reject if form.decision == "reject" else _restore, site.journal, draft)
    elif done := await asyncio.to_thread(stored.approve, draft, _own_words(form, draft)):
        await _post_later(site, draft)
    return None if done else "decided"


def _own_words(form: Decision, draft: Draft) -> str | None:
    return None if form.wording == draft.text.strip() else form.wording


def _is_so(form: Decision, story: Story) -> bool:
    """Whether things already stand as was asked, as they do after a double click."""
    draft, fate = story.draft, story.fate_of_draft
    if form.decision in ("reject", "undo"):
        return fate == ("rejected" if form.decision == "reject" else "waiting")
    if fate == "approved" and draft:
        return draft.version == form.version and draft.edited == _own_words(form, draft)
    posted = (story.reply.reply or "") if fate == "posted" and story.reply else ""
    return bool(posted) and (posted == form.wording if form.wording else digest(posted) == form.version)


def _entry(draft: Draft, **fields: object) -> Entry:
    about = draft.model_dump(include={"repository", "number", "kind", "private", "url", "title"})
    return Entry.model_validate(about | draft.marker.provenance | fields)


def _reject(journal: Journal, draft: Draft) -> bool:
    if done := Drafts(journal.engine).reject(draft):
        journal.record(_entry(draft, action="silent", reason="rejected", automatic=True))
    return done


def _restore(journal: Journal, draft: Draft) -> bool:
    """Its entry is told from a new draft's by having no text."""
    if done := Drafts(journal.engine).restore(draft):
        journal.record(_entry(draft, action="drafted", reason=draft.reason))
    return done


async def _post_later(site: Site, draft: Draft) -> None:
    """If the job cannot be stored, the next catch-up finds the approved draft."""
    watched = await asyncio.to_thread(lambda: Watchlist(site.journal.engine).get(draft.repository))
    known = watched.model_dump(include={"repository_id", "installation_id"}) if watched else {}
    await site.jobs.enqueue(ThreadChanged(ref=draft.ref, **known), f"approved-{uuid4().hex}")
