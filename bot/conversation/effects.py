"""What a plan is made of. Effects are brought about in order, and a crash may come between any two."""

from dataclasses import dataclass

from bot.state.drafts import Draft
from bot.state.feedback import Feedback
from bot.state.journal import Entry
from bot.state.marker import Marker
from bot.triage.pipeline import Triage
from indexer.threads import Comment


@dataclass(frozen=True)
class Say:
    text: str
    marker: Marker
    under: Comment | None = None  # in a Discussion, the comment whose branch it joins


@dataclass(frozen=True)
class Edit:
    comment: Comment
    text: str
    marker: Marker


@dataclass(frozen=True)
class Delete:
    comment: Comment


@dataclass(frozen=True)
class React:
    comment: Comment | None  # None: the thread itself


@dataclass(frozen=True)
class Label:
    name: str
    present: bool


@dataclass(frozen=True)
class MarkSolved:
    url: str


@dataclass(frozen=True)
class Forget:
    pass


@dataclass(frozen=True)
class Keep:
    draft: Draft


@dataclass(frozen=True)
class Discard:
    """The thread's draft."""


@dataclass(frozen=True)
class Correct:
    feedback: Feedback


@dataclass(frozen=True)
class Probe:
    """Start a probe, and answer with what came of that."""

    command: str
    check: str | None
    triage: Triage
    under: Comment


Effect = Say | Edit | Delete | React | Label | MarkSolved | Forget | Keep | Discard | Correct | Probe | Entry
