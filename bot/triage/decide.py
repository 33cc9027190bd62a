"""The one place that decides whether the bot speaks."""

from dataclasses import dataclass
from typing import Literal

from bot.triage.answer import Answer
from bot.triage.reasons import REASONS
from knowledge.base import Frozen

Confidence = Literal["possible", "likely"] | float
# Most replies of these kinds were graded bad on trackers that they were not built from.
HELD_KINDS = ("docs", "form")


class Decision(Frozen):
    action: Literal["post", "hold", "silent"]
    reason: str  # a key of REASONS

    @property
    def why(self) -> str:
        return REASONS[self.reason]


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    """What the caller knows beyond the report. The defaults are a new thread in `auto`, under default settings."""

    asked: bool = False  # someone wants an answer, even "nothing found"
    obstacle: str | None = None  # what in the thread or its settings rules out a reply
    reviewing: bool = False
    rehearsing: bool = False  # nothing will be posted or drafted, whatever is decided
    capped: bool = False
    standing: Literal["rules", "model"] | None = None  # who wrote the comment that a reply would replace
    lost_log: bool = False  # that comment may rest on a log that cannot be read any more, which takes nothing back
    rejected: frozenset[str] = frozenset()  # the fixes that a maintainer has turned down in this thread
    min_confidence: Confidence | None = None  # None: only proofs are posted
    disabled_causes: tuple[str, ...] = ()
    held_kinds: tuple[str, ...] = HELD_KINDS

    @property
    def commanded(self) -> bool:
        """Someone is waiting for this very reply. An update of one that was asked for earlier is not that."""
        return self.asked and self.standing is None


def decide(answer: Answer, circumstances: Circumstances) -> Decision:
    if reason := _why_silent(answer, circumstances):
        return Decision(action="silent", reason=reason)
    if reason := "review" if circumstances.reviewing else why_hold(answer, circumstances):
        return Decision(action="hold", reason=reason)
    if circumstances.capped:
        return Decision(action="silent", reason="hourly-cap")
    return Decision(action="post", reason="asked" if circumstances.asked else answer.proof or "confident")


def _why_silent(answer: Answer, circumstances: Circumstances) -> str | None:
    if circumstances.obstacle:
        return circumstances.obstacle
    if circumstances.lost_log:
        return "log-unread"
    if circumstances.commanded or answer.proof == "retraction":
        return None
    if circumstances.standing == "model" and answer.written_by == "rules":
        return "no-better-answer"
    if answer.silence and (answer.written_by == "model" or not circumstances.asked):
        return answer.silence
    return "rejected" if answer.fix in circumstances.rejected else None


def why_hold(answer: Answer, circumstances: Circumstances) -> str | None:
    """What keeps this answer from being posted in `auto`."""
    if circumstances.commanded or answer.proof == "retraction":
        return None
    if any(name in circumstances.disabled_causes for cause in answer.causes for name in (cause.id, cause.fix)):
        return "disabled-cause"
    if answer.objection and (answer.written_by == "model" or not circumstances.asked):
        return answer.objection
    # A model may give the same advice under another cause, and a rejection of its advice is filed under the cause.
    if circumstances.rejected and (
        answer.written_by == "model" or any(cause.id in circumstances.rejected for cause in answer.causes)
    ):
        return "after-rejection"
    if answer.proof in circumstances.held_kinds:
        return "held-kind"
    if circumstances.min_confidence is None:
        return None if answer.proof or circumstances.asked else "unproved"
    return None if answer.proof == "repeat" or _is_confident(answer, circumstances.min_confidence) else "low-confidence"


def _is_confident(answer: Answer, least: Confidence) -> bool:
    if isinstance(least, str):
        return least == "possible" or answer.confidence == "high"
    return answer.probability >= least
