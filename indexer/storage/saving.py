"""Writes threads as cases, and keeps each case's resolution true to its thread, its marks and its original."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Engine, Select, Table, Text, and_, bindparam, select

from indexer.cases import Resolution
from indexer.cores import Mapper
from indexer.resolution import duplicate_of, resolve
from indexer.storage.database import upsert
from indexer.storage.keys import Key, ref_key, short_hash
from indexer.storage.preparing import Prepared, thread_digest
from indexer.storage.retractions import note_edit, note_removal
from indexer.storage.tables import cases, contents, counter, marks, repositories, tags, writing
from indexer.storage.values import seconds
from indexer.threads import Thread

Outcome = Literal["added", "updated", "unchanged"]
MAX_DUPLICATE_HOPS = 8  # real chains have two or three links; this also ends a circle

FULL_CASES = cases.join(contents).outerjoin(marks, and_(marks.c.home == cases.c.home, marks.c.name == cases.c.name))


def at(table: Table, key: tuple[object, object]) -> ColumnElement[bool]:
    return and_(table.c.home == key[0], table.c.name == key[1])


def _duplicates(which: ColumnElement[bool]) -> Select[str, str]:
    copy = cases.alias()
    link = and_(copy.c.original_home == cases.c.home, copy.c.original_name == cases.c.name)
    return select(copy.c.home, copy.c.name).join(cases, link).where(which)


# These run for every thread, and building a statement takes several times as long as running it.
_KEY = bindparam("key_home", type_=Text), bindparam("key_name", type_=Text)
_STORED = select(*cases.c["id", "digest", "updated_at", "private"]).where(at(cases, _KEY))
_FORGOTTEN = select(marks.c.forgotten).where(at(marks, _KEY))
_HOME = select(*repositories.c["private", "github_id"]).where(repositories.c.home == _KEY[0])
_ID_TAKEN = select(cases.c.id).where(cases.c.id == bindparam("id"))
_THREAD = select(contents.c.thread).where(contents.c.case_id == bindparam("id"))
_UNTAG = tags.delete().where(tags.c.case_id == bindparam("id"))
_UPDATE = cases.update().where(at(cases, _KEY))
_DUPLICATES = _duplicates(at(cases, _KEY))
_WITH_THREAD = (
    select(*cases.c["home", "kind", "private", "original_home", "original_name"], contents.c.thread, marks.c.solved_by)
    .select_from(FULL_CASES)
    .where(at(cases, _KEY))
)


def _bound(key: Key) -> dict[str, object]:
    return {"key_home": key[0], "key_name": key[1]}


def save(
    engine: Engine,
    threads: Iterable[tuple[Key, Thread]],
    read: Callable[[Thread], Prepared],
    mapper: Mapper = map,
    *,
    github_id: int | None = None,
) -> Counter[Outcome]:
    """Store a batch in one transaction. With nothing new in it, nothing is written.

    `github_id` is whose the name was when the threads were read. If it is no longer, they are stored hidden.
    """
    digested = [(key, thread, thread_digest(thread)) for key, thread in threads]
    with engine.connect() as connection:
        news = [item for item in digested if _is_news(connection, *item)]
    outcomes: Counter[Outcome] = Counter({"unchanged": len(digested) - len(news)})
    if ready := list(mapper(read, [thread for _, thread, _ in news])):
        with writing(engine) as (connection, revision):
            for (key, thread, digest), prepared in zip(news, ready, strict=True):
                if _is_news(connection, key, thread, digest):  # another writer may have come between
                    outcomes[_write(connection, revision, key, digest, prepared, github_id)] += 1
                else:
                    outcomes["unchanged"] += 1
    return outcomes


def _is_news(connection: Connection, key: Key, thread: Thread, digest: str) -> bool:
    stored = connection.execute(_STORED, _bound(key)).first()
    if stored is None:
        return not connection.scalar(_FORGOTTEN, _bound(key))
    if thread.private and not stored.private:
        return True
    updated_at = seconds(thread.updated_at)
    outdated = updated_at and stored.updated_at and updated_at < stored.updated_at
    return stored.digest != digest and not outdated


def _write(
    connection: Connection, revision: int, key: Key, digest: str, prepared: Prepared, github_id: int | None
) -> Outcome:
    home, name = key
    stored = connection.execute(_STORED, _bound(key)).first()
    case_id = stored.id if stored else name if prepared.row["kind"] == "fix" else _free_id(connection, key)
    known = connection.execute(_HOME, _bound(key)).first()
    if known is None:
        connection.execute(repositories.insert().values(home=home))
    hidden = (known and known.private) or github_id not in (None, known and known.github_id)
    # A file does not say that its threads are private, so only `set_private` makes a case public again.
    private = bool(prepared.thread.private or hidden or (stored and stored.private))
    original = duplicate_of(prepared.thread)
    original_home, original_name = ref_key(original) if original else (None, None)
    row = {"id": case_id, "home": home, "name": name, "revision": revision, "digest": digest, "private": private}
    if stored:
        before = Thread.model_validate_json(connection.execute(_THREAD, {"id": case_id}).scalar_one())
        note_edit(connection, case_id, before, prepared.thread)
    upsert(connection, cases, [prepared.row | row | {"original_home": original_home, "original_name": original_name}])
    write_reading(connection, case_id, prepared)
    settle(connection, revision, [key])
    return "updated" if stored else "added"


def write_reading(connection: Connection, case_id: str, prepared: Prepared) -> None:
    thread = prepared.thread.model_dump_json(exclude_defaults=True)
    upsert(connection, contents, [{"case_id": case_id, "thread": thread, "text": prepared.text}])
    connection.execute(_UNTAG, {"id": case_id})
    upsert(connection, tags, [{"case_id": case_id, "kind": kind, "value": value} for kind, value in prepared.tags])


def _free_id(connection: Connection, key: Key) -> str:
    """The same on every installation, unless a renamed repository's case took it along."""
    case_id = short_hash(*key)
    while connection.scalar(_ID_TAKEN, {"id": case_id}):
        case_id = short_hash(case_id)
    return case_id


def delete(connection: Connection, revision: int, which: ColumnElement[bool], *, superseded: bool = False) -> None:
    """Remove cases, and take their fixes back from their duplicates. `superseded` ones live on under another name."""
    if not superseded:
        note_removal(connection, which)
    followers = duplicates_of(connection, which)
    if connection.execute(cases.delete().where(which)).rowcount:
        connection.execute(counter.update().values(reshaped=revision))
        settle(connection, revision, followers)


def keep_only(engine: Engine, home: str, names: Iterable[str]) -> None:
    others = and_(cases.c.home == home, cases.c.name.not_in(list(names)))
    with engine.connect() as connection:
        if connection.scalar(select(cases.c.id).where(others).limit(1)) is None:
            return
    with writing(engine) as (connection, revision):
        delete(connection, revision, others)


def duplicates_of(connection: Connection, which: ColumnElement[bool]) -> list[Key]:
    return [(home, name) for home, name in connection.execute(_duplicates(which))]


def settle(connection: Connection, revision: int, keys: Iterable[Key]) -> None:
    """Work out the resolutions of these cases again, and those of the cases that duplicate them."""
    waiting, done = list(keys), set()
    while waiting:
        key = waiting.pop()
        if key not in done:
            done.add(key)
            found = _resolution(connection, key)
            values = {"resolution": found and found.model_dump(mode="json"), "revision": revision}
            connection.execute(_UPDATE, _bound(key) | values)
            waiting += [(home, name) for home, name in connection.execute(_DUPLICATES, _bound(key))]


def _resolution(connection: Connection, key: Key) -> Resolution | None:
    first = row = connection.execute(_WITH_THREAD, _bound(key)).first()
    for hop in range(MAX_DUPLICATE_HOPS):
        if not first or not row or row.kind == "fix":
            return None
        if row.private and not (first.private and row.home == first.home):
            return None  # whoever reads the duplicate may not be allowed to read this
        if found := resolve(Thread.model_validate_json(row.thread), marked=row.solved_by):
            return found.inherited() if hop else found
        row = connection.execute(_WITH_THREAD, _bound((row.original_home, row.original_name))).first()
    return None
