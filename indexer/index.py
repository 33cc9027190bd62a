"""The index: threads go in, and the cases closest to a report come out."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path

from sqlalchemy import Engine

from indexer.cases import DEFAULT_CUTOFF, Case, Changes, Match, Query, Scope
from indexer.cores import Mapper
from indexer.features.embedding import DEFAULT_MODEL, load_embedder
from indexer.search.cache import Cache
from indexer.search.candidates import gather, weigh_query
from indexer.search.fixes import FixSearch
from indexer.search.past import case_then, thread_then
from indexer.search.ranking import Ranked, examine, rank
from indexer.search.reasons import explain
from indexer.search.threads import stored_thread, stored_threads
from indexer.search.wanted import Wanted, read_query
from indexer.search.weights import fitted
from indexer.storage import entries, saving
from indexer.storage.database import migrate
from indexer.storage.keys import FIXES_HOME, thread_key
from indexer.storage.preparing import fix_thread, prepare_fix, prepare_thread
from indexer.storage.store import EVERYTHING, Store
from indexer.threads import Thread, ThreadRef
from knowledge.catalogue.fixes import Catalogue
from knowledge.report import Report

__all__ = ["DEFAULT_CUTOFF", "Changes", "Index"]

SAVE_BATCH = 50  # threads in a transaction: few enough that other writers wait well under a second

Progress = Callable[[int], None]


class Index:
    """Safe to share between threads, and its database between processes. Every method blocks."""

    def __init__(self, engine: Engine, *, model: str = DEFAULT_MODEL) -> None:
        migrate(engine, Path(__file__).parent / "storage" / "migrations", "index_version")
        self.engine = engine
        self.store = Store(engine)
        self._model = model
        self._cache = Cache(engine)

    def known_fixes(self) -> FixSearch:
        """The search of the built-in fixes, which needs nothing to have been indexed."""
        return FixSearch.builtin(load_embedder(self._model))

    def warm(self) -> None:
        """Load the model and the cases now, so that the first search is as quick as the rest."""
        self._cache.current(load_embedder(self._model))

    def add(self, threads: Iterable[Thread], *, progress: Progress | None = None, mapper: Mapper = map) -> Changes:
        """Store threads, then make them searchable. `progress` is given counts of threads as they are finished."""
        homes: set[str] = set()

        def noted(thread: Thread) -> Thread:
            homes.add(thread.repository.lower())
            return thread

        changes = self.save(map(noted, threads), mapper=mapper)
        left = changes.added + changes.updated + changes.unchanged

        def advance(count: int) -> None:
            nonlocal left
            if progress and left:  # finishing an earlier run's work must not take the total past the threads given
                progress(min(count, left))
            left -= min(count, left)

        if homes:
            entries.refresh(self.engine, load_embedder(self._model), homes, advance)
        advance(left)
        return changes

    def learn(self, thread: Thread, report: Report | None = None, *, github_id: int | None = None) -> None:
        """Store one thread and make it searchable. Whatever else is out of date is left to `refresh`.

        `report` is its title and body already read, with nothing else, which saves reading them again.
        `github_id` is whose its repository's name was when it was read; after a renaming it is stored hidden.
        """
        if not thread.is_pull_request:
            read = partial(prepare_thread, report=report)
            saving.save(self.engine, [(thread_key(thread), thread)], read, github_id=github_id)
            entries.refresh_one(self.engine, load_embedder(self._model), thread_key(thread))

    def save(self, threads: Iterable[Thread], *, mapper: Mapper = map) -> Changes:
        """Store threads without the model. `refresh`, or an `add` to their repository, makes them searchable."""
        keyed = ((thread_key(thread), thread) for thread in threads if not thread.is_pull_request)
        outcomes: Counter[saving.Outcome] = Counter()
        while batch := list(islice(keyed, SAVE_BATCH)):
            outcomes += saving.save(self.engine, batch, prepare_thread, mapper)
        return Changes.model_validate(outcomes)

    def refresh(self, *, progress: Progress | None = None) -> None:
        """Embed every case that lacks a vector of this model: after `save`, an interrupted run or a change of model."""
        if self.store.has_any(Query(scope=EVERYTHING, include_fixes=True)):
            entries.refresh(self.engine, load_embedder(self._model), None, progress or (lambda _: None))

    def add_fixes(self, catalogue: Catalogue) -> None:
        """Make the known fixes searchable, and drop those that the catalogue no longer has."""
        fixes = {fix.name: fix_thread(fix) for fix in catalogue.fixes}
        saving.save(self.engine, [((FIXES_HOME, name), thread) for name, thread in fixes.items()], prepare_fix)
        saving.keep_only(self.engine, FIXES_HOME, fixes)
        entries.refresh(self.engine, load_embedder(self._model).remembering(), [FIXES_HOME], lambda _: None)

    def search(self, query: Query, *, report: Report | None = None, thread: Thread | None = None) -> list[Match]:
        """The best cases first. `report` is the query's text already read, which saves reading it again.
        `thread` is where that text is from: if it is indexed, its stored vector saves embedding it again.

        A query with no text lists the cases that pass its filters, newest first.
        """
        if not (query.title.strip() or query.body.strip()):
            listed = self._as_asked({case.id: case for case in self.store.browse(query)}, query)
            return [Match(case=case, score=0) for case in listed.values()]
        if not self.store.has_any(query):
            return []
        wanted, examined = self.examine(query, report=report, thread=thread)
        page = rank(examined, fitted())[query.offset : query.offset + query.limit]
        shown = self._as_asked(self.store.by_ids([each.id for each in page], query.scope), query)
        return explain(self.engine, wanted, page, shown, self._cache.current(load_embedder(self._model)).rarity)

    def thread(self, ref: ThreadRef, scope: Scope, as_of: datetime | None = None) -> Thread | None:
        """A stored thread, which is redacted. None if the scope may not see it, or it was filed after `as_of`."""
        found = stored_thread(self.engine, ref, scope)
        return thread_then(found, as_of) if found and as_of else found

    def _as_asked(self, cases: dict[str, Case], query: Query) -> dict[str, Case]:
        if not (time := query.as_of):
            return cases
        find = partial(self.thread, scope=query.scope, as_of=time)
        threads = stored_threads(self.engine, list(cases), query.scope)
        then = {id: case_then(case, threads[id], time, find) for id, case in cases.items() if id in threads}
        filed = {id: case for id, case in then.items() if not case.created_at or case.created_at <= time}
        return {id: case for id, case in filed.items() if case.is_solved or not query.solved_only}

    def examine(
        self, query: Query, *, report: Report | None = None, thread: Thread | None = None
    ) -> tuple[Wanted, list[Ranked]]:
        """The query as it was read, and its candidates with their signs. `search` weighs these, and so does a fit."""
        embedder = load_embedder(self._model)
        snapshot = self._cache.current(embedder)
        wanted = read_query(query, entries.template_of(self.engine, (query.repository or "").lower()), report)
        vector = entries.vector_for(
            self.engine, embedder, wanted.profile.summary, thread_key(thread) if thread else None
        )
        weighed = weigh_query(wanted, snapshot.rarity)
        found = gather(
            snapshot,
            query,
            wanted,
            weighed,
            vector,
            embedder,
            self.store.filtered_ids(query),
            self.store.with_crash(wanted.crash),
        )
        return wanted, examine(self.engine, query, wanted, found, weighed, snapshot.rarity)
