"""Something that a project's repository, or its packages' releases, prove about a report."""

from typing import Literal

from knowledge.base import Frozen
from knowledge.catalogue.steps import Step
from knowledge.diagnosis.results import Question

FindingKind = Literal["requirement", "missing-name", "release", "docs", "form"]


class Finding(Frozen):
    """All prose is Markdown in which other people's words have passed through `reply.safety`."""

    kind: FindingKind
    headline: str  # one sentence, which a reply sets in bold
    explanation: str = ""
    steps: tuple[Step, ...] = ()
    questions: tuple[Question, ...] = ()
    evidence: tuple[str, ...] = ()  # literal lines of the report
    sources: tuple[str, ...] = ()  # the addresses that the prose links
