"""What is concluded from a report. All prose here is the catalogue's own Markdown, fitted to the reporter."""

from typing import Literal

from knowledge.base import Frozen
from knowledge.catalogue.steps import Step
from knowledge.probe import CheckName

GUESS = 0.15  # the probability from which a cause is named to someone who asked

Outcome = Literal["confirmed", "refuted", "inconclusive"]
# What makes a diagnosis more than a judgement.
Proof = Literal["tables", "message", "memory", "own-fix", "probe", "missing-fact"]
# What the report holds against telling it all the same.
Objection = Literal["regression", "own-example", "solved", "traced", "asks-more", "no-step"]


class Fired(Frozen):
    """A sign of a fix that the report shows."""

    fix: str
    sign: str  # its id, or in format 1 its place in the file
    weight: int  # as written
    line: str | None = None  # None for a sign that only tests facts


class Cause(Frozen):
    id: str
    confidence: Literal["likely", "possible"]
    fix: str  # the catalogue entry that matched; a narrow one reports the id of the cause it belongs to
    summary: str  # a clause that completes "Likely cause: ..."
    reasons: tuple[str, ...] = ()  # sentences on why this report points here
    evidence: tuple[str, ...] = ()  # literal lines of the report
    steps: tuple[Step, ...] = ()  # best first
    independent: bool = False  # explains a separate failure in the report, so is no rival of the first cause
    local: bool = False  # lies in the reporter's own machine, where a runner cannot test it
    checks: tuple[CheckName, ...] = ()
    probability: float = 0.0
    shown: bool = True  # the reply names it
    signs: tuple[Fired, ...] = ()  # none where only the report's wording points here
    for_maintainers: bool = False  # the reporter cannot mend it


class Question(Frozen):
    fact: str
    text: str
    command: str | None = None


class Diagnosis(Frozen):
    causes: tuple[Cause, ...] = ()  # best first, at most three
    questions: tuple[Question, ...] = ()  # at most three
    ruled_out: tuple[str, ...] = ()  # sentences on what was checked and is fine
    findings: tuple[str, ...] = ()  # all that the compatibility tables say of this machine, conflicts first
    next_steps: tuple[Step, ...] = ()  # for failures in the report that none of the causes explains
    silence: str | None = None  # a kebab-case reason why this is not worth an unasked reply
    proof: Proof | None = None  # of all that a reply would say
    objection: Objection | None = None
    no_failure: float = 0.0  # the probability that the report shows no GPU failure
    refuted: tuple[Fired, ...] = ()  # the refutations of fixes whose symptoms the report shows
    decision: str = ""  # a sentence on why it speaks or does not

    @property
    def shown(self) -> tuple[Cause, ...]:
        """The causes that are firm enough to name."""
        return tuple(cause for cause in self.causes if cause.shown)

    def on_request(self) -> "Diagnosis":
        """For someone who asked, to whom a fair guess is worth more than silence."""
        first = self.causes[0] if self.causes else None
        if self.shown or not (first and first.signs and first.probability >= GUESS):
            return self
        if first.for_maintainers and first.confidence != "likely":  # a guess must not clear the reporter's set-up
            return self
        return self.model_copy(update={"causes": (first.model_copy(update={"shown": True}), *self.causes[1:])})
