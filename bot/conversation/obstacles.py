"""What the conversation knows that bears on the pipeline's decision.

Learning of another maintainer or reaction only ever adds an obstacle. `observe` relies on that to stop asking GitHub.
"""

from bot.conversation.commands.pending import is_withdrawn, standing, unanswered
from bot.conversation.reporter import says_solved
from bot.conversation.situation import OurComment, Situation
from bot.state.marker import digest
from bot.triage.decide import Circumstances
from bot.triage.dossier import Logs
from indexer.threads import Comment

# What the journal says of a thread that was seen before the switch to `auto`.
_BEFORE_AUTO = ("on-command", "review", "invalid-settings", "backlog")


def circumstances(situation: Situation, logs: Logs, *, for_command: bool = False) -> Circumstances:
    """Those of an unasked reply, or else of the one that a pending `/diagnose` or `/diagnose approve` is about."""
    file, current, rehearsing = situation.config.file, situation.talk.diagnosis, situation.config.mode == "dry-run"
    if for_command and unanswered(situation, "diagnose"):
        return Circumstances(asked=True, rehearsing=rehearsing)
    return Circumstances(
        asked=bool(current and current.marker.command),
        obstacle=_why_not_approve(situation) if for_command else obstacle(situation),
        reviewing=_is_under_review(situation),
        rehearsing=rehearsing,
        capped=situation.capped and current is None,
        standing=current.marker.written_by if current else None,
        lost_log=bool(current and set(map(digest, logs.unread)) & set(current.marker.logs)),
        rejected=situation.rejected,
        min_confidence=file.min_confidence,
        disabled_causes=file.disabled_causes,
        held_kinds=file.held_kinds,
    )


def _why_not_approve(situation: Situation) -> str | None:
    if is_withdrawn(situation):
        return "withdrawn"
    return "comment-corrected" if (current := situation.talk.diagnosis) and current.was_corrected else None


def _is_under_review(situation: Situation) -> bool:
    """A thread that is under review stays so, whatever the mode becomes."""
    mode, draft = situation.config.mode, situation.open_draft
    if draft is None:
        return mode == "review"
    return draft.reason in ("review", "post-refused") or mode != "auto" or situation.is_old(situation.thread)


def obstacle(situation: Situation) -> str | None:
    """What rules out posting or updating our diagnosis, whatever the report says."""
    thread, current, draft = situation.thread, situation.talk.diagnosis, situation.open_draft
    if situation.config.problems:
        return "invalid-settings"
    if situation.config.mode == "on-command" and not (draft or (current and current.marker.command)):
        return "on-command"
    if thread.locked:
        return "locked"
    if thread.state == "closed":
        return "closed"
    if any(comment.is_answer for comment in thread.comments):
        return "answer-accepted"
    if standing(situation, "mute"):
        return "muted"
    if unanswered(situation, "diagnose", "approve"):
        return "diagnosis-requested"
    if is_withdrawn(situation):
        return "withdrawn"
    if situation.talk.answers and says_solved(situation.talk.answers[-1].body):
        return "reporter-solved"
    reason = _why_not_update(situation, current) if current else _why_not_post(situation)
    return reason or (situation.settled.reason if situation.settled and not draft else None)


def _why_not_post(situation: Situation) -> str | None:
    """A draft waits for its maintainer however old the thread gets, and whatever the mode becomes."""
    thread, draft = situation.thread, situation.open_draft
    if thread.user and thread.user.is_bot:
        return "bot"
    if _has_skipped_label(situation):
        return "skipped-label"
    if situation.is_old(thread) and not draft:
        return "old"
    if situation.replied or any(entry.action == "posted" for entry in situation.history):
        return "comment-deleted"
    if situation.config.mode == "auto" and _is_backlog(situation) and not draft:
        return "backlog"
    if situation.by_maintainer(thread) and not situation.config.file.answer_maintainers:
        return "maintainers-own"
    return "maintainer-answered" if _maintainer_answered(situation, since=None) else None


def _why_not_update(situation: Situation, current: OurComment) -> str | None:
    comment, marker = current
    if current.was_corrected:
        return "comment-corrected"
    if situation.verdicts_digest not in ("", marker.verdicts):
        return None  # A maintainer asked for that probe, whatever else they have said.
    if marker.read == situation.talk.read:
        return "unchanged"
    if _has_skipped_label(situation) and not marker.command:
        return "skipped-label"
    if situation.is_old(comment) and not situation.open_draft:
        return "old"
    return "maintainer-answered" if _maintainer_answered(situation, comment if marker.command else None) else None


def _has_skipped_label(situation: Situation) -> bool:
    return any(map(situation.has_label, situation.config.file.skip_labels))


def _is_backlog(situation: Situation) -> bool:
    opened = situation.thread.created_at
    seen_before = any(entry.action == "dry-run" or entry.reason in _BEFORE_AUTO for entry in situation.history)
    return seen_before or opened is None or opened < situation.new_since


def _maintainer_answered(situation: Situation, since: Comment | None) -> bool:
    """A bare command is no answer, but for `solved`. Nor is what a maintainer adds to their own report."""
    talk = situation.talk
    return any(
        (said.prose and not talk.by_reporter(comment)) or any(command.verb == "solved" for command in said.commands)
        for comment, said in talk.remarks
        if situation.by_maintainer(comment) and (since is None or talk.is_after(comment, since))
    )
