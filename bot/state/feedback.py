"""How each reply was received: one row for each thread and known fix."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime
from sqlalchemy import ColumnElement, Engine, delete, select, update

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

    @property
    def review(self) -> Literal["unchanged", "edited", "rejected"] | None:
        """What a maintainer made of its drafts: the least favourable, if there were several."""
        if self.rejected:
            return "rejected"
        return None if not self.approved else "edited" if self.edited else "unchanged"

    @property
    def reception(self) -> Literal["helped", "wrong"] | None:
        """A maintainer's word outranks the reporter's, and that outranks thumbs."""
        if self.withdrawn or (not self.confirmed and self.down > self.up):
            return "wrong"
        return "helped" if self.confirmed or self.up > self.down else None

    @property
    def outcomes(self) -> list[str]:
        """What it is counted as."""
        return [outcome for outcome in (self.review, "posted" if self.posted else None, self.reception) if outcome]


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

    def forgive(self, ref: ThreadRef, fix: str) -> None:
        """Takes a rejection back."""
        rejected = (of_thread(feedback, ref.repository, ref.number), feedback.c.fix == fix)
        with self._engine.begin() as connection:
            connection.execute(delete(feedback).where(*rejected, ~feedback.c.posted, ~feedback.c.withdrawn))
            connection.execute(update(feedback).where(*rejected).values(rejected=False))

    def all(self, repository: str | None = None) -> list[Feedback]:
        """Newest first."""
        query = select(feedback).where(*_within(repository)).order_by(feedback.c.at.desc(), feedback.c.number)
        with self._engine.connect() as connection:
            return [Feedback.model_validate(dict(row)) for row in connection.execute(query).mappings()]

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
