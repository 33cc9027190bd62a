"""Reads whole stored threads, within a scope."""

from collections.abc import Collection, Iterator

from sqlalchemy import ColumnElement, Engine, select

from indexer.cases import Scope
from indexer.storage.keys import ref_key
from indexer.storage.saving import at
from indexer.storage.store import PAGE, visible
from indexer.storage.tables import cases, contents
from indexer.threads import Thread, ThreadRef

IS_REPORT = cases.c.kind.in_(("issue", "discussion"))


def stored_threads(engine: Engine, ids: Collection[str], scope: Scope) -> dict[str, Thread]:
    """By their cases' ids."""
    return _read(engine, cases.c.id.in_(ids), scope) if ids else {}


def stored_thread(engine: Engine, ref: ThreadRef, scope: Scope) -> Thread | None:
    if not ref.repository.isprintable():  # PostgreSQL refuses a NUL even in a comparison
        return None
    return next(iter(_read(engine, at(cases, ref_key(ref)), scope).values()), None)


def stored_readings(engine: Engine, scope: Scope) -> Iterator[tuple[Thread, str, list[str]]]:
    """Each issue and Discussion, with its text and its errors as they were read, by repository and number."""
    query = select(*cases.c["repository", "errors"], *contents.c["thread", "text"]).join(contents)
    query = query.where(visible(scope), IS_REPORT).order_by(cases.c.home, cases.c.number, cases.c.id)
    with engine.connect() as connection:
        for row in connection.execute(query.execution_options(yield_per=PAGE)):
            thread = Thread.model_validate_json(row.thread).model_copy(update={"repository": row.repository})
            yield thread, f"{thread.title}\n{row.text}", row.errors


def _read(engine: Engine, which: ColumnElement[bool], scope: Scope) -> dict[str, Thread]:
    query = select(*cases.c["id", "repository", "private"], contents.c.thread).join(contents)
    with engine.connect() as connection:
        rows = connection.execute(query.where(which, visible(scope))).all()
    return {
        row.id: Thread.model_validate_json(row.thread).model_copy(
            update={"repository": row.repository, "private": row.private}
        )
        for row in rows
    }
