"""Settings of the copy of each repository that the bot reads its releases, docs and source from."""

from pathlib import Path

from pydantic import Field

from bot.settings.base import CoreSettings


class ProjectSettings(CoreSettings):
    projects: bool = Field(True, description="Fetch each repository's code, to read its releases, docs and source.")
    project_max_mb: int = Field(1000, gt=0, description="The largest repository that is fetched, in megabytes.")
    project_timeout: float = Field(300, gt=0, description="Seconds that one fetch of a repository may take.")

    @property
    def projects_folder(self) -> Path:
        return self.data / "projects"
