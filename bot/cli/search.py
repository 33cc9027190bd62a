"""`gpu-triage search`: the known fixes and the indexed cases closest to some words, an error or a whole report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from bot.state.opening import open_index
from indexer.cases import Match, Query, Scope
from indexer.features.reports import read_clipped
from indexer.files.records import json_records
from indexer.files.text import STDIN, read_text
from indexer.search.fixes import FixMatch, is_short
from indexer.threads import Text, Timestamp
from knowledge.base import Frozen, UserError, describe_invalid
from knowledge.catalogue.advice import advice
from knowledge.report import Report
from knowledge.text import normalise

FIX_LINES = 3  # of an excerpt, so that ten results fit a terminal or two


class QueryLine(Frozen):
    """One line of a `--queries` file."""

    title: Text = ""
    body: Text = ""
    created_at: Timestamp | None = None
    before: int | None = None
    repository: str | None = None


def command(
    ctx: typer.Context,
    text: Annotated[list[str] | None, typer.Argument(help="Words, an error or a log; - reads standard input.")] = None,
    queries: Annotated[Path | None, typer.Option(help="A JSON Lines file of reports to search for.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most results for each query.")] = 10,
    repository: Annotated[list[str] | None, typer.Option(help="Only cases of this OWNER/REPO; repeatable.")] = None,
    gpu: Annotated[str | None, typer.Option(help='Only cases on this GPU, such as "RTX 4090".')] = None,
    cuda: Annotated[str | None, typer.Option(help="Only cases with this CUDA version, such as 12.4.")] = None,
    framework: Annotated[str | None, typer.Option(help="Only cases with torch, tensorflow or jax.")] = None,
    solved: Annotated[bool, typer.Option("--solved", help="Only cases with a confirmed fix.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line for each query.")] = False,
) -> None:
    """Search the known fixes and the indexed threads, private ones included.

    Example: gpu-triage search "CUBLAS_STATUS_ALLOC_FAILED on Windows" --solved
    """
    if bool(text) == bool(queries):
        raise UserError("Give either the text to search for or --queries FILE.")
    scope = Scope(repositories=frozenset(repository) if repository else None, all_private=True)
    filters = Query(scope=scope, limit=limit, gpu=gpu, cuda=cuda, framework=framework, solved_only=solved)
    asked = _read_queries(queries, filters) if queries else [_typed(text or [], filters)]
    index = open_index(ctx.obj)
    if not index.store.count(Scope(all_private=True)):
        typer.echo("No threads are indexed yet; run `gpu-triage index` first.", err=True)
    for query in asked:
        matches = index.search(query)
        fixes = index.known_fixes().search(_read_typed(query.body)) if text else []
        if as_json:
            known = {"fixes": [_fix_result(match) for match in fixes]} if text else {}
            typer.echo(json.dumps({"results": [_result(match) for match in matches], **known}))
        else:
            typer.echo("".join(map(_fix_listing, fixes)) + _listing(matches))


def _typed(words: list[str], filters: Query) -> Query:
    text = read_text(STDIN) if words == ["-"] else " ".join(words)
    if not text.strip():
        raise UserError("The text to search for is empty.")
    return filters.model_copy(update={"body": text, "related_only": True})


def _read_typed(text: str) -> Report:
    """A few words are read as a title, which is how the site reads them."""
    return read_clipped(text, "", None) if is_short(text.strip()) else read_clipped("", text, None)


def _read_queries(path: Path, filters: Query) -> list[Query]:
    """A bad line stops the run, since the answers are matched to the queries by their order."""

    def refuse(line: int, problem: str) -> NoReturn:
        raise UserError(f"{path}:{line}: {problem}.")

    asked = []
    for line, record in json_records(read_text(path), refuse):
        if not record.keys() & {"title", "body"}:
            refuse(line, "a query needs a title or a body")
        try:
            asked.append(filters.model_copy(update=dict(QueryLine.model_validate(record))))
        except ValidationError as error:
            refuse(line, describe_invalid(error))
    return asked


def _result(match: Match) -> dict[str, object]:
    case = match.case.model_dump(mode="json", include={"url", "number", "title", "repository", "state", "resolution"})
    return {**case, "score": round(match.score, 4), "reasons": match.reasons}


def _fix_result(match: FixMatch) -> dict[str, object]:
    fix = match.fix
    told = {"id": fix.name, "cause": fix.cause, "title": fix.title, "advice": [one.model_dump() for one in advice(fix)]}
    return {**told, "score": round(match.score, 4), "reasons": [match.reason], "diagnosed": match.diagnosed}


def _fix_listing(match: FixMatch) -> str:
    first = advice(match.fix)[0]
    step = first.steps[0]
    details = [match.reason, f"{first.case or 'Try'}: {step.text}", *(step.command or "").splitlines()]
    return f"{match.score:.2f}  Known fix: {match.fix.title}\n" + "".join(f"      {line}\n" for line in details) + "\n"


def _listing(matches: Sequence[Match]) -> str:
    lines = []
    for match in matches:
        case, fix = match.case, match.case.resolution
        details = [case.url, "; ".join(match.reasons)]
        if fix:
            label = "Possible fix, which is not confirmed" if fix.is_guess else "Fix"
            details += [f"{label}: {fix.url}", *(fix.excerpt.splitlines()[:FIX_LINES] if fix.quotable else [])]
        lines += [f"{match.score:.2f}  {case.title}", *(f"      {detail}" for detail in details if detail), ""]
    return normalise("\n".join(lines)) if lines else "No case matches."  # a title must not steer the terminal
