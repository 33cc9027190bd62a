"""`gpu-triage fixes test` and `gpu-triage fixes new`"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.console import Problems, printable, progress_bar, stderr
from bot.cli.inputs import read_fixes, read_threads
from bot.settings import Settings
from bot.state.opening import existing_index
from bot.teaching.drafting import draft_fix, name_for
from bot.teaching.history import difference, may_differ
from bot.teaching.trial import run_examples
from indexer.cases import Resolution, Scope
from indexer.files.shapes import parse_thread_url
from indexer.resolution import maintainers_answer, resolve
from indexer.threads import Thread
from knowledge.base import UserError
from knowledge.catalogue.fixes import NAME, Catalogue


def command() -> None:
    """Draft and test a project's own known fixes.

    Example: gpu-triage fixes test .github/gpu-triage/fixes
    """


def run_tests(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The fix files.", exists=True, file_okay=False)],
    history: Annotated[
        bool, typer.Option("--history", help="Also list the indexed threads whose reply these files would change.")
    ] = False,
    repository: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="With --history, only this repository's threads.")
    ] = None,
) -> None:
    """Run the files' examples. It exits with 1 on a failure, a placeholder, or a condition that can never match.

    Example: gpu-triage fixes test .github/gpu-triage/fixes --history
    """
    catalogue = read_fixes(folder)
    if not catalogue.own:
        raise UserError(f"There is no .toml file in {folder}.")
    results = list(run_examples(catalogue))
    for file, examples, faults in results:
        for fault in faults:
            typer.echo(printable(f"failed   {file}: {fault}"))
        if not faults:
            typer.echo(
                f"ok       {file}: {examples} of {examples} pass" if examples else f"untested {file}: no examples"
            )
    if history:
        for line in _history(ctx.obj, catalogue, repository):
            typer.echo(printable(line))
    if any(result.faults for result in results):
        raise typer.Exit(1)


def _history(settings: Settings, catalogue: Catalogue, repository: str | None) -> Iterator[str]:
    from indexer.search.threads import stored_readings

    index = existing_index(settings)
    scope = Scope(repositories=frozenset([repository]) if repository else None, all_private=True)
    if index is None or not (total := index.store.count(scope)):
        raise UserError(f"No thread is indexed; run `gpu-triage index {repository or 'OWNER/REPO'}` first.")
    with progress_bar() as bar:
        readings = bar.track(stored_readings(index.engine, scope), total, description="Replaying")
        compared = [
            difference(thread, catalogue) if may_differ(text, errors, catalogue) else None
            for thread, text, errors in readings
        ]
    changed = list(filter(None, compared))
    for one in changed:
        yield f"\n{' '.join(one.title.split())}\n  {one.url}\n  before: {one.before}\n  after:  {one.after}"
    yield f"\nThe reply would change in {len(changed):,} of {len(compared):,} indexed threads."


def new(
    ctx: typer.Context,
    source: Annotated[str, typer.Argument(help="The URL of a thread, or a file that holds one thread.")],
    name: Annotated[str | None, typer.Option(help="The fix's name. By default, it is made from the title.")] = None,
    into: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write NAME.toml there, and print its path.", file_okay=False)
    ] = None,
) -> None:
    """Print a draft of a fix file, made from a thread's error and from its fix, or else from a maintainer's answer.

    Example: gpu-triage fixes new https://github.com/example/project/issues/12 --into .github/gpu-triage/fixes
    """
    if name is not None and not (re.fullmatch(NAME, name) and len(name) <= 80):
        raise UserError(f"{name!r} is not a name of lower-case words joined by hyphens, like stale-kernel-cache.")
    thread, solution = _indexed(ctx.obj, source) or _read(ctx.obj, source)
    if solution is None:
        raise UserError(f"{source} has no fix and no maintainer's answer. Mark a comment with `/diagnose solved`.")
    name = name or name_for(thread.title)
    text = draft_fix(name, thread, solution)
    if into is None:
        typer.echo(printable(text), nl=False)
        return
    path = into / f"{name}.toml"
    try:
        into.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UserError(f"{path} exists already; give another --name.") from None
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    typer.echo(path)
    stderr.print(f"Edit it, and then run: gpu-triage fixes test {into} --history")


def _indexed(settings: Settings, url: str) -> tuple[Thread, Resolution] | None:
    """The index knows what a maintainer marked as the fix, and the fixes of duplicates' originals."""
    ref = parse_thread_url(url)
    index = existing_index(settings) if ref else None
    if not (ref and index):
        return None
    scope = Scope(repositories=frozenset([ref.repository]), all_private=True)
    thread = index.thread(ref, scope)
    fix = next((case.resolution for case in index.store.cases(scope, number=ref.number)), None)
    solution = fix or (thread and maintainers_answer(thread))
    return (thread, solution) if thread and solution else None


def _read(settings: Settings, source: str) -> tuple[Thread, Resolution | None]:
    problems = Problems()
    threads = read_threads(source, settings, problems.report)
    problems.exit_if_any()
    if len(threads) != 1:
        raise UserError(f"{source} holds {len(threads)} threads, not one. Index it, and give one thread's URL.")
    return threads[0], resolve(threads[0]) or maintainers_answer(threads[0])


SUBCOMMANDS = {"test": run_tests, "new": new}
