"""Decides what should change in a thread. Nothing here reads or writes anything.

Each plan ends with the write that shows it is done. Whatever comes before can be repeated without harm, or is found
in the thread on the next pass, so a crash at any point costs a retry and no more.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeGuard

from bot.conversation import wording
from bot.conversation.commands.carry_out import carry_out
from bot.conversation.commands.pending import is_withdrawn, pending, unanswered, why_ignore
from bot.conversation.effects import Correct, Discard, Effect, Forget, MarkSolved, React, Say
from bot.conversation.labels import may_label, relabel
from bot.conversation.obstacles import circumstances, obstacle
from bot.conversation.publish import finish, marker_for, publish, recorded
from bot.conversation.review.drafts import hold, release
from bot.conversation.situation import OurComment, Situation
from bot.state.journal import Entry
from bot.state.marker import Marker, digest
from bot.triage.answer import Answer
from bot.triage.decide import Circumstances, decide
from bot.triage.dossier import Logs
from bot.triage.pipeline import Triage
from bot.triage.rules import OUTDATED

# Silences that a draft outlasts: they end when the settings are mended, or when the command has run.
_PASSING = ("invalid-settings", "diagnosis-requested")


def needs_triage(situation: Situation) -> bool:
    settled = situation.settled
    return (
        bool(unanswered(situation, "diagnose", "similar", "probe", "approve"))
        or (obstacle(situation) is None and not (situation.open_draft and situation.draft_is_current))
        or (may_label(situation) and not is_withdrawn(situation) and not (settled and settled.labelled))
    )


def awaits_first_reply(situation: Situation) -> bool:
    """Whether an unasked reply would be a new comment in `auto`, as far as is known before the report is read."""
    unanswered_so_far = not (situation.talk.diagnosis or situation.open_draft)
    return situation.config.mode == "auto" and unanswered_so_far and obstacle(situation) is None


def would_notify(situation: Situation, result: Triage | None) -> bool:
    """Whether the plan would hold an unasked new comment, which needs a place under the hourly cap."""
    if result is None or situation.config.mode != "auto" or (situation.open_draft and situation.draft_is_current):
        return False
    result, current = result.under(circumstances(situation, result.dossier.logs)), situation.talk.diagnosis
    return result.decision.action == "post" and (current is None or _calls_for_follow_up(situation, result, current))


def plan(situation: Situation, result: Triage | None) -> list[Effect]:
    """Where `needs_triage`, None means that the report is too large to read."""
    commands = [effect for remark in pending(situation) for effect in carry_out(situation, remark, result)]
    unasked = [*_refusal(situation), *relabel(situation, result), *_reply(situation, result)]
    if commands:
        unasked = [effect for effect in unasked if not (_is_silence(effect) and effect.automatic)]
    effects = [*finish(situation), *commands, *unasked]
    return _rehearsed(effects) if situation.config.mode == "dry-run" else effects


def _is_silence(effect: Effect) -> TypeGuard[Entry]:
    return isinstance(effect, Entry) and effect.action == "silent"


def _rehearsed(effects: list[Effect]) -> list[Effect]:
    """What was to be said goes to the journal alone."""
    return [
        one.model_copy(update={"action": "dry-run"}) if isinstance(one, Entry) and not _is_silence(one) else one
        for one in effects
        if isinstance(one, Entry | MarkSolved | Forget | Correct | Discard)
    ]


def _refusal(situation: Situation) -> Iterator[Effect]:
    """Only the latest comment's is logged, since the earlier ones' were in their turn."""
    latest = situation.talk.remarks[-1] if situation.talk.remarks else None
    if latest and latest.said.commands and (reason := why_ignore(situation, latest)) not in (None, "done"):
        yield situation.entry(action="silent", reason=reason)


def _reply(situation: Situation, result: Triage | None) -> Iterator[Effect]:
    current, draft = situation.talk.diagnosis, situation.open_draft
    now = circumstances(situation, result.dossier.logs if result else Logs())
    if draft and situation.draft_is_current and not now.obstacle:
        yield from _follow_draft(situation)
        return
    if result is None:
        unread = decide(Answer(silence="too-large"), Circumstances(obstacle=now.obstacle))
        yield from _silence(situation, unread.reason)
        return
    result = result.under(now)
    note = result.consultation.fault if result.consultation else None
    if result.reply is None:
        if result.decision.reason == "model-declined" and not now.reviewing:
            yield from _retract(situation, result)
        yield from _silence(situation, result.decision.reason, note)
    elif current and current.says(result.reply):
        yield from _silence(situation, "unchanged", note)
    elif result.decision.action == "hold":
        yield from _retract(situation, result)
        yield from hold(situation, result, result.decision.reason)
        if draft and draft.text == result.reply:
            yield from _follow_draft(situation)
    else:
        yield from _speak(situation, result, result.reply, note)


def _silence(situation: Situation, reason: str, note: str | None = None) -> Iterator[Effect]:
    if situation.open_draft and reason not in _PASSING:
        yield Discard()
    problems = "\n".join(situation.config.problems) or None
    yield situation.entry(action="silent", automatic=True, reason=reason, reply=problems, note=note)


def _retract(situation: Situation, result: Triage) -> Iterator[Effect]:
    """What was posted unasked and no longer fits does not stand for want of a reply that may replace it."""
    current = situation.talk.diagnosis
    if current and current.marker.is_unasked and _is_outdated(situation, result, current.marker):
        marker = Marker(kind="diagnosis", text=digest(OUTDATED), proof="retraction")
        if result.reply is None:  # No draft is to follow, so the thread is up to date.
            marker = marker.model_copy(update={"read": situation.talk.read, "verdicts": situation.verdicts_digest})
        yield from publish(situation, OUTDATED, marker)
        yield recorded(situation, "edited", OUTDATED, marker)


def _is_outdated(situation: Situation, result: Triage, posted: Marker) -> bool:
    answer = result.answer
    same = answer.causes and posted.fix == answer.fix and not posted.asks
    if same or result.decision.reason == "review" or posted.text == digest(OUTDATED):
        return False
    if posted.written_by == "model":
        return not situation.talk.only_grew_since(posted.read)
    if answer.written_by == "model":  # Its doubts undo no proof.
        rules = replace(result, consultation=None).answer
        return (rules.proof, rules.fix) != (posted.proof, posted.fix or "")
    return True


def _follow_draft(situation: Situation) -> Iterator[Effect]:
    draft = situation.draft
    if draft and draft.state == "approved":
        yield from release(situation, draft.edited or draft.text, draft.marker, draft.version)
    else:
        yield situation.entry(action="silent", automatic=True, reason="awaiting-review")


def _speak(situation: Situation, result: Triage, text: str, note: str | None) -> Iterator[Effect]:
    current, marker = situation.talk.diagnosis, marker_for(situation, result, text)
    if current and not situation.capped and _calls_for_follow_up(situation, result, current):
        marker = marker.model_copy(update={"followed_up": True})
        news = wording.follow_up(result.answer.points[0].headline, current.comment)
        yield Say(news, Marker(kind="follow-up"))
        yield recorded(situation, "follow-up", news, marker)
    yield from publish(situation, text, marker)
    yield recorded(situation, "edited" if current else "posted", text, marker, note=note)
    if situation.open_draft:
        yield Discard()
    if current is None:
        yield React(None)


def _calls_for_follow_up(situation: Situation, result: Triage, current: OurComment) -> bool:
    """Once, and only for a new likely cause in the reporter's answer to us. A probe's verdict has its own comment."""
    talk, likely = situation.talk, result.answer.likely
    return (
        likely is not None
        and likely.id != current.marker.likely
        and situation.config.mode == "auto"
        and not talk.followed_up
        and current.marker.verdicts == situation.verdicts_digest
        and any(talk.is_after(answer, current.comment) for answer in talk.answers)
    )
