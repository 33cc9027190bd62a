"""Reads whole stored threads, within a scope."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Engine, select

from indexer.cases import Scope
from indexer.storage.keys import ref_key
from indexer.storage.saving import at
from indexer.storage.store import visible
from indexer.storage.tables import cases, contents
from indexer.threads import Thread, ThreadRef


def stored_threads(engine: Engine, ids: Collection[str], scope: Scope) -> dict[str, Thread]:
    """By their cases' ids."""
    return _read(engine, cases.c.id.in_(ids), scope) if ids else {}


def stored_thread(engine: Engine, ref: ThreadRef, scope: Scope) -> Thread | None:
    if not ref.repository.isprintable():  # PostgreSQL refuses a NUL even in a comparison
        return None
    return next(iter(_read(engine, at(cases, ref_key(ref)), scope).values()), None)


def _read(engine: Engine, which: ColumnElement[bool], scope: Scope) -> dict[str, Thread]:
    query = select(*cases.c["id", "repository", "private"], contents.c.thread).join(contents)
    with engine.connect() as connection:
        rows = connection.execute(query.where(which, visible(scope))).all()
    return {
        id: Thread.model_validate_json(thread).model_copy(update={"repository": repository, "private": private})
        for id, repository, private, thread in rows
    }
