"""The index as a run finds it in the Actions cache: perhaps missing, old or damaged."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import MetaData

from bot.settings import Settings
from bot.state.journal import Journal
from bot.state.opening import open_engine, open_index
from indexer.index import Index

log = logging.getLogger(__name__)

# Two scheduled refreshes in a row are missing, so GitHub has probably disabled the schedule.
_OVERDUE = timedelta(hours=13)
_REFRESHED = "refreshed"
_SET_ASIDE = "damaged-"


@contextmanager
def cached_index(settings: Settings) -> Iterator[Index]:
    index = open_index(settings)
    try:
        yield index
    finally:
        index.engine.dispose()  # folds SQLite's log into the file that is cached


@contextmanager
def empty_index(settings: Settings) -> Iterator[Index]:
    """With this, a reply comes from the known fixes alone, and needs no model."""
    with TemporaryDirectory() as folder:
        elsewhere = settings.model_copy(update={"data": Path(folder), "database_url": None})
        with cached_index(elsewhere) as index:
            yield index


def note_refresh(index: Index, repository: str) -> None:
    index.store.set_cursor(repository, _REFRESHED, datetime.now(UTC).isoformat())


def is_overdue(index: Index, repository: str) -> bool:
    last = index.store.cursor(repository, _REFRESHED)
    return last is None or datetime.now(UTC) - datetime.fromisoformat(last) > _OVERDUE


def set_aside_if_damaged(settings: Settings) -> bool:
    """Make room for a new index if this one cannot be read whole. Its files stay until the next refresh."""
    for earlier in settings.data.glob(f"{_SET_ASIDE}{settings.database_file.name}*"):
        earlier.unlink()
    if settings.database_url or not settings.database_file.exists():
        return False
    try:
        _read_whole(settings)
    except Exception as error:  # damage shows as an error of SQLite, of JSON or of any model that a row is read into
        log.warning("The cached index cannot be read (%s), so it is built again.", type(error).__name__)
        for file in list(settings.data.glob(f"{settings.database_file.name}*")):
            file.rename(file.with_name(_SET_ASIDE + file.name))
        return True
    return False


def _read_whole(settings: Settings) -> None:
    engine = open_engine(settings)
    try:
        index = Index(engine)
        Journal(engine)
        with engine.connect() as connection:
            if (verdict := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()) != "ok":
                raise ValueError(verdict)
            tables = MetaData()
            tables.reflect(connection)
            for table in tables.tables.values():
                deque(connection.execute(table.select().execution_options(yield_per=100)), maxlen=0)
        deque(index.store.export(), maxlen=0)
    finally:
        engine.dispose()
