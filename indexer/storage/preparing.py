"""Reads a thread into what is stored about it. This is the slow part of saving, and holds no lock."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from indexer.features.reports import Environment, body_text, environment_of, read_clipped
from indexer.features.tags import tags_of
from indexer.storage.keys import short_hash
from indexer.storage.values import bounded, seconds, storable
from indexer.threads import MARKER_OPENING, Thread
from knowledge import redaction
from knowledge.catalogue.fixes import Fix
from knowledge.report import Report

READING = 3  # raise it when reading, summaries, terms or the choice of a fix change
RECIPE = f"{READING}.{redaction.VERSION}"  # a case that was stored under another is read again


@dataclass(frozen=True)
class Prepared:
    thread: Thread  # redacted
    text: str
    row: dict[str, Any]  # for `cases`
    tags: frozenset[tuple[str, str]]


def thread_digest(thread: Thread) -> str:
    return short_hash(RECIPE, thread.model_dump(exclude={"private"}, exclude_defaults=True))


def prepare_thread(thread: Thread, report: Report | None = None) -> Prepared:
    """`report` is the thread's title and body, if they have been read already."""
    safe = _redacted(thread)
    report = report or read_clipped(safe.title, safe.body, safe.repository)
    prepared = _prepare(safe, body_text(report), [error.code for error in report.errors], environment_of(report))
    return replace(prepared, row=prepared.row | crash_columns(report))


def crash_columns(report: Report) -> dict[str, Any]:
    return {
        "crash": report.crash and report.crash.model_dump(),
        "fingerprint": report.crash and report.crash.fingerprint,
        "version": report.detail("project_version"),
    }


def fix_thread(fix: Fix) -> Thread:
    """A known fix as a document. Its codes are in the labels, so that they count in its digest."""
    return Thread(kind="document", title=fix.title, body=f"{fix.summary}\n\n{fix.description}", labels=fix.error_codes)


def prepare_fix(thread: Thread) -> Prepared:
    prepared = _prepare(thread, thread.body, thread.labels, {})
    return replace(prepared, row=prepared.row | {"kind": "fix"})


def _prepare(thread: Thread, text: str, codes: Iterable[str], environment: Environment) -> Prepared:
    errors = list(dict.fromkeys(codes))
    row = {
        "kind": thread.kind,
        "recipe": RECIPE,
        "repository": thread.repository,
        "number": thread.number and bounded(thread.number),
        "url": thread.html_url or "",
        "activity": [post.created_at.timestamp() for post in (thread, *thread.comments) if post.created_at],
        "created_at": seconds(thread.created_at),
        "updated_at": seconds(thread.updated_at),
        "errors": errors,
        "environment": environment,
    }
    return Prepared(thread, text, row, tags_of(errors, environment))


def _redacted(thread: Thread) -> Thread:
    fixed_by = thread.fixed_by and thread.fixed_by.model_copy(update={"title": storable(thread.fixed_by.title)})
    comments = tuple(comment.model_copy(update={"body": _kept(comment.body)}) for comment in thread.comments)
    return thread.model_copy(
        update={
            "title": storable(thread.title),
            "body": storable(thread.body),
            "comments": comments,
            "fixed_by": fixed_by,
        }
    )


def _kept(comment: str) -> str:
    """Of our own comments only the marker: their quotes of other threads would outlast those threads."""
    return storable("".join(comment.partition("-->")[:2]) if comment.startswith(MARKER_OPENING) else comment)
