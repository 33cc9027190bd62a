"""Handles one thread's event with the server's own reconciler, less what that remembers."""

import asyncio
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import ClassVar

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_exponential

from bot.action.ledger import RunLedger
from bot.conversation import Reconciler
from bot.github import GitHub, GitHubError, NotInstalled, Repository
from bot.github.errors import ignoring
from bot.repositories.data import RepositoryData
from bot.repositories.identity import follow
from bot.settings import Settings
from bot.settings.conversation import Mode
from bot.state.journal import Entry, Journal
from bot.state.marker import read_marker
from bot.triage.answer import Consultation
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

    async def may_reply(self, repository: Repository, ref: ThreadRef, cap: int, *, claim: bool = True) -> bool:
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


@dataclass(frozen=True)
class ThreadEvent:
    github: GitHub
    settings: Settings
    ref: ThreadRef
    repository_id: int | None
    opened: bool
    ledger: RunLedger | None  # None with no language model
    consultations: list[Consultation] = field(default_factory=list)  # what this run has asked it

    async def handle(self, index: Index) -> list[Entry]:
        """No queue will try again, so this does."""
        github, settings, ref, ledger = self.github, self.settings, self.ref, self.ledger
        data = RepositoryData(index, settings)
        homes = await asyncio.to_thread(index.store.homes)
        if homes and not (self.repository_id and homes.get(ref.repository.lower()) == self.repository_id):
            with ignoring(HTTPStatus.NOT_FOUND), suppress(NotInstalled):
                await follow(github, data, await github.repository(ref.repository), ref.repository)
        problem = ledger and ledger.problem
        if problem:  # As with a spent budget, the rules decide, and what the model said before still stands.
            settings = settings.model_copy(update={"llm_daily_tokens": 0})
        memory, on_consulted = RunMemory(data.journal, self.opened), self.consultations.append
        reconciler = Reconciler(github, index, data.journal, settings, memory=memory, on_consulted=on_consulted)
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, GitHubError) and error.transient),
            stop=stop_after_attempt(settings.github_attempts),
            wait=wait_exponential(multiplier=settings.github_backoff * _SETTLING),
            reraise=True,
        )
        with ledger.lent_to(index.engine) if ledger else nullcontext():
            entries: list[Entry] = await retrying(reconciler.reconcile, ref)
        unasked = {"note": f"The language model was not asked. {problem}"}
        return [entry.model_copy(update=unasked) if problem and entry.note else entry for entry in entries]
