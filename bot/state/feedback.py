"""How each reply was received: one row for each thread and known fix."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pydantic import AwareDatetime
from sqlalchemy import ColumnElement, Engine, delete, func, select, update

from bot.state.marker import Provenance
from bot.state.tables import feedback, of_thread, storable
from indexer.storage.database import dialect_insert
from indexer.threads import ThreadRef
from knowledge.base import Frozen

NO_FAILURE = "none"  # the right cause of a report that shows no GPU failure
WATCHED_FOR = timedelta(days=30)  # hardly anyone reacts to an older reply


class Feedback(ThreadRef, Provenance):
    at: AwareDatetime
    private: bool
    url: str
    fix: str  # empty where no cause was named
    posted: bool = False
    approved: bool = False
    edited: bool = False  # it was approved in a maintainer's own wording
    rejected: bool = False
    confirmed: bool = False  # the reporter said that it fixed their problem
    withdrawn: bool = False  # by `/diagnose wrong`
    right_cause: str | None = None
    up: int = 0  # thumbs from the reporter and maintainers
    down: int = 0
    thumbs_seen: str = ""  # everyone's, when those were counted


class Tally(NamedTuple):
    repository: str
    fix: str
    replies: int
    helped: int
    wrong: int
    approved: int
    rejected: int


class Correction(Frozen):
    """A maintainer's word on a thread, in the shape of the labels in benchmarks/quality."""

    url: str
    tracker: str
    failure: bool
    causes: tuple[str, ...]
    sure: bool


class FeedbackStore:
    """Every method blocks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def get(self, ref: ThreadRef, fix: str) -> Feedback | None:
        query = select(feedback).where(of_thread(feedback, ref.repository, ref.number), feedback.c.fix == fix)
        with self._engine.connect() as connection:
            row = connection.execute(query).mappings().first()
        return Feedback.model_validate(dict(row)) if row else None

    def rejected(self, ref: ThreadRef) -> frozenset[str]:
        """The fixes whose drafts a maintainer has turned down in this thread."""
        query = select(feedback.c.fix).where(of_thread(feedback, ref.repository, ref.number), feedback.c.rejected)
        with self._engine.connect() as connection:
            return frozenset(connection.scalars(query))

    def note(self, news: Feedback) -> None:
        """Stores the fields that were given, and keeps the others."""
        row = news.model_dump() | {"next_look": news.at if news.posted else None}
        given = news.model_fields_set - {"at"} | ({"next_look"} if news.posted else set())
        insert = dialect_insert(self._engine.dialect.name, feedback).values(
            repository_key=news.repository.lower(), **row
        )
        changes = {name: insert.excluded[name] for name in given}
        others = (of_thread(feedback, news.repository, news.number), feedback.c.fix != news.fix)
        with self._engine.begin() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=list(feedback.primary_key), set_=changes))
            if news.posted:  # Our comment now names this fix. What a maintainer held against another one stands.
                connection.execute(delete(feedback).where(*others, ~feedback.c.rejected, ~feedback.c.withdrawn))
            if news.right_cause:
                connection.execute(update(feedback).where(*others).values(right_cause=None))

    def due(self, repository: str, most: int) -> list[ThreadRef]:
        """Threads whose thumbs are to be counted again. Each comes back when its reply is twice as old."""
        now, row = datetime.now(UTC), feedback.c
        watched = (row.repository_key == repository.lower(), row.at > now - WATCHED_FOR, ~row.withdrawn)
        query = select(feedback).where(*watched, row.next_look <= now).order_by(row.next_look).limit(most)
        with self._engine.connect() as connection:
            due = connection.execute(query).all()
        with self._engine.begin() as connection:
            for one in due:
                rows = update(feedback).where(of_thread(feedback, repository, one.number), row.fix == one.fix)
                connection.execute(rows.values(next_look=now + (now - one.at)))
        return [ThreadRef(repository=repository, number=one.number, kind=one.kind) for one in due]

    def tallies(self, repository: str | None = None) -> list[Tally]:
        """A maintainer's word outranks the reporter's, and that outranks thumbs."""
        row = feedback.c
        helped = ~row.withdrawn & (row.confirmed | (row.up > row.down))
        wrong = row.withdrawn | (~row.confirmed & (row.down > row.up))
        counts = (func.count().filter(which) for which in (row.posted, helped, wrong, row.approved, row.rejected))
        query = select(row.repository_key, row.fix, *counts).where(*_within(repository))
        with self._engine.connect() as connection:
            return [Tally(*found) for found in connection.execute(query.group_by(row.repository_key, row.fix))]

    def corrections(self, repository: str | None = None) -> list[Correction]:
        """Oldest first."""
        query = select(feedback).where(feedback.c.right_cause.is_not(None), *_within(repository))
        with self._engine.connect() as connection:
            return [
                Correction(
                    url=row.url,
                    tracker=row.repository.replace("/", "__"),
                    failure=(failure := row.right_cause != NO_FAILURE),
                    causes=(row.right_cause,) if failure else (),
                    sure=failure,
                )
                for row in connection.execute(query.order_by(feedback.c.at, feedback.c.number))
            ]


def _within(repository: str | None) -> list[ColumnElement[bool]]:
    return [] if repository is None else [feedback.c.repository_key == storable(repository.lower())]
