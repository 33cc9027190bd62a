"""The stored cases: reading them within a scope, and what maintainers and GitHub's events change about them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Select, and_, func, or_, select, true

from indexer.cases import Case, Facet, Facets, Query, Scope
from indexer.features.tags import cuda_tag, gpu_tag
from indexer.resolution.standing import told_by
from indexer.storage.database import upsert
from indexer.storage.keys import FIXES_HOME, ref_key
from indexer.storage.renaming import move, relink
from indexer.storage.saving import FULL_CASES, at, delete, duplicates_of, settle
from indexer.storage.tables import cases, contents, counter, cursors, marks, repositories, tags, writing
from indexer.storage.values import AnyRow, bounded, storable
from indexer.threads import Thread, ThreadRef
from knowledge.platforms.error_codes import canonical
from knowledge.report import Crash

PAGE = 200  # cases are read in pages, so that a slow reader holds neither a connection nor the whole corpus
EVERYTHING = Scope(all_private=True)
IS_THREAD = cases.c.kind != "fix"
_FIX = cases.c.resolution
_ANNOUNCED = and_(
    _FIX["role"].as_string() == "maintainer",
    func.coalesce(_FIX["release"].as_string(), _FIX["change"].as_string()).is_not(None),
)
# `Resolution.is_guess`, denied
IS_SOLVED = func.coalesce(
    and_(~func.coalesce(_FIX["guessed"].as_boolean(), False), or_(_FIX["basis"].as_string() != "inferred", _ANNOUNCED)),
    False,
)


@lru_cache(maxsize=256)  # one search asks several times, and building it takes longer than running it
def visible(scope: Scope) -> ColumnElement[bool]:
    """The cases that a scope may see. Known fixes belong to no repository, and are in every scope."""
    allowed: ColumnElement[bool] = true() if scope.all_private else ~cases.c.private
    if scope.private_of:
        allowed = or_(allowed, cases.c.home == scope.private_of.lower())
    if scope.repositories is not None:
        allowed = and_(allowed, cases.c.home.in_([_text(name).lower() for name in scope.repositories]))
    return or_(~IS_THREAD, allowed)


def tagged(kind: str, value: str) -> ColumnElement[bool]:
    return cases.c.id.in_(select(tags.c.case_id).where(tags.c.kind == kind, tags.c.value == _text(value)))


def _environment_filters(query: Query) -> list[ColumnElement[bool]]:
    wanted = {
        "gpu": query.gpu and gpu_tag(query.gpu),
        "cuda": query.cuda and cuda_tag(query.cuda),
        "framework": query.framework and query.framework.lower().removeprefix("py"),
    }
    return [tagged(kind, value) for kind, value in wanted.items() if value]


def _text(value: str) -> str:
    """PostgreSQL refuses a NUL even in a comparison. No stored name has either character."""
    return value.replace("\0", "\ufffd")


class Store:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._summary = lru_cache(maxsize=16)(self._summarise)

    def case(self, id: str, scope: Scope) -> Case | None:
        return self.by_ids([_text(id)], scope).get(id)

    def by_ids(self, ids: Sequence[str], scope: Scope) -> dict[str, Case]:
        return {row.id: _case(row) for row in self._rows(ids, scope)}

    def cases(
        self,
        scope: Scope,
        *,
        error: str | None = None,
        number: int | None = None,
        solved_only: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Case]:
        """Threads, newest first."""
        conditions = [tagged("error", canonical(error))] if error else []
        if number is not None:
            conditions.append(cases.c.number == bounded(number))
        return self._newest(Query(scope=scope, solved_only=solved_only, offset=offset), limit, *conditions)

    def browse(self, query: Query) -> list[Case]:
        """The threads that pass a query's filters, newest first."""
        return self._newest(query, query.limit)

    def has_any(self, query: Query) -> bool:
        kinds = true() if query.include_fixes else IS_THREAD
        return bool(self._ids(select(cases.c.id).where(visible(query.scope), kinds).limit(1)))

    def filtered_ids(self, query: Query) -> Sequence[str] | None:
        """The cases with the GPU, CUDA version and framework that a query asks for; None if it asks for none."""
        conditions = _environment_filters(query)
        return self._ids(select(cases.c.id).where(*conditions)) if conditions else None

    def with_crash(self, crash: Crash | None) -> Sequence[str]:
        """The ids of the cases with this crash's fingerprint, in any scope."""
        fingerprint = crash and crash.fingerprint
        return self._ids(select(cases.c.id).where(cases.c.fingerprint == fingerprint)) if fingerprint else ()

    def export(self) -> Iterator[Case]:
        """Every thread's case, private ones too, by repository and number."""
        return map(_case, self._in_order(None))

    def threads(self, repository: str | None = None, *, above: int | None = None) -> Iterator[Thread]:
        """Threads as they are stored, which is redacted, by repository and number; only those `above` a number."""
        return map(_thread, self._in_order(repository, true() if above is None else cases.c.number > above))

    def homes(self) -> dict[str, int | None]:
        """Every repository's name in lower case, with its ID on GitHub if that is known."""
        with self._engine.connect() as connection:
            rows = connection.execute(select(repositories.c.home, repositories.c.github_id))
            return {home: github_id for home, github_id in rows if home not in ("", FIXES_HOME)}

    def github_id(self, name: str) -> int | None:
        query = select(repositories.c.github_id).where(repositories.c.home == name.lower())
        with self._engine.connect() as connection:
            found: int | None = connection.scalar(query)
        return found

    def may_show(self, name: str, github_id: int | None) -> bool:
        """For a copy that is kept outside the database, and may lag: the name is still that ID's, and not hidden."""
        query = select(repositories.c.github_id, repositories.c.private).where(repositories.c.home == name.lower())
        with self._engine.connect() as connection:
            row = connection.execute(query).first()
        return not (row and row.private) and github_id in (None, row and row.github_id)

    def identify(self, name: str, github_id: int | None) -> None:
        with self._engine.begin() as connection:
            upsert(connection, repositories, [{"home": name.lower(), "github_id": github_id}])

    def count(self, scope: Scope) -> int:
        return self._summary(scope, self._revision())[0]

    def facets(self, scope: Scope) -> Facets:
        """The values that search can be filtered by, commonest first."""
        return self._summary(scope, self._revision())[1]

    def _revision(self) -> int:
        with self._engine.connect() as connection:
            return int(connection.execute(select(counter.c.revision)).scalar_one())

    def _summarise(self, scope: Scope, _revision: int) -> tuple[int, Facets]:
        """Cached by revision and never by time, so that a repository made private vanishes at once."""
        seen = and_(visible(scope), IS_THREAD)
        homes = select(func.max(cases.c.repository), func.count()).where(seen, cases.c.home != "")
        values = select(tags.c.kind, tags.c.value, func.count()).join(cases).where(seen, tags.c.kind != "error")
        with self._engine.connect() as connection:
            total = connection.scalar(select(func.count()).where(seen)) or 0
            rows = [("repository", *row) for row in connection.execute(homes.group_by(cases.c.home))]
            tallies = connection.execute(values.group_by(tags.c.kind, tags.c.value))
            rows += [(kind, value, count) for kind, value, count in tallies]
        rows.sort(key=lambda row: (-row[2], row[1]))

        def of(wanted: str) -> tuple[Facet, ...]:
            return tuple(Facet(value, count) for kind, value, count in rows if kind == wanted)

        return total, Facets(repositories=of("repository"), gpus=of("gpu"), cuda=of("cuda"), frameworks=of("framework"))

    def remove(self, ref: ThreadRef) -> None:
        """Drop a thread that was deleted or moved."""
        with writing(self._engine) as (connection, revision):
            connection.execute(marks.delete().where(at(marks, ref_key(ref)), ~marks.c.forgotten))
            delete(connection, revision, at(cases, ref_key(ref)))

    def remove_private(self, name: str, *, sparing: Collection[int | None]) -> None:
        """Drop a repository's private cases but for these numbers. If any go, it is read from its start next time."""
        private = select(cases.c.id, cases.c.number).where(cases.c.home == name.lower(), cases.c.private)
        with writing(self._engine) as (connection, revision):
            ids = [id for id, number in connection.execute(private) if number not in sparing]
            for start in range(0, len(ids), PAGE):
                delete(connection, revision, cases.c.id.in_(ids[start : start + PAGE]))
                connection.execute(cursors.delete().where(cursors.c.home == name.lower()))

    def remove_repository(self, name: str) -> None:
        with writing(self._engine) as (connection, revision):
            _clear(connection, revision, name.lower())

    def rename_repository(self, old: str, new: str) -> None:
        """Cases keep their ids."""
        here = cases.c.home == new.lower()
        with writing(self._engine) as (connection, revision):
            if old.lower() != new.lower():
                move(connection, old.lower(), new.lower())
                _clear(connection, revision, old.lower(), superseded=True)
            relink(connection, old, new)
            connection.execute(cases.update().where(here).values(repository=new, revision=revision))
            settle(connection, revision, duplicates_of(connection, here))

    def set_private(self, name: str, private: bool, *, unless: Callable[[], bool] = bool) -> None:
        """Hide or show a repository's cases, and the fixes that duplicates elsewhere took from them.

        `unless` is asked once no other writer can come between.
        """
        here = cases.c.home == name.lower()
        with writing(self._engine) as (connection, revision):
            if unless():
                return
            upsert(connection, repositories, [{"home": name.lower(), "private": private}])
            change = cases.update().where(here, cases.c.private != private).values(private=private, revision=revision)
            if connection.execute(change).rowcount:
                settle(connection, revision, duplicates_of(connection, here))

    def forget(self, ref: ThreadRef) -> None:
        """Drop a thread, and keep it out when its repository is indexed again."""
        self._mark(ref, forgotten=True, solved_by=None, verdict=None)

    def mark_solved(self, ref: ThreadRef, comment_url: str) -> None:
        """Name the comment that solved a thread. A forgotten thread comes back when it is next added."""
        self._mark(ref, forgotten=False, solved_by=comment_url)

    def attach_verdict(self, ref: ThreadRef, markdown: str) -> None:
        self._mark(ref, verdict=storable(markdown))

    def cursor(self, repository: str, name: str) -> str | None:
        """Where reading a repository from GitHub got to."""
        with self._engine.connect() as connection:
            value: str | None = connection.scalar(
                select(cursors.c.value).where(at(cursors, (repository.lower(), name)))
            )
        return value

    def set_cursor(self, repository: str, name: str, value: str) -> None:
        with self._engine.begin() as connection:
            upsert(connection, cursors, [{"home": repository.lower(), "name": name, "value": value}])

    def _mark(self, ref: ThreadRef, **values: object) -> None:
        home, name = key = ref_key(ref)
        with writing(self._engine) as (connection, revision):
            upsert(connection, marks, [{"home": home, "name": name, **values}])
            if values.get("forgotten"):
                delete(connection, revision, at(cases, key))
            else:
                settle(connection, revision, [key])

    def _newest(self, query: Query, limit: int | None, *conditions: ColumnElement[bool]) -> list[Case]:
        chosen = select(cases.c.id).where(visible(query.scope), IS_THREAD, *_environment_filters(query), *conditions)
        if query.solved_only:
            chosen = chosen.where(IS_SOLVED)
        if query.before is not None:
            chosen = chosen.where(cases.c.number < bounded(query.before))
        chosen = chosen.order_by(cases.c.kind == "document", cases.c.created_at.desc().nulls_last(), cases.c.id)
        ids = self._ids(chosen.limit(limit).offset(bounded(query.offset)))
        return [_case(row) for row in self._rows(ids, query.scope)]

    def _ids(self, query: Select[Any]) -> Sequence[str]:
        with self._engine.connect() as connection:
            return connection.scalars(query).all()

    def _in_order(self, repository: str | None, *conditions: ColumnElement[bool]) -> Iterator[AnyRow]:
        query = select(cases.c.id).where(IS_THREAD).order_by(cases.c.home, cases.c.number.nulls_last(), cases.c.id)
        if repository is not None:
            query = query.where(cases.c.home == repository.lower())
        return self._rows(self._ids(query.where(*conditions)), EVERYTHING)

    def _rows(self, ids: Sequence[str], scope: Scope) -> Iterator[AnyRow]:
        query = select(cases, contents.c.thread, marks.c.verdict).select_from(FULL_CASES).where(visible(scope))
        for start in range(0, len(ids), PAGE):
            page = ids[start : start + PAGE]
            with self._engine.connect() as connection:
                found = {row.id: row for row in connection.execute(query.where(cases.c.id.in_(page)))}
            yield from (found[id] for id in page if id in found)


def _clear(connection: Connection, revision: int, home: str, *, superseded: bool = False) -> None:
    delete(connection, revision, cases.c.home == home, superseded=superseded)
    for table in (marks, cursors, repositories):
        connection.execute(table.delete().where(table.c.home == home))


def _thread(row: AnyRow) -> Thread:
    thread = Thread.model_validate_json(row.thread)
    return thread.model_copy(update={"repository": row.repository, "private": row.private})


def _case(row: AnyRow) -> Case:
    thread = _thread(row)
    return Case.model_validate({**row._asdict(), **told_by(thread)})
