"""Fits the cause model: a softmax whose weights are drawn towards their priors."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from benchmarks.quality.samples import Sample
from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis import features
from knowledge.diagnosis.match import Evidence, match
from knowledge.diagnosis.score import NO_FAILURE, UNSIGNED, Weights
from knowledge.reading import read_report
from knowledge.reading.prose.intent import is_request

# How far each kind of weight may stray from its prior, as the standard deviation of a Gaussian.
SPREAD = {"shared": 0.4, "sign": 0.7, "wording": 0.6, "failure": 1.2, "bias": 0.7}
# What a cause that is fair, but not the likeliest, is worth beside that one. Blaming the project is nearly always
# fair and helps nobody, so it must not become the model's safe answer. Where it is the likeliest, advice on the
# reporter's set-up is seldom welcome.
RUNNER_UP = 0.8
PROJECT_AS_RUNNER_UP = 0.2
RUNNER_UP_TO_PROJECT = 0.3
UNSURE = 0.4  # the weight of a solved thread whose opening post cannot show its cause
LEAST_REPORTS = 8  # in two trackers at least, for a word to become a feature
LEAST_WEIGHT = 0.04  # that is stored
PROJECT = "project-bug"
SKEW = "skew of "


@dataclass(frozen=True)
class Row:
    """A sample as the model sees it."""

    sample: Sample
    scene: Scene
    evidence: Evidence
    wording: dict[str, float]
    signs: dict[str, dict[str, float]]  # by cause

    @classmethod
    def of(cls, sample: Sample, catalogue: Catalogue) -> "Row":
        scene = Scene.of(read_report(sample.title, sample.body))
        evidence = match(scene, catalogue, {})
        return cls(sample, scene, evidence, features.of_report(scene), features.of_suspects(evidence.suspects, scene))

    @property
    def fair(self) -> dict[str, float]:
        if is_request(self.scene.report) and any(one.symptoms for one in self.evidence.suspects):
            return {}  # a rule silences it, so the error that it quotes must not teach that errors mean nothing
        if not self.sample.failure:
            return {NO_FAILURE: 1}
        runner_up = RUNNER_UP_TO_PROJECT if self.sample.causes[:1] == (PROJECT,) else RUNNER_UP
        later = {cause: PROJECT_AS_RUNNER_UP if cause == PROJECT else runner_up for cause in self.sample.causes}
        worth = later | dict.fromkeys(self.sample.causes[:1], 1)
        return {cause: value for cause, value in worth.items() if cause in self.signs}

    def shown(self, cause: str) -> dict[str, float]:
        """Some trackers, and solved threads in general, hold more of the project's bugs than others.

        Weights that are not stored take that up, which a project's vocabulary would otherwise be blamed for.
        """
        kind, tracker = self.sample.kind, self.sample.tracker
        skews = {f"{SKEW}{kind} {tracker}": 2.0, f"{SKEW}{kind}": 2.0 * (kind != "inbox")}
        return self.signs.get(cause, {}) | (skews if cause == PROJECT else {})


def fit(rows: Sequence[Row]) -> Weights:
    rows = [row for row in rows if row.fair]
    causes = sorted({cause for row in rows for cause in row.signs} | {NO_FAILURE})
    cells = [row.shown(cause) for row in rows for cause in causes]
    words, signs = _vocabulary(rows), sorted(set(features.PRIORS).union(*cells))
    wording = _matrix([row.wording for row in rows], words)
    shown = _matrix(cells, signs)
    start = np.array([[UNSIGNED if c in row.signs else 0 if c == NO_FAILURE else -1e4 for c in causes] for row in rows])
    fair = np.array([[row.fair.get(cause, 0) for cause in causes] for row in rows])
    worth = np.array([[1 if row.sample.sure or row.sample.kind in ("inbox", "quiet") else UNSURE] for row in rows])
    prior = np.array([features.PRIORS.get(name, 0) for name in signs])
    spread = np.array([SPREAD["shared" if name in features.PRIORS else "sign"] for name in signs])
    # A word speaks only of the causes that it was seen with twice, and of whether there is a failure at all.
    free = ((wording > 0).T @ (fair == 1).astype(float) >= 2) | (np.array(causes) == NO_FAILURE)
    free[words.index("")] = True
    by_cause = [SPREAD["failure" if cause == NO_FAILURE else "wording"] for cause in causes]
    reach = np.where(np.array(words)[:, None] == "", SPREAD["bias"], by_cause) * free

    def unpack(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_word = np.zeros(free.shape)
        by_word[free] = x[len(signs) :]
        return prior + spread * x[: len(signs)], reach * by_word

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        by_sign, by_word = unpack(x)
        odds = start + wording @ by_word + (shown @ by_sign).reshape(start.shape)
        chances = np.exp(odds - odds.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        right = (chances * fair).sum(axis=1, keepdims=True) + 1e-12
        slope = worth * (chances - chances * fair / right)
        gradient = np.concatenate([spread * (shown.T @ slope.ravel()), (reach * (wording.T @ slope))[free]])
        return float(-(worth * np.log(right)).sum() + x @ x / 2), gradient + x

    best = minimize(loss, np.zeros(len(signs) + free.sum()), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    by_sign, by_word = unpack(best.x)
    kept = {word: _rounded(causes, weights) for word, weights in zip(words, by_word, strict=True)}
    return Weights(
        signs={name: weight for name, weight in _rounded(signs, by_sign).items() if not name.startswith(SKEW)},
        wording={word: weights for word, weights in kept.items() if weights},
    )


def _vocabulary(rows: Sequence[Row]) -> list[str]:
    """Words that many say, so that no weight is the memory of one report or one project."""
    counts = Counter(word for row in rows for word in row.wording)
    trackers = defaultdict(set)
    for row in rows:
        for word in row.wording:
            trackers[word].add(row.sample.tracker)
    return sorted(word for word, count in counts.items() if count >= LEAST_REPORTS and len(trackers[word]) > 1)


def _matrix(rows: Sequence[dict[str, float]], names: Sequence[str]) -> sparse.csr_array:
    columns = {name: column for column, name in enumerate(names)}
    cells = [
        (value, at, columns[name]) for at, row in enumerate(rows) for name, value in row.items() if name in columns
    ]
    values, *places = zip(*cells, strict=True)
    return sparse.csr_array((values, places), shape=(len(rows), len(names)))


def _rounded(names: Sequence[str], weights: np.ndarray) -> dict[str, float]:
    pairs = zip(names, weights.tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in pairs if abs(weight) >= LEAST_WEIGHT}
