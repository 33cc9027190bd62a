"""Asks after every stored thread and comment, since no list of changes names what was deleted or transferred."""

from asyncio import to_thread
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus

from bot.github import Repository, ThreadGone, ThreadMoved
from bot.github.api import PAGE
from bot.github.errors import BudgetSpent, ignoring
from bot.github.posts import Standing, is_from, look_up, ref_of
from bot.repositories.data import RepositoryData
from indexer.features.embedding import ModelUnavailable
from indexer.storage.store import Store
from indexer.threads import MARKER_OPENING, Post, Thread

_REACHED = "present"  # a cursor: the last number asked after, while a pass is unfinished
_BEGAN = "recheck-began"  # a cursor: when the last pass did


def is_due(store: Store, name: str, since: datetime) -> bool:
    """Unless a whole pass has been made since then."""
    began = store.cursor(name, _BEGAN)
    return not began or datetime.fromisoformat(began) < since or bool(store.cursor(name, _REACHED))


async def recheck_threads(repository: Repository, data: RepositoryData) -> int:
    """Rereads the threads that changed, drops those that left, and counts the latter.

    It goes on from where the last call's requests ended. Anonymously, each issue is read whole.
    """
    name, store = repository.name, data.store
    reached: int | None = int(await to_thread(store.cursor, name, _REACHED) or 0)
    if not reached:
        await to_thread(store.set_cursor, name, _REACHED, "0")
        await to_thread(store.set_cursor, name, _BEGAN, datetime.now(UTC).isoformat())
    stored = await to_thread(store.threads, name, above=reached)
    pages = _pages(thread for thread in stored if is_from(thread, repository.web_url))
    dropped = 0
    try:
        with suppress(BudgetSpent):
            while page := await to_thread(next, pages, None):
                nodes = await look_up(
                    repository.api, [post.node_id or "" for thread in page for post in _posts(thread)]
                )
                for thread in page:
                    if not _stands(thread, nodes, repository):
                        dropped += await _reread(thread, repository, data)
                    reached = thread.number or reached
            reached = None
    finally:
        await to_thread(store.set_cursor, name, _REACHED, "" if reached is None else str(reached))
    return dropped


def _posts(thread: Thread) -> list[Post]:
    """Of our own comments no words are stored."""
    return [thread, *(one for one in thread.comments if one.node_id and not one.body.startswith(MARKER_OPENING))]


def _pages(threads: Iterable[Thread]) -> Iterator[list[Thread]]:
    """As many threads as fit one request."""
    page: list[Thread] = []
    posts = 0
    for thread in threads:
        if page and posts + len(_posts(thread)) > PAGE:
            yield page
            page, posts = [], 0
        page.append(thread)
        posts += len(_posts(thread))
    if page:
        yield page


def _stands(thread: Thread, nodes: Mapping[str, Standing], repository: Repository) -> bool:
    for post in _posts(thread):
        node = nodes.get(post.node_id or "")
        if not node or (post.updated_at and node.updated_at > post.updated_at):
            return False
        if post is thread and (node.repository_id, node.number) != (repository.id, thread.number):
            return False
    return True


async def _reread(stored: Thread, repository: Repository, data: RepositoryData) -> bool:
    """Whether it has left. A missing node may also be an organisation's Discussion, so the thread itself decides."""
    ref = ref_of(stored)
    if stored.kind == "discussion" and repository.api.anonymous:
        return False
    with ignoring(HTTPStatus.FORBIDDEN):
        try:
            thread = await repository.thread(ref)
        except (ThreadGone, ThreadMoved):
            await data.remove_thread(ref)
            return True
        if replaced := bool(stored.id and stored.id != thread.id):  # it was an earlier repository's of this name
            await data.remove_thread(ref)
        elif repository.api.anonymous:  # who is not told what closed it
            thread = thread.model_copy(update={"fixed_by": stored.fixed_by, "duplicate_of": stored.duplicate_of})
        with suppress(ModelUnavailable):  # it is stored by then
            await to_thread(data.index.learn, thread)
        return replaced
    return False
