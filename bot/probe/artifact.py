"""What a run uploads. Code from PyPI ran beside it, so it is read as a stranger's file."""

from typing import Annotated, Literal

from pydantic import Field, ValidationError

from bot.github.actions import unpack
from bot.probe.plan import Plan
from bot.probe.runner import RESULT_FILE
from knowledge.base import Frozen
from knowledge.probe import Check, ProbeResult

NAME = "probe-result"
MAX_BYTES = 1_000_000  # packed or unpacked; a real one has about 10,000
TOO_LARGE = f"is larger than {MAX_BYTES:,} bytes"


class Trial(Frozen):
    """What happened in one throwaway environment."""

    pins: tuple[str, ...]
    install: Check | None = None
    probe: ProbeResult | None = None  # None where the pins could not be installed
    named: Check | None = None

    @property
    def checks(self) -> tuple[Check, ...]:
        return (*(self.probe.checks if self.probe else ()), *filter(None, [self.named]))


class _Result(Frozen):
    version: Literal[1]
    id: str
    trials: Annotated[tuple[Trial, ...], Field(min_length=1, max_length=2)]


def read_artifact(packed: bytes | None, probe_id: str, plan: Plan) -> tuple[Trial, ...]:
    """Raises ValueError, with words that complete "the result ...", unless this answers that very plan."""
    if packed is None:
        raise ValueError("is missing")
    text = unpack(packed, RESULT_FILE, MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    try:
        result = _Result.model_validate_json(text)
    except ValidationError as error:
        raise ValueError("does not fit the schema") from error
    if result.id != probe_id or tuple(trial.pins for trial in result.trials) != plan.environments:
        raise ValueError("belongs to another probe")
    return result.trials
