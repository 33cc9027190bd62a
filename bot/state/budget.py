"""The tokens that a language model has used in the last day, counted for all replicas together."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Engine, delete, func, select, update

from bot.state.marker import digest
from bot.state.tables import checkpoints, spending
from indexer.storage.database import upsert

WINDOW = timedelta(days=1)
# What an answer counts as when it was cut off before its tokens were known. A whole one usually takes less.
CUT_OFF = 25_000


class Busy(Exception):
    """Other threads have all the model's places, or have set aside the tokens that are left."""

    def __init__(self) -> None:
        super().__init__("The language model is busy with other threads.")


class Spent(Exception):
    """The message is a sentence on which limit is reached."""


class Allowance(NamedTuple):
    id: int
    tokens: int


class Expense(NamedTuple):
    at: datetime
    author: str  # as `payer` has it
    tokens: int


_unsettled: dict[Allowance, "Budget"] = {}  # in this process


class Budget:
    """Every method blocks."""

    def __init__(self, engine: Engine, *, daily: int, for_an_author: int) -> None:
        self._engine, self._daily, self._for_an_author = engine, daily, for_an_author

    def reserve(self, tokens: int, author: str | None, seconds: float) -> Allowance:
        """Up to so many, to be settled within so long. With no author only the day's limit holds."""
        now, who = datetime.now(UTC), payer(author)
        used = select(func.coalesce(func.sum(spending.c.tokens), 0)).where(spending.c.at > now - WINDOW)
        limits = [(self._daily, used, "The day's tokens for the language model are spent.")]
        if author:
            theirs = used.where(spending.c.author == who)
            limits.append((self._for_an_author, theirs, "This author has had their tokens for the day."))
        with self._engine.begin() as connection:
            upsert(connection, checkpoints, [{"name": "budget", "at": now}])  # makes replicas count in turn
            for limit, counted, sentence in limits:
                left = limit - connection.execute(counted).scalar_one()
                if left < CUT_OFF and connection.execute(counted.where(spending.c.open_until > now)).scalar_one():
                    raise Busy  # Most of what is set aside comes back.
                if left <= 0:
                    raise Spent(sentence)
                tokens = min(tokens, left)
            row = {"at": now, "author": who, "tokens": tokens, "open_until": now + timedelta(seconds=seconds)}
            insert = spending.insert().values(row).returning(spending.c.id)
            allowance = Allowance(connection.execute(insert).scalar_one(), tokens)
        _unsettled[allowance] = self
        return allowance

    def settle(self, allowance: Allowance, tokens: int) -> None:
        with self._engine.begin() as connection:
            settled = update(spending).where(spending.c.id == allowance.id).values(tokens=tokens, open_until=None)
            connection.execute(settled)
        _unsettled.pop(allowance, None)


def payer(author: str | None) -> str:
    return digest(author.lower()) if author else ""


def expenses(engine: Engine) -> list[Expense]:
    """In the order in which they were stored."""
    with engine.connect() as connection:
        rows = connection.execute(select(*spending.c[Expense._fields]).order_by(spending.c.id))
        return [Expense(*row) for row in rows]


def replace_expenses(engine: Engine, spent: Sequence[Expense]) -> None:
    with engine.begin() as connection:
        connection.execute(delete(spending))
        if spent:
            connection.execute(spending.insert(), [expense._asdict() for expense in spent])


def settle_cut_off() -> None:
    """For a process that is stopping. Its whole allowances would leave the next one too little to ask again."""
    for allowance, budget in list(_unsettled.items()):
        budget.settle(allowance, min(allowance.tokens, CUT_OFF))
