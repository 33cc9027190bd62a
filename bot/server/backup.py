"""Copies an installation into one SQLite file and back, which is also how it moves to PostgreSQL."""

import asyncio
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import JSON, Column, Connection, Engine, MetaData, Table, Text, func, inspect, select
from sqlalchemy.exc import DatabaseError

from bot.server.jobs.kinds import JOB, Job
from bot.server.jobs.queue import Jobs
from bot.server.jobs.runtime import alone
from bot.settings import Settings
from bot.state import migrate_state
from bot.state.faults import WRITE_REMEDY, explain, fault_behind, file_of, is_write_failure
from bot.state.opening import open_engine, open_index
from bot.state.scrubbing import strike_retracted
from bot.state.tables import journal
from indexer.cases import Scope
from indexer.index import Index
from indexer.storage.database import open_database
from knowledge.base import UserError

_BATCH = 500
# Its presence marks a file as a backup. The other tables are versioned by their own migrations.
_JOBS = Table("backup_jobs", MetaData(), Column("id", Text, primary_key=True), Column("job", Text, nullable=False))
_NOT_DATA = ("index_version", "state_version", _JOBS.name)


def back_up(settings: Settings, file: Path) -> int:
    """Write a consistent copy while the service runs, and return the number of threads in it."""
    if not settings.database_url and not settings.database_file.exists():
        raise UserError(f"{settings.data} holds no database to back up.")
    if file.exists():
        raise UserError(f"{file} already exists; name a new file.")
    if not file.parent.is_dir():
        raise UserError(f"The folder {file.parent} does not exist.")
    # Jobs first: one that finishes meanwhile is merely run again, where the other order would lose its work.
    jobs = asyncio.run(_unfinished(settings))
    source = _migrated(open_index(settings).engine)
    strike_retracted(source)
    with _draft(file.parent, shown_as=file) as draft:  # so that half a backup never has the file's name
        draft.touch(mode=0o600)  # it may hold private repositories' text
        target = _migrated(open_database(f"sqlite:///{draft}"))
        _copy(source, target, _tables(target))
        with target.begin() as connection:
            _JOBS.create(connection)
            for job_id, job in jobs.items():
                connection.execute(_JOBS.insert().values(id=job_id, job=job.model_dump_json()))
        threads = _threads(target)
        target.dispose()
        draft.rename(file)
    return threads


def restore(settings: Settings, file: Path) -> int:
    """Fill an unused database from a backup of this or an earlier release, and return the number of threads."""
    target = _migrated(open_engine(settings))
    with alone(settings), _draft(settings.data, shown_as=settings.data) as draft:
        with target.connect() as connection:
            used = _threads(target) or connection.scalar(select(func.count()).select_from(journal))
        if used:
            raise UserError("The database is already in use; restore into a new data folder or an empty database.")
        source = open_database(f"sqlite:///{shutil.copyfile(file, draft)}")  # it is migrated
        try:
            with source.connect() as connection:
                jobs = {row.id: JOB.validate_json(row.job) for row in connection.execute(select(_JOBS))}
            asyncio.run(_enqueue(settings, jobs))  # repeatable, so it goes before the copy that is not
            _copy(_migrated(source), target, _tables(source))
        except DatabaseError as error:
            if is_write_failure(error) or file_of(error) != draft:
                raise
            raise UserError(f"{file} could not be restored, and may not be a backup: {error.orig}") from None
        finally:
            source.dispose()
    return _threads(target)


@contextmanager
def _draft(folder: Path, *, shown_as: Path) -> Iterator[Path]:
    """A temporary file's path. A failure to write it names a place that the user knows."""
    try:
        with tempfile.TemporaryDirectory(dir=folder) as temporary:
            yield (draft := Path(temporary, "backup.sqlite"))
    except OSError as error:
        raise UserError(f"Cannot write to {shown_as}: {error.strerror}. {WRITE_REMEDY}") from None
    except (DatabaseError, UserError) as error:
        fault = fault_behind(error)
        if fault and file_of(fault) == draft and is_write_failure(fault):
            raise UserError(explain(fault, shown_as)) from None
        raise


def _migrated(engine: Engine) -> Engine:
    Index(engine)
    migrate_state(engine)
    return engine


def _threads(engine: Engine) -> int:
    return Index(engine).store.count(Scope(all_private=True))


def _tables(backup: Engine) -> list[str]:
    return [name for name in inspect(backup).get_table_names() if name not in _NOT_DATA]


def _reflect(connection: Connection, names: list[str]) -> MetaData:
    metadata = MetaData()
    metadata.reflect(connection, only=names)
    for column in (column for table in metadata.tables.values() for column in table.columns):
        if isinstance(column.type, JSON):
            column.type = JSON(none_as_null=column.nullable or False)
    return metadata


def _copy(source: Engine, target: Engine, names: list[str]) -> None:
    """Replace the target's rows with one snapshot of the source's, all or nothing."""
    with source.connect() as reader, target.begin() as writer:
        on_sqlite = source.dialect.name == "sqlite"
        reader.exec_driver_sql("BEGIN" if on_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        originals, copies = _reflect(reader, names).tables, _reflect(writer, names).sorted_tables
        for table in reversed(copies):
            writer.execute(table.delete())
        for table in copies:
            rows = reader.execute(select(originals[table.name]).execution_options(yield_per=_BATCH)).mappings()
            for batch in rows.partitions():
                writer.execute(table.insert(), [dict(row) for row in batch])
            serial = table.autoincrement_column
            if serial is not None and target.dialect.name == "postgresql":
                sequence = func.pg_get_serial_sequence(table.name, serial.name)
                writer.execute(select(func.setval(sequence, func.max(serial))))


async def _unfinished(settings: Settings) -> dict[str, Job]:
    if not Jobs.exist(settings):
        return {}
    with closing(Jobs(settings)) as jobs:
        return await jobs.unfinished()


async def _enqueue(settings: Settings, unfinished: dict[str, Job]) -> None:
    with closing(Jobs(settings)) as jobs:
        await asyncio.to_thread(jobs.create_tables)
        for job_id, job in unfinished.items():
            await jobs.enqueue(job, job_id)
