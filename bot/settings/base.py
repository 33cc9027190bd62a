"""The settings that every command shares."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

PREFIX = "GPU_TRIAGE_"


class CoreSettings(BaseSettings):
    # Workflows and compose files pass an unset secret as an empty variable.
    # Only the class that unites all parts is ever filled in, so no validator is built for the others.
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, extra="forbid", frozen=True, defer_build=True
    )

    data: Path = Field(
        default_factory=lambda: user_data_path("gpu-triage", appauthor=False),
        description="The folder for the SQLite databases.",
    )
    database_url: SecretStr | None = Field(
        None, description="A `postgresql://` URL. Unset, SQLite files in the data folder are used."
    )
    model: str | None = Field(None, description="A sentence-transformers model, by hub name or folder.")
    public_url: str | None = Field(None, description="Where the knowledge base is reachable; replies then link to it.")

    @property
    def database_file(self) -> Path:
        return self.data / "gpu-triage.sqlite"

    @property
    def database(self) -> str:
        """The URL of the database that holds cases and state."""
        return self.database_url.get_secret_value() if self.database_url else f"sqlite:///{self.database_file}"
