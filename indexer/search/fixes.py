"""Finds the known fixes for a few words or a log: the diagnosis first, then the closest ways of describing them."""

import json
import re
from functools import cache
from importlib.resources import files
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.features.embedding import Embedder
from indexer.features.messages import WRONG_NAME
from indexer.features.summary import summarise
from knowledge.catalogue.conditions import hold
from knowledge.catalogue.fixes import USUAL_PLATFORM, Catalogue, Fix
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis import diagnose
from knowledge.diagnosis.match import hits
from knowledge.diagnosis.resemblance import fix_resemblances
from knowledge.platforms.error_codes import canonical, lookup
from knowledge.report import Report

WEIGHTS = Path(str(files("indexer.search") / "fixes.json"))  # `python -m benchmarks.quality THREADS typed` fits them
FEATURES = ("diagnosis", "closest", "overall", "wording")
MOST_FIXES = 3
LEAST_SCORE = 0.01
FAIR_SCORE = 0.1  # with no fix this close, the card that a query names is looked at again
GOOD_SCORE = 0.4  # a query that is reworded must reach this, since any words on a "GPU" are a little like every fix
LEAST_SHARE = 0.03  # of the best score; a fix below this is noise beside it
SPECIAL_ODDS = 3  # a narrow fix must fit this many times better than the general one, and again if it is for AMD alone
TITLE_CHARS = 256  # GitHub's limit
CARD_ODDS = 3  # log-odds for a fix that the card is prone to: the tables know a "5090", and the model does not

_OF_THE_CARD = re.compile(r"(?:sm|capability|gfx|architecture)[<=>]")


def is_short(text: str) -> bool:
    """Whether a query is read as a report's title. A longer one is read as its body."""
    return len(text) <= TITLE_CHARS and "\n" not in text


class FixMatch(NamedTuple):
    fix: Fix
    score: float  # from 0 to 1
    reason: str  # plain text
    diagnosed: bool  # the diagnosis names it


class Evidence(NamedTuple):
    """A query against every fix, in the catalogue's order."""

    features: NDArray[np.float64]  # a row for each fix, and a column for each of `FEATURES`
    reasons: list[str]
    diagnosed: list[str]  # names, best first
    platform: str | None
    prone: list[bool]  # for each fix, whether the query names a card that is prone to it
    refuted: set[str]  # names; the tables, or the query itself, rule these out
    explaining: set[str]  # where the query is nothing but an error, the names of the fixes that can cause it

    def admits(self, fix: Fix) -> bool:
        suits = not self.platform or fix.suits(self.platform)
        return suits and fix.name not in self.refuted and (not self.explaining or fix.name in self.explaining)


class FixSearch:
    """Safe to share between threads."""

    def __init__(self, embedder: Embedder) -> None:
        self.catalogue = catalogue = Catalogue.builtin()
        self._embedder = embedder
        self._wordings = [(fix.title, *fix.described_as) for fix in catalogue.fixes]
        self._vectors = [embedder.remembering().embed(texts) for texts in self._wordings]

    @staticmethod
    @cache
    def builtin(embedder: Embedder) -> "FixSearch":
        return FixSearch(embedder)

    def search(self, report: Report) -> list[FixMatch]:
        evidence = self.evidence(report)
        found = self.choose(evidence, _weights())
        plain = _without_card(report)
        if plain != report.text and is_short(plain.strip()) and all(match.score < FAIR_SCORE for match in found):
            again = self.choose(self.evidence(report, plain), _weights())
            if any(match.score >= GOOD_SCORE for match in again):
                return again
            # Any other is close by the card's name alone, as "RTX 3090" is to "RTX 5090".
            apt = {match.fix.cause for match in again if match.score >= FAIR_SCORE}
            apt |= {fix.cause for fix in compress(self.catalogue.fixes, evidence.prone)}
            return [match for match in found if match.diagnosed or match.fix.cause in apt]
        return found

    def choose(self, evidence: Evidence, weights: dict[str, float]) -> list[FixMatch]:
        """The best fix of each of the best causes."""
        odds = evidence.features @ [weights[name] for name in FEATURES] + weights["bias"]
        if odds.max() < np.log(FAIR_SCORE / (1 - FAIR_SCORE)):
            odds += CARD_ODDS * np.array(evidence.prone)
        by_cause: dict[str, list[FixMatch]] = {}
        for fix, score, reason in zip(self.catalogue.fixes, 1 / (1 + np.exp(-odds)), evidence.reasons, strict=True):
            diagnosed = fix.name in evidence.diagnosed
            if diagnosed or evidence.admits(fix):
                by_cause.setdefault(fix.cause, []).append(FixMatch(fix, float(score), reason, diagnosed))
        best = [_best_of_cause(matches, evidence.platform) for matches in by_cause.values()]
        top = max((match.score for match in best), default=0)
        least = max(0 if evidence.explaining else LEAST_SCORE, LEAST_SHARE * top)
        close = [match for match in best if match.diagnosed or match.score >= least]
        return sorted(close, key=lambda match: (not match.diagnosed, -match.score))[:MOST_FIXES]

    def evidence(self, report: Report, wording: str | None = None) -> Evidence:
        """`wording` is embedded in place of the report's text."""
        diagnosis = diagnose(report, catalogue=self.catalogue)
        chances = {cause.fix: cause.probability for cause in diagnosis.causes}
        diagnosed = [cause.fix for cause in diagnosis.shown]
        named = lookup(report.text.strip())
        errors = {canonical(one.code) for one in report.errors} | {canonical(one.code) for one in named}
        scene = Scene.of(report)
        text = named[0].message if named and named[0].message else summarise("", (wording or report.text).split("\n"))
        vector = self._embedder.embed([text])[0]
        resemblances = fix_resemblances(scene)
        rows, reasons = [], []
        for place, fix in enumerate(self.catalogue.fixes):
            cosines, centre = self._vectors[place] @ vector, self._vectors[place].sum(axis=0)
            shared = sorted(errors.intersection(fix.error_codes))
            row = {
                "diagnosis": chances.get(fix.name, 0),
                "closest": self._embedder.likeness(cosines.max()),
                "overall": self._embedder.likeness(centre @ vector / np.linalg.norm(centre)),
                "wording": resemblances[place] ** 0.5,  # a few words reach only a small cosine
            }
            rows.append([row[name] for name in FEATURES])
            if fix.name in diagnosed:
                reasons.append("the diagnosis names it")
            elif shared:
                reasons.append(f"can cause {shared[0]}")
            else:
                reasons.append(f"close to “{self._wordings[place][cosines.argmax()]}”")
        explaining = {fix.name for fix in self.catalogue.fixes if named and errors.intersection(fix.error_codes)}
        refuted = {fix.name for fix in self.catalogue.fixes if any(hits(fix, "refutations", scene))}
        if WRONG_NAME.search(report.text) and not errors:  # all such messages read alike, so only the name counts
            refuted |= {fix.name for fix in self.catalogue.fixes if not any(hits(fix, "symptoms", scene))}
        prone = [not (diagnosed or report.crash) and _befalls(fix, scene.facts) for fix in self.catalogue.fixes]
        platform = report.detail("platform") or (USUAL_PLATFORM if "gpu" in scene.facts else None)
        return Evidence(np.array(rows, float), reasons, diagnosed, platform, prone, refuted, explaining)


def _without_card(report: Report) -> str:
    """To the model "7900 xtx" is a rare word, which hides what is said of it."""
    if not (number := re.search(r"\d{2,}", report.first("gpu") or "")):
        return report.text
    name = rf"\b(?:(?:geforce|radeon|[rg]tx|rx) ?)*[a-z]{{0,2}}{number[0]}[a-z]?(?: ?(?:ti|xtx?|super))?\b"
    return re.sub(name, f"{report.detail('platform') or ''} GPU".strip(), report.text, flags=re.I)


def _befalls(fix: Fix, facts: dict[str, str]) -> bool:
    """Whether it has a symptom that needs no message, and counts only on cards like the one named."""
    told = (sign for sign in fix.symptoms if not (sign.says or sign.errors))
    return any(any(map(_OF_THE_CARD.match, sign.when)) and hold(sign.when, facts) for sign in told)


def _best_of_cause(matches: list[FixMatch], platform: str | None) -> FixMatch:
    """With the cause's score. The labels name only causes, so the choice among a cause's fixes is not fitted."""

    def merit(match: FixMatch) -> tuple[bool, float]:
        special = match.fix.name != match.fix.cause
        doubts = special + (not match.fix.suits(platform))
        return match.diagnosed, match.score / (1 - match.score + 1e-9) / SPECIAL_ODDS**doubts

    return max(matches, key=merit)._replace(score=max(match.score for match in matches))


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_bytes())
    return weights
