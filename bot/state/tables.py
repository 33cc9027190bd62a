"""The tables of the bot's own state. Each change to them needs a revision in `migrations/versions`."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Boolean, Column, DateTime, Dialect, Index, Integer, MetaData, Table, Text, TypeDecorator
from sqlalchemy.sql import ColumnElement
from sqlalchemy.types import JSON, BigInteger


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time in both databases; SQLite alone would drop the zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold NUL, which a pasted log can."""
    return text.replace("\0", "")


def of_thread(table: Table, repository: str, number: int) -> ColumnElement[bool]:
    return (table.c.repository_key == repository.lower()) & (table.c.number == number)


metadata = MetaData()

# GitHub's names ignore case, so each table finds a repository by `repository_key`, its name in lower case.


def _about_a_reply() -> list[Column[Any]]:
    return [Column("written_by", Text, nullable=False), Column("proof", Text), Column("confidence", Text)]


journal = Table(
    "journal",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", UtcDateTime, nullable=False),
    Column("repository_key", Text, nullable=False),
    Column("repository", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("url", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("reason", Text),
    Column("cause", Text),
    Column("reply", Text),
    Column("automatic", Boolean, nullable=False),
    Column("fix", Text),
    Column("guess", Boolean, nullable=False),
    *_about_a_reply(),
    Column("note", Text),
    Column("written", Text),
    Index("journal_by_time", "at"),
    Index("journal_by_thread", "repository_key", "number"),
)

observations = Table(
    "observations",
    metadata,
    Column("repository_key", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("since", UtcDateTime, nullable=False),
)

watched = Table(
    "watched_repositories",
    metadata,
    Column("repository_key", Text, primary_key=True),
    Column("repository", Text, nullable=False),
    Column("installation_id", BigInteger),
    Column("private", Boolean),
    Column("repository_id", BigInteger),
    Column("since", UtcDateTime, nullable=False),
    Column("caught_up_to", UtcDateTime, nullable=False),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("name", Text, primary_key=True),
    Column("at", UtcDateTime, nullable=False),
)

github_writes = Table(
    "github_writes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("credential", Text, nullable=False),
    Column("at", UtcDateTime, nullable=False),
    Column("creates", Boolean, nullable=False),
    Index("github_writes_by_credential", "credential", "at"),
)

# Unasked comments that are on their way to GitHub, and not yet in the journal.
claims = Table(
    "reply_claims",
    metadata,
    Column("repository_key", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("at", UtcDateTime, nullable=False),
)


def _about_a_thread() -> list[Column[Any]]:
    return [
        Column("repository_key", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("repository", "kind", "url")),
        Column("private", Boolean, nullable=False),
        Column("at", UtcDateTime, nullable=False),
    ]


drafts = Table(
    "drafts",
    metadata,
    *_about_a_thread(),
    *(Column(name, Text, nullable=False) for name in ("title", "reason", "state", "basis", "text")),
    Column("marker", JSON, nullable=False),
    Column("cites", JSON, nullable=False),
    Column("edited", Text),
    *(Column(name, Boolean, nullable=False) for name in ("updates", "overtaken")),
    Column("workings", JSON, nullable=False),
)

feedback = Table(
    "feedback",
    metadata,
    *_about_a_thread(),
    Column("fix", Text, primary_key=True),
    *(Column(name, Boolean, nullable=False) for name in ("posted", "approved", "rejected", "confirmed", "withdrawn")),
    *(Column(name, Integer, nullable=False) for name in ("up", "down")),
    Column("thumbs_seen", Text, nullable=False),
    Column("right_cause", Text),
    Column("next_look", UtcDateTime),
    *_about_a_reply(),
    Column("edited", Boolean, nullable=False),
)

# What a language model answered, under a digest of what it was asked.
answers = Table(
    "answers",
    metadata,
    Column("repository_key", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("basis", Text, primary_key=True),
    Column("at", UtcDateTime, nullable=False),
    *(Column(name, JSON, nullable=False) for name in ("cites", "answer")),
)

# It names no thread, so deleting one gives no tokens back.
spending = Table(
    "spending",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", UtcDateTime, nullable=False),
    Column("author", Text, nullable=False),  # a digest
    Column("tokens", Integer, nullable=False),
    Column("open_until", UtcDateTime),  # the tokens are only set aside, and will have been settled by then
    Index("spending_by_time", "at"),
)

fix_files = Table(
    "fix_files",
    metadata,
    Column("repository_key", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("private", Boolean, nullable=False),
    Column("sha", Text, nullable=False),
    Column("text", Text, nullable=False),
)

sign_outs = Table(
    "sign_outs",
    metadata,
    Column("session", Text, primary_key=True),
    Column("expires", UtcDateTime, nullable=False),
)
