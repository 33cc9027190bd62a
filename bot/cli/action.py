"""`gpu-triage action`: handle the event of a GitHub Actions run."""

import asyncio
import json
import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from pydantic import SecretStr, ValidationError

from bot.action import summary
from bot.action.cache import cached_index, empty_index, is_overdue, set_aside_if_damaged
from bot.action.event import ThreadEvent
from bot.action.ledger import RunLedger, ThisRun
from bot.action.refresh import refresh
from bot.github import GitHub, GitHubError
from bot.github.errors import as_user_error
from bot.server.jobs.events import Ignored, job_for
from bot.server.jobs.kinds import ThreadChanged
from bot.settings import Settings
from bot.triage.reply.safety import plain
from indexer.features.embedding import ModelUnavailable
from knowledge.base import UserError, describe_invalid

_REFRESHING_EVENTS = ("schedule", "workflow_dispatch")

log = logging.getLogger(__name__)


class _Outcome(NamedTuple):
    summary: str
    problems: Sequence[str] = ()
    wants_refresh: bool = False


def command(
    ctx: typer.Context,
    event: Annotated[str, typer.Option(envvar="GITHUB_EVENT_NAME", help="The event's name.")],
    payload: Annotated[
        Path, typer.Option(envvar="GITHUB_EVENT_PATH", exists=True, dir_okay=False, help="The event's JSON file.")
    ],
    repository: Annotated[str | None, typer.Option(envvar="GITHUB_REPOSITORY", help="OWNER/REPO to refresh.")] = None,
    job_summary: Annotated[
        Path | None, typer.Option(envvar="GITHUB_STEP_SUMMARY", help="Append the outcome here, not to stdout.")
    ] = None,
    # GITHUB_TOKEN has 1,000 an hour, which the runs for events share.
    max_requests: Annotated[int, typer.Option(min=100, help="The most requests that a refresh makes.")] = 700,
    token: Annotated[str | None, typer.Option(envvar="GITHUB_TOKEN", hidden=True)] = None,
    outputs: Annotated[Path | None, typer.Option(envvar="GITHUB_OUTPUT", hidden=True)] = None,
    api_url: Annotated[str | None, typer.Option(envvar="GITHUB_API_URL", hidden=True)] = None,
    run_id: Annotated[int | None, typer.Option(envvar="GITHUB_RUN_ID", hidden=True)] = None,
    workflow: Annotated[str | None, typer.Option(envvar="GITHUB_WORKFLOW_REF", hidden=True)] = None,
    ledger: Annotated[Path | None, typer.Option(envvar="MODEL_LEDGER", hidden=True)] = None,
) -> None:
    """Handle the event of a GitHub Actions run: reply in its thread or, on a schedule or by hand, refresh the index.

    It acts with GITHUB_TOKEN. The options' defaults are the variables that Actions sets.

    Example: gpu-triage action --event issues --payload event.json
    """
    settings = _with_runs_access(ctx.obj, token, api_url)
    with as_user_error():
        if event in _REFRESHING_EVENTS:
            outcome = asyncio.run(_refresh(settings, repository, max_requests))
        else:
            outcome = _handle(settings, event, payload, ThisRun(folder=ledger, id=run_id, workflow=workflow))
    # Text from a thread goes to the run's log only when there is no summary: the runner obeys `::` lines there.
    with job_summary.open("a", encoding="utf-8") if job_summary else nullcontext(sys.stdout) as out:
        print(outcome.summary, file=out)
    if outputs and outcome.wants_refresh:  # This run may not write the cache; the workflow starts one that may.
        with outputs.open("a", encoding="utf-8") as out:
            print("refresh=true", file=out)
    if outcome.problems:  # A failed run is what GitHub tells a maintainer about.
        raise UserError(" ".join(" ".join(outcome.problems).split()))


def _with_runs_access(settings: Settings, token: str | None, api_url: str | None) -> Settings:
    """The run's token and address, unless our own variables name others."""
    given: dict[str, Any] = {"github_token": token and SecretStr(token.strip()), "github_api_url": api_url}
    settings = settings.model_copy(
        update={name: value for name, value in given.items() if value and name not in settings.model_fields_set}
    )
    if not (settings.github_token or settings.app_id):
        raise UserError("GITHUB_TOKEN is not set; give the step `env: {GITHUB_TOKEN: ${{ github.token }}}`.")
    return settings


async def _refresh(settings: Settings, repository: str | None, most: int) -> _Outcome:
    if repository is None:
        raise UserError("A refresh needs GITHUB_REPOSITORY or --repository.")
    note = "\n- The cached index was damaged, so it was started afresh" if set_aside_if_damaged(settings) else ""
    with cached_index(settings) as index:
        async with GitHub.connect(settings) as github:
            done = await refresh(github, index, settings, repository, most)
    return _Outcome(summary.of_refresh(done) + note, done.problems)


def _handle(settings: Settings, event: str, path: Path, run: ThisRun) -> _Outcome:
    try:
        payload = json.loads(path.read_bytes())
        job = job_for(event, payload, settings.serves)
    except ValueError as error:
        fault = describe_invalid(error) if isinstance(error, ValidationError) else error
        raise UserError(f"{path} is not the payload of an event named {event}: {fault}.") from None
    if not isinstance(job, ThreadChanged):
        return _Outcome(f"### Nothing to do (`{job.reason if isinstance(job, Ignored) else 'other-event'}`)")
    opened = (event, payload.get("action")) in (("issues", "opened"), ("discussion", "created"))
    return asyncio.run(_reply(settings, job, opened, run))


async def _reply(settings: Settings, job: ThreadChanged, opened: bool, run: ThisRun) -> _Outcome:
    ref = job.ref
    async with GitHub.connect(settings) as github:
        ledger = await RunLedger.read(github, ref, run) if settings.llm else None
        event = ThreadEvent(github, settings, ref, job.repository_id, opened, ledger)
        try:
            with cached_index(settings) as index:
                overdue = is_overdue(index, ref.repository)
                entries = await event.handle(index)
        except GitHubError:
            raise
        except Exception as error:  # Reconciling is safe to repeat, and a fault that is not the cache's comes again.
            why = str(error) if isinstance(error, ModelUnavailable) else "The cached index cannot be read."
            log.warning("%s (%s)", why, type(error).__name__)
            with empty_index(settings) as index:
                entries = await event.handle(index)
            note = f"\n\n**Only the known fixes were used.** {plain(why)}"
            return _Outcome(summary.of_entries(entries, event.consultations) + note, wants_refresh=True)
    left = any(entry.reason in ("deleted", "transferred") for entry in entries)
    return _Outcome(summary.of_entries(entries, event.consultations), wants_refresh=overdue or left)
