"""Finds what would keep the bot from working: in its settings, its credentials and its permissions. Writes nothing."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from bot.conversation.config import load_config
from bot.github import GitHub, GitHubError, Repository, manifest
from bot.github.errors import ignoring
from bot.settings import Settings
from bot.teaching.trial import run_examples
from bot.triage.projects import git_token, open_projects


class Note(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    text: str


Notes = AsyncIterator[Note]


async def examine(github: GitHub, settings: Settings, full_name: str | None) -> Notes:
    """Checks one repository, or else all that the App is installed on."""
    try:
        if not github.configured:
            yield Note("problem", "No credentials: run gpu-triage setup, or set GPU_TRIAGE_GITHUB_TOKEN.")
        else:
            async for note in _app(github, settings) if github.app else _token(github, settings):
                yield note
        names = [full_name] if full_name else [repository.name for repository in await github.repositories()]
    except GitHubError as error:
        yield Note("problem", str(error))
        return
    if not names:
        hint = "The App is installed on no repository." if github.app else "Name a repository to check it as well."
        yield Note("warning", hint)
    parts = [(name, _repository(github, settings, name)) for name in names]
    if settings.probe_repository:
        parts.append((settings.probe_repository, _runners(github, settings, settings.probe_repository)))
    for name, part in parts:
        try:
            async for level, text in part:
                yield Note(level, f"{name}: {text}")
        except GitHubError as error:
            yield Note("problem", f"{name}: {error}")


async def _token(github: GitHub, settings: Settings) -> Notes:
    yield Note("ok", f"The token acts as {await github.login()} on {github.addresses.web.host}.")
    yield Note("warning", "Only a write would show whether the token may write to issues and Discussions.")
    if not settings.webhook_secret:
        yield Note("warning", "GPU_TRIAGE_WEBHOOK_SECRET is not set, so `serve` would refuse every delivery.")


async def _app(github: GitHub, settings: Settings) -> Notes:
    assert github.app
    app, probes = await github.app.get("/app"), bool(settings.probe_repository)
    yield Note("ok", f"The App acts as {await github.login()} on {github.addresses.web.host}.")
    if settings.github_token:
        yield Note("warning", "GPU_TRIAGE_GITHUB_TOKEN is set too, but only the App writes.")
    needed = manifest.permissions(probes=probes)
    for permission in _lacking(app["permissions"], needed):
        yield Note("problem", f"The App lacks the permission {permission}.")
    for permission in _lacking(needed, app["permissions"]):
        yield Note("warning", f"The App has the permission {permission}, which these settings do not need.")
    for event in manifest.events(probes=probes):
        if event not in app["events"]:
            yield Note(
                "warning" if event in manifest.HASTENING else "problem",
                f"The App is not subscribed to the event {event}.",
            )
    hook = {}
    with ignoring(404):  # the webhook is switched off
        hook = await github.app.get("/app/hook/config")
    yield _webhook(hook, settings)
    with ignoring(404):
        deliveries, _ = await github.app.page("/app/hook/deliveries", per_page=1)
        # GitHub never shows its copy of the secret, so only a delivery tells whether the two are the same.
        for status in (delivery["status_code"] for delivery in deliveries):
            if status == 401:
                yield Note("problem", "The last delivery got 401: the server's webhook secret is not the App's.")
            elif not 200 <= status < 300:
                yield Note("warning", f"The last delivery got {status or 'no answer'}; is `serve` running there?")


def _webhook(hook: Mapping[str, Any], settings: Settings) -> Note:
    if not hook.get("url"):
        return Note("problem", "The App has no webhook address.")
    if not hook.get("secret"):
        return Note("problem", "The App has no webhook secret, so `serve` would refuse every delivery.")
    if not settings.webhook_secret:
        return Note("problem", "GPU_TRIAGE_WEBHOOK_SECRET is not set, so `serve` would refuse every delivery.")
    if not hook["url"].endswith("/webhook"):
        return Note("warning", f"Webhooks go to {hook['url']}, but `serve` takes them at /webhook.")
    return Note("ok", f"Webhooks go to {hook['url']}.")


def _lacking(granted: Mapping[str, str], needed: Mapping[str, str]) -> Iterator[str]:
    for name, level in needed.items():
        if granted.get(name) not in (level, "write", "admin"):
            yield f"{name}: {level}"


async def _unaccepted(github: GitHub, repository: Repository, needed: Mapping[str, str]) -> list[Note]:
    """An installation keeps its old permissions until its owner accepts the App's new ones."""
    installation = await github.installation(repository.name)
    lacking = _lacking(installation["permissions"], needed) if installation else ()
    return [Note("problem", f"The installation has not been granted {permission}.") for permission in lacking]


async def _repository(github: GitHub, settings: Settings, name: str) -> Notes:
    if not settings.serves(name):
        yield Note("warning", "Not served: its owner is not in GPU_TRIAGE_ALLOWED_OWNERS.")
        return
    repository = await github.repository(name)
    for note in await _unaccepted(github, repository, manifest.permissions(probes=False)):
        yield note
    if repository.archived:
        yield Note("warning", "Archived, so nothing can be posted.")
    config = await load_config(repository, settings)
    for problem in config.problems:
        yield Note("problem", problem)
    for tested in await asyncio.to_thread(list, run_examples(config.catalogue)):
        for fault in tested.faults:
            yield Note("problem", f"{config.file.fixes}/{tested.file}: {fault}")
    for other in config.file.also_search:
        if not await _is_public(github, other):
            yield Note("problem", f"also_search: {other} is not a public repository.")
    await repository.changed_since(datetime.now(UTC))  # raises unless its threads can be read
    if github.configured:
        await repository.can_write(await github.login())  # raises unless maintainers can be told from others
    yield Note("ok", f"Its threads can be read, and its mode is {config.mode}.")
    yield await _code(repository, settings)


async def _code(repository: Repository, settings: Settings) -> Note:
    cost = "so replies will not draw on its releases, requirements, docs or source"
    if not (projects := open_projects(settings)):
        return Note("warning", f"GPU_TRIAGE_PROJECTS is off, {cost}.")
    url, token = repository.clone_url or "", await git_token(repository)
    if obstacle := await asyncio.to_thread(projects.obstacle, url, token=token, size_kb=repository.size_kb):
        limit = " GPU_TRIAGE_PROJECT_MAX_MB raises the limit." if "larger" in obstacle else ""
        return Note("warning", f"Its code cannot be fetched ({obstacle}), {cost}.{limit}")
    if problem := projects.problem(repository.name):
        return Note("warning", f"The last fetch failed. {problem}")
    return Note("ok", "Its code can be fetched.")


async def _is_public(github: GitHub, name: str) -> bool:
    with ignoring(404):
        return not (await github.repository(name, or_public=True)).private
    return False


async def _runners(github: GitHub, settings: Settings, name: str) -> Notes:
    repository = await github.repository(name)
    for note in await _unaccepted(github, repository, {"actions": "write"}):
        yield note
    if not repository.private:
        yield Note("warning", "It is public, so a pull request from a fork could run code on its runners.")
    if not settings.probe_runners:
        yield Note("warning", "GPU_TRIAGE_PROBE_RUNNERS lists no runner.")
    path = f".github/workflows/{settings.probe_workflow}"
    if await repository.file(path) is None:
        yield Note("problem", f"{path} is not on the default branch.")
    else:
        yield Note("ok", f"Probes run through {path}.")
