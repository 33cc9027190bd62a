"""Reads `solved` and `forget` from threads, for a database that never saw them run.

That is a new one, a restored one, or the Action's, whose events work on a copy that is thrown away.
"""

from asyncio import to_thread
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus

from bot.conversation.commands.carry_out import chosen_fix
from bot.conversation.commands.pending import Order, orders_in
from bot.conversation.observe import Observer
from bot.conversation.situation import Conversation, about, points_at
from bot.github import GitHub, Repository
from bot.github.errors import ignoring
from bot.github.posts import ref_of
from bot.state.journal import Entry, Journal
from indexer.storage.store import Store
from indexer.threads import Thread


@dataclass(frozen=True)
class Replay:
    github: GitHub
    repository: Repository
    store: Store
    journal: Journal

    async def __call__(self, threads: Sequence[Thread]) -> list[Entry]:
        """Call it before the threads are saved. Its entries are for a caller that has run the pending commands."""
        threads = [one for one in threads if any("/diagnose" in comment.body.lower() for comment in one.comments)]
        if not threads or self.repository.api.anonymous:
            return []
        unrecorded = await to_thread(self._unrecorded, threads, await self.github.login())
        with ignoring(HTTPStatus.FORBIDDEN):  # only those who can write may ask who else can
            given = (order.remark.comment for talk in unrecorded for order in _marking(talk))
            maintainers = await Observer(self.repository).maintainers_among(given)
            return [entry for talk in unrecorded if (entry := await to_thread(self._mark, talk, maintainers))]
        return []

    def _unrecorded(self, threads: Sequence[Thread], login: str) -> list[Conversation]:
        """Those whose latest such command the journal lacks."""
        talks = (Conversation.of(thread, login) for thread in threads)
        return [talk for talk in talks if (last := next(_marking(talk), None)) and not self._has_run(talk, last)]

    def _has_run(self, talk: Conversation, order: Order) -> bool:
        ref = ref_of(talk.thread)
        entries = self.journal.entries(actions=["command", "dry-run"], repository=ref.repository, number=ref.number)
        return any(points_at(entry.url, order.remark.comment) for entry in entries)

    def _mark(self, talk: Conversation, maintainers: set[str]) -> Entry | None:
        for order in _marking(talk):
            comment, (verb, link) = order.remark.comment, order.command
            if comment.author not in maintainers:
                continue
            if self._has_run(talk, order):
                break
            if verb == "forget":
                self.store.forget(ref_of(talk.thread))
            elif (fix := chosen_fix(talk, order.remark, link)) and fix.html_url:
                self.store.mark_solved(ref_of(talk.thread), fix.html_url)
            else:
                continue
            ran = {"action": "command", "reason": verb, "url": comment.html_url or ""}
            return Entry.model_validate(about(talk.thread, datetime.now(UTC)) | ran)
        return None


def _marking(talk: Conversation) -> Iterator[Order]:
    """Latest first, whoever gave them."""
    orders = [order for remark in talk.remarks if not remark.was_edited for order in orders_in(remark)]
    return (order for order in reversed(orders) if order.command.verb in ("solved", "forget"))
