"""Which release of a repository first held a merged pull request or a commit."""

import math
import re
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote

from cachetools import TLRUCache

from bot.github.addresses import repository_path
from bot.github.api import PAGE
from bot.github.errors import ignoring
from bot.github.repository import Repository
from indexer.cases import Match

FRESH_SECONDS = 900  # how long "in no release yet" is believed; a release, once found, stays
MOST_RELEASES = 500  # read back from the newest; a project that releases every commit has thousands
MOST_COMPARED = 6  # releases of older branches may come between a merge and the release that has it
REMEMBERED = 5000

_CHANGE = re.compile(r"/(?P<repository>[\w.-]+/[\w.-]+)/(?:pull/(?P<pull>\d+)|commit/(?P<commit>[\da-f]{7,40}))$")


class Shipped(NamedTuple):
    release: str | None = None  # its tag, without a leading v
    unreleased: bool = False  # the repository makes releases, and has made none since the change was merged


class _Release(NamedTuple):
    published: datetime
    tag: str


class Releases:
    """Remembers its answers, for every repository of a process."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._known: TLRUCache[tuple[int, str], Shipped] = TLRUCache(
            REMEMBERED, lambda _, shipped, now: math.inf if shipped.release else now + FRESH_SECONDS, clock
        )

    async def completed(self, repository: Repository, matches: Sequence[Match]) -> tuple[Match, ...]:
        """The matches, with the release of each fix that is a change to this repository."""
        return tuple([await self._complete(repository, match) for match in matches])

    async def _complete(self, repository: Repository, match: Match) -> Match:
        fix = match.case.resolution
        change = fix and _CHANGE.search(fix.change or fix.url)
        if not fix or not change or change["repository"].lower() != repository.name.lower():
            return match
        if (shipped := self._known.get(key := (repository.id, change[0]))) is None:
            shipped = self._known[key] = await _look_up(repository, change)
        if shipped == Shipped():
            return match  # a milestone or a comment may have named the release
        case = match.case.model_copy(update={"resolution": fix.model_copy(update=shipped._asdict())})
        return match.model_copy(update={"case": case})


async def _look_up(repository: Repository, change: re.Match[str]) -> Shipped:
    with ignoring(403, 404, 422):  # the number is an issue's, the commit is gone, or a permission is withheld
        if change["pull"]:
            pull = await repository.request("GET", f"pulls/{change['pull']}")
            commit, merged = pull["merge_commit_sha"], pull["merged_at"]
        else:
            found = await repository.request("GET", f"commits/{change['commit']}")
            commit, merged = found["sha"], found["commit"]["committer"]["date"]
        if merged and (later := await _published_since(repository, datetime.fromisoformat(merged))) is not None:
            for release in later[:MOST_COMPARED]:
                if await _holds(repository, release.tag, commit, change["pull"]):
                    return Shipped(re.sub(r"^v(?=\d)", "", release.tag))
            return Shipped(unreleased=not later)  # a later one may have it as a copy that does not say so
    return Shipped()


async def _published_since(repository: Repository, since: datetime) -> list[_Release] | None:
    """Oldest first. None where the repository makes no releases, or has made too many since."""
    later: list[_Release] = []
    read = earlier = 0
    async for release in repository.api.items(f"{repository_path(repository.name)}/releases"):
        read += 1
        if _is_final(release):
            published = datetime.fromisoformat(release["published_at"])
            if published < since:
                earlier += 1
            else:
                later.append(_Release(published, release["tag_name"]))
        # The list is in order of the tagged commits, so a few of older branches may stand before a later release.
        if earlier >= MOST_COMPARED or read == MOST_RELEASES:
            break
    return sorted(later) if earlier or (later and read < MOST_RELEASES) else None


def _is_final(release: Any) -> bool:
    return bool(release["published_at"]) and not release["draft"] and not release["prerelease"]


async def _holds(repository: Repository, tag: str, commit: str, pull: str | None) -> bool:
    """The commit itself, or a cherry-picked copy that names it or its pull request."""
    path = f"{repository_path(repository.name)}/compare/{commit}...{quote(tag, safe='')}"
    comparison, _ = await repository.api.page(path, per_page=PAGE)
    if comparison["status"] in ("ahead", "identical"):
        return True
    messages = [each["commit"]["message"] for each in comparison["commits"]]
    naming = [
        message
        for message in messages
        if f"(cherry picked from commit {commit})" in message or (pull and f"(#{pull})" in message.partition("\n")[0])
    ]
    return bool(naming) and not naming[-1].startswith("Revert")
