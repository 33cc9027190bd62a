"""Plans `/diagnose approve`, which posts only words that the maintainer can be shown to have read."""

from collections.abc import Iterator
from itertools import takewhile

from bot.conversation import wording
from bot.conversation.commands.pending import Order, is_withdrawn
from bot.conversation.effects import Effect, Say
from bot.conversation.publish import marker_for
from bot.conversation.review.drafts import hold, release
from bot.conversation.situation import OurComment, Situation
from bot.state.marker import Marker, digest
from bot.triage.pipeline import Triage


def approve(situation: Situation, order: Order, result: Triage) -> Iterator[Effect]:
    """The Action has stored no draft, so there it is the reply that the thread calls for now."""
    current, draft = situation.talk.diagnosis, situation.open_draft
    stands = draft if draft and situation.draft_is_current else None
    text = stands.text if stands else result.reply
    if text is None or is_withdrawn(situation) or (current and _is_final(situation, current, text)):
        yield _answer(situation, order, wording.NO_DRAFT)
    elif not _was_read(situation, order, result, digest(text)):
        if not stands:
            yield from hold(situation, result, result.decision.reason if result.decision.action == "hold" else "review")
        yield _answer(situation, order, wording.OVERTAKEN, version=digest(text))
    elif stands:
        edited = stands.edited if stands.state == "approved" else None
        yield from release(situation, edited or text, stands.marker, order.key)
    else:
        yield from release(situation, text, marker_for(situation, result, text), order.key)


def _answer(situation: Situation, order: Order, text: str, version: str | None = None) -> Say:
    text = wording.with_problems(text, situation.config.problems)
    return Say(text, Marker(command=order.key, draft=version), under=order.remark.comment)


def _is_final(situation: Situation, current: OurComment, text: str) -> bool:
    up_to_date = (current.marker.read, current.marker.verdicts) == (situation.talk.read, situation.verdicts_digest)
    return up_to_date or current.was_corrected or current.says(text)


def _was_read(situation: Situation, order: Order, result: Triage, version: str) -> bool:
    """The command names this version, or we have asked them to read it, or there has never been another."""
    if order.command.argument:
        return order.command.argument == version
    talk = situation.talk
    announced = [own for own in talk.ours if own.marker.draft and talk.is_after(order.remark.comment, own.comment)]
    if announced and announced[-1].marker.draft == version:
        return True
    if situation.draft:
        since_posting = takewhile(lambda entry: not entry.is_diagnosis, situation.history)
        drafted = [entry for entry in since_posting if entry.action == "drafted" and entry.reason != "post-refused"]
        return situation.draft.version == version and len(drafted) <= 1
    # With no record of earlier drafts, it must rest on nothing that can have changed.
    fixed = result.answer.written_by == "rules" and not (result.answer.cases or result.dossier.findings)
    return fixed and not (talk.answers or situation.opening_edited)
