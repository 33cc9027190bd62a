"""Changes everything that is stored under a repository's name, wherever it is kept."""

import logging
from asyncio import to_thread
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.probe import Probes
from bot.state.journal import Journal
from bot.state.watchlist import Watchlist
from indexer.storage.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RepositoryData:
    """The watchlist changes last, so that the next catch-up finishes a change that was cut short."""

    store: Store
    journal: Journal
    probes: Probes
    watchlist: Watchlist

    async def remove(self, name: str) -> None:
        for part in (self.store, self.journal, self.probes, self.watchlist):
            await to_thread(part.remove_repository, name)
        log.info("removed a repository's data", extra={"repository": name})

    async def rename(self, old: str, new: str) -> None:
        for part in (self.store, self.journal, self.probes, self.watchlist):
            await to_thread(part.rename_repository, old, new)
        log.info("followed a repository's new name", extra={"repository": new, "previous_name": old})

    async def hide(self, name: str, repository_id: int | None) -> None:
        """Under its earlier name too, since the delivery of a renaming may be late."""
        await to_thread(self.watchlist.set_checkpoint, "hiding", datetime.now(UTC))
        for each in {name, *await to_thread(self.watchlist.names_of, repository_id)}:
            await self.set_private(each, True)

    async def set_private(self, name: str, private: bool) -> None:
        for part in (self.store, self.journal, self.watchlist):
            await to_thread(part.set_private, name, private)
