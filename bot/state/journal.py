"""What the bot said, would have said, or kept quiet about, and why."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime, Field
from sqlalchemy import ColumnElement, Connection, Engine, case, delete, func, literal, select, update

from bot.state import migrate_state
from bot.state.marker import Provenance, digest
from bot.state.tables import (
    UtcDateTime,
    answers,
    claims,
    drafts,
    feedback,
    fix_files,
    journal,
    observations,
    of_thread,
    spending,
    storable,
)
from indexer.storage.database import dialect_insert, upsert
from indexer.storage.renaming import relinker
from indexer.storage.values import AnyRow
from indexer.threads import ThreadKind, ThreadRef
from knowledge.redaction import redact

Action = Literal["posted", "edited", "follow-up", "command", "drafted", "labelled", "dry-run", "silent"]

# New comments. Edits notify nobody, so they do not count towards the hourly cap.
NOTIFYING: tuple[Action, ...] = ("posted", "follow-up")

_OF_THREADS = (journal, claims, drafts, feedback, answers)
_OF_REPOSITORIES = (*_OF_THREADS, observations, fix_files)


class Entry(Provenance):
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    repository: str
    number: int
    kind: ThreadKind = "issue"
    private: bool = False
    url: str = ""
    title: str = ""
    action: Action
    reason: str | None = None  # kebab-case, from a small set: it becomes a metric's label
    cause: str | None = None
    fix: str | None = None  # the known fix that gave the cause
    guess: bool = False  # the cause was only possible
    reply: str | None = None  # or the label that was given, or the mistake in the settings
    automatic: bool = False  # nobody asked for it
    note: str | None = None  # why a language model gave no answer
    written: str | None = None  # the digest of the reply as it was written, if `reply` has since been changed

    @property
    def reply_digest(self) -> str | None:
        """By which the comment that it became is known."""
        return self.written or (self.reply and digest(self.reply))

    @property
    def is_diagnosis(self) -> bool:
        """Whether a diagnosis was written into the thread."""
        return self.action in ("posted", "edited") or (self.action, self.reason) == ("command", "diagnose")

    @property
    def counts_towards_cap(self) -> bool:
        return self.automatic and self.action in NOTIFYING


class Journal:
    """Every method blocks. Those that remove, rename or hide also cover the drafts, the feedback and the fix files."""

    def __init__(self, engine: Engine) -> None:
        migrate_state(engine)
        self.engine = engine

    def record(self, *entries: Entry) -> None:
        """All or none."""
        with self.engine.begin() as connection:
            for entry in entries:
                texts = {"title": storable(redact(entry.title)), "reply": entry.reply and storable(entry.reply)}
                if _was_forgotten(connection, entry):
                    texts["title"] = ""
                row = entry.model_dump() | texts
                connection.execute(journal.insert().values(repository_key=entry.repository.lower(), **row))
                if entry.counts_towards_cap:
                    connection.execute(delete(claims).where(of_thread(claims, entry.repository, entry.number)))

    def entries(
        self,
        *,
        actions: Iterable[Action] | None = None,
        repository: str | None = None,
        number: int | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> list[Entry]:
        """Newest first."""
        query = select(journal).order_by(journal.c.at.desc(), journal.c.id.desc()).limit(limit).offset(offset)
        if actions is not None:
            query = query.where(journal.c.action.in_(list(actions)))
        if repository is not None:
            query = query.where(journal.c.repository_key == repository.lower())
        if number is not None:
            query = query.where(journal.c.number == number)
        with self.engine.connect() as connection:
            return [Entry.model_validate(dict(row)) for row in connection.execute(query).mappings()]

    def automatic_replies_since(self, repository: str, time: datetime) -> int:
        with self.engine.connect() as connection:
            return connection.execute(select(_replies_since(repository, time))).scalar_one()

    def claim_reply(self, ref: ThreadRef, cap: int, *, take: bool = True) -> bool:
        """Take one of the hour's `cap` places for an unasked comment, unless all are taken, or only look.

        The comment's entry takes the claim's place. With no entry the claim holds for an hour, since a comment whose
        fate is unknown may have been stored. Claiming again for the same thread takes no second place.
        """
        now, key = datetime.now(UTC), ref.repository.lower()
        since = now - timedelta(hours=1)
        others = select(func.count()).where(claims.c.repository_key == key, claims.c.number != ref.number)
        with self.engine.begin() as connection:
            # Writing this row makes replicas count in turn.
            upsert(connection, observations, [{"repository_key": key, "key": "claim", "value": "", "since": now}])
            connection.execute(delete(claims).where(claims.c.repository_key == key, claims.c.at < since))
            taken: int = connection.execute(select(_replies_since(key, since) + others.scalar_subquery())).scalar_one()
            if take and taken < cap:
                upsert(connection, claims, [{"repository_key": key, "number": ref.number, "at": now}])
        return taken < cap

    def first_seen(self, repository: str, key: str, value: str) -> datetime:
        """Since when `key` has had this value, as far as we have looked: now, if it is new or has changed."""
        now = datetime.now(UTC)
        kept = case((observations.c.value == value, observations.c.since), else_=literal(now, UtcDateTime))
        statement = (
            dialect_insert(self.engine.dialect.name, observations)
            .values(repository_key=repository.lower(), key=key, value=value, since=now)
            .on_conflict_do_update(
                index_elements=["repository_key", "key"],
                set_={"value": value, "since": kept},
            )
            .returning(observations.c.since)
        )
        with self.engine.begin() as connection:
            since: datetime = connection.execute(statement).scalar_one()
        return since

    def remove_repository(self, name: str) -> None:
        with self.engine.begin() as connection:
            for table in _OF_REPOSITORIES:
                connection.execute(delete(table).where(table.c.repository_key == name.lower()))

    def remove_thread(self, ref: ThreadRef) -> None:
        with self.engine.begin() as connection:
            for table in _OF_THREADS:
                connection.execute(delete(table).where(of_thread(table, ref.repository, ref.number)))

    def rename_repository(self, old: str, new: str) -> None:
        old_key, new_key = old.lower(), new.lower()
        with self.engine.begin() as connection:
            for table in _OF_REPOSITORIES:
                if old_key != new_key and table is not journal:
                    # What was stored under the old name was stored first, and so it stands.
                    earlier = table.alias()
                    alike = (earlier.c[key.name] == key for key in table.primary_key if key.name != "repository_key")
                    clashes = select(earlier).where(earlier.c.repository_key == old_key, *alike).exists()
                    connection.execute(delete(table).where(table.c.repository_key == new_key, clashes))
                names = {"repository_key": new_key} | ({"repository": new} if "repository" in table.c else {})
                connection.execute(update(table).where(table.c.repository_key == old_key).values(names))
            _relink(connection, old, new)

    def set_private(self, name: str, private: bool) -> None:
        with self.engine.begin() as connection:
            for table in (table for table in _OF_REPOSITORIES if "private" in table.c):
                changed = (table.c.repository_key == name.lower(), table.c.private != private)
                connection.execute(update(table).where(*changed).values(private=private))

    def prune_silences(self, before: datetime) -> None:
        """Most events end in silence, so these would outgrow the rest. Those with a cause feed the chart, and stay."""
        with self.engine.begin() as connection:
            connection.execute(
                delete(journal).where(journal.c.action == "silent", journal.c.cause.is_(None), journal.c.at < before)
            )

    def prune_spending(self, before: datetime) -> None:
        with self.engine.begin() as connection:
            connection.execute(delete(spending).where(spending.c.at < before))


def rewrite_entry(connection: Connection, row: AnyRow, **changed: str) -> None:
    if changed.get("reply", row.reply) != row.reply:
        changed["written"] = row.written or digest(row.reply)
    if changed:
        connection.execute(update(journal).where(journal.c.id == row.id).values(changed))


def _was_forgotten(connection: Connection, entry: Entry) -> bool:
    """`/diagnose forget` holds until a `/diagnose solved`."""
    commands = journal.c.action == "command", journal.c.reason.in_(("forget", "solved"))
    given = select(journal.c.reason).where(of_thread(journal, entry.repository, entry.number), *commands)
    return bool(connection.scalar(given.order_by(journal.c.id.desc()).limit(1)) == "forget")


def _relink(connection: Connection, old: str, new: str) -> None:
    """Entries are matched with threads and comments by their links."""
    relinked, path = relinker(old, new), f"/{old.lower()}/"
    for table in (journal, drafts, feedback):
        links = select(table.c.number, table.c.url).where(table.c.repository_key == new.lower()).distinct()
        for number, url in connection.execute(links).all():
            same = of_thread(table, new, number), table.c.url == url
            connection.execute(update(table).where(*same).values(url=relinked(url)))
    for row in connection.execute(select(journal).where(journal.c.reply.icontains(path, autoescape=True))).all():
        rewrite_entry(connection, row, reply=relinked(row.reply))


def _replies_since(repository: str, time: datetime) -> ColumnElement[int]:
    unasked = (journal.c.automatic, journal.c.action.in_(NOTIFYING), journal.c.at >= time)
    return select(func.count()).where(journal.c.repository_key == repository.lower(), *unasked).scalar_subquery()
