"""Opens SQLite or PostgreSQL, and brings a schema up to date."""

import sqlite3
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, Insert, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DBAPIError
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from knowledge.base import UserError

BUSY_SECONDS = 60  # writes are short, but a restore or a loaded machine may hold the lock for a while
MIGRATION_LOCK = 0x6770757472  # PostgreSQL's advisory locks are named by any number that all processes share

_migrating = threading.Lock()  # Alembic's `op` is a global


def open_database(url: str) -> Engine:
    """An engine for a `sqlite:///` or `postgresql://` URL. It connects on first use."""
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise UserError("The database URL is malformed; write it as postgresql://USER:PASSWORD@HOST/NAME.") from None
    backend = parsed.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return create_engine(parsed.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    if backend != "sqlite":
        raise UserError(f"The database URL must begin with postgresql://, not {backend}://.")
    engine = create_engine(parsed, connect_args={"timeout": BUSY_SECONDS})
    event.listen(engine, "connect", _make_durable)
    event.listen(engine, "handle_error", _note_file)
    return engine


def _note_file(context: ExceptionContext) -> None:
    """SQLite's errors do not say which file they are about."""
    if context.engine and context.sqlalchemy_exception:
        context.sqlalchemy_exception.add_note(str(context.engine.url.database))


@retry(  # SQLite does not wait for the lock that the first switch to WAL needs
    retry=retry_if_exception(lambda error: getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY),
    wait=wait_random(0.01, 0.1),
    stop=stop_after_delay(BUSY_SECONDS),
    reraise=True,
)
def _make_durable(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA secure_delete=ON")  # else deleted words stay in the file's free pages


def migrate(engine: Engine, script_dir: Path, version_table: str) -> None:
    """Run the missing Alembic revisions in `script_dir/versions`, all or none. Racing processes take turns."""
    scripts = ScriptDirectory(script_dir)
    try:
        with _migrating, engine.connect() as connection:
            context = MigrationContext.configure(connection, opts={"version_table": version_table})
            if context.get_current_revision() != scripts.get_current_head():
                _lock_schema(connection)
                _upgrade(context, scripts)
                connection.commit()
    except DBAPIError as error:
        reason = str(error.orig).partition("\n")[0]
        raise UserError(f"Cannot open the database {engine.url.set(query={})}: {reason}") from error


def _lock_schema(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")


def _upgrade(context: MigrationContext, scripts: ScriptDirectory) -> None:
    current = context.get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise UserError(f"The database has schema {current}, from a newer gpu-triage; upgrade gpu-triage to open it.")
    with Operations.context(context):
        for script in reversed(list(scripts.iterate_revisions("head", current))):
            script.module.upgrade()
    context.stamp(scripts, "head")


def dialect_insert(dialect: str, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows. Where the primary key exists, replace the given columns and keep the others."""
    if rows:
        connection.execute(_upsert_statement(connection.dialect.name, table, tuple(rows[0])), rows)


@cache
def _upsert_statement(dialect: str, table: Table, names: tuple[str, ...]) -> Insert:
    statement = dialect_insert(dialect, table)
    given = {name: statement.excluded[name] for name in names}
    replacing: Insert = statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=given)
    return replacing
