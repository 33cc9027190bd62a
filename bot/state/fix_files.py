"""Each repository's own fix files as last read, so that an unchanged one is not fetched again, and has a page."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Engine, delete, select

from bot.state.tables import fix_files, storable
from indexer.storage.database import upsert
from knowledge.base import UserError
from knowledge.catalogue.fixes import Fix, read_fix


class FixFile(NamedTuple):
    sha: str  # of its Git blob
    text: str


class FixFiles:
    """Every method blocks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def of(self, repository: str) -> dict[str, FixFile]:
        """By file name."""
        query = select(fix_files).where(fix_files.c.repository_key == repository.lower())
        with self._engine.connect() as connection:
            return {row.name: FixFile(row.sha, row.text) for row in connection.execute(query)}

    def keep(self, repository: str, files: Mapping[str, FixFile], *, private: bool) -> None:
        """These, and no others."""
        key = repository.lower()
        rows = [
            {"repository_key": key, "name": name, "private": private, "sha": sha, "text": storable(text)}
            for name, (sha, text) in sorted(files.items())
        ]
        with self._engine.begin() as connection:
            upsert(connection, fix_files, rows)
            gone = fix_files.c.name.not_in(list(files))
            connection.execute(delete(fix_files).where(fix_files.c.repository_key == key, gone))

    def fixes(self, repository: str | None = None, *, or_private: bool = False) -> dict[str, dict[str, Fix]]:
        """By repository in lower case, and by name. Files with a mistake are left out."""
        query = select(fix_files).order_by(*fix_files.primary_key)
        if repository is not None:
            query = query.where(fix_files.c.repository_key == storable(repository.lower()))
        found: dict[str, dict[str, Fix]] = {}
        with self._engine.connect() as connection:
            for row in connection.execute(query if or_private else query.where(~fix_files.c.private)).all():
                if fix := _parsed(row.name, row.text):
                    found.setdefault(row.repository_key, {})[fix.name] = fix
        return found

    def public(self, repository: str, name: str) -> Fix | None:
        return self.fixes(repository).get(repository.lower(), {}).get(name)


@lru_cache(maxsize=2048)
def _parsed(name: str, text: str) -> Fix | None:
    try:
        return read_fix(name, text)
    except UserError:
        return None
