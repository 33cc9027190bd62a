"""Takes out of the journal, the drafts and a model's kept answers what must no longer be there."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, Engine, Table, Text, cast, delete, func, or_, select, update

from bot.state.journal import rewrite_entry
from bot.state.tables import answers, checkpoints, drafts, journal, of_thread
from indexer.storage import retractions
from indexer.storage.database import upsert
from indexer.storage.retractions import Retraction
from indexer.storage.tables import cases, contents
from indexer.storage.values import AnyRow
from indexer.threads import Thread, ThreadRef
from knowledge import redaction
from knowledge.redaction import redact

STRUCK = "This reply drew on words that have since been deleted."

_BATCH = 50  # retractions for one pass over the tables
_REDACTED = f"redacted-{redaction.VERSION}"  # a checkpoint


def strike_retracted(engine: Engine) -> list[ThreadRef]:
    """Strikes whatever quotes a thread's deleted words, and returns the threads whose drafts need writing again."""
    struck: list[ThreadRef] = []
    while True:
        with engine.connect() as connection:
            if not (gone := retractions.waiting(connection, _BATCH)):
                return struck
        with engine.begin() as connection:
            retractions.acknowledge(connection, gone)
            _strike_entries(connection, gone)
            struck += _strike_drafts(connection, gone)
            # An answer may say in its own words what it read. Its row stays, since a thread's answers are counted.
            for row, _ in _drawing_on(connection, answers, gone, "answer", "cites", own_if_whole=True):
                emptied = update(answers).values(basis=uuid4().hex, answer={}, cites=[])
                connection.execute(emptied.where(_same_thread(answers, row), answers.c.basis == row.basis))


def struck_drafts(engine: Engine, repository: str) -> list[ThreadRef]:
    waiting = drafts.c.repository_key == repository.lower(), drafts.c.basis == "", drafts.c.state == "waiting"
    with engine.connect() as connection:
        return [_ref(row) for row in connection.execute(select(drafts).where(*waiting))]


def redact_afresh(engine: Engine) -> None:
    """Once for each version of the rules."""
    with engine.connect() as connection:
        if connection.scalar(select(checkpoints.c.at).where(checkpoints.c.name == _REDACTED)):
            return
    with engine.begin() as connection:
        upsert(connection, checkpoints, [{"name": _REDACTED, "at": datetime.now(UTC)}])
        connection.execute(delete(answers))
        replies = select(journal.c.reply).where(journal.c.reply.is_not(None)).union_all(select(drafts.c.text))
        retractions.note_missing(connection, connection.scalars(replies))
        for row in connection.execute(select(*journal.c["id", "title", "reply", "note", "written"])).all():
            rewrite_entry(connection, row, **_redacted(row, "title", "reply", "note"))
        for row in connection.execute(select(drafts)).all():
            changed: dict[str, Any] = _redacted(row, "title", "text", "edited")
            if changed.keys() - {"title"} or any(redact(text) != text for text in _texts(row.workings)):
                changed |= _unsettled(row)
            if changed:
                connection.execute(update(drafts).where(_same_thread(drafts, row)).values(changed))
    strike_retracted(engine)


def _redacted(row: AnyRow, *names: str) -> dict[str, str]:
    texts = {name: getattr(row, name) for name in names}
    return {name: safe for name, text in texts.items() if text and (safe := redact(text)) != text}


def _strike_entries(connection: Connection, gone: list[Retraction]) -> None:
    for row, sources in _drawing_on(connection, journal, gone, "reply", own_if_whole=True):
        changed = {}
        if row.reply and row.action != "labelled" and any(each.is_quoted_in(row.reply) for each in sources):
            changed["reply"] = STRUCK
        for own in (each for each in sources if _is_own(each, row) and each.is_quoted_in(row.title)):
            thread = connection.scalar(select(contents.c.thread).join(cases).where(cases.c.id == own.case_id))
            changed["title"] = Thread.model_validate_json(thread).title if thread else ""
        rewrite_entry(connection, row, **changed)


def _strike_drafts(connection: Connection, gone: list[Retraction]) -> Iterator[ThreadRef]:
    """A forgotten thread's own draft stays, since the thread still waits for its answer."""
    for row, sources in _drawing_on(connection, drafts, gone, "text", "edited", "workings", "cites"):
        said = "\n".join(_texts([row.text, row.edited, row.workings]))
        if quoted := [each for each in sources if each.is_quoted_in(said)]:
            edited = None if row.edited and any(_repeats(each, row.edited) for each in quoted) else row.edited
            values: dict[str, Any] = _unsettled(row) | {"text": STRUCK, "edited": edited, "cites": []}
            connection.execute(update(drafts).where(_same_thread(drafts, row)).values(values))
            if row.state != "rejected":
                yield _ref(row)


def _repeats(source: Retraction, wording: str) -> bool:
    """A maintainer's wording is kept unless it links, quotes or repeats what is gone."""
    if source.lost is None:
        return source.is_linked_in(wording) or "\n>" in f"\n{wording}"
    return source.is_quoted_in(wording)


def _unsettled(draft: AnyRow) -> dict[str, Any]:
    """With no basis a draft is written again, and an approval was for other words."""
    approved = {"state": "waiting", "overtaken": True} if draft.state == "approved" else {}
    return {"basis": "", "workings": {}, **approved}


def _drawing_on(
    connection: Connection, table: Table, gone: list[Retraction], *names: str, own_if_whole: bool = False
) -> Iterator[tuple[AnyRow, list[Retraction]]]:
    """The rows that are about one of these threads, or link or cite it in the named columns, each with which."""
    own = [each for each in gone if each.number is not None and (own_if_whole or each.lost is not None)]
    naming = (
        func.lower(cast(table.c[name], Text)).contains(each.case_id if name == "cites" else each.path, autoescape=True)
        for each in gone
        for name in names
    )
    about = (of_thread(table, each.home, each.number or 0) for each in own)
    for row in connection.execute(select(table).where(or_(*naming, *about))).all():
        text = "\n".join(_texts([getattr(row, name) for name in names]))
        sources = [
            each
            for each in gone
            if (each in own if _is_own(each, row) else each.case_id in text or each.is_linked_in(text))
        ]
        if sources:
            yield row, sources


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _is_own(source: Retraction, row: AnyRow) -> bool:
    return bool((source.home, source.number) == (row.repository_key, row.number))


def _same_thread(table: Table, row: AnyRow) -> ColumnElement[bool]:
    return of_thread(table, row.repository_key, row.number)


def _ref(row: AnyRow) -> ThreadRef:
    return ThreadRef(repository=row.repository, number=row.number, kind=row.kind)
