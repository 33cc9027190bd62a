"""Plans the steps for a maintainer's commands."""

from collections.abc import Iterator
from functools import partial

from bot.conversation import wording
from bot.conversation.assessment import Assessment, Opinion
from bot.conversation.commands.pending import Order, is_withdrawn, orders_in, unanswered
from bot.conversation.effects import Correct, Discard, Edit, Effect, Forget, MarkSolved, Probe, React, Say
from bot.conversation.publish import needs_info, publish, recorded
from bot.conversation.review.drafts import hold, release, why_hold
from bot.conversation.situation import Conversation, OurComment, Remark, Situation, points_at
from bot.state.feedback import NO_FAILURE, Feedback
from bot.state.marker import Marker, unstamp
from indexer.resolution import resolve
from indexer.threads import Comment


def obey(situation: Situation, remark: Remark, assessment: Assessment | None) -> Iterator[Effect]:
    """The work, the journal's entries, then the reaction. An answer carries its command's key, so it is given once."""
    entries = []
    for order in orders_in(remark):
        answer, verb = situation.talk.answer_to(order.key), order.command.verb
        reply, marker = (unstamp(answer.comment.body), answer.marker) if answer else (None, Marker())
        for step in () if answer else _carry_out(situation, order, assessment):
            if isinstance(step, Say):
                reply, marker = step.text, step.marker
            yield step
        fields: dict[str, object] = {"reason": verb, "url": remark.comment.html_url or "", "automatic": False}
        if verb == "approve" and marker.approved:  # the reply has an entry of its own
            reply, marker = None, Marker()
        if verb == "wrong" and (right := _right_cause(situation, order)) != NO_FAILURE:
            fields["cause"] = right
        entries.append(recorded(situation, "command", reply, marker, **fields))
    yield from entries
    yield React(remark.comment)


def _answer(situation: Situation, order: Order, text: str) -> Say:
    text = wording.with_problems(text, situation.config.problems)
    return Say(text, Marker(command=order.key), under=order.remark.comment)


def _carry_out(situation: Situation, order: Order, assessment: Assessment | None) -> Iterator[Effect]:
    remark, key, (verb, argument) = order
    answer = partial(_answer, situation, order)
    match verb:
        case "help":
            yield answer(wording.HELP)
        case "typo":
            yield answer(wording.typo(argument))
        case "mute":
            pass  # The command itself is the record.
        case "forget":
            yield Forget()
        case "wrong":
            yield from _withdraw(situation, order)
        case "solved":
            fix = chosen_fix(situation.talk, remark, argument)
            if fix is None or fix.html_url is None:
                yield answer(wording.WHICH_COMMENT)
                return
            yield MarkSolved(fix.html_url)
            if argument is None and fix != remark.comment:
                yield answer(wording.recorded(fix))
        case _ if assessment is None:
            yield answer(wording.TOO_LARGE)
        case "similar" if assessment:
            yield answer(assessment.similar())
        case "probe" if assessment:
            yield Probe(key, argument, assessment.asked, under=remark.comment)
        case "approve" if assessment:
            # Two approvals at once post one reply, and a fresh diagnosis takes the draft's place.
            if order == unanswered(situation, "approve")[0] and not unanswered(situation, "diagnose"):
                yield from _approve(situation, order, assessment)
        case "diagnose" if assessment:
            opinion = assessment.full().noting(situation.config.problems)
            if situation.open_draft:
                yield Discard()
            yield from publish(situation, opinion.text, opinion.marker(situation).model_copy(update={"command": key}))
            if situation.talk.diagnosis is None:
                yield React(None)


def _approve(situation: Situation, order: Order, assessment: Assessment) -> Iterator[Effect]:
    """The Action has stored no draft, so it writes the one that the thread called for when the command was given."""
    talk, current, draft = situation.talk, situation.talk.diagnosis, situation.draft
    opinion = assessment.revised(current) if current else assessment.volunteered()
    if is_withdrawn(situation) or opinion is None or (current and _is_final(situation, current, opinion)):
        yield _answer(situation, order, wording.NO_DRAFT)
    elif draft and situation.draft_is_current:
        edited = draft.edited if draft.state == "approved" else None
        yield from release(situation, edited or draft.text, draft.marker, order.key)
    elif draft.text != opinion.text if draft else _reporter_wrote_since(talk, order.remark.comment):
        yield from hold(situation, opinion, why_hold(situation, opinion) or "review")
        yield _answer(situation, order, wording.OVERTAKEN)
    else:
        yield from release(situation, opinion.text, opinion.marker(situation), order.key)


def _is_final(situation: Situation, current: OurComment, opinion: Opinion) -> bool:
    up_to_date = (current.marker.read, current.marker.verdicts) == (situation.talk.read, situation.verdicts_digest)
    return up_to_date or current.was_corrected or current.says(opinion.text)


def _reporter_wrote_since(talk: Conversation, command: Comment) -> bool:
    given = command.created_at
    return any(
        talk.is_after(answer, command) or (given and answer.updated_at and answer.updated_at > given)
        for answer in talk.answers
    )


def _withdraw(situation: Situation, order: Order) -> Iterator[Effect]:
    talk, named, right = situation.talk, order.command.argument, _right_cause(situation, order)
    # What was posted, or else what was drafted or labelled.
    told = sorted(
        (entry for entry in situation.history if entry.reason != "wrong"), key=lambda one: not one.is_diagnosis
    )
    fix = next((name for entry in told if (name := entry.fix or entry.cause)), "")
    correction = {"fix": fix, "withdrawn": True} | ({"right_cause": right} if right else {})
    yield Correct(Feedback.model_validate(situation.about | correction))
    yield from needs_info(situation, asks=False)
    for comment, marker in talk.ours:
        if marker.kind != "other" and not marker.withdrawn and talk.is_after(order.remark.comment, comment):
            kept = marker.model_dump(include={"kind", "command", "approved"})
            yield Edit(comment, wording.CALLED_WRONG, Marker(**kept, withdrawn=True))
    if named and not right:
        yield _answer(situation, order, wording.unknown_cause(named, situation.config.closest_cause(named)))


def _right_cause(situation: Situation, order: Order) -> str | None:
    named = order.command.argument or ""
    return named if named == NO_FAILURE else situation.config.cause_named(named)


def chosen_fix(talk: Conversation, remark: Remark, link: str | None) -> Comment | None:
    """The comment that `/diagnose solved` means.

    With no link: the command's own comment if it says more, else the automatic pick among the comments before it,
    else the last of those, preferring one that is not the reporter's thanks.
    """
    written = [comment for comment, said in talk.remarks if said.prose]
    if link is not None:
        return next((comment for comment in written if points_at(link, comment)), None)
    if remark.said.prose:
        return remark.comment
    earlier = [comment for comment in written if talk.is_after(remark.comment, comment)]
    pick = resolve(
        talk.thread.model_copy(update={"comments": tuple(earlier), "state": "closed", "state_reason": "completed"})
    )
    if pick and pick.comment_index is not None:
        return earlier[pick.comment_index]
    candidates = [comment for comment in earlier if not talk.by_reporter(comment)] or earlier
    return candidates[-1] if candidates else None
