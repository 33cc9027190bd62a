"""Labels an issue by its likely cause."""

from collections.abc import Iterator

from bot.conversation.commands.pending import is_withdrawn, standing
from bot.conversation.effects import Effect, Label
from bot.conversation.situation import Situation
from bot.state.marker import same_login
from bot.triage.pipeline import Triage
from knowledge.diagnosis.results import Cause


def may_label(situation: Situation) -> bool:
    """Not a Discussion, since GitHub does not tell whether one had a label before."""
    config, thread = situation.config, situation.thread
    return (
        bool(config.file.cause_labels)
        and thread.kind == "issue"
        and not (config.problems or thread.locked or thread.state == "closed")
        and not any(map(situation.has_label, config.file.skip_labels))
        and (is_withdrawn(situation) or not (situation.is_old(thread) or standing(situation, "mute")))
    )


def contemplated(situation: Situation, result: Triage | None) -> list[Label]:
    """The changes that the cause calls for. Whether each is ours to make is for `relabel` to say."""
    if not may_label(situation):
        return []
    labels, names = situation.config.file.cause_labels, list[str | None]()
    if withdrawn := is_withdrawn(situation):
        order = standing(situation, "wrong")
        said = order.command.argument if order else None
        names = [said, situation.config.cause_named(said or "")]
    elif likely := _likely(result):
        names = [likely.fix, likely.id]
    wanted = next((labels[name] for name in names if name in labels), "")
    if not (wanted or withdrawn):
        return []
    stale = {name for name in labels.values() if name.casefold() != wanted.casefold() and situation.has_label(name)}
    given = any(entry.reply == wanted for entry in situation.history if entry.action in ("labelled", "dry-run"))
    new = [wanted] if wanted and not (given or situation.has_label(wanted)) else []
    return [*(Label(name, present=False) for name in sorted(stale)), *(Label(name, present=True) for name in new)]


def relabel(situation: Situation, result: Triage | None) -> Iterator[Effect]:
    """A label is put on once in an issue's life, and taken off only if we put it on."""
    labellers = {name.casefold(): login for name, login in situation.labellers.items()}
    for change in contemplated(situation, result):
        labeller = labellers.get(change.name.casefold())
        if not change.present and same_login(labeller, situation.talk.login):
            yield change
        elif change.present and labeller is None:
            yield change
            cause = None if is_withdrawn(situation) else _likely(result)
            about = {"cause": cause.id, "fix": cause.fix} if cause else {}
            yield situation.entry(action="labelled", automatic=True, reply=change.name, **about)


def _likely(result: Triage | None) -> Cause | None:
    """The best cause if it is likely, whether or not a reply would name it."""
    if result is None:
        return None
    if result.answer.written_by == "model":
        return None if result.answer.objection else result.answer.likely
    if result.diagnosis.objection in ("regression", "own-example", "traced"):  # The report points away from it.
        return None
    return next((cause for cause in result.diagnosis.causes[:1] if cause.confidence == "likely"), None)
