"""The second pass of a search: weighs each candidate's signs of being the same problem."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from heapq import nlargest
from typing import NamedTuple

from sqlalchemy import Engine, select

from indexer.cases import Query
from indexer.features.messages import Message, read_message
from indexer.search.candidates import OF_COMMENTS, Candidate, Weighed, comment_overlaps
from indexer.search.environments import Remark, compare
from indexer.search.past import thread_then
from indexer.search.repeats import NEVER, Shared, place_needs, shared_messages
from indexer.search.segment import Floats
from indexer.search.threads import stored_threads
from indexer.search.wanted import Wanted
from indexer.search.weights import Weights, fitted
from indexer.storage.tables import cases
from indexer.storage.values import AnyRow
from knowledge.platforms.error_codes import canonical

CLOSE_MEANING = 0.4  # from here on, descriptions are called similar
COPY_MEANING = 0.95  # and from here on, one is a copy of the other, however little else they hold
LIKELY, SURE = 0.75, 0.9  # scores; a case with the query's crash is at least likely
QUOTABLE = 5  # the cases closest to a title, whose crashes it may quote
MOST_WEEKS = 150  # older than this is simply old
USUAL_WEEKS = 8  # assumed where either has no date, so that such cases neither gain nor lose
WEEK = 7 * 24 * 3600


class Ranked(NamedTuple):
    id: str
    signs: dict[str, float]
    errors: Sequence[str]  # shared with the query
    remarks: Sequence[Remark]
    needs: float = NEVER  # the chance from which the error that it shares with the query makes it the same problem
    same_crash: bool = False  # it has the query's fingerprint or, once ranked, a message that is borne out
    repeated: bool = False  # its chance reaches that
    score: float = 0


def examine(
    engine: Engine, query: Query, wanted: Wanted, found: Iterable[Candidate], weighed: Weighed, rarity: Floats
) -> list[Ranked]:
    """The candidates' signs, in no order and not yet scored."""
    candidates = {candidate.id: candidate for candidate in found}
    facts = cases.c["id", "url", "errors", "environment", "activity", "fingerprint", "crash", "kind"]
    with engine.connect() as connection:
        rows = connection.execute(select(*facts).where(cases.c.id.in_(candidates))).all()
    rows = [row for row in rows if not (row.url and row.url == query.exclude_url)]
    quoted = _quoted_crashes(wanted.title, rows, candidates)
    holders = [row.id for row in rows if candidates[row.id].holds or row.id in quoted]
    shared = shared_messages(engine, list(dict.fromkeys([*wanted.messages, *quoted.values()])), holders)
    if query.as_of:
        _rewind_comments(engine, query, query.as_of, weighed, rarity, rows, candidates)
    examined = []
    for row in rows:
        candidate = candidates[row.id]
        meaning = candidate.meaning
        if wanted.numbered:
            related = not wanted.errors.isdisjoint(map(canonical, row.errors))
        else:
            related = any(candidate.overlaps.values()) or meaning >= CLOSE_MEANING
        if related or not query.related_only:
            examined.append(_examine(wanted, row, {"meaning": meaning, **candidate.overlaps}, shared.get(row.id)))
    return examined


def rank(examined: Iterable[Ranked], weights: Weights) -> list[Ranked]:
    """The same crash first, then the sure and the likely, each by evidence. No score is below that of a later case."""

    def order(each: Ranked) -> tuple[bool, bool, bool, float, str]:
        return not each.same_crash, each.score < SURE, each.score < LIKELY, -weights.evidence(each.signs), each.id

    ranked, least = [], 0.0
    for each in sorted((_scored(each, weights) for each in examined), key=order, reverse=True):
        least = max(least, each.score)
        ranked.append(each if each.score == least else each._replace(score=least))
    return ranked[::-1]


def _scored(case: Ranked, weights: Weights) -> Ranked:
    chance = weights.chance(case.signs)
    is_copy = case.signs["meaning"] >= COPY_MEANING
    repeated = max(chance, is_copy * SURE) >= case.needs
    least = SURE if is_copy or repeated else LIKELY * case.same_crash
    return case._replace(score=max(chance, least), same_crash=case.same_crash or repeated, repeated=repeated)


def _examine(wanted: Wanted, row: AnyRow, likeness: dict[str, float], shared: Shared | None) -> Ranked:
    errors = [code for code in dict.fromkeys(map(canonical, row.errors)) if code in wanted.errors]
    remarks = list(compare(wanted.environment, row.environment))
    ours, theirs = wanted.crash, row.crash or {}
    signs = {
        **likeness,
        "same crash": bool(
            ours and ours.fingerprint and row.fingerprint == ours.fingerprint and row.kind != "document"
        ),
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
    needs = shared.needs if shared else NEVER
    if ours and signs["same crash"]:
        needs = min(needs, place_needs(ours, shared))
    return Ranked(row.id, signs, errors, remarks, needs, bool(signs["same crash"]))


def _rewind_comments(
    engine: Engine,
    query: Query,
    time: datetime,
    weighed: Weighed,
    rarity: Floats,
    rows: Sequence[AnyRow],
    candidates: dict[str, Candidate],
) -> None:
    """Comments count as far as they were written by then. Reading them is slow, so that is done for the contenders."""
    seconds, signs = time.timestamp(), fitted().signs
    went_on = {row.id: min(row.activity[1:]) for row in rows if max(row.activity[1:], default=0) >= seconds}
    if not went_on:
        return

    def by_report(row: AnyRow) -> float:
        each = candidates[row.id]
        words = sum(signs[name] * value for name, value in each.overlaps.items() if name not in OF_COMMENTS)
        return words + signs["meaning"] * each.meaning

    contenders = nlargest(query.offset + query.limit, rows, key=by_report)
    for id in went_on:
        candidates[id].overlaps.update(dict.fromkeys(OF_COMMENTS, 0.0))
    begun = [row.id for row in contenders if went_on.get(row.id, seconds) < seconds]
    for id, now in stored_threads(engine, begun, query.scope).items():
        candidates[id].overlaps.update(comment_overlaps(thread_then(now, time) or now, weighed, rarity))


def _quoted_crashes(title: str, rows: Sequence[AnyRow], candidates: dict[str, Candidate]) -> dict[str, Message]:
    """By case. Where a message ends and a title's own words begin shows only in a log that has it."""
    closest = nlargest(
        QUOTABLE, rows, key=lambda row: candidates[row.id].overlaps["title in report"] if row.crash else 0
    )
    messages = {row.id: read_message(row.crash["message"]) for row in closest if row.crash}
    return {id: message for id, message in messages.items() if message and message.is_in(title)}


def _weeks_since(filed: float | None, activity: Sequence[float]) -> float:
    """A bug is reported in bursts. Only activity before the report counts, so that a replay sees no future dates."""
    if filed is None or not activity:
        return USUAL_WEEKS
    last = max((time for time in activity if time <= filed), default=min(activity))
    return min(MOST_WEEKS, abs(filed - last) / WEEK)
