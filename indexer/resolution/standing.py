"""What a case says of its thread, besides its fix."""

import re

from indexer.resolution.proposals import is_bot
from indexer.threads import Thread

_STALE_LABEL = re.compile(r"\b(?:stale|stalled|inactive|no[ -]activity|no[ -]response)\b", re.I)
_STALE_NOTICE = re.compile(r"\bstale\b|inactiv|no (?:recent )?activity|lack of (?:recent )?(?:activity|response)", re.I)


def told_by(thread: Thread) -> dict[str, object]:
    """The fields of a `Case` that are read from its thread."""
    dates = [thread.created_at, thread.closed_at, *(each.created_at for each in thread.comments if not is_bot(each))]
    return {
        "title": thread.title,
        "problem": thread.body,
        "state": thread.state,
        "created_at": thread.created_at,
        "active_at": max(filter(None, dates), default=None),
        "author": thread.author,
        "abandoned": _is_abandoned(thread),
    }


def _is_abandoned(thread: Thread) -> bool:
    """Closed for want of activity, or with no word from anyone but its reporter."""
    if thread.state != "closed" or thread.fixed_by:
        return False
    if any(map(_STALE_LABEL.search, thread.labels)) or any(_STALE_NOTICE.search(c.body) for c in thread.comments[-1:]):
        return True
    if not thread.comments:  # an export may leave them out, so only GitHub's own reason tells
        return thread.state_reason is not None
    return all(is_bot(each) or (each.author and each.author == thread.author) for each in thread.comments)
