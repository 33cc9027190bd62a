"""Ties a report to the earlier ones that have its error, and says how much else they must share to be one problem.

That is given as a chance, which the rest of the two reports must reach. The more an error tells, the lower it is.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Engine, select

from indexer.features.messages import ANY_MISTAKE, Message, Telling, is_cut, read_message
from indexer.search.threads import IS_REPORT
from indexer.storage.tables import cases, contents
from indexer.threads import Thread
from knowledge.report import Crash

NOTHING, A_TRACE, A_LITTLE, MUCH, MORE, MOST, NEVER = 0.0, 0.02, 0.15, 0.3, 0.5, 0.75, math.inf
# In cases. An error that more of them have is a wave of one problem, whose reports are alike, or has many causes.
FEW, RARE = 2, 5

_SIGNAL = re.compile(r"\bSIG[A-Z]+\b|(?i:segmentation fault|bus error|core dumped|fatal python error)")


class Shared(NamedTuple):
    """A message of the query that a case has too."""

    message: Message
    about: bool  # it is the case's crash or in its title, and not just somewhere in its log
    holders: int  # how many cases have it

    @property
    def needs(self) -> float:
        telling, rare = self.message.telling, self.holders <= RARE
        if telling is Telling.MISSING_NAME:
            return MUCH if not rare else NOTHING if self.about else A_LITTLE
        if telling is Telling.COMMONPLACE or not (self.about and rare):
            return NEVER
        if telling is Telling.WORDS:  # A sentence that names nothing is mostly a refusal of many kinds of input.
            return MOST
        return MORE if self.holders > FEW else A_TRACE if self.holders == 1 else A_LITTLE


def shared_messages(engine: Engine, messages: Sequence[Message], ids: Collection[str]) -> dict[str, Shared]:
    """For each of these cases that has any of the messages, the most telling one."""
    if not (ids and messages):
        return {}
    query = select(*cases.c["id", "crash"], *contents.c["thread", "text"]).join(contents)
    with engine.connect() as connection:
        rows = connection.execute(query.where(cases.c.id.in_(ids), IS_REPORT)).all()
    titles = {row.id: Thread.model_validate_json(row.thread).title for row in rows}
    shared: dict[str, Shared] = {}
    for message in messages:
        about = {row.id for row in rows if message.is_in(f"{titles[row.id]}\n{(row.crash or {}).get('message', '')}")}
        holders = {row.id for row in rows if row.id in about or message.is_in(row.text)}
        for id in holders:
            found = Shared(message, id in about, len(holders))
            shared[id] = min(shared.get(id, found), found, key=lambda each: each.needs)
    return shared


def place_needs(crash: Crash, shared: Shared | None) -> float:
    """For a case with this crash's fingerprint. One exception may have several causes, and a framework's has many."""
    holders, message = shared.holders if shared else 1, read_message(crash.message)
    if is_cut(crash):
        return NEVER
    if crash.kind == "framework" or holders > RARE:
        return MOST
    if holders > FEW:
        return MUCH
    if crash.kind == "abort" and not _SIGNAL.search(crash.message):
        return MUCH if ANY_MISTAKE.search(crash.message) else A_TRACE if holders == 1 else A_LITTLE
    has_other_names = message and message.telling > Telling.COMMONPLACE and not shared
    return MUCH if has_other_names else A_LITTLE
