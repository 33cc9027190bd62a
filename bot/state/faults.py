"""Says in one line what is wrong with a database, and what to do about it."""

import sqlite3
from pathlib import Path

from sqlalchemy.exc import DBAPIError, OperationalError

JOBS_REMEDY = (
    "Stop the server and delete it, with its -wal and -shm files. "
    "The next start makes a new one, and asks GitHub what has changed since the last catch-up."
)
WRITE_REMEDY = "Free some disk space, check the file-size limit and the folder's permissions, and try again."
_CASES_REMEDY = "Restore a backup into a new data folder, or move the file away and index again."
_UNWRITABLE = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


def fault_behind(error: BaseException) -> DBAPIError | None:
    """The error itself, or the one that a failed migration reports."""
    return next((each for each in (error, error.__cause__) if isinstance(each, DBAPIError)), None)


def file_of(error: DBAPIError) -> Path | None:
    """The SQLite file, which `open_database` notes on each error."""
    return next((Path(note) for note in getattr(error, "__notes__", ())), None)


def is_write_failure(error: DBAPIError) -> bool:
    return _code(error) in _UNWRITABLE


def explain(error: DBAPIError, file: Path | None = None) -> str | None:
    """None for an error that is the program's, and not the database's. `file` is the one to name."""
    file, reason = file or file_of(error), str(error.orig).partition("\n")[0].rstrip(".")
    if is_write_failure(error):
        return f"Cannot write to {file or 'the database'}: {reason}. {WRITE_REMEDY}"
    if file and _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return f"{file} is damaged: {reason}. {JOBS_REMEDY if file.name == 'jobs.sqlite' else _CASES_REMEDY}"
    if isinstance(error, OperationalError) and not isinstance(error.orig, sqlite3.Error):
        return f"PostgreSQL failed: {reason}. Check that server and GPU_TRIAGE_DATABASE_URL, and try again."
    return None


def _code(error: DBAPIError) -> int:
    return int(getattr(error.orig, "sqlite_errorcode", 0)) & 0xFF  # the rest tells kinds of it apart
