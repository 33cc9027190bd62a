"""The known fixes: one TOML file each, ours and a project's own in the same format."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

import rtoml
from pydantic import AfterValidator, Field, StringConstraints, ValidationError, model_validator

from knowledge.base import Strict, UserError, describe_invalid
from knowledge.catalogue.conditions import Condition, Template, fill, never_true
from knowledge.catalogue.phrases import Phrases, scans
from knowledge.catalogue.steps import Step
from knowledge.platforms import facts as machine
from knowledge.platforms import platforms
from knowledge.platforms.error_codes import canonical, lookup
from knowledge.probe import CheckName
from knowledge.tables import read_toml

NAME = r"[a-z0-9]+(?:-[a-z0-9]+)*"
USUAL_PLATFORM = platforms()[0].name  # that of a report with no `platform` fact
MAX_FILES = 200
MAX_FILE_CHARS = 32_000
MAX_SCANS = 10_000  # searches that a project's phrases may take in all

Area = Literal["setup", "memory", "kernel", "communication"]
Topic = Literal[
    "gpu", "driver", "cuda", "rocm", "gfx", "cudnn", "nccl", "framework", "os", "memory", "traceback", "reproducer"
]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\n]*$")]


@cache
def message_codes() -> frozenset[str]:
    """Our own names for the failures that programs tell in words. A reporter has never seen them."""
    return frozenset(read_toml("messages.toml"))


def _known_error(code: str) -> str:
    """In the one spelling that reports are matched by. A symbol in capitals may be newer than our table."""
    listed = code in message_codes() or any(entry.code == code for entry in lookup(code))
    if not listed and not re.fullmatch(r"Xid [0-9]{1,3}|[A-Z]+_(?:ERROR|STATUS)_[A-Z_]+", code):
        raise ValueError(f"{code[:80]} is not a known error; match a message of your own with `says`")
    return canonical(code)


def _known_platform(name: str) -> str:
    if name not in (known := (USUAL_PLATFORM, *machine.NAMES["platform"])):
        raise ValueError(f"a platform is one of {', '.join(known)}")
    return name


class Sign(Strict):
    """Something a report shows. Every key that is given must match."""

    id: str | None = Field(None, pattern=f"^{NAME}$", max_length=80)  # names it where a diagnosis is explained
    printed_by: str | None = None  # the package whose messages `says` quotes
    errors: tuple[Annotated[str, AfterValidator(_known_error)], ...] = ()  # any of these codes
    says: Phrases = ()  # any of these phrases
    title: Phrases = ()  # any of these in the title
    also: Phrases = ()  # and any of these
    tells: tuple[Phrases, ...] = ()  # one of each list, in the reporter's own sentences
    denies: Phrases = ()  # any of these, in a sentence that denies it
    unless: Phrases = ()  # and none of these
    when: tuple[Condition, ...] = ()
    weight: int = Field(ge=-10, le=10)
    reason: Template | None = None
    # Why it leaves no doubt: its message has one cause, or the tables or the memory figures explain the error.
    proves: Literal["message", "tables", "memory"] | None = None
    turns_on: tuple[Topic, ...] = ()  # facts that decide what this failure means, so that asking for them is no guess

    @property
    def phrases(self) -> tuple[str, ...]:
        return sum(self.tells, self.says + self.title + self.also + self.denies + self.unless)

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not (self.errors or self.says or self.title or self.tells or self.denies or self.when):
            raise ValueError("needs `errors`, `says`, `title`, `tells` or `when`")
        return self


class Refutation(Sign):
    """Something that rules a cause out, whatever speaks for it."""

    weight: int = 0


class Remedy(Strict):
    """A step, and whom it is for."""

    text: Template
    command: Template | None = None
    windows: Template | None = None  # the command on Windows, where it differs
    language: str = Field("sh", pattern=r"^[a-z+]{1,20}$")
    when: tuple[Condition, ...] = ()
    says: Phrases = ()  # only for reports with one of these
    tried: Phrases = ()  # left out for reports with one of these
    fallback: bool = False  # only when no step before it applies
    decides: bool = False  # a check whose output shows whether this is the cause, asked for while no cause is firm
    case: Line | None = None  # whom it is for, as a heading on the fix's page
    main: bool = False  # it stands first on that page, although a reply gives it only under a condition
    general: Line | None = None  # its wording on that page, where `text` prints a fact or leans on the report

    def fitted(self, facts: Mapping[str, str]) -> Step | None:
        """The step in the reporter's terms, or None when it prints a fact that is unknown."""
        on_windows = self.windows is not None and facts.get("os") == "windows"
        text, command = fill(self.text, facts), fill((self.windows if on_windows else self.command) or "", facts)
        if text is None or command is None:
            return None
        language = "powershell" if on_windows and self.language == "sh" else self.language
        return Step(text=text, command=command.strip() or None, language=language)


class Example(Strict):
    """A report, whose first line is its title, and where this fix must then stand."""

    report: str
    expect: Literal["likely", "first", "listed", "absent", "silent"] = "likely"
    advises: tuple[str, ...] = ()  # texts that the steps in the reply must hold


class Fix(Strict):
    format: Literal[1, 2] = 1
    name: str  # of its file
    cause: str = Field(pattern=f"^{NAME}$", max_length=80)  # the id it reports; by default its name
    title: Line
    summary: Line  # completes "Likely cause: ..."
    description: str = ""
    described_as: tuple[Line, ...] = ()  # how people put the problem into a search box
    sources: tuple[Annotated[str, StringConstraints(pattern=r"^https?://[^\s<>]+$")], ...] = ()
    area: Area = "setup"  # causes of one area are rivals; those of different areas can be separate failures
    platforms: tuple[Annotated[str, AfterValidator(_known_platform)], ...] = (USUAL_PLATFORM,)
    any_platform: bool = False
    for_maintainers: bool = False  # the reporter cannot mend it, so it is named only beside a workaround or other news
    local: bool = False
    checks: tuple[CheckName, ...] = ()
    decided_by: tuple[Topic, ...] = ()  # asked for while the cause is in doubt
    fitted_by: tuple[Topic, ...] = ()  # asked for even when it is not, since the steps depend on them
    symptoms: tuple[Sign, ...]  # failures; the heaviest that matches counts
    clues: tuple[Sign, ...] = ()  # for and against; all that match add up, but only beside a symptom
    refutations: tuple[Refutation, ...] = ()
    steps: tuple[Remedy, ...]
    examples: tuple[Example, ...] = ()

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not (self.symptoms and self.steps):
            raise ValueError("needs at least one of `symptoms` and one of `steps`")
        ids = [sign.id for sign in self.signs]
        if self.format > 1 and (None in ids or len(set(ids)) < len(ids)):
            raise ValueError("in format 2, each symptom, clue and refutation needs an `id` of its own")
        return self

    @property
    def signs(self) -> tuple[Sign, ...]:
        return (*self.symptoms, *self.clues, *self.refutations)

    @property
    def impossible(self) -> tuple[str, ...]:
        """A sentence on each condition that no report can meet."""
        conditions = [condition for sign in self.signs for condition in sign.when]
        conditions += [condition for step in self.steps for condition in step.when]
        return tuple(filter(None, map(never_true, dict.fromkeys(conditions))))

    def suits(self, platform: str | None) -> bool:
        return self.any_platform or (platform or USUAL_PLATFORM) in self.platforms

    @property
    def error_codes(self) -> tuple[str, ...]:
        """The errors that this fix can explain, the most telling first."""
        symptoms = sorted(self.symptoms, key=lambda sign: -sign.weight)
        return tuple(dict.fromkeys(code for sign in symptoms for code in sign.errors))

    @property
    def phrases(self) -> list[str]:
        signs = [phrase for sign in self.signs for phrase in sign.phrases]
        return signs + [phrase for remedy in self.steps for phrase in remedy.says + remedy.tried]

    def scans(self) -> int:
        return sum(map(scans, self.phrases))


def read_fix(filename: str, text: str) -> Fix:
    name = PurePosixPath(filename).name.removesuffix(".toml")
    if len(name) > 80 or not re.fullmatch(NAME, name):
        raise UserError(f"{filename}: name a fix file in lower-case words joined by hyphens, like my-fix.toml.")
    if len(text) > MAX_FILE_CHARS:
        raise UserError(f"{filename}: a fix file may hold at most {MAX_FILE_CHARS:,} characters.")
    try:
        data = tomllib.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{filename}: not valid TOML: {error}.") from error
    if "name" in data:
        raise UserError(f"{filename}: name: a fix takes its name from its file, so remove this key.")
    try:
        return _fix(name, data)
    except ValidationError as error:
        raise UserError(f"{filename}: {describe_invalid(error)}.") from error


def _fix(name: str, data: Mapping[str, object]) -> Fix:
    return Fix.model_validate({"name": name, "cause": name, **data})


@dataclass(frozen=True)
class Catalogue:
    fixes: tuple[Fix, ...]
    own: frozenset[str] = frozenset()  # the names of a project's own

    def __hash__(self) -> int:
        return hash(self.own)  # cheap, and enough to tell most catalogues apart

    @staticmethod
    @cache
    def builtin() -> "Catalogue":
        paths = sorted((files("knowledge") / "fixes").iterdir(), key=lambda path: path.name)
        texts = {p.name.removesuffix(".toml"): p.read_text("utf-8") for p in paths if p.name.endswith(".toml")}
        return Catalogue(tuple(_fix(name, rtoml.loads(text)) for name, text in texts.items()))

    def get(self, name: str) -> Fix | None:
        return next((fix for fix in self.fixes if fix.name == name), None)

    @cached_property
    def own_phrases(self) -> tuple[str, ...]:
        return tuple({phrase: None for fix in self.fixes if fix.name in self.own for phrase in fix.phrases})

    def extended(self, files: Mapping[str, str]) -> "Catalogue":
        """With a project's own files. One named like ours replaces it."""
        if len(files) > MAX_FILES:
            raise UserError(f"A project may have at most {MAX_FILES} fix files, not {len(files)}.")
        own: dict[str, Fix] = {}
        budget = MAX_SCANS
        for filename, text in sorted(files.items()):
            fix = read_fix(filename, text)
            if (budget := budget - fix.scans()) < 0:
                raise UserError(
                    f"{filename}: a project's fixes may take at most {MAX_SCANS:,} searches; use fewer phrases."
                )
            own[fix.name] = fix
        return Catalogue((*own.values(), *(fix for fix in self.fixes if fix.name not in own)), self.own.union(own))
