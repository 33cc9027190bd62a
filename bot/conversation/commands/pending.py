"""Which of the maintainers' commands are still to run, and which hold for as long as they stand in the thread."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.conversation.commands.parse import Command, Verb
from bot.conversation.situation import Remark, Situation

_LASTING: tuple[Verb, ...] = ("mute", "wrong")


class Order(NamedTuple):
    """One command of a maintainer's."""

    remark: Remark
    key: str  # which its answer carries
    command: Command


def orders_in(remark: Remark) -> list[Order]:
    return [Order(remark, f"{remark.comment.id}.{place}", one) for place, one in enumerate(remark.said.commands)]


def why_ignore(situation: Situation, remark: Remark) -> str | None:
    """Why the commands in a comment are not to be run."""
    comment = remark.comment
    if comment.id in situation.acknowledged or situation.entries_for(comment):
        return "done"
    if situation.is_old(comment):
        return "old-command"
    if remark.was_edited:
        return "edited-command"
    return None if situation.by_maintainer(comment) else "not-a-maintainer"


def pending(situation: Situation) -> list[Remark]:
    """The comments whose commands are still to run, oldest first."""
    return [remark for remark in situation.commanding if why_ignore(situation, remark) is None]


def unanswered(situation: Situation, *verbs: Verb) -> list[Order]:
    return [
        order
        for remark in pending(situation)
        for order in orders_in(remark)
        if order.command.verb in verbs and not situation.talk.answer_to(order.key)
    ]


def unconfirmed(situation: Situation) -> Iterator[Remark]:
    """The comments of which only our reaction can tell whether their commands ran."""
    for remark in situation.commanding:
        lasting = remark.was_edited and any(command.verb in _LASTING for command in remark.said.commands)
        if why_ignore(situation, remark) is None or (lasting and not situation.entries_for(remark.comment)):
            yield remark


def standing(situation: Situation, verb: Verb) -> Order | None:
    """The latest such command. In an edited comment it stands only if it ran before the edit."""
    for remark in reversed(situation.commanding):
        ran = [entry.reason for entry in situation.entries_for(remark.comment)]
        if not remark.was_edited or verb in ran or remark.comment.id in situation.acknowledged:
            for order in reversed(orders_in(remark)):
                if order.command.verb == verb:
                    return order
    return None


def is_withdrawn(situation: Situation) -> bool:
    """Whether a maintainer has called our diagnosis wrong, and not asked for a new one since."""
    current, order = situation.talk.diagnosis, standing(situation, "wrong")
    if current is None:
        return order is not None
    return current.marker.withdrawn or bool(order and situation.talk.is_after(order.remark.comment, current.comment))
