"""Starts a workflow, follows its run and fetches what it uploaded."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import count
from urllib.parse import urlencode

from bot.github.addresses import repository_path
from bot.github.errors import ignoring
from bot.github.repository import Repository
from indexer.threads import User
from knowledge.base import Frozen

_PAGE = 100


class Run(Frozen):
    id: int
    status: str | None = None
    conclusion: str | None = None
    display_title: str = ""
    html_url: str
    event: str = ""
    path: str = ""  # of its workflow, perhaps with @REF
    actor: User | None = None
    updated_at: datetime | None = None


class _Origin(Frozen):
    id: int


class Artifact(Frozen):
    id: int
    workflow_run: _Origin


def unpack(packed: bytes, name: str, max_bytes: int) -> bytes:
    """So much of an artifact's file. Raises ValueError, with words that complete "the artifact ..."."""
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive, archive.open(name) as file:
            return file.read(max_bytes)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError, OSError, ValueError) as error:
        raise ValueError(f"is not a zip that holds {name}") from error


def _run_id(answer: Mapping[str, int] | None) -> int | None:
    return answer["workflow_run_id"] if answer else None


class Workflow:
    """One workflow file of a repository."""

    def __init__(self, repository: Repository, file: str) -> None:
        self._repository, self._file = repository, file

    async def dispatch(self, inputs: Mapping[str, str]) -> int | None:
        """Start a run on the default branch. Older servers do not say which run that is: see `find`."""
        path = f"actions/workflows/{self._file}/dispatches"
        request = {"ref": self._repository.default_branch, "inputs": dict(inputs)}
        with ignoring(422):  # nothing was started, and not every server knows this parameter
            return _run_id(await self._repository.request("POST", path, {**request, "return_run_details": True}))
        return _run_id(await self._repository.request("POST", path, request))

    async def find(self, title: str, since: datetime) -> int | None:
        """The first dispatched run with this title. A later one can only be a copy."""
        # A day is coarse enough that the two clocks need not agree.
        query = {"event": "workflow_dispatch", "created": f">={since.astimezone(UTC):%Y-%m-%d}", "per_page": _PAGE}
        found: list[int] = []
        for page in count(1):
            path = f"actions/workflows/{self._file}/runs?{urlencode({**query, 'page': page})}"
            runs = [Run.model_validate(run) for run in (await self._repository.request("GET", path))["workflow_runs"]]
            found += [run.id for run in runs if run.display_title == title]
            if len(runs) < _PAGE:
                break
        return min(found, default=None)

    async def latest_runs(self) -> list[Run]:
        listed = await self._repository.request("GET", f"actions/workflows/{self._file}/runs?per_page={_PAGE}")
        return [Run.model_validate(run) for run in listed["workflow_runs"]]

    def made(self, run: Run) -> bool:
        return run.path.partition("@")[0] == f".github/workflows/{self._file}"

    async def run(self, run_id: int) -> Run | None:
        with ignoring(404):
            return Run.model_validate(await self._repository.request("GET", f"actions/runs/{run_id}"))
        return None

    async def cancel(self, run_id: int) -> bool:
        """False if the run has already ended."""
        with ignoring(409):
            await self._repository.request("POST", f"actions/runs/{run_id}/cancel")
            return True
        return False

    async def artifact(self, run_id: int, name: str, max_bytes: int) -> bytes | None:
        """The zip that this run uploaded under `name`, if it is still there. Raises TooLarge."""
        listed = await self._repository.request("GET", f"actions/runs/{run_id}/artifacts?{urlencode({'name': name})}")
        for artifact in listed["artifacts"]:
            if artifact["name"] == name:
                return await self.download(artifact["id"], max_bytes)
        return None

    async def artifacts(self, name: str, since: datetime | None = None) -> list[Artifact]:
        """Those of any workflow but a fork's, newest first. See `made` before trusting one."""
        path, found = f"{repository_path(self._repository.name)}/actions/artifacts", []
        async for item in self._repository.api.items(path, key="artifacts", name=name):
            if item["expired"] or (item.get("workflow_run") or {}).get("head_repository_id") != self._repository.id:
                continue
            if since and datetime.fromisoformat(item["created_at"]) <= since:
                break
            found.append(Artifact.model_validate(item))
        return found

    async def download(self, artifact_id: int, max_bytes: int) -> bytes | None:
        """None once it has expired. Raises TooLarge."""
        with ignoring(410):
            return await self._repository.download(f"actions/artifacts/{artifact_id}/zip", max_bytes)
        return None
