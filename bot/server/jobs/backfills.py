"""Reads a repository's history and project in a process of its own: a busy thread would starve the webhook."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable

from bot.conversation.commands.replay import replayer
from bot.github import GitHub, GitHubError, RateLimited
from bot.github.backfill import backfill
from bot.repositories.data import RepositoryData
from bot.repositories.identity import open_to_index
from bot.settings import Settings, load_settings
from bot.settings.base import PREFIX
from bot.state.opening import open_index
from bot.triage.projects import sync_project
from knowledge.base import UserError

# How long a repository that was just removed or made private can go on being indexed as it was.
_CHECK_SECONDS = 1
# Half the server's share of a busy core. At the usual 10, a loaded machine would hardly let it run.
_NICENESS = 3
# Starting again costs a process. For a longer wait it is worth that, since other repositories' backfills can run.
_PATIENCE_SECONDS = 20
_PROJECT_ONLY = "--project-only"
_WAIT_STATUS = 75  # the process ends with this, after a line with the seconds to wait


class BackfillError(Exception):
    """The backfill did not finish. The next one resumes where it stopped."""


async def run_backfill(
    settings: Settings, repository: str, *, threads: bool, outdated: Callable[[], Awaitable[bool]]
) -> None:
    # -P keeps the working folder off the child's import path.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, repository, *(() if threads else (_PROJECT_ONLY,))),
        env={**os.environ, f"{PREFIX}DATA": str(settings.data)},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    assert process.stderr
    output = asyncio.create_task(process.stderr.read())
    try:
        while (await asyncio.wait([output], timeout=_CHECK_SECONDS))[1]:
            if await outdated():
                raise BackfillError("The repository was removed, renamed or changed its visibility.")
        if await process.wait():
            last_line = output.result().decode(errors="replace").strip().rpartition("\n")[2]
            if process.returncode == _WAIT_STATUS:
                raise RateLimited("The backfill has reached GitHub's rate limit.", seconds=float(last_line))
            raise BackfillError(last_line or f"The process ended with status {process.returncode}.")
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def _exit_with_server() -> None:
    """The server holds the other end of stdin, which closes however it dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


async def _index(name: str, *, threads: bool) -> None:
    settings = load_settings()
    async with GitHub.connect(settings, patience=_PATIENCE_SECONDS) as github:
        data = RepositoryData(open_index(settings), settings)
        repository = await open_to_index(github, data, name, may_show=False)
        if data.fetching and repository.clone_url:  # first, since the threads may take hours
            await sync_project(data.fetching, repository, data.index)
        if threads:
            await backfill(repository, data.index, before_saving=replayer(github, repository, data.store, data.journal))


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(_NICENESS)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    try:
        asyncio.run(_index(sys.argv[1], threads=_PROJECT_ONLY not in sys.argv[2:]))
    except (GitHubError, UserError) as error:
        if isinstance(error, RateLimited) and error.seconds:
            print(error.seconds, file=sys.stderr)
            sys.exit(_WAIT_STATUS)
        sys.exit(str(error))
