"""The kinds of job. They hold names and numbers alone, never a thread's text, and each is safe to run twice.

These are stored as JSON and outlive an upgrade: a new field needs a default.
"""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, TypeAdapter

from indexer.threads import ThreadRef
from knowledge.base import Frozen


class BaseJob(Frozen):
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    installation_id: int | None = None
    repository_id: int | None = None  # which, unlike its name, a repository keeps

    @property
    def subject(self) -> str:
        """What the job is about."""
        raise NotImplementedError

    @property
    def partition(self) -> str:
        """Jobs of one queue with the same partition run one at a time, in order."""
        return self.subject.lower()


class ThreadChanged(BaseJob):
    kind: Literal["thread"] = "thread"
    ref: ThreadRef

    @property
    def subject(self) -> str:
        return str(self.ref)

    @property
    def partition(self) -> str:
        return f"{self.repository_id or self.ref.repository.lower()}#{self.ref.number}"


class InstallationChanged(BaseJob):
    kind: Literal["installation"] = "installation"
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    uninstalled: bool = False  # every repository goes, whether `removed` lists it or not

    @property
    def subject(self) -> str:
        return f"installation {self.installation_id}"


class RepositoryJob(BaseJob):
    repository: str

    @property
    def subject(self) -> str:
        return self.repository


class RepositoryChanged(RepositoryJob):
    """With no `change`, the repository is reread from GitHub, and the threads that changed get jobs."""

    kind: Literal["repository"] = "repository"
    change: Literal["privatized", "renamed", "deleted"] | None = None
    previous_name: str | None = None


class Backfill(RepositoryJob):
    kind: Literal["backfill"] = "backfill"
    threads: bool = True  # False: only the project is brought up to date


class RunCompleted(RepositoryJob):
    kind: Literal["workflow-run"] = "workflow-run"
    run_id: int

    @property
    def subject(self) -> str:
        return f"{self.repository} run {self.run_id}"


class ProbePoll(BaseJob):
    kind: Literal["probe"] = "probe"
    probe_id: str
    due_ms: int = 0  # since 1970, if it was queued for later
    faults: int = 0  # in a row, before this poll

    @property
    def subject(self) -> str:
        return f"probe {self.probe_id}"


class CatchUp(BaseJob):
    kind: Literal["catch-up"] = "catch-up"

    @property
    def subject(self) -> str:
        return "every repository"


Job = ThreadChanged | InstallationChanged | RepositoryChanged | Backfill | RunCompleted | ProbePoll | CatchUp
JOB: TypeAdapter[Job] = TypeAdapter(Annotated[Job, Field(discriminator="kind")])
