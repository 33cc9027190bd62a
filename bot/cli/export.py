"""`gpu-triage export`: what the index holds, for other tools."""

import json
from collections.abc import Iterable
from typing import Annotated

import typer
from pydantic import BaseModel

from bot.state import migrate_state
from bot.state.feedback import FeedbackStore
from bot.state.opening import open_index
from indexer.index import Index
from knowledge.base import UserError


def command(
    ctx: typer.Context,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Print the causes given with `/diagnose wrong`, as labels.")
    ] = False,
    threads: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="Print that repository's whole threads, as stored.")
    ] = None,
) -> None:
    """Print one JSON line for each indexed thread, private ones included, with its errors, environment and fix.

    Example: gpu-triage export > cases.jsonl
    """
    if corrections and threads is not None:
        raise UserError("Give --corrections or --threads, not both.")
    for record in _records(open_index(ctx.obj), corrections, threads):
        typer.echo(json.dumps(record.model_dump(mode="json")))


def _records(index: Index, corrections: bool, threads: str | None) -> Iterable[BaseModel]:
    if corrections:
        migrate_state(index.engine)
        return FeedbackStore(index.engine).corrections()
    return index.store.export() if threads is None else index.store.threads(threads)
