"""What a reconciler must know beyond one thread. A server has its database for that, and the Action has to ask."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Protocol

from bot.github import Repository
from bot.settings.conversation import Mode
from bot.state.journal import Journal
from indexer.threads import ThreadRef


class Memory(Protocol):
    lasts: ClassVar[bool]  # what an event stores is there for the next, so learning and counting feedback pay

    async def new_since(self, repository: Repository, mode: Mode) -> datetime:
        """Threads opened before this are the backlog."""

    async def may_reply(self, repository: Repository, ref: ThreadRef, cap: int, *, claim: bool = True) -> bool:
        """Whether the hourly cap has room for an unasked comment. With `claim`, one is about to be posted if so."""


@dataclass(frozen=True)
class ServerMemory:
    journal: Journal
    backlog_grace: float
    lasts: ClassVar[bool] = True

    async def new_since(self, repository: Repository, mode: Mode) -> datetime:
        since = await asyncio.to_thread(self.journal.first_seen, repository.name, "mode", mode)
        return since - timedelta(seconds=self.backlog_grace)

    async def may_reply(self, repository: Repository, ref: ThreadRef, cap: int, *, claim: bool = True) -> bool:
        return await asyncio.to_thread(self.journal.claim_reply, ref, cap, take=claim)
