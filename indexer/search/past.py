"""Threads and cases as they stood at an earlier time, so that a replay learns nothing from its future."""

from collections.abc import Callable
from datetime import datetime
from hashlib import sha256
from threading import Lock

from cachetools import LRUCache, cached

from indexer.cases import Case, Resolution
from indexer.resolution import duplicate_of, resolve
from indexer.resolution.standing import told_by
from indexer.storage.saving import MAX_DUPLICATE_HOPS
from indexer.threads import Thread, ThreadRef


def thread_then(thread: Thread, time: datetime) -> Thread | None:
    """None if it was not yet filed. Of a thread that changed later, what has no date is left out: labels and votes."""
    if thread.created_at and thread.created_at > time:
        return None
    dates = [thread.updated_at, thread.closed_at, *(comment.created_at for comment in thread.comments)]
    last = max(filter(None, dates), default=None)
    if last is None or last < time:
        return thread
    closed = thread.state != "open" and (thread.closed_at or last) < time
    comments = tuple(
        comment.model_copy(update={"reactions": {}, "is_answer": comment.is_answer and closed})
        for comment in thread.comments
        if (comment.created_at < time if comment.created_at else closed)
    )
    then: dict[str, object] = {"comments": comments, "labels": (), "reactions": {}, "updated_at": None}
    if not closed:
        then |= {"state": "open", "locked": False}
        then |= dict.fromkeys(("state_reason", "closed_at", "fixed_by", "duplicate_of"))
    return thread.model_copy(update=then)


def case_then(case: Case, now: Thread, time: datetime, find: Callable[[ThreadRef], Thread | None]) -> Case:
    """`now` is the case's thread today, and `find` gives any other as it was then."""
    then = thread_then(now, time) or now
    if then is now and not (case.resolution and case.resolution.basis == "duplicate"):
        return case
    return case.model_copy(update=told_by(then) | {"resolution": _resolution(then, find), "verdict": None})


# A replay meets a thread in one state many times, and picking its fix costs more than all the rest of a search.
@cached(LRUCache(4096), key=lambda thread: sha256(thread.model_dump_json().encode()).digest(), lock=Lock())
def _resolve(thread: Thread) -> Resolution | None:
    could_be_settled = thread.state != "open" or len(thread.comments) > 1  # an open one needs a fix and an answer
    return resolve(thread) if could_be_settled else None


def _resolution(thread: Thread, find: Callable[[ThreadRef], Thread | None]) -> Resolution | None:
    for hop in range(MAX_DUPLICATE_HOPS):
        if found := _resolve(thread):
            return found.inherited() if hop else found
        ref = duplicate_of(thread)
        if not (original := ref and find(ref)):
            break
        thread = original
    return None
