"""The first pass of a search: the allowed cases that are closest by vector or by keywords, or have its crash."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.cases import Query
from indexer.features import terms
from indexer.features.embedding import Embedder, Vectors
from indexer.features.profile import comment_terms
from indexer.features.terms import Field
from indexer.search.cache import Part, Snapshot
from indexer.search.segment import Floats, Mask, Rows, Segment
from indexer.search.wanted import Wanted
from indexer.search.weights import fitted
from indexer.storage.values import bounded
from indexer.threads import Thread

POOL = 100  # from each side; a case outside both pools is too far behind for recency or environment to lift
HOLDERS = 20  # of a message's words; their text is read, and a message that more cases have is not rare
QUERY_TERMS = 100  # the heaviest of each field; the rest are common words, slow to look up and worth little


Weighed = dict[str, tuple[NDArray[np.int32], Floats]]  # for each comparison, the query's columns and their weights


class Comparison(NamedTuple):
    """One field of the query against one field of a case. Its sign is their `cosine ** power`."""

    asked: Field
    stored: Field
    power: float  # long texts share few of their words even when they say the same, so roots suit them


COMPARISONS = {
    "report in report": Comparison(Field.REPORT, Field.REPORT, 0.5),
    "report in title": Comparison(Field.REPORT, Field.TITLE, 0.5),
    "report in comments": Comparison(Field.REPORT, Field.COMMENTS, 0.5),
    "title in comments": Comparison(Field.TITLE, Field.COMMENTS, 0.5),
    "title in title": Comparison(Field.TITLE, Field.TITLE, 1),
    "title in report": Comparison(Field.TITLE, Field.REPORT, 0.5),
    "errors in errors": Comparison(Field.ERRORS, Field.ERRORS, 1),
}
OF_COMMENTS = tuple(name for name, each in COMPARISONS.items() if each.stored == Field.COMMENTS)


class Candidate(NamedTuple):
    id: str
    meaning: float
    overlaps: dict[str, float]  # by comparison
    holds: bool  # it has every word of one of the query's messages


def gather(
    snapshot: Snapshot,
    query: Query,
    wanted: Wanted,
    weighed: Weighed,
    vector: Vectors,
    embedder: Embedder,
    only: Collection[str] | None,
    crashes: Collection[str],
) -> Iterator[Candidate]:
    """`only`, if given, holds the ids that pass the query's filters, and `crashes` those with the query's crash."""
    # The stored keywords of comments are today's, so they choose no candidates for an earlier time.
    choosing = [name for name in COMPARISONS if not (query.as_of and name in OF_COMMENTS)]
    for part in snapshot.parts:
        segment, allowed = part.segment, _allowed(part, query, only)
        places = np.flatnonzero(allowed)
        count = min(len(places), max(POOL, query.offset + query.limit + 1))
        if not count:
            continue
        overlaps = {
            name: segment.overlap(each.stored, *weighed[name]) ** each.power for name, each in COMPARISONS.items()
        }
        keywords = np.sum([fitted().signs[name] * overlaps[name] for name in choosing], axis=0)
        rows = np.union1d(_best(keywords, places, count), segment.nearest(vector, allowed, count))
        if crashes:
            rows = np.union1d(rows, _best(keywords, np.flatnonzero(allowed & segment.mask(crashes)), count))
        holding = [np.flatnonzero(allowed & segment.holding(each.terms)) for each in wanted.messages]
        holders = {int(row) for each in holding for row in _best(keywords, each, HOLDERS)}
        rows = np.union1d(rows, np.fromiter(holders, np.intp))
        found = np.array([each[rows] for each in overlaps.values()]).T.tolist()
        for row, cosine, values in zip(rows.tolist(), segment.closeness(vector, rows).tolist(), found, strict=True):
            yield Candidate(
                segment.ids[row], embedder.likeness(cosine), dict(zip(overlaps, values, strict=True)), row in holders
            )


def weigh_query(wanted: Wanted, rarity: Floats) -> Weighed:
    counted = {field: _counted(asked) for field, asked in wanted.profile.terms.items()}
    return {name: _weigh(each.stored, *counted[each.asked], rarity) for name, each in COMPARISONS.items()}


def comment_overlaps(thread: Thread, weighed: Weighed, rarity: Floats) -> dict[str, float]:
    """What `gather` would find in the comments, if the thread were stored with only these."""
    columns, counts = terms.unpack(terms.pack({Field.COMMENTS: comment_terms(thread)}))
    stored = counts * rarity[columns]
    length = max(1.0, float(np.linalg.norm(stored)))
    overlaps = {}
    for name in OF_COMMENTS:
        asked, weights = weighed[name]
        _, ours, theirs = np.intersect1d(asked, columns, return_indices=True)
        overlaps[name] = float(weights[ours] @ stored[theirs] / length) ** COMPARISONS[name].power
    return overlaps


def _best(scores: Floats, rows: Rows, count: int) -> Rows:
    return rows if len(rows) <= count else rows[np.argpartition(-scores[rows], count - 1)[:count]]


def _counted(asked: list[str]) -> tuple[NDArray[np.int32], Floats]:
    """Each term's column in the first field, and the weight of its count."""
    counts = Counter(asked)
    columns = np.array([terms.column(Field.REPORT, term) for term in counts], np.int32)
    return columns, np.array([terms.weight(count) for count in counts.values()], np.float32)


def _weigh(field: Field, hashes: NDArray[np.int32], counts: Floats, rarity: Floats) -> tuple[NDArray[np.int32], Floats]:
    columns = hashes + np.int32(field << terms.HASH_BITS)
    weights = counts * rarity[columns]
    heaviest = np.argsort(-weights, kind="stable")[:QUERY_TERMS]
    return columns[heaviest], weights[heaviest] / max(1.0, float(np.linalg.norm(weights)))


def _allowed(part: Part, query: Query, only: Collection[str] | None) -> Mask:
    segment, facts, scope = part.segment, part.segment.facts, query.scope
    threads: Mask = ~facts["fix"]
    if not scope.all_private:
        threads &= ~facts["private"] | _in_repositories(segment, [scope.private_of] if scope.private_of else [])
    if scope.repositories is not None:
        threads &= _in_repositories(segment, scope.repositories)
    if query.before is not None:
        threads &= facts["number"] < bounded(query.before)
    if query.as_of:  # where dates lack the hour, only a thread's number says that it came earlier that day
        later = np.greater_equal if query.before is None else np.greater
        threads &= ~later(facts["created"], query.as_of.timestamp())
    if query.solved_only and not query.as_of:  # else it is told from the threads as they were
        threads &= facts["solved"]
    if only is not None:
        threads &= segment.mask(only)
    allowed: Mask = (threads | (facts["fix"] & query.include_fixes)) & part.live
    return allowed


def _in_repositories(segment: Segment, names: Collection[str]) -> Mask:
    return np.isin(segment.facts["home"], [segment.homes.get(name.lower(), -1) for name in names])
