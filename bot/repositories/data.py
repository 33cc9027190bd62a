"""Changes everything that is stored under a repository's name, wherever it is kept."""

import logging
from asyncio import Lock, to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from bot.probe.store import ProbeStore
from bot.settings.project import ProjectSettings
from bot.state.journal import Journal
from bot.state.scrubbing import redact_afresh
from bot.state.watchlist import Watched, Watchlist
from bot.triage.projects import open_projects
from indexer.index import Index
from indexer.project import Projects
from indexer.threads import ThreadRef

log = logging.getLogger(__name__)


class RepositoryData:
    """The watchlist changes last, so that the next catch-up finishes a change that was cut short."""

    def __init__(self, index: Index, settings: ProjectSettings) -> None:
        self.index, self.store = index, index.store
        self.journal, self.watchlist = Journal(index.engine), Watchlist(index.engine)
        redact_afresh(index.engine)  # new tables are marked as clean while they are empty
        self.fetching = open_projects(settings)
        self.projects = self.fetching or Projects(settings.projects_folder)  # those fetched before it was turned off
        self.following = Lock()
        self._probes = ProbeStore(index.engine)

    async def names_of(self, repository_id: int | None) -> set[str]:
        """In lower case. After a renaming that is not yet followed, an old one."""
        watched = await to_thread(self.watchlist.names_of, repository_id)
        stored = await to_thread(self.store.homes) if repository_id else {}
        return {name.lower() for name in watched} | {name for name, id in stored.items() if id == repository_id}

    async def holds(self, name: str) -> bool:
        return name.lower() in await to_thread(self.store.homes) or bool(await to_thread(self.watchlist.get, name))

    async def remove(self, name: str) -> None:
        for part in (self.store, self.journal, self._probes):
            await to_thread(part.remove_repository, name)
        await to_thread(self.projects.remove, name)
        await to_thread(self.watchlist.remove_repository, name)
        log.info("removed a repository's data", extra={"repository": name})

    async def remove_thread(self, ref: ThreadRef) -> None:
        await to_thread(self.store.remove, ref)
        await to_thread(self.journal.remove_thread, ref)

    async def rename(self, old: str, new: str) -> None:
        for part in (self.store, self.journal, self._probes):
            await to_thread(part.rename_repository, old, new)
        await to_thread(self.projects.rename, old, new)
        await to_thread(self.watchlist.rename_repository, old, new)
        log.info("followed a repository's new name", extra={"repository": new, "previous_name": old})

    async def hide(self, name: str, repository_id: int | None) -> None:
        """Under its earlier name too, since the delivery of a renaming may be late."""
        await to_thread(self.watchlist.set_checkpoint, "hiding", datetime.now(UTC))
        for each in {name.lower(), *await self.names_of(repository_id)}:
            await self.set_private(each, True)

    async def show(self, name: str, hiding: datetime | None) -> bool:
        """`hiding` is that checkpoint from before GitHub said "public". False if a later hiding may know better."""

        def overtaken() -> bool:
            return hiding != self.watchlist.checkpoint("hiding")

        await to_thread(self.store.set_private, name, False, unless=overtaken)
        for part in (self.journal, self.watchlist, self.projects):
            if not await to_thread(overtaken):
                await to_thread(part.set_private, name, False)
        return not await to_thread(overtaken)

    async def set_private(self, name: str, private: bool) -> None:
        """The project comes last here, since a fetch under way holds it up."""
        for part in (self.store, self.journal, self.watchlist, self.projects):
            await to_thread(part.set_private, name, private)

    async def has_changed(self, before: Watched) -> bool:
        """Whether the name has since been given up, passed on, hidden or shown."""
        now = await to_thread(self.watchlist.get, before.repository)
        return not now or (now.repository_id, now.private) != (before.repository_id, before.private)

    @asynccontextmanager
    async def storing(self, before: Watched) -> AsyncIterator[None]:
        """Around work that stores what it read earlier. A hiding, renaming or removal that overtook it is repeated."""
        try:
            yield
        finally:
            if await self.has_changed(before):
                async with self.following:
                    await self._repeat_change(before)

    async def _repeat_change(self, before: Watched) -> None:
        name = before.repository
        after = await to_thread(self.watchlist.get, name)
        owner = after.repository_id if after else await to_thread(self.store.github_id, name)
        if before.repository_id and owner not in (None, before.repository_id):
            # The name has passed to another repository, whose private cases must now each prove to be its own.
            await to_thread(self.store.identify, name, None)
            if after is None:
                return
        if after is None and (names := await to_thread(self.watchlist.names_of, before.repository_id)):
            after = await to_thread(self.watchlist.get, names[0])
        renamed = after and after.repository.lower() != name.lower()
        if after is None:
            await self.remove(name)
        elif after.private and (renamed or not before.private):
            await self.set_private(name, True)
        if after and renamed:
            await self.rename(name, after.repository)
