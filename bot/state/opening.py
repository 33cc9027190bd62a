"""Opens the database and the index that the settings name."""

from sqlalchemy import Engine

from bot.settings.base import CoreSettings
from indexer.features.embedding import DEFAULT_MODEL
from indexer.index import Index
from indexer.storage.database import open_database


def open_engine(settings: CoreSettings) -> Engine:
    settings.data.mkdir(parents=True, exist_ok=True)
    return open_database(settings.database)


def open_index(settings: CoreSettings) -> Index:
    """The index, created if need be. The model is loaded on first use."""
    return Index(open_engine(settings), model=settings.model or DEFAULT_MODEL)


def existing_index(settings: CoreSettings) -> Index | None:
    """The index, if anything has ever been stored. Creates nothing."""
    return open_index(settings) if settings.database_url or settings.database_file.exists() else None
