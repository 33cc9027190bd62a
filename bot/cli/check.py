"""`gpu-triage check`"""

import asyncio
from typing import Annotated

import typer
from sqlalchemy.exc import DBAPIError

from bot.cli.checkup import Note, examine
from bot.cli.console import printable, stderr
from bot.github import GitHub
from bot.github.addresses import repository_path
from bot.settings import Settings
from bot.state.opening import existing_index
from indexer.cases import Scope
from knowledge.base import UserError


def command(
    ctx: typer.Context,
    repository: Annotated[
        str | None, typer.Argument(metavar="[OWNER/REPO]", help="By default, all that the App is installed on.")
    ] = None,
) -> None:
    """Check the settings, credentials, permissions and fix files. Posts nothing, and exits 1 on a problem.

    Example: gpu-triage check example/project
    """
    if repository:
        repository_path(repository)
    if "problem" in asyncio.run(_report(ctx.obj, repository)):
        raise typer.Exit(1)


async def _report(settings: Settings, repository: str | None) -> set[str]:
    """Print each note as it comes, and return their levels."""
    async with GitHub.connect(settings, on_wait=stderr.print) as github:
        levels = {_show(await asyncio.to_thread(_database, settings))}
        if settings.llm:
            levels.add(_show(await asyncio.to_thread(_language_model, settings)))
        return levels | {_show(note) async for note in examine(github, settings, repository)}


def _show(note: Note) -> str:
    typer.echo(f"{note.level:8} {printable(note.text)}")
    return note.level


def _database(settings: Settings) -> Note:
    try:
        index = existing_index(settings)
    except DBAPIError as error:
        return Note("problem", f"The database cannot be opened: {str(error.orig).splitlines()[0]}")
    except UserError as error:
        return Note("problem", str(error))
    count = index.store.count(Scope(all_private=True)) if index else 0
    return Note("ok", f"The settings are valid, and the index holds {count:,} threads.")


def _language_model(settings: Settings) -> Note:
    from bot.triage.llm.questions import try_out

    try:
        return Note("ok", f"The language model answered with a tool call, in {try_out(settings):,} tokens.")
    except UserError as error:
        return Note("problem", str(error))
