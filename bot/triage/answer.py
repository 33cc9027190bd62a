"""What there is to tell a reporter, whoever worked it out."""

from typing import Literal

from pydantic import Field, model_validator

from bot.state.marker import Provenance
from indexer.cases import Case, Match
from knowledge.base import Frozen
from knowledge.catalogue.steps import Step
from knowledge.diagnosis.results import Cause, Question

# How sure each of a model's words, or a finding, is on the scale of a cause's probability.
PROBABILITY = {"high": 0.9, "medium": 0.6, "low": 0.3}


class Advice(Frozen):
    text: str
    command: str | None = None


class Statement(Frozen):
    """Your answer."""  # a language model reads this, and every string that it puts here is untrusted

    speak: bool = Field(description="false if you have nothing that the reporter lacks")
    confidence: Literal["high", "medium", "low"] = "low"
    cause: str | None = Field(None, description="an id from the list")
    headline: str = ""
    explanation: str = ""
    evidence: tuple[str, ...] = ()
    steps: tuple[Advice, ...] = ()
    questions: tuple[Advice, ...] = ()
    cites: tuple[str, ...] = ()
    suspects: tuple[str, ...] = Field((), description="for maintainers: addresses of suspect lines and commits")
    probe: bool = Field(False, description="a test of the GPU, driver and framework would decide the matter")

    @model_validator(mode="before")
    @classmethod
    def _null_is_unsaid(cls, given: object) -> object:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class Source(Frozen):
    """Something that a model was offered to cite."""

    url: str
    title: str  # plain text
    case_id: str | None = None  # if it is in the index


class Consultation(Frozen):
    """What came of asking a language model."""

    statement: Statement | None = None
    fault: str | None = None  # a sentence on why there is no statement
    failures: tuple[str, ...] = ()  # the checks that it still failed after its chance to mend them
    sources: tuple[Source, ...] = ()  # those that it cites or suspects
    look_ups: tuple[str, ...] = ()
    tokens: int = 0


class Point(Frozen):
    """One thing that a reply explains. Its prose is Markdown that is safe to post."""

    headline: str
    explanation: str = ""
    evidence: str | None = None  # a line of the report, as it stands there
    steps: tuple[Step, ...] = ()
    fix: str | None = None  # the known fix whose page says more


class Answer(Provenance):
    points: tuple[Point, ...] = ()
    checked: tuple[str, ...] = ()  # sentences on what is fine
    next_steps: tuple[Step, ...] = ()
    questions: tuple[Question, ...] = ()
    cases: tuple[Match, ...] = ()
    links: tuple[Source, ...] = ()  # other things to read
    drawn_on: tuple[Case, ...] = ()  # the cases behind those
    suspects: tuple[Source, ...] = ()  # for the maintainers' card
    note: str | None = None  # our own sentence, which is then the whole reply
    offers_probe: bool = False
    causes: tuple[Cause, ...] = ()  # those that it names
    evidence: tuple[str, ...] = ()  # the lines of the report that it rests on
    probability: float = 0.0  # of the cause that it gives, if it gives one
    objection: str | None = None  # the reason to hold it back whatever the policy
    silence: str | None = None  # the reason why it is not worth giving unasked

    @property
    def fix(self) -> str:
        """What feedback on it is filed under. Empty where it names no cause."""
        return self.causes[0].fix if self.causes else ""

    @property
    def quoted(self) -> list[Case]:
        """The cases whose words it may repeat."""
        return [*(match.case for match in self.cases), *self.drawn_on]

    @property
    def likely(self) -> Cause | None:
        return next((cause for cause in self.causes if cause.confidence == "likely"), None)
