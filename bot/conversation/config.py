"""A repository's own settings, from `.github/gpu-triage.toml` on its default branch."""

import asyncio
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationError

from bot.github import Repository
from bot.github.addresses import FULL_NAME
from bot.settings.conversation import ConversationSettings, Mode
from bot.state.fix_files import FixFile, FixFiles
from bot.teaching.trial import impossible_conditions
from bot.triage.decide import HELD_KINDS, Confidence
from bot.triage.reasons import PROOFS
from indexer.cases import DEFAULT_CUTOFF
from knowledge.base import Strict, UserError, describe_invalid
from knowledge.catalogue.fixes import MAX_FILES, Catalogue

PATH = ".github/gpu-triage.toml"


def _inside_repository(path: str) -> str:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not parts or ".." in parts:
        raise ValueError("must be a folder inside the repository")
    return "/".join(parts)


def _full_name(name: str) -> str:
    if not FULL_NAME.fullmatch(name):
        raise ValueError("must be OWNER/REPO")
    return name


def _one_line(text: str) -> str:
    if len(text.splitlines()) > 1:
        raise ValueError("must be one line")
    return text


def _confidence(value: object) -> object:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1
    if not (is_number or value in ("possible", "likely")):
        raise ValueError('must be "possible", "likely" or a probability from 0 to 1')
    return value


def _kind(name: str) -> str:
    if name not in PROOFS:
        raise ValueError(f"must be one of {', '.join(PROOFS)}")
    return name


Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), AfterValidator(_one_line)]


class SettingsFile(Strict):
    """The file's keys. `mode` and `hourly_cap` default to the operator's."""

    mode: Mode
    hourly_cap: int = Field(ge=0, strict=True)
    skip_labels: tuple[Line, ...] = ()
    needs_info_label: Line | None = None
    # After a week without an answer, the reporter has moved on or found the fix.
    max_age_days: int = Field(7, ge=1, le=3650, strict=True)
    # Maintainers file issues as notes for themselves.
    answer_maintainers: bool = False
    cutoff: float = Field(DEFAULT_CUTOFF, ge=0, le=1)
    also_search: tuple[Annotated[Line, AfterValidator(_full_name)], ...] = Field((), max_length=20)
    fixes: Annotated[Line, AfterValidator(_inside_repository)] | None = None
    environment_command: Line | None = None
    min_confidence: Annotated[Confidence, BeforeValidator(_confidence)] | None = None
    held_kinds: tuple[Annotated[Line, AfterValidator(_kind)], ...] = HELD_KINDS
    # Only a private repository is asked: a public one's text is anybody's to read.
    send_to_model: bool = False
    disabled_causes: tuple[Line, ...] = ()
    cause_labels: dict[Line, Annotated[Line, Field(max_length=50)]] = {}  # GitHub's limit


@dataclass(frozen=True)
class RepositoryConfig:
    file: SettingsFile
    fix_files: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # each valid file's name and text
    problems: tuple[str, ...] = ()  # each names a file and a key
    warnings: tuple[str, ...] = ()  # mistakes that switch nothing off

    @property
    def mode(self) -> Mode:
        """Nothing is said unasked while the settings are wrong."""
        return "on-command" if self.problems and self.file.mode != "dry-run" else self.file.mode

    @property
    def catalogue(self) -> Catalogue:
        return _catalogue(self.fix_files)

    @property
    def _causes(self) -> dict[str, str]:
        """The cause that each name stands for: a cause's own, and each known fix's."""
        fixes = self.catalogue.fixes
        return {fix.cause: fix.cause for fix in fixes} | {fix.name: fix.cause for fix in fixes}

    def cause_named(self, name: str) -> str | None:
        return self._causes.get(name)

    def closest_cause(self, name: str) -> str | None:
        return next(iter(get_close_matches(name[:80], self._causes, n=1)), None)


async def load_config(
    repository: Repository, settings: ConversationSettings, stored: FixFiles | None = None
) -> RepositoryConfig:
    """A mistake in a file comes back in `problems`. A failure to read one is raised, never taken for "no file"."""
    try:
        config = parse_config(await repository.file(PATH) or "", settings)
        if config.problems:
            return config
        return await asyncio.to_thread(with_fixes, config.file, await _fix_files(repository, config.file, stored))
    except UserError as error:  # a file too large to read, which may have said anything
        return RepositoryConfig(SettingsFile(mode="dry-run", hourly_cap=0), problems=(str(error),))


async def _fix_files(repository: Repository, file: SettingsFile, stored: FixFiles | None) -> dict[str, str]:
    """Fetches only those whose blob has changed."""
    known = await asyncio.to_thread(stored.of, repository.name) if stored else {}
    blobs = await repository.blobs(file.fixes, ".toml") if file.fixes else {}
    if len(blobs) > MAX_FILES:
        return dict.fromkeys(blobs, "")  # their number alone is refused
    files = {name: known[name] for name, sha in blobs.items() if sha and name in known and known[name].sha == sha}
    for name in blobs.keys() - files.keys():
        if (text := await repository.file(f"{file.fixes}/{name}")) is not None:
            files[name] = FixFile(blobs[name], text)
    if stored and files != known:
        await asyncio.to_thread(stored.keep, repository.name, files, private=repository.private)
    return {name: text for name, (_, text) in files.items()}


def parse_config(text: str, settings: ConversationSettings) -> RepositoryConfig:
    defaults = {"mode": settings.mode, "hourly_cap": settings.hourly_cap}
    try:
        return RepositoryConfig(SettingsFile.model_validate(defaults | tomllib.loads(text.removeprefix("\ufeff"))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = f"not valid TOML: {error}"
    except ValidationError as error:
        problem = describe_invalid(error).replace("Extra inputs are not permitted", "not a setting")
        problem = problem.replace("valid tuple", "valid list")
    # A file that cannot be trusted may have meant dry-run, however it spelt it, and even answers would be louder.
    meant = [line.partition("#")[0] for line in text.lower().replace("\0", "").splitlines()]
    mode: Mode = "dry-run" if settings.mode == "dry-run" or any("dry" in line for line in meant) else "on-command"
    return RepositoryConfig(SettingsFile(mode=mode, hourly_cap=0), problems=(f"{PATH}: {problem}",))


def with_fixes(file: SettingsFile, files: Mapping[str, str]) -> RepositoryConfig:
    if file.fixes and not files:
        return RepositoryConfig(file, problems=(f"{PATH}: fixes: there is no .toml file in {file.fixes}",))
    fix_files = tuple(sorted(files.items()))
    try:
        if fix_files:
            _catalogue(fix_files)
    except UserError as error:
        return RepositoryConfig(file, problems=(f"{file.fixes}: {error}",))
    config = RepositoryConfig(file, fix_files)
    warnings = tuple(f"{file.fixes}/{fault}" for fault in impossible_conditions(config.catalogue))
    return replace(config, problems=tuple(_unknown_causes(config)), warnings=warnings)


def _unknown_causes(config: RepositoryConfig) -> Iterator[str]:
    """A misspelt name would let through what it was meant to hold back."""
    for key in ("disabled_causes", "cause_labels"):
        for name in getattr(config.file, key):
            if not config.cause_named(name):
                meant = config.closest_cause(name)
                yield f"{PATH}: {key}: {name} is not a known cause" + (f"; did you mean {meant}?" if meant else "")


@lru_cache(maxsize=128)
def _catalogue(fix_files: tuple[tuple[str, str], ...]) -> Catalogue:
    return Catalogue.builtin().extended(dict(fix_files)) if fix_files else Catalogue.builtin()
