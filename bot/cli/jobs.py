"""`gpu-triage jobs`"""

import asyncio
import json
from contextlib import closing
from typing import Annotated

import typer

from bot.server.jobs import Jobs
from bot.settings import Settings
from knowledge.base import UserError


def command(
    ctx: typer.Context,
    retry: Annotated[list[str] | None, typer.Option(metavar="ID", help="Run this failed job again.")] = None,
    retry_all: Annotated[bool, typer.Option("--retry-all", help="Run every failed job again.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts and the failed jobs as JSON.")] = False,
) -> None:
    """Count the server's jobs, list the failed ones, and retry them.

    Example: gpu-triage jobs --retry-all
    """
    asyncio.run(_run(ctx.obj, retry or [], retry_all=retry_all, as_json=as_json))


async def _run(settings: Settings, ids: list[str], *, retry_all: bool, as_json: bool) -> None:
    if not Jobs.exist(settings):
        where = "this database" if settings.database_url else settings.data
        raise UserError(f"There are no jobs in {where}: `gpu-triage serve` has never run there.")
    with closing(Jobs(settings)) as jobs:
        for job_id in [job.id for job in await jobs.failed()] if retry_all else dict.fromkeys(ids):
            await jobs.retry(job_id)
            typer.echo(f"Queued {job_id} again.", err=True)
        counts, failed = await jobs.counts(), await jobs.failed()
    if as_json:
        typer.echo(json.dumps({"counts": counts, "failed": [job.model_dump(mode="json") for job in failed]}))
        return
    typer.echo(", ".join(f"{count} {state}" for state, count in counts.items()))
    for job in failed:
        typer.echo(f"\n{job.id}\n  {job.at:%Y-%m-%d %H:%M} UTC  {job.subject}\n  {job.error}")
