"""The index's tables as they are today. `migrations/` holds how they came to be."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    Engine,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
)

metadata = MetaData()


def _case_id() -> Column[Any]:
    return Column("case_id", Text, ForeignKey("cases.id", ondelete="CASCADE"), primary_key=True)


# One row. Every writer locks it, so revisions commit in order, which a sequence's numbers do not.
counter = Table(
    "index_counter",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("reshaped", BigInteger, nullable=False),  # the last revision that removed cases
)

repositories = Table(
    "repositories",
    metadata,
    Column("home", Text, primary_key=True),  # OWNER/REPO in lower case
    Column("private", Boolean, nullable=False, server_default=false()),
    Column("template_version", Integer, nullable=False, server_default="0"),
    Column("template_reports", Integer, nullable=False, server_default="0"),  # how many it was learned from
    Column("template", JSON, nullable=False, server_default="[]"),
    Column("github_id", BigInteger),  # whose data this is, since a name can pass to another repository
)

cases = Table(
    "cases",
    metadata,
    Column("id", Text, primary_key=True),  # outlives a renaming, since posted replies link to it
    Column("home", Text, nullable=False),
    Column("name", Text, nullable=False),  # tells it from the repository's other cases: mostly its number
    Column("revision", BigInteger, nullable=False, index=True),
    Column("digest", Text, nullable=False),  # of the thread as it was given
    Column("kind", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("repository", Text, nullable=False),
    Column("number", BigInteger),
    Column("url", Text, nullable=False),
    Column("created_at", Double),  # seconds since 1970
    Column("updated_at", Double),
    Column("activity", JSON, nullable=False),  # when it and each comment were written
    Column("original_home", Text),  # what it duplicates
    Column("original_name", Text),
    Column("errors", JSON, nullable=False),
    Column("environment", JSON, nullable=False),
    Column("resolution", JSON(none_as_null=True)),  # its own, or else its original's
    Column("crash", JSON(none_as_null=True)),
    Column("fingerprint", Text, index=True),  # the crash's
    Column("version", Text),  # of the project, as the reporter ran it
    Column("recipe", Text, nullable=False, server_default="", index=True),  # the rules that redacted and read it
    Index("ix_cases_name", "home", "name", unique=True),
    Index("ix_cases_original", "original_home", "original_name"),
)

# The bulky part of a case, apart so that scans of `cases` stay quick.
contents = Table(
    "case_contents",
    metadata,
    _case_id(),
    Column("thread", Text, nullable=False),  # redacted, as JSON
    Column("text", Text, nullable=False),  # the report as it was read, without its title
)

# What cases are filtered by: error, gpu, cuda and framework.
tags = Table(
    "case_tags",
    metadata,
    _case_id(),
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Index("ix_case_tags_value", "kind", "value"),
)

# What search is built from. All of it can be made again from `case_contents`.
entries = Table(
    "case_entries",
    metadata,
    _case_id(),
    Column("digest", Text, nullable=False),  # the case's, when this was made
    Column("template_version", Integer, nullable=False),
    Column("model", Text, nullable=False),  # the fingerprint of its weights
    Column("summary_digest", Text, nullable=False),
    Column("checksum", BigInteger, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Column("terms", LargeBinary, nullable=False),
)

# What maintainers and probes said about a thread. It does not depend on the thread being indexed.
marks = Table(
    "case_marks",
    metadata,
    Column("home", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("forgotten", Boolean, nullable=False, server_default=false()),
    Column("solved_by", Text),
    Column("verdict", Text),
)

# Threads that were removed or lost words, until what quotes them elsewhere has been struck.
retractions = Table(
    "case_retractions",
    metadata,
    Column("id", Integer, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("case_id", "home", "url")),
    Column("number", BigInteger),
    Column("lost", JSON(none_as_null=True)),
)

cursors = Table(
    "index_cursors",
    metadata,
    Column("home", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)


@contextmanager
def writing(engine: Engine) -> Iterator[tuple[Connection, int]]:
    """A transaction that excludes other writers of the index, and the revision to stamp changed cases with."""
    with engine.begin() as connection:
        advance = counter.update().values(revision=counter.c.revision + 1).returning(counter.c.revision)
        yield connection, connection.execute(advance).scalar_one()
