"""Whom the bot serves, and how it behaves in repositories that do not say."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator
from pydantic_settings import NoDecode

from bot.settings.llm import LlmSettings
from bot.settings.packages import PackageSettings
from bot.settings.project import ProjectSettings

Mode = Literal["auto", "review", "on-command", "dry-run"]


class ConversationSettings(LlmSettings, PackageSettings, ProjectSettings):
    mode: Mode = Field(
        "on-command", description="The mode of repositories that set none: `auto`, `review`, `on-command` or `dry-run`."
    )
    allowed_owners: Annotated[tuple[str, ...], NoDecode] = Field(
        (), description="The users and organisations to serve, separated by commas. Unset, all are served."
    )
    hourly_cap: int = Field(30, ge=0, description="Automatic replies an hour in each repository that sets no cap.")
    # The bot learns of a switch to `auto` from the next event, and that event's thread is a moment older.
    backlog_grace: float = Field(
        600, ge=0, description="A thread opened up to this many seconds before the bot first saw `auto` is still new."
    )
    max_attachment_bytes: int = Field(
        1_000_000, ge=0, description="Attached logs larger than this many bytes are not read. 0 reads none."
    )

    @field_validator("allowed_owners", mode="before")
    @classmethod
    def _split_owners(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        # With no name at all, the whole value is the bad name: it must not come to mean "serve everyone".
        owners = value.replace(",", " ").split() or [value]
        for owner in owners:
            if not re.fullmatch(r"[\w-]+", owner):
                raise ValueError(f"{owner!r} is not the name of a user or organisation")
        return owners

    def serves(self, full_name: str) -> bool:
        owner = full_name.partition("/")[0].lower()
        return not self.allowed_owners or owner in map(str.lower, self.allowed_owners)
