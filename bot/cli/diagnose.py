"""`gpu-triage diagnose`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.console import Problems, printable, stderr
from bot.cli.inputs import read_fixes, read_threads
from bot.settings import Settings
from bot.state.opening import existing_index
from bot.teaching.trial import impossible_conditions
from bot.triage.pipeline import Options, triage
from bot.triage.reply.explanation import explain
from indexer.cases import Scope
from knowledge.text import InputTooLarge


def command(
    ctx: typer.Context,
    source: Annotated[str, typer.Argument(help="A text, Markdown or thread file, - for stdin, or an issue's URL.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line for each report.")] = False,
    explained: Annotated[
        bool, typer.Option("--explain", help="Also show each cause's probability and signs, and why it spoke or not.")
    ] = False,
    fixes: Annotated[
        Path | None, typer.Option(help="A folder of the project's own fix files.", exists=True, file_okay=False)
    ] = None,
) -> None:
    """Print the reply that a report would get. Nothing is posted.

    Example: gpu-triage diagnose examples/issue.md
    """
    settings: Settings = ctx.obj
    problems = Problems()
    catalogue = read_fixes(fixes)
    for fault in impossible_conditions(catalogue):
        stderr.print(f"warning: {fault}")
    threads = read_threads(source, settings, problems.report)
    index = existing_index(settings)
    for place, thread in enumerate(threads, 1):
        # The reply may be pasted into the thread, so it draws on no other repository's private cases.
        scope = Scope(private_of=thread.repository) if thread.repository else Scope(all_private=True)
        options = Options(catalogue=catalogue, scope=scope, public_url=settings.public_url)
        try:
            result = triage(thread, index=index, options=options)
        except InputTooLarge as error:
            problems.report(f"{source}, report {place}: {error}")
            continue
        if as_json:
            line = result.summary().model_dump(mode="json")
            line |= {key: value for key, value in (("number", thread.number), ("url", thread.html_url)) if value}
            print(json.dumps(line | ({"explanation": explain(result.diagnosis)} if explained else {})))
            continue
        if len(threads) > 1:
            print(f"\n## Report {place}\n")
        print(result.reply or f"No reply ({result.silence}).")
        if explained:
            print(f"\n{printable(explain(result.diagnosis))}")
    problems.exit_if_any()
