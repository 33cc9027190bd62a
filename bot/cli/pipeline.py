"""The pipeline's options for a command that the operator runs."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.packages import open_index
from bot.settings import Settings
from bot.triage.llm import Consultant
from bot.triage.options import Options
from indexer.cases import Scope

if TYPE_CHECKING:
    from indexer.project import Project

ProjectFolder = Annotated[
    Path | None,
    typer.Option(help="A git checkout of the project, in place of a stored one.", exists=True, file_okay=False),
]
SendPrivate = Annotated[
    bool, typer.Option("--send-private", help="Let the language model see a private repository's text.")
]


def options_for(
    repository: str, settings: Settings, base: Options, checkout: Path | None, *, send_private: bool = False
) -> Options:
    """`repository` is empty for a report that names none."""
    return replace(
        base,
        # The reply may be pasted into the thread, so it draws on no other repository's private cases.
        scope=base.scope.model_copy(update={"private_of": repository}) if repository else Scope(all_private=True),
        public_url=settings.public_url,
        project=_checkout(checkout, repository) if checkout else _stored(repository, settings),
        package_index=open_index(settings),
        model=Consultant(settings, private=send_private) if settings.llm else None,
    )


@cache
def _checkout(folder: Path, repository: str) -> "Project":
    from indexer.project import Project

    return Project.open(folder, repository or None)


def _stored(repository: str, settings: Settings) -> "Project | None":
    """A report that names no repository is taken to be about the only one that is stored."""
    if not settings.projects_folder.exists():
        return None
    from bot.triage.projects import open_projects

    if (projects := open_projects(settings)) is None:
        return None
    names = [repository] if repository else projects.names()
    return projects.get(names[0]) if len(names) == 1 else None
