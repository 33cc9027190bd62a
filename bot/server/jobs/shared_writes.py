"""Keeps a credential's recent writes in the database, so that replicas and restarts share GitHub's limits."""

from asyncio import to_thread
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy import Engine, func, select
from sqlalchemy.exc import SQLAlchemyError

from bot.github.pacing import HOUR, Hold, hold_for
from bot.settings.github import GitHubSettings
from bot.state.tables import github_writes as writes


class SharedWrites:
    def __init__(self, engine: Engine, settings: GitHubSettings, credential: str) -> None:
        self._engine = engine
        self._settings = settings
        self._credential = credential
        self._under_way: int | None = None

    async def begin(self, *, creates: bool) -> Hold | None:
        return await to_thread(self._begin, creates)

    async def end(self) -> None:
        with suppress(SQLAlchemyError):  # The write is made, and its start is on record.
            await to_thread(self._end)

    def _begin(self, creates: bool) -> Hold | None:
        ours = writes.c.credential == self._credential
        latest = select(writes.c.at).where(ours).order_by(writes.c.at.desc()).limit(1)
        oldest = latest.where(writes.c.creates).offset(self._settings.github_writes_per_hour - 1)
        with self._engine.begin() as connection:
            if connection.dialect.name == "postgresql":  # Replicas look in turn. On SQLite a server is alone.
                connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(self._credential, 1))))
            times = connection.scalar(latest), connection.scalar(oldest) if creates else None
            now = datetime.now(UTC)
            if hold := hold_for(self._settings, *((now - at).total_seconds() if at else None for at in times)):
                return hold
            connection.execute(writes.delete().where(ours, writes.c.at < now - timedelta(seconds=HOUR)))
            row = {"credential": self._credential, "at": now, "creates": creates}
            self._under_way = connection.scalar(writes.insert().values(row).returning(writes.c.id))
        return None

    def _end(self) -> None:
        with self._engine.begin() as connection:
            connection.execute(writes.update().where(writes.c.id == self._under_way).values(at=datetime.now(UTC)))
