"""The operator's settings: one `GPU_TRIAGE_*` environment variable for each field."""

import difflib
import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.settings.base import PREFIX
from bot.settings.conversation import ConversationSettings
from bot.settings.github import GitHubSettings
from bot.settings.probe import ProbeSettings
from bot.settings.service import ServiceSettings
from bot.settings.site import SiteSettings
from knowledge.base import UserError


class Settings(GitHubSettings, ConversationSettings, ServiceSettings, ProbeSettings, SiteSettings):
    """Every part's settings together."""


def load_settings(data: Path | None = None) -> Settings:
    """Read the environment. A misspelt variable is an error, since ignoring it would silently use a default."""
    known = [PREFIX + name.upper() for name in Settings.model_fields]
    for name in os.environ:
        if name.startswith(PREFIX) and name not in known:
            guess = difflib.get_close_matches(name, known, n=1)
            raise UserError(f"{name} is not a setting" + (f"; did you mean {guess[0]}?" if guess else "."))
    overrides: dict[str, Any] = {"data": data} if data else {}
    try:
        return Settings(**overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        name = f"{PREFIX}{str(problem['loc'][0]).upper()}: " if problem["loc"] else ""
        raise UserError(name + problem["msg"].removeprefix("Value error, ")) from None
