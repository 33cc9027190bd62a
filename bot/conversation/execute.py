"""Brings about a plan's effects, in order."""

import asyncio
import logging
from dataclasses import dataclass
from http import HTTPStatus
from itertools import groupby
from typing import TYPE_CHECKING

from bot.conversation import wording
from bot.conversation.effects import (
    Correct,
    Delete,
    Discard,
    Edit,
    Effect,
    Forget,
    Keep,
    Label,
    MarkSolved,
    Probe,
    React,
    Say,
)
from bot.conversation.situation import DONE, Situation
from bot.github import GitHubError, Repository
from bot.state.drafts import Drafts
from bot.state.feedback import FeedbackStore
from bot.state.journal import Entry, Journal
from bot.state.marker import Marker, stamp
from bot.triage.reply.safety import fit
from indexer.storage.store import Store
from indexer.threads import ThreadRef

if TYPE_CHECKING:
    from bot.probe import Probes

log = logging.getLogger(__name__)

_REFUSALS = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.UNPROCESSABLE_ENTITY)
_TELLING = ("action", "reason", "reply", "note")


@dataclass(frozen=True)
class Executor:
    ref: ThreadRef
    repository: Repository
    store: Store
    journal: Journal
    probes: "Probes | None"

    async def run(self, situation: Situation, effects: list[Effect]) -> list[Entry]:
        entries: list[Entry] = []
        refused: Effect | None = None
        for are_entries, group in groupby(effects, key=lambda effect: isinstance(effect, Entry)):
            if not are_entries:
                refusals = [effect for effect in group if not await self._try(situation, effect)]
                refused = refusals[-1] if refusals else refused
                continue
            # In one write, since one entry of a comment's commands says that all of them have run.
            batch = _amended([effect for effect in group if isinstance(effect, Entry)], refused)
            await asyncio.to_thread(self.journal.record, *(one for one in batch if not _repeats(situation, one)))
            entries, refused = entries + batch, None
        return entries

    async def _try(self, situation: Situation, effect: Effect) -> bool:
        """False if GitHub refused what need not hold up the rest. The journal then remembers what is done."""
        try:
            await self._take(situation, effect)
        except GitHubError as error:
            # Whether we may answer a command in a locked thread shows only when we try.
            locked = situation.thread.locked and error.status == HTTPStatus.FORBIDDEN
            minor = isinstance(effect, React | Label | Delete) and error.status in _REFUSALS
            if error.transient or not (locked or minor):
                raise
            log.warning("a write was refused", extra={"subject": str(self.ref), "error": str(error)})
            return isinstance(effect, React | Delete)
        return True

    async def _take(self, situation: Situation, effect: Effect) -> None:
        thread, repository, engine = situation.thread, self.repository, self.journal.engine
        match effect:
            case Say(text, marker, under):
                await repository.comment(thread, stamp(fit(text), marker), reply_to=under)
            case Edit(comment, text, marker):
                await repository.edit(thread, comment, stamp(fit(text), marker))
            case Delete(comment):
                await repository.delete(thread, comment)
            case React(comment):
                await repository.react(thread, comment, DONE)
            case Label(name, present):
                await (repository.add_label if present else repository.remove_label)(thread, name)
            case MarkSolved(url):
                await asyncio.to_thread(self.store.mark_solved, self.ref, url)
            case Forget():
                await asyncio.to_thread(self.store.forget, self.ref)
            case Keep(draft):
                await asyncio.to_thread(Drafts(engine).keep, draft)
            case Discard():
                await asyncio.to_thread(Drafts(engine).discard, self.ref)
            case Correct(feedback):
                await asyncio.to_thread(FeedbackStore(engine).note, feedback)
            case Probe():
                answer = await self._start(effect)
                await self._take(situation, Say(answer, Marker(command=effect.command), effect.under))

    async def _start(self, probe: Probe) -> str:
        if self.probes is None:
            return wording.NO_PROBES
        installation = self.repository.installation_id
        return await self.probes.start(
            self.ref, installation, probe.triage, command_id=probe.command, check=probe.check
        )


def _amended(entries: list[Entry], refused: Effect | None) -> list[Entry]:
    """The entry of a label or a comment that GitHub refused becomes a silence."""
    for place, entry in enumerate(entries):
        if refused and entry.reply and isinstance(refused, Label) == (entry.action == "labelled"):
            reason = "label-refused" if isinstance(refused, Label) else "locked"
            silence = entry.model_copy(update={"action": "silent", "reason": reason, "reply": None})
            return [*entries[:place], silence, *entries[place + 1 :]]
    return entries


def _repeats(situation: Situation, entry: Entry) -> bool:
    """Every event on a thread ends in an entry. The journal keeps those that tell something new."""
    if entry.action not in ("silent", "dry-run"):
        return False
    alike = (old for old in situation.history if (old.automatic, old.url) == (entry.automatic, entry.url))
    last = next(alike, None)
    return last is not None and all(getattr(last, key) == getattr(entry, key) for key in _TELLING)
