"""Plans putting a diagnosis into a thread, and finishing that where a crash cut it short."""

from collections.abc import Iterator

from bot.conversation.commands.pending import orders_in, pending
from bot.conversation.effects import Delete, Discard, Edit, Effect, Label, React, Say
from bot.conversation.situation import DONE, OurComment, Situation
from bot.state.journal import Action, Entry
from bot.state.marker import Marker, digest, unstamp
from bot.triage.pipeline import Triage


def marker_for(situation: Situation, result: Triage, text: str) -> Marker:
    answer, logs = result.answer, result.dossier.logs
    first = answer.causes[0] if answer.causes else None
    return Marker(
        kind="diagnosis",
        read=situation.talk.read,
        verdicts=situation.verdicts_digest,
        text=digest(text),
        likely=answer.likely.id if answer.likely else None,
        cause=first and first.id,
        fix=first and first.fix,
        asks=bool(answer.questions or (logs.unread and not answer.points and not answer.cases)),
        logs=tuple(map(digest, logs.read)),
        written_by=answer.written_by,
        proof=answer.proof,
        confidence=answer.confidence,
    )


def publish(situation: Situation, text: str, marker: Marker) -> Iterator[Effect]:
    """Replaces the text of our diagnosis. It is a new comment if there is none, or if `marker` answers a command."""
    current = situation.talk.diagnosis
    yield from needs_info(situation, asks=marker.asks)
    if current is None or marker.command:
        yield Say(text, marker)
        return
    followed_up = marker.followed_up or situation.talk.followed_up
    kept = {"command": current.marker.command, "approved": marker.approved or current.marker.approved}
    yield Edit(current.comment, text, marker.model_copy(update={**kept, "followed_up": followed_up}))


def needs_info(situation: Situation, *, asks: bool) -> Iterator[Label]:
    """Only when we start or stop asking, so that a maintainer who moves the label is not overruled."""
    name, current = situation.config.file.needs_info_label, situation.talk.diagnosis
    if name and asks != bool(current and current.marker.asks) and asks != situation.has_label(name):
        yield Label(name, present=asks)


def recorded(situation: Situation, action: Action, text: str | None, marker: Marker, **fields: object) -> Entry:
    """The journal's entry for a diagnosis."""
    cause = marker.cause or marker.likely
    about = {"cause": cause, "fix": marker.fix, "guess": cause is not None and cause != marker.likely}
    return situation.entry(action=action, reply=text, **{"automatic": True, **about, **marker.provenance, **fields})


def finish(situation: Situation) -> Iterator[Effect]:
    """What a crash or a late answer from GitHub left undone, or did twice."""
    talk, thread, draft = situation.talk, situation.thread, situation.draft
    if situation.config.mode == "dry-run":
        return
    yield from map(Delete, talk.doubles)
    if thread.locked:
        return
    current = talk.diagnosis
    unmarked = current is not None and not thread.reactions.get(DONE)
    # With no entry and no reaction missing, the journal is merely new, as it is in each run of the Action.
    if unmarked or situation.history:
        yield from _unrecorded(situation)
    if current and draft and current.marker.approved and current.marker.text == draft.version:
        yield Discard()
    if unmarked:
        yield React(None)
    for comment, _ in situation.commanding:
        ran = any(entry.action == "command" for entry in situation.entries_for(comment))
        if ran and not comment.reactions.get(DONE) and not situation.is_old(comment):
            yield React(comment)


def _unrecorded(situation: Situation) -> Iterator[Entry]:
    """Our comments that the journal lacks. A command that is still to run records its own answer."""
    running = {order.key for remark in pending(situation) for order in orders_in(remark)}
    known = {entry.reply_digest for entry in situation.history if entry.reply and entry.action != "drafted"}
    for own in situation.talk.ours:
        text, marker = unstamp(own.comment.body), own.marker
        if digest(text) in known or marker.withdrawn or marker.command in running:
            continue
        at = own.comment.updated_at or situation.now
        if marker.kind == "follow-up":
            yield recorded(situation, "follow-up", text, marker, at=at)
        elif own is situation.talk.diagnosis and _as_we_wrote_it(situation, own):
            edited = marker.command or any(entry.action == "posted" for entry in situation.history)
            approval = {"automatic": False, "reason": "approved"} if marker.approved else {}
            yield recorded(situation, "edited" if edited else "posted", text, marker, at=at, **approval)


def _as_we_wrote_it(situation: Situation, own: OurComment) -> bool:
    return not own.was_corrected or bool(situation.draft and own.marker.text == situation.draft.version)
