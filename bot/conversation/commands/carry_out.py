"""Plans the effects of a maintainer's commands."""

from collections.abc import Iterator
from functools import partial

from bot.conversation import wording
from bot.conversation.commands.approve import approve
from bot.conversation.commands.pending import Order, orders_in, unanswered
from bot.conversation.effects import Correct, Discard, Edit, Effect, Forget, MarkSolved, Probe, React, Say
from bot.conversation.publish import marker_for, needs_info, publish, recorded
from bot.conversation.situation import Conversation, Remark, Situation, points_at
from bot.state.feedback import NO_FAILURE, Feedback
from bot.state.marker import Marker, unstamp
from bot.triage.pipeline import Triage
from bot.triage.reply import render_similar
from bot.triage.reply.safety import fit
from indexer.resolution import resolve
from indexer.threads import Comment


def carry_out(situation: Situation, remark: Remark, result: Triage | None) -> Iterator[Effect]:
    """The work, the journal's entries, then the reaction. An answer carries its command's key, so it is given once."""
    entries = []
    for order in orders_in(remark):
        answer, verb = situation.talk.answer_to(order.key), order.command.verb
        reply, marker = (unstamp(answer.comment.body), answer.marker) if answer else (None, Marker())
        for effect in () if answer else _effects(situation, order, result):
            if isinstance(effect, Say):
                reply, marker = effect.text, effect.marker
            yield effect
        fields: dict[str, object] = {"reason": verb, "url": remark.comment.html_url or "", "automatic": False}
        if verb == "approve" and marker.approved:  # the reply has an entry of its own
            reply, marker = None, Marker()
        if verb == "diagnose" and result and result.consultation:
            fields["note"] = result.consultation.fault
        if verb == "wrong" and (right := _right_cause(situation, order)) != NO_FAILURE:
            fields["cause"] = right
        entries.append(recorded(situation, "command", reply, marker, **fields))
    yield from entries
    yield React(remark.comment)


def _answer(situation: Situation, order: Order, text: str) -> Say:
    text = wording.with_problems(text, situation.config.problems)
    return Say(text, Marker(command=order.key), under=order.remark.comment)


def _effects(situation: Situation, order: Order, result: Triage | None) -> Iterator[Effect]:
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
        case _ if result is None:
            yield answer(wording.TOO_LARGE)
        case "similar" if result:
            yield answer(render_similar(result.similar, result.options.public_url) or wording.NOTHING_SIMILAR)
        case "probe" if result:
            yield Probe(key, argument, result, under=remark.comment)
        case "approve" if result:
            # Two approvals at once post one reply, and a fresh diagnosis takes the draft's place.
            if order == unanswered(situation, "approve")[0] and not unanswered(situation, "diagnose"):
                yield from approve(situation, order, result)
        case "diagnose" if result:
            text = fit(wording.with_problems(result.reply or "", situation.config.problems))
            if situation.open_draft:
                yield Discard()
            yield from publish(situation, text, marker_for(situation, result, text).model_copy(update={"command": key}))
            if situation.talk.diagnosis is None:
                yield React(None)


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
