"""The stored cases grouped by their crash, so that a wave of one crash is seen at once."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime
from sqlalchemy import Engine, case, func, select, tuple_

from indexer.cases import Case, Scope
from indexer.storage.store import Store, visible
from indexer.storage.tables import cases
from indexer.storage.values import AnyRow, bounded
from knowledge.base import Frozen
from knowledge.report import Crash

SHOWN_CASES = 5

Order = Literal["recent", "count", "newest"]

_NUMBERED = re.compile(r"\D{0,12}(\d{1,9}(?:\.\d{1,9})*)(\W?(?:a|b|rc|dev))?")


class CrashGroup(Frozen):
    """The reports of one crash in one repository."""

    crash: Crash
    reports: int
    recent: int
    first_seen: AwareDatetime | None
    last_seen: AwareDatetime | None
    first_version: str | None  # the lowest and the highest that a reporter ran
    last_version: str | None
    latest: tuple[Case, ...]  # newest first
    solved: Case | None  # the newest with a fix


def crash_groups(
    engine: Engine, scope: Scope, *, since: datetime, limit: int, offset: int = 0, by: Order = "recent"
) -> list[CrashGroup]:
    """First come those with the most reports from `since` on, those with the most in all, or the one last reported."""
    key = cases.c.home, cases.c.fingerprint
    recent = func.sum(case((cases.c.created_at >= since.timestamp(), 1), else_=0))
    orders = {"recent": recent, "count": func.count(), "newest": func.max(cases.c.created_at)}
    order = *(one.desc().nulls_last() for one in (orders.pop(by), *orders.values())), *key
    ranked = select(*key, recent).where(visible(scope), cases.c.fingerprint.is_not(None)).group_by(*key)
    facts = select(
        *key, *cases.c["id", "crash", "version", "created_at"], cases.c.resolution.is_not(None).label("solved")
    )
    members = defaultdict(list)
    with engine.connect() as connection:
        page = connection.execute(ranked.order_by(*order).limit(limit).offset(bounded(offset))).all()
        facts = facts.where(visible(scope), tuple_(*key).in_([(home, mark) for home, mark, _ in page]))
        for row in connection.execute(facts.order_by(cases.c.created_at.desc().nulls_last(), cases.c.number.desc())):
            members[row.home, row.fingerprint].append(row)
    store = Store(engine)
    groups = (_group(store, scope, rows, count) for home, mark, count in page if (rows := members[home, mark]))
    return [group for group in groups if group.latest]  # a case may be removed between two of these queries


def crash_cases(engine: Engine, scope: Scope, fingerprint: str, *, limit: int, offset: int = 0) -> list[Case]:
    """The reports of one crash, newest first."""
    query = select(cases.c.id).where(visible(scope), cases.c.fingerprint == fingerprint)
    query = query.order_by(cases.c.created_at.desc().nulls_last(), cases.c.number.desc(), cases.c.id)
    with engine.connect() as connection:
        ids = list(connection.scalars(query.limit(limit).offset(bounded(offset))))
    found = Store(engine).by_ids(ids, scope)
    return [found[id] for id in ids if id in found]


def _group(store: Store, scope: Scope, rows: Sequence[AnyRow], recent: int) -> CrashGroup:
    latest, solved = [row.id for row in rows[:SHOWN_CASES]], [row.id for row in rows if row.solved][:1]
    shown = store.by_ids(latest + solved, scope)
    dates = [row.created_at for row in rows if row.created_at]
    versions = _in_order([row.version for row in reversed(rows) if row.version]) or [None]
    return CrashGroup.model_validate(
        {
            "crash": rows[0].crash,
            "reports": len(rows),
            "recent": recent,
            "first_seen": min(dates, default=None),
            "last_seen": max(dates, default=None),
            "first_version": versions[0],
            "last_version": versions[-1],
            "latest": [shown[id] for id in latest if id in shown],
            "solved": shown.get(solved[0]) if solved else None,
        }
    )


def _in_order(versions: Sequence[str]) -> Sequence[str | None]:
    """By their numbers, a pre-release before its release. Commits alone stay in the order of their reports."""
    numbered = {
        version: ([int(part) for part in found[1].split(".")], not found[2])
        for version in versions
        if not re.fullmatch(r"[\da-f]{7,40}", version) and (found := _NUMBERED.match(version))
    }
    return sorted(numbered, key=numbered.__getitem__) or versions
