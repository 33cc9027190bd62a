"""What the pipeline may ask GitHub while it answers one thread, and whether what it cited still stands."""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import TypeVar

from bot.github import GitHub, Repository, ThreadGone, ThreadMoved
from bot.github.errors import ignoring
from bot.github.releases import Releases
from indexer.cases import Case, Match
from indexer.index import Index
from indexer.threads import Thread, ThreadRef

Result = TypeVar("Result")

_IMAGE_BYTES = 3_500_000  # what providers take, once it is encoded
_OUT_OF_SIGHT = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS)


@dataclass(frozen=True)
class LiveGitHub:
    """The methods that block are for any thread but that of the event loop which made it."""

    github: GitHub
    repository: Repository
    releases: Releases
    index: Index
    _public: dict[str, bool] = field(default_factory=dict)
    # A model's look-ups run under another loop, to which GitHub's connections do not belong.
    _loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)

    def is_public(self, repository: str) -> bool:
        return self._wait(self._is_public(repository.lower()))

    def with_releases(self, matches: Sequence[Match]) -> Sequence[Match]:
        return self._wait(self.releases.completed(self.repository, matches))

    def thread(self, number: int) -> Thread | None:
        return self._wait(_current(self.repository, ThreadRef(repository=self.repository.name, number=number)))

    def image(self, address: str) -> bytes | None:
        return self._wait(self.github.image(address, _IMAGE_BYTES))

    async def reread(self, cases: Sequence[Case]) -> bool:
        """Brings the cases' threads up to date in the index. False if one is no longer public."""
        for case in cases:
            at_home = case.repository.lower() == self.repository.name.lower()
            if case.repository and not (at_home or await self._is_public(case.repository.lower())):
                return False
            if case.number and case.kind in ("issue", "discussion") and case.url.startswith(self._web):
                ref = ThreadRef(repository=case.repository, number=case.number, kind=case.kind)
                home = self.repository if at_home else await self.github.repository(case.repository, or_public=True)
                if thread := await _current(home, ref):
                    await asyncio.to_thread(self.index.learn, thread)
                else:
                    await asyncio.to_thread(self.index.store.remove, ref)
        return True

    def _wait(self, work: Coroutine[object, object, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    @property
    def _web(self) -> str:
        return f"{self.github.addresses.web}/"

    async def _is_public(self, name: str) -> bool:
        if name not in self._public:
            public = False
            with ignoring(*_OUT_OF_SIGHT):
                found = await self.repository.request("GET", f"/repos/{name}")
                stored = await asyncio.to_thread(self.index.store.github_id, name)
                public = not found["private"] and stored in (None, found["id"])
            self._public[name] = public
        return self._public[name]


async def _current(repository: Repository, ref: ThreadRef) -> Thread | None:
    try:
        return await repository.thread(ref)
    except (ThreadGone, ThreadMoved):
        return None
