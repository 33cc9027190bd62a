"""`gpu-triage diagnose`"""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from bot.cli.console import Problems, printable, stderr
from bot.cli.inputs import read_fixes, read_threads
from bot.cli.pipeline import ProjectFolder, SendPrivate, options_for
from bot.settings import Settings
from bot.state.opening import existing_index
from bot.teaching.trial import impossible_conditions
from bot.triage.batch import triage_all
from bot.triage.pipeline import Options, Triage
from bot.triage.reply.explanation import explain, explain_silence
from bot.triage.summary import summarise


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
    as_filed: Annotated[
        bool, typer.Option("--as-filed", help="Show each thread nothing from after it was opened.")
    ] = False,
    project: ProjectFolder = None,
    send_private: SendPrivate = False,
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
    base = Options(catalogue=catalogue if fixes else None, as_filed=as_filed)
    names = {thread.repository for thread in threads}
    options = {name: options_for(name, settings, base, project, send_private=send_private) for name in names}
    tasks = [(thread, options[thread.repository]) for thread in threads]
    keep = partial(_printed, as_json=as_json, explained=explained)
    for place, result in enumerate(triage_all(tasks, index, keep, at_once=settings.llm_concurrency), 1):
        if isinstance(result, str):
            problems.report(f"{source}, report {place}: {result}")
            continue
        if result.fault:
            stderr.print(f"warning: report {place}: {result.fault}")
        if len(threads) > 1 and not as_json:
            print(f"\n## Report {place}\n")
        print(result.text, flush=True)
        if result.held:
            stderr.print(f"This would be a draft, and not posted unasked. {result.held}")
        if result.explanation:
            print(f"\n{result.explanation}")
    problems.exit_if_any()


class _Printed(NamedTuple):
    text: str
    fault: str | None  # the language model's
    held: str | None = None  # why
    explanation: str | None = None


def _printed(result: Triage, *, as_json: bool, explained: bool) -> _Printed:
    fault = result.consultation.fault if result.consultation else None
    if as_json:
        return _Printed(_json_line(result, explained), fault)
    return _Printed(
        result.reply or printable(explain_silence(result)),
        fault,
        result.decision.why if result.decision.action == "hold" else None,
        printable(explain(result)) if explained else None,
    )


def _json_line(result: Triage, explained: bool) -> str:
    thread, line = result.dossier.thread, summarise(result).model_dump(mode="json")
    line |= {key: value for key, value in (("number", thread.number), ("url", thread.html_url)) if value}
    return json.dumps(line | ({"explanation": explain(result)} if explained else {}))
