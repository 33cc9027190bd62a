"""A language model's answers, each kept under what it was based on, so that none is paid for twice."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Engine, select

from bot.state.tables import answers, of_thread
from indexer.storage.database import upsert


class Kept(NamedTuple):
    basis: str
    cites: list[str]  # the IDs of all the cases that the model was shown
    answer: dict[str, Any]


class Answers:
    """Every method blocks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def of(self, repository: str, number: int) -> list[Kept]:
        """Oldest first."""
        columns = (answers.c.basis, answers.c.cites, answers.c.answer)
        query = select(*columns).where(of_thread(answers, repository, number)).order_by(answers.c.at)
        with self._engine.connect() as connection:
            return [Kept(*row) for row in connection.execute(query)]

    def keep(self, repository: str, number: int, basis: str, cites: Collection[str], answer: dict[str, Any]) -> None:
        key = {"repository_key": repository.lower(), "number": number, "basis": basis}
        with self._engine.begin() as connection:
            upsert(connection, answers, [key | {"at": datetime.now(UTC), "cites": sorted(cites), "answer": answer}])
