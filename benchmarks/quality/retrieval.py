"""Fits the search's weights, and scores them with each tracker left out of its own fit.

The order of cases is fitted on threads that a commenter tied to an older one. Those are the few that have an original,
so the score's scale is fitted on others: the first case found for threads drawn at random, each model-labelled as the
same problem or not. The labels marked `aside` are of replies that held a citation alone, and are never fitted on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.quality.trackers import Tracker, indexed, read_pairs
from bot.triage.citations import is_sure
from indexer.index import DEFAULT_CUTOFF
from indexer.search.ranking import Ranked, rank
from indexer.search.weights import WEIGHTS_FILE, Weights
from knowledge.base import Frozen

LABELS = Path(__file__).parent / "labels" / "citations.jsonl"
# The pairs hold no typed query, and few error codes or differing crashes, so these are set by judgement.
JUDGED = {"same error, typed": 5.0, "same error": 0.5, "agreement": 0.1, "conflict": -0.5, "other crash": -0.5}
MAY_COUNT_AGAINST = ("quiet", "age")
SPREAD = 0.5  # of a weight around 0, for a sign that is scaled to vary by 1
STRAY = 0.01  # the chance that a tie is a side remark, which no search could find and the fit should not chase
CLOSED_COUNTS = 2  # a thread that was closed already is what a reply quotes, and only one query in four


class Citation(Frozen):
    tracker: str
    newer: int
    older: int
    same: bool
    aside: bool


@dataclass(frozen=True)
class Search:
    tracker: str
    found: list[Ranked]
    right: frozenset[str]  # the ids of its originals
    closed: bool  # one of those was closed before it was filed

    def place(self, weights: Weights) -> float:
        ranked = rank(self.found, weights)[:10]
        return next((place for place, each in enumerate(ranked, 1) if each.id in self.right), np.inf)


def run(threads: Path, *, write: bool, keep: Path | None) -> None:
    labels = [Citation.model_validate_json(line) for line in LABELS.read_bytes().splitlines()]
    searches: list[Search] = []
    cited: dict[Citation, Ranked] = {}
    names = sorted({*read_pairs(threads), *(label.tracker for label in labels)})
    for name in names:
        with indexed(threads, name, keep) as tracker:
            searches += [_search(tracker, number) for number in tracker.originals]
            for label in (label for label in labels if label.tracker == name):
                by_number = {tracker.numbers[one.id]: one for one in tracker.examine(label.newer)}
                if label.older in by_number:
                    cited[label] = by_number[label.older]
    left_out = {name: fit(searches, cited, without=name) for name in names}
    _print_places(searches, left_out)
    _print_citations({label: rank([found], left_out[label.tracker])[0] for label, found in cited.items()})
    if write:
        WEIGHTS_FILE.write_text(fit(searches, cited).model_dump_json(indent=2) + "\n", encoding="utf-8")


def fit(searches: Sequence[Search], cited: dict[Citation, Ranked], without: str = "") -> Weights:
    signs = _fit_order([search for search in searches if search.tracker != without])
    unscaled = Weights(signs=signs, even_odds=0, spread=1)
    # The same crash has its own least score.
    known = [label for label in cited if label.tracker != without and not label.aside and not cited[label].same_crash]
    likeness = [[unscaled.likeness(cited[label].signs)] for label in known]
    scale = LogisticRegression(C=100).fit(likeness, [label.same for label in known])
    slope, bias = float(scale.coef_[0, 0]), float(scale.intercept_[0])
    return Weights(signs=signs, even_odds=round(-bias / slope, 2), spread=round(1 / slope, 2))


def _search(tracker: Tracker, number: int) -> Search:
    originals, filed = tracker.originals[number], tracker.threads[number].created_at
    closings = [tracker.threads[older].closed_at for older in originals]
    right = frozenset(id for id, older in tracker.numbers.items() if older in originals)
    return Search(tracker.name, tracker.examine(number), right, any(at and filed and at < filed for at in closings))


def _fit_order(searches: Sequence[Search]) -> dict[str, float]:
    """Makes the originals likeliest among each search's candidates. A sign of likeness never counts against a case."""
    names = sorted({name for search in searches for each in search.found[:1] for name in each.signs} | JUDGED.keys())
    lists = [
        (np.array([[each.signs.get(name, 0) for name in names] for each in search.found], float), right, search.closed)
        for search in searches
        if (right := np.array([each.id in search.right for each in search.found])).any()
    ]
    prior = np.array([JUDGED.get(name, 0) for name in names])
    deviations = np.vstack([values for values, _, _ in lists]).std(axis=0).clip(0.01)
    spread = np.where(prior, 0, SPREAD / deviations)

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = steps @ steps / 2, steps.copy()
        for values, right, closed in lists:
            chances, counts = softmax(values @ (prior + spread * steps)), CLOSED_COUNTS if closed else 1
            found = chances[right].sum()
            total -= counts * np.log(found + STRAY)
            slope += counts * spread * ((chances * (found - right)) @ values) / (found + STRAY)
        return float(total), slope

    bounds = [(None, None) if name in MAY_COUNT_AGAINST else (0, None) for name in names]
    steps = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(names, (prior + spread * steps).round(2).tolist(), strict=True))


def _print_places(searches: Sequence[Search], left_out: dict[str, Weights]) -> None:
    places = np.array([search.place(left_out[search.tracker]) for search in searches])
    for name, own in (("queries", places), ("already closed", places[[search.closed for search in searches]])):
        recalls = ", ".join(f"{np.mean(own <= most):.2f}" for most in (1, 3, 10))
        print(f"{len(own)} {name}: MRR@10 {np.mean(1 / own):.3f}; recall at 1, 3 and 10: {recalls}")


def _print_citations(scored: dict[Citation, Ranked]) -> None:
    for low, high in ((0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1.01)):
        own = [label.same for label, one in scored.items() if not label.aside and low <= one.score < high]
        print(f"scores from {low:.2f}: {sum(own)} of {len(own)} are the same problem")
    alone = [
        label.same
        for label, one in scored.items()
        if label.aside and is_sure(one.score, DEFAULT_CUTOFF, same_crash=one.repeated)
    ]
    print(f"replies of a citation alone, kept aside: {sum(alone)} of {len(alone)} are the same problem")
