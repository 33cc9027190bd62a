"""`gpu-triage index`"""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from bot.cli.console import Problems, progress_bar, stderr
from bot.settings import Settings
from bot.state.opening import open_index
from indexer.cores import mapper_for
from indexer.files import read_threads
from indexer.files.text import STDIN
from indexer.index import Changes, Index
from indexer.passages import index_docs
from indexer.project import Project
from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue

_REPOSITORY = re.compile(r"[\w-]+/[\w.-]+")
_FILE_NAME = re.compile(r"\.(?:jsonl?|gz|md|txt)$", re.I)


def command(
    ctx: typer.Context,
    sources: Annotated[
        list[str] | None, typer.Argument(help="Thread files, documents, folders of them, or OWNER/REPO.")
    ] = None,
    project: Annotated[Path | None, typer.Option(help="A git checkout whose docs are added.")] = None,
    repository: Annotated[
        str | None, typer.Option(help="The OWNER/REPO of documents, and of threads whose file does not say.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="Where the documents are published, for links.")] = None,
    private: Annotated[bool, typer.Option("--private", help="The files are from a private repository.")] = False,
) -> None:
    """Add threads, docs and the known fixes to the index. Nothing is posted, and a rerun does only what is left.

    Example: gpu-triage index examples/threads.jsonl
    """
    settings: Settings = ctx.obj
    if repository and not _REPOSITORY.fullmatch(repository):
        raise UserError(f"--repository takes OWNER/REPO, not {repository}.")
    if not (sources := sources or []) and not project:
        raise UserError("Name a file, a folder or OWNER/REPO to index, or a checkout with --project.")
    checkout = Project.open(project, repository, private=private) if project else None
    paths = [Path(source) for source in sources if Path(source).exists() or Path(source) == STDIN]
    remotes = [source for source in sources if Path(source) not in paths]
    for source in remotes:
        if not _REPOSITORY.fullmatch(source) or _FILE_NAME.search(source):
            raise UserError(f"{source} is neither a file, a folder nor OWNER/REPO.")
    problems = Problems()
    threads = [
        thread.model_copy(
            update={"repository": thread.repository or repository or "", "private": thread.private or private}
        )
        for path in paths
        for thread in read_threads(path, problems.report, base_url=base_url)
    ]
    index = open_index(settings)
    results: dict[str, Changes] = {}
    with progress_bar() as bar:
        fixes = bar.add_task("Known fixes", total=len(Catalogue.builtin().fixes))
        index.add_fixes(Catalogue.builtin())
        bar.update(fixes, completed=len(Catalogue.builtin().fixes))
        if paths:
            task = bar.add_task("Threads", total=len(threads))
            results["Files"] = index.add(threads, progress=partial(bar.advance, task), mapper=mapper_for(len(threads)))
        for name in remotes:
            results[name] = asyncio.run(_backfill(name, index, settings, bar))
        if checkout:
            results[f"Docs of {checkout.name}"] = index_docs(index, checkout, progress=_once_started(bar, "Docs"))
        index.refresh(progress=_once_started(bar, "Left from earlier runs"))
    for name, changes in results.items():
        stderr.print(f"{name}: {changes.added} added, {changes.updated} updated, {changes.unchanged} unchanged.")
    if problems.count:
        stderr.print(f"Skipped {problems.count}, as listed above.")
    if problems.count and not threads and not remotes and not checkout:
        raise typer.Exit(1)


async def _backfill(name: str, index: Index, settings: Settings, bar: Progress) -> Changes:
    from bot.conversation.commands.replay import replayer
    from bot.github import GitHub
    from bot.github.backfill import backfill
    from bot.github.errors import as_user_error
    from bot.repositories.data import RepositoryData
    from bot.repositories.identity import open_to_index
    from bot.repositories.recheck import recheck_threads
    from bot.state.scrubbing import strike_retracted
    from bot.triage.projects import sync_project

    reading, data = bar.add_task(f"Reading {name}", total=None), RepositoryData(index, settings)
    with as_user_error():
        async with GitHub.connect(settings, on_wait=stderr.print) as github:
            repository = await open_to_index(github, data, name)
            count, embedded = partial(bar.advance, reading), _once_started(bar, "Embedding")
            rerun = next(index.store.threads(repository.name), None) is not None
            replay = replayer(github, repository, data.store, data.journal)
            changes = await backfill(
                repository, index, before_saving=replay, progress=count, embedding_progress=embedded
            )
            if rerun and not repository.api.anonymous:  # who would need two requests for each thread
                await recheck_threads(repository, data)
            strike_retracted(index.engine)
            if data.fetching:
                await sync_project(data.fetching, repository, index, progress=_once_started(bar, "Docs"))
            return changes


def _once_started(bar: Progress, name: str) -> Callable[[int], None]:
    """A counter that appears only if there is work for it."""
    task = bar.add_task(name, total=None, visible=False)
    return lambda count: bar.update(task, advance=count, visible=True)
