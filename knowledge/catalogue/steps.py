"""What a fix tells the reporter to do."""

from knowledge.base import Frozen

STEPS_SHOWN = 3  # of one cause, in a reply


class Step(Frozen):
    text: str
    command: str | None = None
    language: str = "sh"
