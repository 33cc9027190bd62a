"""The run that alone changes the cached index."""

import asyncio
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

from bot.action.cache import note_refresh
from bot.conversation import Reconciler
from bot.conversation.commands.replay import replayer
from bot.github import GitHub, GitHubError, Repository
from bot.github.backfill import BeforeSaving, backfill
from bot.repositories.data import RepositoryData
from bot.repositories.identity import open_to_index
from bot.repositories.recheck import recheck_threads
from bot.settings import Settings
from bot.state.scrubbing import strike_retracted
from bot.triage.projects import sync_project
from indexer.features.embedding import ModelUnavailable
from indexer.index import Changes, Index

# This share of the requests is for the settings and for who gave commands, as much for rechecking the
# repository's threads, and as much again for those of all that it draws on.
_RESERVE = 0.1
_FOR_NOTES = 6  # requests, for those of 500 releases


class Refreshed(NamedTuple):
    changes: dict[str, Changes]  # by repository
    problems: list[str]
    dropped: int = 0  # threads that were deleted or transferred
    note: str | None = None  # why the project was not fetched, which fails no run


async def refresh(github: GitHub, index: Index, settings: Settings, name: str, max_requests: int) -> Refreshed:
    """Read what changed in the repository and those that it draws on. What does not fit is left to the next run."""
    reserve = int(max_requests * _RESERVE)
    data = RepositoryData(index, settings)
    repository = (await open_to_index(github, data, name)).limited(reserve)
    config = await Reconciler(github, index, data.journal, settings).notice(repository)
    await asyncio.to_thread(note_refresh, index, repository.name)  # first, or one that fails is asked for without end
    others = config.file.also_search
    # The repository's own threads matter most, so it gets as many requests as all the others together.
    share = (max_requests - reserve - 2) // (2 * len(others) or 1)
    own_share = share * (len(others) or 1) - reserve * (1 + bool(others)) - _FOR_NOTES
    done = Refreshed({}, [*config.problems, *config.warnings])
    await _read(repository.limited(own_share), index, done, replayer(github, repository, data.store, data.journal))
    dropped = await recheck_threads(repository.limited(reserve), data)
    for other in others:
        try:
            drawn_on = await open_to_index(github, data, other)
            await _read(drawn_on.limited(share - 1), index, done)
            dropped += await recheck_threads(drawn_on.limited(reserve // len(others)), data)
        except GitHubError as error:
            done.problems.append(f"also_search: {error}")
            if error.status == HTTPStatus.NOT_FOUND:  # Every workflow of the repository can read the cache.
                await data.remove(other)
    await asyncio.to_thread(strike_retracted, index.engine)
    if data.fetching and repository.clone_url:
        with suppress(ModelUnavailable):  # `_read` has said so
            await sync_project(data.fetching, repository.limited(_FOR_NOTES), index)
    return done._replace(dropped=dropped, note=data.fetching.problem(repository.name) if data.fetching else None)


async def _read(repository: Repository, index: Index, done: Refreshed, replay: BeforeSaving | None = None) -> None:
    try:
        done.changes[repository.name] = await backfill(repository, index, before_saving=replay)
    except ModelUnavailable as error:  # the threads are stored, and the next refresh embeds them
        if str(error) not in done.problems:
            done.problems.append(str(error))
