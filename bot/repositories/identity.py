"""Data belongs to a repository's ID. It is stored by name, so each name is settled before it is used."""

import logging
from asyncio import to_thread
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from itertools import islice

from bot.github import GitHub, NotInstalled, Repository, ThreadGone, ThreadMoved
from bot.github.errors import ignoring
from bot.github.posts import is_from, look_up, ref_of
from bot.repositories.data import RepositoryData
from indexer.threads import Thread

log = logging.getLogger(__name__)

_SAMPLE = 100  # threads that tell whose the data is, where an earlier release stored no ID: one request
_READ_WHOLE = 3  # of those, where GraphQL is closed or knows none of them


async def follow(github: GitHub, data: RepositoryData, repository: Repository, asked_for: str) -> None:
    """Afterwards, the repository's name holds all of its data and nobody else's.

    `asked_for` is the name by which GitHub gave it. Another repository's data under either name goes to that
    repository's present name, or is removed if it is nowhere to be found.
    """
    async with data.following:
        await _follow(github, data, repository, asked_for)


async def open_to_index(github: GitHub, data: RepositoryData, name: str, *, may_show: bool = True) -> Repository:
    """With its name and privacy settled. Without `may_show`, a hidden repository's cases are never made public."""
    repository = await github.repository(name, or_public=True)
    await follow(github, data, repository, name)
    if may_show or repository.private:
        await data.set_private(repository.name, repository.private)
    return repository


async def _follow(github: GitHub, data: RepositoryData, repository: Repository, asked_for: str) -> None:
    own = repository.name.lower()
    names = {own, asked_for.lower(), *await data.names_of(repository.id)}
    owners = {name: await _owner(data, name, repository) for name in sorted(names) if await data.holds(name)}
    strangers = {name: owner for name, owner in owners.items() if owner != repository.id}
    for name, owner in strangers.items():
        log.warning("%s is now another repository, so what was stored of the earlier one is taken away.", name)
        await (data.rename(name, _parked(owner)) if owner else data.remove(name))
    for name in owners.keys() - strangers.keys() - {own}:
        await data.rename(name, repository.name)
    await _identify(data, repository)
    for owner in set(filter(None, strangers.values())):
        if other := await _by_id(github, repository, owner):
            await _follow(github, data, other, _parked(owner))
            if other.private:
                await data.set_private(other.name, True)
        else:
            await data.remove(_parked(owner))


def _parked(repository_id: int) -> str:
    """Where data waits while its new name is cleared, as when two repositories swap. No account is called `_`."""
    return f"_/{repository_id}"


async def _identify(data: RepositoryData, repository: Repository) -> None:
    name = repository.name
    if await to_thread(data.store.github_id, name) != repository.id:
        await to_thread(data.store.identify, name, repository.id)
    if watched := await to_thread(data.watchlist.get, name):
        if watched.repository_id != repository.id:
            await to_thread(data.watchlist.identify, name, repository.id)
        if watched.repository != name:  # its case has changed
            await data.rename(watched.repository, name)


async def _owner(data: RepositoryData, name: str, repository: Repository) -> int | None:
    """Whose data is under this name. None: a repository that is gone."""
    if stored := await to_thread(data.store.github_id, name):
        return stored
    watched = await to_thread(data.watchlist.get, name)
    noted = watched and watched.repository_id
    if noted and noted != repository.id:
        return noted
    threads = await to_thread(_witnesses, data.store.threads(name), repository)
    homes = await _homes(repository, threads)
    confirmed = {number for number, home in homes.items() if home == repository.id}
    if threads and not confirmed and not noted:
        return next(iter(homes.values()), None)
    if not repository.private:  # Its cases are about to be shown, and an earlier release may have mixed in another's.
        await to_thread(data.store.remove_private, name, sparing=confirmed)
    return repository.id


def _witnesses(threads: Iterable[Thread], repository: Repository) -> list[Thread]:
    """A sample, and every private thread that would become public."""
    known = (thread for thread in threads if is_from(thread, repository.web_url))
    sample = list(islice(known, _SAMPLE))
    return sample if repository.private else sample + [thread for thread in known if thread.private]


async def _homes(repository: Repository, threads: list[Thread]) -> dict[int | None, int]:
    """By number, the ID of the repository that has the thread under that number, where that shows."""
    nodes = await look_up(repository.api, [thread.node_id or "" for thread in threads])
    homes = {
        thread.number: node.repository_id
        for thread in threads
        if (node := nodes.get(thread.node_id or "")) and node.repository_id and node.number == thread.number
    }
    readable = [thread for thread in threads if thread.kind == "issue" or not repository.api.anonymous]
    for thread in () if homes else readable[-_READ_WHOLE:]:
        with suppress(ThreadGone, ThreadMoved), ignoring(HTTPStatus.FORBIDDEN):
            if (await repository.thread(ref_of(thread))).id == thread.id:
                homes[thread.number] = repository.id
    return homes


async def _by_id(github: GitHub, neighbour: Repository, repository_id: int) -> Repository | None:
    with ignoring(HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND), suppress(NotInstalled):
        name = (await neighbour.api.get(f"/repositories/{repository_id}"))["full_name"]
        found = await github.repository(name, or_public=True)
        return found if found.id == repository_id else None
    return None
