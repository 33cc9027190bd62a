"""Reads `solved` and `forget` from threads, for a database that never saw them run.

That is a new one, a restored one, or the Action's, whose events work on a copy that is thrown away.
"""

from asyncio import to_thread
from collections.abc import Iterable
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import takewhile

from bot.conversation.commands.carry_out import chosen_fix
from bot.conversation.commands.pending import Order, orders_in
from bot.conversation.observe import Observer
from bot.conversation.situation import Conversation, about, points_at
from bot.github import GitHub, Repository
from bot.github.backfill import BeforeSaving
from bot.github.errors import ignoring
from bot.github.posts import ref_of
from bot.state.journal import Entry, Journal
from indexer.storage.store import Store
from indexer.threads import Thread


async def replay(talks: Iterable[Conversation], observer: Observer, store: Store, journal: Journal) -> list[Entry]:
    """Call it before the threads are saved. Its entries are for a caller that has run the pending commands."""
    unrecorded = await to_thread(lambda: [(talk, orders) for talk in talks if (orders := _unrecorded(talk, journal))])
    with ignoring(HTTPStatus.FORBIDDEN):  # only those who can write may ask who else can
        writers = await observer.maintainers_among(one.remark.comment for _, orders in unrecorded for one in orders)
        marked = [await to_thread(_mark, talk, orders, writers, store) for talk, orders in unrecorded]
        return [entry for entry in marked if entry]
    return []


def replayer(github: GitHub, repository: Repository, store: Store, journal: Journal) -> BeforeSaving:
    """For the batches of one backfill, which share what is learnt of who can write."""
    observer = Observer(repository)

    async def before_saving(threads: list[Thread]) -> None:
        threads = [one for one in threads if any("/diagnose" in comment.body.lower() for comment in one.comments)]
        if threads and not repository.api.anonymous:
            login = await github.login()
            await replay((Conversation.of(thread, login) for thread in threads), observer, store, journal)

    return before_saving


def _unrecorded(talk: Conversation, journal: Journal) -> list[Order]:
    """Those since the last one that the journal has, latest first, whoever gave them."""
    given = [order for remark in talk.remarks if not remark.was_edited for order in orders_in(remark)]
    if not (orders := [order for order in reversed(given) if order.command.verb in ("solved", "forget")]):
        return []
    ran = journal.entries(actions=["command", "dry-run"], repository=talk.thread.repository, number=talk.thread.number)
    return list(takewhile(lambda order: not any(points_at(one.url, order.remark.comment) for one in ran), orders))


def _mark(talk: Conversation, orders: list[Order], writers: set[str], store: Store) -> Entry | None:
    for remark, _, (verb, link) in orders:
        if remark.comment.author not in writers:
            continue
        if verb == "forget":
            store.forget(ref_of(talk.thread))
        elif (fix := chosen_fix(talk, remark, link)) and fix.html_url:
            store.mark_solved(ref_of(talk.thread), fix.html_url)
        else:
            continue
        ran = {"action": "command", "reason": verb, "url": remark.comment.html_url or ""}
        return Entry.model_validate(about(talk.thread, datetime.now(UTC)) | ran)
    return None
