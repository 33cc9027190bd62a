"""Ties a report to the earlier ones that have its error, and says how much else they must share to be one problem.

That is given as a chance, which the rest of the two reports must reach. The more an error tells, the lower it is.
"""

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Engine, select

from indexer.features.messages import ANY_MISTAKE, Message, read_message
from indexer.search.threads import IS_REPORT
from indexer.storage.tables import cases, contents
from indexer.threads import Thread
from knowledge.report import Crash

NOTHING, A_TRACE, A_LITTLE, MUCH, MOST, NEVER = 0.0, 0.05, 0.15, 0.3, 0.75, math.inf
RARE = 5  # cases; an error that more have is a wave of one problem, whose reports are alike, or has many causes
PHRASE = 3  # words; a shorter message is a bare key, and does not say what lacks it
SENTENCE = 6  # words; with no name in it, a shorter message is said by many programs

_SIGNAL = re.compile(r"\bSIG[A-Z]+\b|(?i:segmentation fault|bus error|core dumped|fatal python error)")


class Shared(NamedTuple):
    """A message of the query that a case has too."""

    message: Message
    about: bool  # it is the case's crash or in its title, and not just somewhere in its log
    holders: int  # how many cases have it

    @property
    def needs(self) -> float:
        message, rare = self.message, self.holders <= RARE
        if message.commonplace:
            return NEVER
        if not message.naming:
            return MUCH if self.about and rare and len(message.words) >= SENTENCE else NEVER
        if len(message.words) < PHRASE:
            return MUCH if self.about and rare else NEVER
        if message.naming == 1 or not rare:
            return MUCH if self.about else NEVER
        return A_LITTLE if not self.about else A_TRACE if message.naming == 2 else NOTHING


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
    message = read_message(crash.message)
    if crash.kind == "framework":
        return MOST
    if shared and shared.holders > RARE:
        return MUCH
    if crash.kind == "abort" and not _SIGNAL.search(crash.message):
        if ANY_MISTAKE.search(crash.message):
            return MUCH
        return A_TRACE if message and message.commonplace else NOTHING
    return MUCH if message and message.naming and not shared else A_LITTLE  # at one place, but about other names
