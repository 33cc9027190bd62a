"""What a caller passes to the pipeline. Interfaces differ in this, and in nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from bot.triage.answer import Consultation
from bot.triage.decide import Circumstances
from bot.triage.dossier import Dossier, Logs
from bot.triage.library import Live
from indexer.cases import DEFAULT_CUTOFF, Scope
from knowledge.catalogue.fixes import Catalogue
from knowledge.diagnosis.results import Outcome

if TYPE_CHECKING:
    from bot.packages import PackageIndex
    from indexer.project import Project


class Consultant(Protocol):
    def consult(self, dossier: Dossier, *, commanded: bool, capped: bool = False) -> Consultation | None:
        """Blocks while a language model works. None for a report that is not for it."""


@dataclass(frozen=True, kw_only=True)
class Options:
    circumstances: Circumstances = field(default_factory=Circumstances)
    # What to go by.
    catalogue: Catalogue | None = None  # None: the built-in fixes
    cutoff: float = DEFAULT_CUTOFF
    scope: Scope = field(default_factory=Scope)
    as_filed: bool = False  # see nothing from after the thread was opened
    verdicts: Mapping[str, Outcome] | None = None
    logs: Logs = field(default_factory=Logs)
    live: Live | None = None
    project: "Project | None" = None
    package_index: "PackageIndex | None" = None
    model: Consultant | None = None
    # How to put it.
    environment_command: str | None = None
    public_url: str | None = None
    own_pages: bool = False  # the project's own fixes have pages there
    questions_apart: bool = False  # the caller shows the questions itself
