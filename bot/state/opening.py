"""Opens the database and the index that the settings name. Their libraries load only when there is one to open."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from bot.settings.base import CoreSettings
from bot.state import migrate_state
from indexer.cores import MANY

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from indexer.index import Index

log = logging.getLogger(__name__)


def open_engine(settings: CoreSettings) -> "Engine":
    from indexer.storage.database import open_database

    settings.data.mkdir(parents=True, exist_ok=True)
    return open_database(settings.database)


def open_index(settings: CoreSettings) -> "Index":
    """The index, created if need be. What was stored under other rules is first redacted and read by today's."""
    from sqlalchemy import inspect

    from bot.state.scrubbing import redact_afresh
    from bot.state.tables import journal
    from indexer.features.embedding import DEFAULT_MODEL, ModelUnavailable
    from indexer.index import Index
    from indexer.storage.rereading import outdated, reread

    index = Index(open_engine(settings), model=settings.model or DEFAULT_MODEL)
    if ids := outdated(index.engine):
        if len(ids) >= MANY:
            log.warning("Reading %d stored threads by this release's rules. This is done once.", len(ids))
        reread(index.engine, ids)
        with suppress(ModelUnavailable):  # their entries are then left to the next `index`
            index.refresh()
    if inspect(index.engine).has_table(journal.name):
        migrate_state(index.engine)
        redact_afresh(index.engine)
    return index


def existing_index(settings: CoreSettings) -> "Index | None":
    """The index, if anything has ever been stored. Creates nothing."""
    return open_index(settings) if settings.database_url or settings.database_file.exists() else None
