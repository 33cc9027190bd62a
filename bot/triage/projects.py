"""Opens the store of fetched projects, and brings one of them up to date from GitHub."""

import asyncio
import logging
from functools import lru_cache
from pathlib import Path

from yarl import URL

from bot.github import GitHubError, Repository
from bot.settings.project import ProjectSettings
from indexer.index import Index, Progress
from indexer.passages import index_docs
from indexer.project import Notes, Project, ProjectError, Projects

log = logging.getLogger(__name__)

FIRST_NOTES = 500
LATER_NOTES = 100  # one request; the notes of older releases are kept


def open_projects(settings: ProjectSettings) -> Projects | None:
    """One store for a process, since it remembers what it has read. None where the settings turn projects off."""
    if not settings.projects:
        return None
    return _opened(settings.projects_folder, settings.project_max_mb * 2**20, settings.project_timeout)


@lru_cache(maxsize=4)
def _opened(folder: Path, max_bytes: int, timeout: float) -> Projects:
    return Projects(folder, max_bytes=max_bytes, timeout=timeout)


def public_project(projects: Projects, name: str, index: Index | None) -> Project | None:
    """A replica's copy may not know yet that its repository went private. The database does."""
    stored = projects.get(name)
    if stored is None or stored.private:
        return None
    return stored if index is None or index.store.may_show(name, projects.repository_id(name)) else None


async def sync_project(
    projects: Projects, repository: Repository, index: Index | None = None, *, progress: Progress | None = None
) -> Project | None:
    """Fetch what is new, and index the docs. If that fails, `projects.problem` says why, and the last copy is used."""
    stored = await asyncio.to_thread(projects.get, repository.name)
    try:
        releases = await repository.releases(LATER_NOTES if stored else FIRST_NOTES)
    except GitHubError as error:
        log.warning("The release notes of %s were not read: %s", repository.name, error)
        releases = None
    token = await git_token(repository)
    try:
        project: Project | None = await asyncio.to_thread(
            projects.fetch,
            repository.name,
            repository.clone_url or "",
            token=token,
            private=repository.private,
            repository_id=repository.id,
            web_url=repository.web_url,
            default_branch=repository.default_branch,
            size_kb=repository.size_kb,
            notes=None if releases is None else list(filter(None, map(Notes.from_api, releases))),
        )
    except ProjectError as error:
        log.warning("%s", error)
        project = await asyncio.to_thread(projects.get, repository.name)
    if project and index:
        try:
            await asyncio.to_thread(index_docs, index, project, progress=progress)
        except ProjectError as error:
            log.warning("The docs of %s were not indexed: %s", repository.name, error)
    return project


async def git_token(repository: Repository) -> str | None:
    """GitHub's token is for GitHub alone, wherever the API says that the code is."""
    clone, web = URL(repository.clone_url or ""), URL(repository.web_url)
    same = (clone.scheme, clone.host, clone.port) == (web.scheme, web.host, web.port)
    return await repository.api.token() if same else None
