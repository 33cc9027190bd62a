"""Decides, with no I/O, which job a webhook delivery asks for."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

from pydantic import AliasChoices, AliasPath, Field

from bot.server.jobs.kinds import Backfill, InstallationChanged, Job, RepositoryChanged, RunCompleted, ThreadChanged
from indexer.threads import ThreadKind, ThreadRef, User
from knowledge.base import Frozen

# Names go into URLs, so nothing but GitHub's own characters gets through.
_NAME = r"\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*"
Name = Annotated[str, Field(pattern=f"^{_NAME}$", max_length=100)]
FullName = Annotated[str, Field(pattern=f"^{_NAME}/{_NAME}$", max_length=200)]
Id = Annotated[int, Field(gt=0, lt=2**63)]


class Ignored(NamedTuple):
    reason: str


class _Repository(Frozen):
    full_name: FullName


class _Thread(Frozen):
    number: int = Field(gt=0, lt=2**31)
    pull_request: object = None


class _Event(Frozen):
    action: str = ""
    sender: User | None = None
    installation_id: Id | None = Field(None, validation_alias=AliasPath("installation", "id"))


class _MaybeInRepository(_Event):
    repository: _Repository | None = None


class _InstallationEvent(_Event):
    installation_id: Id = Field(validation_alias=AliasPath("installation", "id"))
    repositories: tuple[_Repository, ...] | None = None
    repositories_added: tuple[_Repository, ...] = ()
    repositories_removed: tuple[_Repository, ...] = ()


class _InRepository(_Event):
    repository: FullName = Field(validation_alias=AliasPath("repository", "full_name"))
    repository_id: Id | None = Field(None, validation_alias=AliasPath("repository", "id"))


class _ThreadEvent(_InRepository):
    thread: _Thread = Field(validation_alias=AliasChoices("issue", "discussion"))


class _RunEvent(_InRepository):
    run_id: Id = Field(validation_alias=AliasPath("workflow_run", "id"))
    trigger: str | None = Field(None, validation_alias=AliasPath("workflow_run", "event"))


class _CodeEvent(_InRepository):
    ref: str | None = None  # of a push
    default_branch: str | None = Field(None, validation_alias=AliasPath("repository", "default_branch"))


class _RepositoryEvent(_InRepository):
    old_name: Name | None = Field(None, validation_alias=AliasPath("changes", "repository", "name", "from"))
    old_owner: Name | None = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("changes", "owner", "from", "organization", "login"),
            AliasPath("changes", "owner", "from", "user", "login"),
        ),
    )


def job_for(event: str, payload: object, serves: Callable[[str], bool]) -> Job | Ignored:
    """Raises ValidationError if the payload lacks what its event always has."""
    match event:
        case "issues" | "issue_comment" | "discussion" | "discussion_comment":
            return _thread_job(event, _ThreadEvent.model_validate(payload), serves)
        case "installation" | "installation_repositories":
            return _installation_job(_InstallationEvent.model_validate(payload), serves)
        case "repository":
            return _repository_job(_RepositoryEvent.model_validate(payload))
        case "push" | "release" if _MaybeInRepository.model_validate(payload).repository:
            return _project_job(_CodeEvent.model_validate(payload), serves)
        case "workflow_run":
            return _run_job(_RunEvent.model_validate(payload))
        case "ping" if repository := _MaybeInRepository.model_validate(payload).repository:
            # A repository's own webhook was just made: from now on it is watched, and so it can be caught up on.
            return RepositoryChanged(repository=repository.full_name)
    _Event.model_validate(payload)
    return Ignored("other-event")


def _thread_job(name: str, event: _ThreadEvent, serves: Callable[[str], bool]) -> Job | Ignored:
    if not serves(event.repository):
        return Ignored("owner-not-served")
    if event.thread.pull_request is not None:
        return Ignored("pull-request")
    # Our own comments come back as events. A bot that closes or labels a thread does change it.
    if name.endswith("_comment") and event.sender and event.sender.is_bot:
        return Ignored("bot-comment")
    kind: ThreadKind = "discussion" if name.startswith("discussion") else "issue"
    ref = ThreadRef(repository=event.repository, number=event.thread.number, kind=kind)
    return ThreadChanged(ref=ref, repository_id=event.repository_id, installation_id=event.installation_id)


def _installation_job(event: _InstallationEvent, serves: Callable[[str], bool]) -> Job | Ignored:
    if event.action not in ("created", "deleted", "added", "removed"):
        return Ignored("other-event")
    uninstalled = event.action == "deleted"
    listed = event.repositories or ()
    added, removed = ((), listed) if uninstalled else (listed + event.repositories_added, event.repositories_removed)
    return InstallationChanged(
        installation_id=event.installation_id,
        added=tuple(repository.full_name for repository in added if serves(repository.full_name)),
        removed=tuple(repository.full_name for repository in removed),
        uninstalled=uninstalled,
    )


def _repository_job(event: _RepositoryEvent) -> Job | Ignored:
    job = RepositoryChanged(
        repository=event.repository, repository_id=event.repository_id, installation_id=event.installation_id
    )
    if event.old_name or event.old_owner:
        owner, name = event.repository.split("/")
        previous = f"{event.old_owner or owner}/{event.old_name or name}"
        return job.model_copy(update={"change": "renamed", "previous_name": previous})
    if event.action in ("privatized", "deleted"):
        return job.model_copy(update={"change": event.action})
    return job if event.action == "publicized" else Ignored("other-event")


def _project_job(event: _CodeEvent, serves: Callable[[str], bool]) -> Job | Ignored:
    if not serves(event.repository):
        return Ignored("owner-not-served")
    branch = event.ref.removeprefix("refs/heads/") if event.ref and event.ref.startswith("refs/heads/") else None
    if branch and event.default_branch not in (None, branch):
        return Ignored("other-event")
    return Backfill(repository=event.repository, repository_id=event.repository_id, threads=False)


def _run_job(event: _RunEvent) -> Job | Ignored:
    # A busy repository finishes thousands of runs a day, and only a dispatched one can be a probe.
    if event.action != "completed" or event.trigger not in (None, "workflow_dispatch"):
        return Ignored("other-event")
    return RunCompleted(repository=event.repository, run_id=event.run_id, installation_id=event.installation_id)
