"""Handles one thread's event with the server's own reconciler, less what that remembers."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import ClassVar

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from bot.conversation import Reconciler
from bot.github import GitHub, GitHubError, NotInstalled, Repository
from bot.github.errors import ignoring
from bot.repositories.data import RepositoryData
from bot.repositories.identity import follow
from bot.settings import Settings
from bot.settings.conversation import Mode
from bot.state.journal import Entry, Journal
from bot.state.marker import read_marker
from indexer.index import Index
from indexer.threads import Comment, ThreadRef

# A comment that GitHub answered with 502 may still appear, so the thread is left alone for this many back-offs.
_SETTLING = 10


@dataclass(frozen=True)
class RunMemory:
    """Runs for different threads cannot all write one cache, so learning is left to the refresh."""

    journal: Journal
    opened: bool  # the event is the thread's opening
    lasts: ClassVar[bool] = False

    async def new_since(self, repository: Repository, mode: Mode) -> datetime:
        """A thread's opening shows that it is new. For later events, the last refresh knows the mode's age."""
        if self.opened:
            return datetime.min.replace(tzinfo=UTC)
        return await asyncio.to_thread(self.journal.first_seen, repository.name, "mode", mode)

    async def may_reply(self, repository: Repository, ref: ThreadRef, cap: int) -> bool:
        """From GitHub, where the other runs' replies are. Each Discussion active meanwhile may hold one."""
        login, count, time = await repository.login(), 0, datetime.now(UTC) - timedelta(hours=1)
        if repository.has_issues:
            since = f"{time:%Y-%m-%dT%H:%M:%SZ}"
            async for item in repository.api.items(f"{repository.issues.path}/comments", since=since):
                comment = Comment.model_validate(item)
                marker = read_marker(comment, login)
                count += bool(marker and marker.is_unasked and comment.created_at and comment.created_at >= time)
        if repository.has_discussions:
            count += sum(change.number != ref.number for change in await repository.discussions.changed(time))
        return count < cap


async def handle_thread(
    github: GitHub, index: Index, settings: Settings, ref: ThreadRef, repository_id: int | None, *, opened: bool
) -> list[Entry]:
    """No queue will try again, so this does."""
    data = RepositoryData(index, settings)
    homes = await asyncio.to_thread(index.store.homes)
    if homes and not (repository_id and homes.get(ref.repository.lower()) == repository_id):
        with ignoring(HTTPStatus.NOT_FOUND), suppress(NotInstalled):
            await follow(github, data, await github.repository(ref.repository), ref.repository)
    reconciler = Reconciler(github, index, data.journal, settings, memory=RunMemory(data.journal, opened))
    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, GitHubError) and error.transient),
        stop=stop_after_attempt(settings.github_attempts),
        wait=wait_exponential(multiplier=settings.github_backoff * _SETTLING),
        reraise=True,
    )
    return await retrying(reconciler.reconcile, ref)
