"""This process's copy of the search entries, which catches up with the database before every search."""

import logging
import threading
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Engine, func, select, true

from indexer.features.embedding import Embedder
from indexer.search.segment import CHUNK, Floats, Mask, Segment
from indexer.storage.entries import repair
from indexer.storage.store import IS_SOLVED
from indexer.storage.tables import cases, counter, entries

# Changes since the last full load are reloaded together each time, and borrow its keyword rarities. So they
# are kept few enough to load in a moment, and too few to have changed the rarities much.
MAX_RECENT = 2000
MAX_RECENT_SHARE = 0.05

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    segment: Segment
    live: Mask  # False for a row that was removed, or that a later part replaces


@dataclass(frozen=True)
class Snapshot:
    revision: int
    loaded_at: int  # the revision of the last full load
    parts: tuple[Part, ...]  # that load, then what has changed since

    @property
    def rarity(self) -> Floats:
        return self.parts[0].segment.rarity


class Cache:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = None

    def current(self, embedder: Embedder) -> Snapshot:
        """Everything that any process has committed. A snapshot never changes, so searches share it unlocked."""
        with self._lock:
            self._snapshot = self._caught_up(embedder)
            if damaged := [id for part in self._snapshot.parts for id in part.segment.damaged]:
                log.warning("Rebuilding %d damaged search entries from their threads.", len(damaged))
                self._snapshot = None
                repair(self._engine, embedder, damaged)
                self._snapshot = self._caught_up(embedder)
            return self._snapshot

    def _caught_up(self, embedder: Embedder) -> Snapshot:
        # The revision is read before the rows: a write in between is then loaded twice, and never missed.
        with self._engine.connect() as connection:
            revision, reshaped = connection.execute(select(counter.c.revision, counter.c.reshaped)).one()
        if self._snapshot and self._snapshot.revision == revision:
            return self._snapshot
        if self._snapshot and (snapshot := self._with_recent(self._snapshot, revision, reshaped, embedder)):
            return snapshot
        self._snapshot = None  # or the old copy and the new would be in memory together
        segment = self._load(true(), embedder, None)
        if foreign := np.count_nonzero(~segment.facts["embedded"]):
            log.warning("%d cases have another model's vectors, so only keywords find them; index again.", foreign)
        return Snapshot(revision, revision, (Part(segment, np.ones(len(segment.ids), bool)),))

    def _with_recent(self, old: Snapshot, revision: int, reshaped: int, embedder: Embedder) -> Snapshot | None:
        if revision < old.revision:  # a backup was restored
            return None
        base, live, changed = old.parts[0].segment, old.parts[0].live, cases.c.revision > old.loaded_at
        with self._engine.connect() as connection:
            count = connection.scalar(select(func.count()).where(changed)) or 0
            if reshaped > old.revision:  # cases were removed; their ids alone are far quicker to read than their rows
                live = live & base.mask(connection.scalars(select(cases.c.id)))
        if max(count, int(np.count_nonzero(~live))) > min(MAX_RECENT, MAX_RECENT_SHARE * len(base.ids)):
            return None
        recent = self._load(changed, embedder, base.rarity)
        parts = Part(base, live & ~base.mask(recent.ids)), Part(recent, np.ones(len(recent.ids), bool))
        return Snapshot(revision, old.loaded_at, parts)

    def _load(self, which: ColumnElement[bool], embedder: Embedder, rarity: Floats | None) -> Segment:
        query = select(
            *cases.c["id", "home", "kind", "private", "number", "created_at"],
            IS_SOLVED.label("solved"),
            *entries.c["model", "checksum", "vector", "terms"],
        ).join(entries)
        with self._engine.connect() as connection:
            rows = connection.execute(query.where(which).execution_options(yield_per=CHUNK))
            return Segment(rows, embedder, rarity)
