"""The second pass of a search: weighs each candidate's signs of being the same problem."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Engine, select

from indexer.cases import Query
from indexer.features.embedding import Embedder
from indexer.search.candidates import Candidate, comment_overlaps, weigh_query
from indexer.search.environments import Remark, compare
from indexer.search.past import thread_then
from indexer.search.segment import Floats
from indexer.search.threads import stored_threads
from indexer.search.wanted import Wanted
from indexer.search.weights import Weights
from indexer.storage.tables import cases
from indexer.storage.values import AnyRow
from knowledge.platforms.error_codes import canonical
from knowledge.report import CrashKind

CLOSE_MEANING = 0.4  # from here on, descriptions are called similar
COPY_MEANING = 0.95  # and from here on, one is a copy of the other, however little else they hold
LIKELY, SURE = 0.75, 0.9  # scores; a case with the query's crash is at least likely
# The chance from which the same crash is sure. One exception may have several causes, and a framework's has many.
BORNE_OUT: dict[CrashKind, float] = {"abort": 0, "exception": 0.15, "framework": 0.75}
MOST_WEEKS = 150  # older than this is simply old
USUAL_WEEKS = 8  # assumed where either has no date, so that such cases neither gain nor lose
WEEK = 7 * 24 * 3600


@dataclass(frozen=True)
class Ranked:
    id: str
    signs: dict[str, float]
    errors: Sequence[str]  # shared with the query
    remarks: Sequence[Remark]
    kind: CrashKind = "abort"  # of the query's crash
    score: float = 0

    @property
    def same_crash(self) -> bool:
        return bool(self.signs["same crash"])


def examine(
    engine: Engine, query: Query, wanted: Wanted, found: Iterable[Candidate], embedder: Embedder, rarity: Floats
) -> list[Ranked]:
    """The candidates' signs, in no order and not yet scored."""
    candidates = {candidate.id: candidate for candidate in found}
    facts = cases.c["id", "url", "errors", "environment", "activity", "fingerprint", "crash"]
    with engine.connect() as connection:
        rows = connection.execute(select(*facts).where(cases.c.id.in_(candidates))).all()
    if query.as_of:
        weighed = weigh_query(wanted, rarity)
        went_on = [row.id for row in rows if max(row.activity[1:], default=0) >= query.as_of.timestamp()]
        for id, now in stored_threads(engine, went_on, query.scope).items():
            candidates[id].overlaps.update(comment_overlaps(thread_then(now, query.as_of) or now, weighed, rarity))
    examined = []
    for row in rows:
        candidate = candidates[row.id]
        meaning = embedder.likeness(candidate.cosine)
        unrelated = query.related_only and not any(candidate.overlaps.values()) and meaning < CLOSE_MEANING
        if not unrelated and not (row.url and row.url == query.exclude_url):
            examined.append(_examine(wanted, row, {"meaning": meaning, **candidate.overlaps}))
    return examined


def rank(examined: Iterable[Ranked], weights: Weights) -> list[Ranked]:
    """The same crash first, then the sure and the likely, each by evidence. No score is below that of a later case."""

    def order(weighed: tuple[float, Ranked]) -> tuple[bool, bool, bool, float, str]:
        score, each = weighed
        return not each.same_crash, score < SURE, score < LIKELY, -weights.evidence(each.signs), each.id

    ranked, least = [], 0.0
    for score, each in sorted(((_score(each, weights), each) for each in examined), key=order, reverse=True):
        least = max(least, score)
        ranked.append(replace(each, score=least))
    return ranked[::-1]


def _score(case: Ranked, weights: Weights) -> float:
    chance = weights.chance(case.signs)
    if case.signs["meaning"] >= COPY_MEANING or (case.same_crash and chance >= BORNE_OUT[case.kind]):
        return max(chance, SURE)
    return max(chance, LIKELY * case.same_crash)


def _examine(wanted: Wanted, row: AnyRow, likeness: dict[str, float]) -> Ranked:
    errors = [code for code in dict.fromkeys(map(canonical, row.errors)) if code in wanted.errors]
    remarks = list(compare(wanted.environment, row.environment))
    ours, theirs = wanted.crash, row.crash or {}
    signs = {
        **likeness,
        "same crash": bool(ours and ours.fingerprint and row.fingerprint == ours.fingerprint),
        "other crash": bool(ours and ours.fingerprint and row.fingerprint and row.fingerprint != ours.fingerprint),
        "same message": bool(ours and ours.message == theirs.get("message")),
        "age": math.log1p(_weeks_since(wanted.created_at, row.activity[:1])),
        # One code has many causes, but whoever types a code wants the cases that have it.
        "same error, typed" if wanted.typed else "same error": bool(errors),
        "agreement": sum(1 if remark.agrees else -1 for remark in remarks),
        # The same error in another set-up probably has another cause.
        "conflict": sum(not remark.agrees for remark in remarks) if errors else 0,
        "quiet": math.log1p(_weeks_since(wanted.created_at, row.activity)),
    }
    return Ranked(row.id, signs, errors, remarks, ours.kind if ours else "abort")


def _weeks_since(filed: float | None, activity: Sequence[float]) -> float:
    """A bug is reported in bursts. Only activity before the report counts, so that a replay sees no future dates."""
    if filed is None or not activity:
        return USUAL_WEEKS
    last = max((time for time in activity if time <= filed), default=min(activity))
    return min(MOST_WEEKS, abs(filed - last) / WEEK)
