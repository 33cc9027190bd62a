"""A report and its evidence as the numbers that the model weighs."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from knowledge.catalogue.conditions import FACTS
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.vague import vague
from knowledge.diagnosis.match import NAMES_ITS_CAUSE, Suspect
from knowledge.diagnosis.resemblance import resemblances

# The weight of each feature of a suspect before fitting. Together they make a written 4 an even chance.
PRIORS = {
    "signed": -1.0,
    "symptom": 0.8,
    "support": 0.6,
    "doubt": 0.6,
    "names-its-cause": 0.5,
    "described": 0.0,
    "titled": 0.5,
    "at-the-crash": 0.5,
    "beside-another-crash": -0.5,
    "follows-another-error": -1.0,
    "several-symptoms": 0.0,
    "printed": 0.0,
    "crashes-naming-it": 1.0,
    "off-the-subject": -1.0,
    "an-aside": -2.0,
    "probed": 5.0,
    "resembles": 0.0,
    "resembles-most": 1.5,
    "only-resembles": 2.0,
}
_WORD = re.compile(r"[a-z]{2,20}|[ぁ-鿿]{2}")
_OPENING_CHARS = 500
_MOST_COSINE = 0.2  # only very short reports reach more, and they are no surer for it


def of_suspects(suspects: Sequence[Suspect], scene: Scene) -> dict[str, dict[str, float]]:
    """By cause: those in `PRIORS`, which all causes share, and one for each sign, which corrects its written weight."""
    features = {suspect.fix.cause: _of_signs(suspect, scene) for suspect in suspects}
    cosines = resemblances(scene)
    closest = max((cosines.get(cause, 0) for cause in features), default=0)
    for suspect in suspects:
        fix, cosine = suspect.fix, cosines.get(suspect.fix.cause, 0)
        likeness = 10 * min(cosine, _MOST_COSINE)
        if fix.for_maintainers:  # a project's bug can read like anything, so the shared weights do not fit it
            features[fix.cause][f"{fix.name}/resembles"] = likeness
        elif cosine:
            name = "resembles" if suspect.symptoms else "only-resembles"
            features[fix.cause] |= {name: likeness, "resembles-most": (cosine / closest) ** 3}
    return features


def _of_signs(suspect: Suspect, scene: Scene) -> dict[str, float]:
    features = {f"{suspect.fix.name}/{hit.sign}": 1.0 for hit in (*suspect.symptoms[:1], *suspect.clues)}
    if not suspect.symptoms:
        return features
    first, crash, follow_on = suspect.symptoms[0], scene.report.crash, vague().follow_on
    lines = [hit.line for hit in suspect.symptoms if hit.line]
    at_crash = bool(crash and any(_overlap(line, crash.message) >= 0.6 for line in lines))
    titled = any(_overlap(line, scene.report.title) >= 0.5 for line in lines)
    printed = any(line.lower() in scene.passages.logs.folded for line in lines)
    told_first = any(line.lower()[:60] in scene.passages.opening.folded for line in lines)
    shared = {
        "signed": 1,
        "symptom": first.weight,
        "support": suspect.support,
        "doubt": suspect.doubt,
        "names-its-cause": first.weight >= NAMES_ITS_CAUSE,
        "described": first.described,
        "titled": titled,
        "at-the-crash": at_crash,
        "beside-another-crash": bool(crash) and not at_crash,
        "follows-another-error": first.code in follow_on and not follow_on.issuperset(scene.errors),
        "several-symptoms": len(set(lines)) > 1,
        "printed": printed,
        "crashes-naming-it": at_crash and first.weight >= NAMES_ITS_CAUSE,
        "off-the-subject": bool(crash and lines) and not (at_crash or titled),
        "an-aside": bool(lines) and not (printed or told_first or at_crash),
        "probed": first.probed,
    }
    return features | {name: float(value) for name, value in shared.items() if value}


def _overlap(one: str, other: str) -> float:
    """The share of the shorter text's words that the longer has."""
    words, others = (set(_WORD.findall(text[:400].lower())) for text in (one, other))
    return len(words & others) / max(2, min(len(words), len(others)))


def of_report(scene: Scene) -> dict[str, float]:
    """The wording, errors and findings, which cover what no sign knows. Each group has a length of about 1."""
    groups = (
        {*_terms(scene.passages.title.folded[:300])},
        {term for line in scene.failing_lines for term in _terms(line.lower())},
        {f"~{word}" for word in _WORD.findall(scene.passages.opening.folded[:_OPENING_CHARS])},
        {f"error={code}" for code in scene.errors},
    )
    features: dict[str, float] = {}
    for group in groups:
        for name in group:
            features[name] = features.get(name, 0) + len(group) ** -0.5
    findings = (f"{name}={value}" for name, value in scene.facts.items() if FACTS.get(name) and name != "program")
    return features | dict.fromkeys(findings, 0.3) | {"": 1.0}


def _terms(line: str) -> Iterator[str]:
    words = _WORD.findall(line)
    yield from words
    yield from map(" ".join, pairwise(words))
