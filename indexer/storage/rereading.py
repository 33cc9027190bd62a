"""Redacts and reads stored cases afresh, once the rules for either have changed."""

from sqlalchemy import Engine, or_, select

from indexer.cores import mapper_for
from indexer.storage.keys import short_hash
from indexer.storage.preparing import RECIPE, prepare_thread
from indexer.storage.saving import settle, write_reading
from indexer.storage.tables import cases, contents, marks, writing
from indexer.storage.values import storable
from indexer.threads import Thread

_BATCH = 50  # cases in a transaction, which is all that a killed run has to read again
# Two ranges, since neither database uses an index for "not equal" and every start asks.
_OUTDATED = or_(cases.c.recipe < RECIPE, cases.c.recipe > RECIPE) & (cases.c.kind != "fix")


def outdated(engine: Engine) -> list[str]:
    """The IDs of the cases that other rules have read."""
    with engine.connect() as connection:
        return list(connection.scalars(select(cases.c.id).where(_OUTDATED)))


def reread(engine: Engine, ids: list[str]) -> None:
    """Their search entries are then out of date. Other processes may write meanwhile, or do the same."""
    mapper = mapper_for(len(ids))
    stored = select(*cases.c["id", "home", "name", "digest", "repository"], contents.c.thread).join(contents)
    with writing(engine) as (connection, _):
        for mark in connection.execute(select(marks).where(marks.c.verdict.is_not(None))).all():
            same = marks.c.home == mark.home, marks.c.name == mark.name
            connection.execute(marks.update().where(*same).values(verdict=storable(mark.verdict)))
    for start in range(0, len(ids), _BATCH):
        left = cases.c.id.in_(ids[start : start + _BATCH]) & _OUTDATED
        with engine.connect() as connection:
            rows = connection.execute(stored.where(left)).all()
        threads = [Thread.model_validate_json(r.thread).model_copy(update={"repository": r.repository}) for r in rows]
        ready = list(mapper(prepare_thread, threads))
        with writing(engine) as (connection, revision):
            untouched = set(map(tuple, connection.execute(select(cases.c.id, cases.c.home).where(left))))
            done = [(row, read) for row, read in zip(rows, ready, strict=True) if (row.id, row.home) in untouched]
            for row, read in done:
                values = read.row | {"digest": short_hash(RECIPE, row.digest)}
                connection.execute(cases.update().where(cases.c.id == row.id).values(values))
                write_reading(connection, row.id, read)
            settle(connection, revision, [(row.home, row.name) for row, _ in done])
