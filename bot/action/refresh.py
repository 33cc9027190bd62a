"""The run that alone changes the cached index."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from bot.action.cache import note_refresh
from bot.action.departed import drop_departed
from bot.conversation import Reconciler
from bot.conversation.commands.carry_out import chosen_fix
from bot.conversation.situation import Conversation
from bot.github import GitHub, GitHubError, Repository
from bot.github.backfill import backfill
from bot.github.errors import BudgetSpent
from bot.settings import Settings
from bot.state.journal import Journal
from indexer.features.embedding import ModelUnavailable
from indexer.index import Changes, Index
from indexer.storage.store import Store
from indexer.threads import ThreadRef

# This share of the requests is for the settings and for who gave commands, and as much for finding deleted threads.
_RESERVE = 0.1


class Refreshed(NamedTuple):
    changes: dict[str, Changes]  # by repository
    problems: list[str]
    dropped: int = 0  # threads that were deleted or transferred


async def refresh(github: GitHub, index: Index, settings: Settings, name: str, max_requests: int) -> Refreshed:
    """Read what changed in the repository and those that it draws on. What does not fit is left to the next run."""
    reserve = int(max_requests * _RESERVE)
    repository = (await github.repository(name)).limited(reserve)
    config = await Reconciler(github, index, Journal(index.engine), settings).notice(repository)
    await asyncio.to_thread(note_refresh, index, repository.name)  # first, or one that fails is asked for without end
    others = config.file.also_search
    # The repository's own threads matter most, so it gets as many requests as all the others together.
    share = (max_requests - reserve - 2) // (2 * len(others) or 1)
    done = Refreshed({}, [*config.problems, *config.warnings])
    dropped = await drop_departed(repository.limited(reserve), index.store)
    try:
        await _read(github, index, name, share * (len(others) or 1) - reserve, done)
    finally:
        with suppress(BudgetSpent):
            await _replay_commands(repository, index.store, await github.login())
    for other in others:
        try:
            await _read(github, index, other, share, done)
        except GitHubError as error:
            done.problems.append(f"also_search: {error}")
    return done._replace(dropped=dropped)


async def _read(github: GitHub, index: Index, name: str, requests: int, done: Refreshed) -> None:
    try:
        done.changes[name] = await backfill(github, index, name, max_requests=requests)
    except ModelUnavailable as error:  # the threads are stored, and the next refresh embeds them
        if str(error) not in done.problems:
            done.problems.append(str(error))


async def _replay_commands(repository: Repository, store: Store, login: str) -> None:
    """`solved` and `forget` ran on a copy of the index that was thrown away. They are still in their threads."""
    may_write: dict[str, bool] = {}
    for talk in await asyncio.to_thread(_with_commands, store, repository.name, login):
        ref = ThreadRef.model_validate(talk.thread.model_dump(include=set(ThreadRef.model_fields)))
        given = [(remark, command) for remark in talk.remarks for command in remark.said.commands]
        for remark, command in reversed(given):
            author = remark.comment.author
            if command.verb not in ("solved", "forget") or remark.was_edited or author is None:
                continue
            if author not in may_write:
                may_write[author] = await repository.can_write(author)
            if not may_write[author]:
                continue
            if command.verb == "forget":
                # Removed, not marked: if the thread changes it is read again, and a later `solved` is seen.
                await asyncio.to_thread(store.remove, ref)
                break
            if (fix := chosen_fix(talk, remark, command.argument)) and fix.html_url:
                await asyncio.to_thread(store.mark_solved, ref, fix.html_url)
                break


def _with_commands(store: Store, repository: str, login: str) -> list[Conversation]:
    return [
        Conversation.of(thread, login)
        for thread in store.threads(repository)
        if any("/diagnose" in comment.body.lower() for comment in thread.comments)
    ]
