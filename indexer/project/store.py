"""The fetched projects: for each a bare repository, and a record of what git does not hold."""

import re
import shutil
import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from cachetools import LRUCache
from filelock import FileLock
from pydantic import ValidationError

from indexer.project.fetching import TooLarge, fetch, reach
from indexer.project.git import Git, ProjectError
from indexer.project.project import Project
from indexer.project.releases import Notes
from knowledge.base import Frozen

MAX_MEGABYTES = 1000
FETCH_SECONDS = 300
REACH_SECONDS = 30
PROJECTS_KEPT = 32  # in memory

_REPOSITORY = re.compile(r"[\w-]{1,100}/[\w.-]{1,100}", re.ASCII)


class _Record(Frozen):
    repository: str
    id: int | None = None
    private: bool = True
    web_url: str | None = None
    notes: tuple[Notes, ...] = ()
    fetched_at: datetime | None = None
    problem: str | None = None


class Projects:
    """Safe to share between threads, and its folder between processes. All of it can be fetched again."""

    def __init__(self, folder: Path, *, max_bytes: int = MAX_MEGABYTES * 2**20, timeout: float = FETCH_SECONDS) -> None:
        self._folder = folder.absolute()
        self._max_bytes = max_bytes
        self._timeout = timeout
        self._opened: LRUCache[str, tuple[tuple[int, int], Project]] = LRUCache(PROJECTS_KEPT)
        self._opening = threading.Lock()

    def fetch(
        self,
        repository: str,
        clone_url: str,
        *,
        token: str | None = None,
        private: bool = False,
        repository_id: int | None = None,
        web_url: str | None = None,
        default_branch: str | None = None,
        size_kb: int | None = None,
        notes: Iterable[Notes] | None = None,
    ) -> Project:
        """Fetch what is new. After a failure the last copy stays in use, unless the project has grown too large.

        `notes` are those of the newest releases; older ones that are stored stay.
        """
        with self._lock(repository):
            home = self._home(repository)
            known = self._record(repository)
            if not known or (repository_id and known.id and known.id != repository_id):  # another has taken the name
                shutil.rmtree(home, ignore_errors=True)
                known = _Record(repository=repository)
            home.mkdir(mode=0o700, exist_ok=True)
            record = known.model_copy(
                update={
                    "repository": repository,
                    "id": repository_id or known.id,
                    "private": private,
                    "web_url": web_url or known.web_url or f"https://github.com/{repository}",
                    "notes": known.notes if notes is None else _merged(tuple(notes), known.notes),
                }
            )
            if private and not known.private:  # before any private commit arrives
                self._save(known.model_copy(update={"private": True}))
            try:
                self._weigh(size_kb)
                fetch(
                    Git(home / "git"),
                    clone_url,
                    token=token,
                    branch=default_branch,
                    max_bytes=self._max_bytes,
                    timeout=self._timeout,
                )
            except ProjectError as error:
                if isinstance(error, TooLarge) or not record.fetched_at:
                    shutil.rmtree(home / "git", ignore_errors=True)
                    record = record.model_copy(update={"fetched_at": None})
                problem = f"The code of {repository} was not fetched: {str(error).rstrip('.')}."
                self._save(record.model_copy(update={"problem": problem}))
                raise ProjectError(problem) from None
            record = record.model_copy(update={"fetched_at": datetime.now(UTC), "problem": None})
            self._save(record)
        return self.get(repository) or self._project(record)

    def obstacle(self, clone_url: str, *, token: str | None, size_kb: int | None) -> str | None:
        """Why a fetch would fail, as far as that shows without making one."""
        try:
            self._weigh(size_kb)
            reach(clone_url, token=token, timeout=min(self._timeout, REACH_SECONDS))
        except ProjectError as error:
            return str(error).rstrip(".")
        return None

    def _weigh(self, size_kb: int | None) -> None:
        if (size_kb or 0) * 1024 > self._max_bytes:
            raise TooLarge(self._max_bytes)

    def get(self, repository: str) -> Project | None:
        """What is stored, with no network."""
        try:
            stat = (self._home(repository) / "project.json").stat()
        except (OSError, ProjectError):
            return None
        stamp = (stat.st_mtime_ns, stat.st_ino)
        with self._opening:
            if (opened := self._opened.get(repository.lower())) and opened[0] == stamp:
                return opened[1]
            if not (record := self._record(repository)) or not record.fetched_at:
                return None
            project = self._project(record)
            self._opened[repository.lower()] = stamp, project
            return project

    def problem(self, repository: str) -> str | None:
        """Why the last fetch failed, as a sentence."""
        return record.problem if (record := self._record(repository)) else None

    def repository_id(self, repository: str) -> int | None:
        return record.id if (record := self._record(repository)) else None

    def fetched_at(self, repository: str) -> datetime | None:
        return record.fetched_at if (record := self._record(repository)) else None

    def names(self) -> list[str]:
        """Every repository for which a fetch was tried."""
        records = (self._record(path.parent.name.replace("+", "/")) for path in self._folder.glob("*/project.json"))
        return sorted(record.repository for record in records if record)

    def set_private(self, repository: str, private: bool) -> None:
        if (record := self._record(repository)) and record.private != private:
            with self._lock(repository):
                if record := self._record(repository):
                    self._save(record.model_copy(update={"private": private}))

    def rename(self, old: str, new: str) -> None:
        if not self._record(old):
            return
        moved = old.lower() != new.lower()
        if moved:
            self.remove(new)
        with self._lock(old):
            if record := self._record(old):
                if moved:
                    self._home(old).rename(self._home(new))
                web_url = record.web_url and record.web_url.removesuffix(record.repository) + new
                self._save(record.model_copy(update={"repository": new, "web_url": web_url}))

    def remove(self, repository: str) -> None:
        if _REPOSITORY.fullmatch(repository) and self._home(repository).exists():
            with self._lock(repository):
                shutil.rmtree(self._home(repository), ignore_errors=True)

    def _project(self, record: _Record) -> Project:
        git = Git(self._home(record.repository) / "git")
        return Project(git, record.repository, web_url=record.web_url, private=record.private, notes=record.notes)

    def _home(self, repository: str) -> Path:
        if not _REPOSITORY.fullmatch(repository):
            raise ProjectError(f"{repository} is not OWNER/REPO.")
        return self._folder / repository.lower().replace("/", "+")

    def _lock(self, repository: str) -> FileLock:
        return FileLock(self._folder / "locks" / self._home(repository).name)

    def _record(self, repository: str) -> _Record | None:
        try:
            return _Record.model_validate_json((self._home(repository) / "project.json").read_bytes())
        except (OSError, ValidationError, ProjectError):
            return None

    def _save(self, record: _Record) -> None:
        draft = self._home(record.repository) / "project.json.new"
        draft.write_text(record.model_dump_json(), encoding="utf-8")
        draft.replace(draft.with_suffix(""))


def _merged(newest: tuple[Notes, ...], stored: tuple[Notes, ...]) -> tuple[Notes, ...]:
    tags, start = {each.tag for each in newest}, min((each.published_at for each in newest), default=None)
    return newest + tuple(each for each in stored if start and each.published_at < start and each.tag not in tags)
