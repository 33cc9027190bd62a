"""Decides what should change in a thread. Nothing here reads or writes anything.

Each plan ends with the write that shows it is done. Whatever comes before can be repeated without harm, or is found
in the thread on the next pass, so a crash at any point costs a retry and no more.
"""

from collections.abc import Iterator
from typing import TypeGuard

from bot.conversation import wording
from bot.conversation.assessment import Assessment, Opinion
from bot.conversation.commands.carry_out import obey
from bot.conversation.commands.pending import is_withdrawn, pending, unanswered, why_ignore
from bot.conversation.effects import Correct, Discard, Effect, Forget, MarkSolved, React, Say
from bot.conversation.labels import may_label, relabel
from bot.conversation.publish import finish, publish, recorded
from bot.conversation.review.drafts import hold, release, was_rejected, why_hold
from bot.conversation.silence import why_silent
from bot.conversation.situation import OurComment, Situation
from bot.state.journal import Entry
from bot.state.marker import Marker

# Silences that a draft outlasts: they end when the settings are mended, or when the command has run.
_PASSING = ("invalid-settings", "diagnosis-requested")


def needs_assessment(situation: Situation) -> bool:
    settled = situation.settled
    return (
        bool(unanswered(situation, "diagnose", "similar", "probe", "approve"))
        or (why_silent(situation) is None and not (situation.open_draft and situation.draft_is_current))
        or (may_label(situation) and not is_withdrawn(situation) and not (settled and settled.labelled))
    )


def plan(situation: Situation, assessment: Assessment | None) -> list[Effect]:
    """Where `needs_assessment`, None means that the report is too large to read."""
    commands = [step for remark in pending(situation) for step in obey(situation, remark, assessment)]
    unasked = [*_refusal(situation), *relabel(situation, assessment), *_reply(situation, assessment)]
    if commands:
        unasked = [step for step in unasked if not (_is_silence(step) and step.automatic)]
    steps = [*finish(situation), *commands, *unasked]
    return _rehearsed(steps) if situation.config.mode == "dry-run" else steps


def _is_silence(step: Effect) -> TypeGuard[Entry]:
    return isinstance(step, Entry) and step.action == "silent"


def _rehearsed(steps: list[Effect]) -> list[Effect]:
    """What was to be said goes to the journal alone."""
    return [
        step.model_copy(update={"action": "dry-run"}) if isinstance(step, Entry) and not _is_silence(step) else step
        for step in steps
        if isinstance(step, Entry | MarkSolved | Forget | Correct | Discard)
    ]


def _refusal(situation: Situation) -> Iterator[Effect]:
    """Only the latest comment's is logged, since the earlier ones' were in their turn."""
    latest = situation.talk.remarks[-1] if situation.talk.remarks else None
    if latest and latest.said.commands and (reason := why_ignore(situation, latest)) not in (None, "done"):
        yield situation.entry(action="silent", reason=reason)


def _reply(situation: Situation, assessment: Assessment | None) -> Iterator[Effect]:
    current, draft = situation.talk.diagnosis, situation.open_draft
    if reason := why_silent(situation):
        yield from _silence(situation, reason)
    elif draft and situation.draft_is_current:
        yield from _follow_draft(situation)
    elif assessment is None:
        yield from _silence(situation, "too-large")
    elif (opinion := assessment.revised(current) if current else assessment.volunteered()) is None:
        yield from _silence(situation, "log-unread" if current else assessment.unasked.silence)
    elif current and current.says(opinion.text):
        yield from _silence(situation, "unchanged")
    elif was_rejected(situation, opinion):
        yield from _silence(situation, "rejected")
    elif held := why_hold(situation, opinion):
        yield from hold(situation, opinion, held)
        if draft and draft.text == opinion.text:
            yield from _follow_draft(situation)
    elif current is None and situation.capped:
        yield situation.entry(action="silent", automatic=True, reason="hourly-cap")
    else:
        yield from _speak(situation, opinion)


def _silence(situation: Situation, reason: str | None) -> Iterator[Effect]:
    if situation.open_draft and reason not in _PASSING:
        yield Discard()
    problems = "\n".join(situation.config.problems) or None
    yield situation.entry(action="silent", automatic=True, reason=reason, reply=problems)


def _follow_draft(situation: Situation) -> Iterator[Effect]:
    draft = situation.draft
    if draft and draft.state == "approved":
        yield from release(situation, draft.edited or draft.text, draft.marker, draft.version)
    else:
        yield situation.entry(action="silent", automatic=True, reason="awaiting-review")


def _speak(situation: Situation, opinion: Opinion) -> Iterator[Effect]:
    current, marker, likely = situation.talk.diagnosis, opinion.marker(situation), opinion.likely
    if current and likely and likely.id != current.marker.likely and _may_follow_up(situation, current):
        marker = marker.model_copy(update={"followed_up": True})
        text = wording.follow_up(likely, current.comment)
        yield Say(text, Marker(kind="follow-up"))
        yield recorded(situation, "follow-up", text, marker)
    yield from publish(situation, opinion.text, marker)
    yield recorded(situation, "edited" if current else "posted", opinion.text, marker)
    if situation.open_draft:
        yield Discard()
    if current is None:
        yield React(None)


def _may_follow_up(situation: Situation, current: OurComment) -> bool:
    """Once, and only for the reporter's answer to us. A probe's verdict has a comment of its own."""
    talk = situation.talk
    return (
        situation.config.mode == "auto"
        and not (situation.capped or talk.followed_up)
        and current.marker.verdicts == situation.verdicts_digest
        and any(talk.is_after(answer, current.comment) for answer in talk.answers)
    )
