"""Brings a repository's issues and Discussions from GitHub into the index, from where the last run stopped."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from bot.github import GitHubError, Repository
from bot.github.errors import BudgetSpent
from bot.github.history import History, discussion_history, issue_history
from indexer.cases import Changes
from indexer.index import Index
from indexer.threads import Thread

log = logging.getLogger(__name__)

BATCH = 100  # one page of issues, which is all that a killed run has to read again
CURSORS = _ANONYMOUS, _ISSUES, _DISCUSSIONS = "issues-anonymous", "issues", "discussions"

BeforeSaving = Callable[[list[Thread]], Awaitable[None]]


class _Source(NamedTuple):
    history: Callable[[datetime | None], History]
    cursors: tuple[str, ...]  # reading starts at the latest of these, and moves the first


async def backfill(
    repository: Repository,
    index: Index,
    *,
    before_saving: BeforeSaving | None = None,
    progress: Callable[[int], None] | None = None,
    embedding_progress: Callable[[int], None] | None = None,
) -> Changes:
    """Index what changed since the last run. The caller has settled whose data is under the name.

    The two progress callbacks get counts of threads as they are stored, and then as they are embedded.
    If the repository's requests are limited it finishes with what it has, and the next run goes on from there.
    """
    name, store = repository.name, index.store
    changes = Changes()
    with suppress(BudgetSpent):
        for history, cursors in _sources(repository):
            marks = [await asyncio.to_thread(store.cursor, name, cursor) for cursor in cursors]
            since = max(map(datetime.fromisoformat, filter(None, marks)), default=None)
            async for threads, reached in _batches(history(since)):
                if before_saving:
                    await before_saving(threads)
                changes += await asyncio.to_thread(index.save, threads)
                await asyncio.to_thread(store.set_cursor, name, cursors[0], reached.isoformat())
                if progress:
                    progress(len(threads))
    # Only now is the repository's template known; embedding batch by batch would do most threads twice.
    await asyncio.to_thread(index.refresh, progress=embedding_progress)
    return changes


def _sources(repository: Repository) -> Iterator[_Source]:
    anonymous = repository.api.anonymous
    if anonymous:
        log.warning("Without a token, GitHub allows few requests and hides Discussions and closing pull requests.")
    if repository.has_issues:
        # An anonymous run has a cursor of its own, so that the next one with a token fills in what was hidden.
        cursors = (_ANONYMOUS, _ISSUES) if anonymous else (_ISSUES,)
        yield _Source(partial(issue_history, repository.issues), cursors)
    if repository.has_discussions and not anonymous:
        yield _Source(partial(discussion_history, repository.discussions), (_DISCUSSIONS,))


async def _batches(history: History) -> AsyncIterator[tuple[list[Thread], datetime]]:
    """Batches of threads, each with the time it reaches. What was read before a failure is handed over first."""
    batch: list[Thread] = []
    reached = failure = None
    try:
        async for thread, reached in history:
            batch += [thread] if thread else []
            if len(batch) == BATCH:
                yield batch, reached
                batch = []
    except GitHubError as error:
        failure = error
    if reached:
        yield batch, reached
    if failure:
        raise failure
