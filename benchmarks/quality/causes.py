"""Fits the cause model, and scores each tracker with weights that were fitted without it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import knowledge
from benchmarks.quality import samples
from benchmarks.quality.fitting import Row, fit
from bot.triage.reply import render_reply
from knowledge import Catalogue, Diagnosis
from knowledge.diagnosis.score import Weights, score
from knowledge.diagnosis.select import select

WEIGHTS = Path(knowledge.__file__).parent / "data" / "cause_weights.json"
Judged = Sequence[tuple[Row, Diagnosis]]


def run(threads: Path, *, write: bool, keep: Path | None) -> None:
    catalogue = Catalogue.builtin()
    rows = [Row.of(one, catalogue) for one in (*samples.real(threads), *samples.retold())]
    print_scores(cross_validate(rows))
    if write:
        store(fit(rows))


def cross_validate(rows: Sequence[Row]) -> Judged:
    judged = []
    for tracker in sorted({row.sample.tracker for row in rows}):
        weights = fit([row for row in rows if row.sample.tracker != tracker])
        judged += [(row, judge(row, weights)) for row in rows if row.sample.tracker == tracker]
    return judged


def judge(row: Row, weights: Weights) -> Diagnosis:
    return select(row.scene, row.evidence, score(row.scene, row.evidence, weights), None)


def store(weights: Weights) -> None:
    """One feature a line, so that a refit can be read as a difference."""
    tables = {
        name: ",\n".join(json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in table.items())
        for name, table in weights.model_dump().items()
    }
    WEIGHTS.write_text(
        "{" + ",\n".join(f'"{name}": {{\n{lines}\n}}' for name, lines in tables.items()) + "}\n", "utf-8"
    )


def print_scores(judged: Judged) -> None:
    for heading, unread in (("Unread trackers", True), ("Trackers that the signs were written from", False)):
        group = [pair for pair in judged if (pair[0].sample.tracker in samples.UNREAD_TRACKERS) == unread]
        inbox = [pair for pair in group if pair[0].sample.kind == "inbox"]
        print(heading)
        _print(f"inbox, {len(inbox)} threads", _inbox(inbox))
        for kind, platform in ((kind, platform) for kind in ("solved", "retold") for platform in ("nvidia", "amd")):
            own = [(row, got) for row, got in group if (row.sample.kind, row.sample.platform) == (kind, platform)]
            _print(f"{kind}, {platform}", _known_cause([pair for pair in own if pair[0].sample.failure]))
    _print("The first cause is fair, by its probability", _calibration(judged))


def _print(heading: str, hits: dict[str, list[bool]]) -> None:
    shares = (f"{name} {sum(all_) / len(all_):.2f} ({sum(all_)}/{len(all_)})" for name, all_ in hits.items())
    if hits:
        print(f"  {heading}: {'; '.join(shares)}")


def _remedied(row: Row, got: Diagnosis) -> Iterable[bool]:
    if row.sample.fix_pattern:
        reply = "" if got.silence else render_reply(row.scene.report, got).partition("<details")[0]
        yield bool(re.search(row.sample.fix_pattern, reply, re.IGNORECASE))


def _can_be_mended(row: Row) -> bool:
    fix = Catalogue.builtin().get(row.sample.causes[0]) if row.sample.causes else None
    return row.sample.sure and fix is not None and not fix.for_maintainers


def _inbox(judged: Judged) -> dict[str, list[bool]]:
    hits = defaultdict(list)
    for row, got in judged:
        fair, named = row.sample.causes, [cause.id for cause in got.shown]
        if not got.silence:
            hits["replies to a real failure"].append(row.sample.failure)
        if named:
            hits["names only fair causes"].append(set(named) <= set(fair))
        if named and got.shown[0].confidence == "likely":
            hits["likely is fair"].append(named[0] in fair)
        if _can_be_mended(row):
            hits["finds sure causes"].append(bool(named) and named[0] in fair)
        for holds in _remedied(row, got):
            hits["holds the remedy"].append(holds)
    return dict(sorted(hits.items()))


def _known_cause(judged: Judged) -> dict[str, list[bool]]:
    hits = defaultdict(list)
    for row, got in judged:
        cause, ids = row.sample.causes[0], [cause.id for cause in got.causes]
        if row.sample.sure:
            hits["top-1"].append(cause in ids[:1])
            hits["top-3"].append(cause in ids)
        if _can_be_mended(row):
            hits["set-up top-1"].append(cause in ids[:1])
            hits["replies"].append(not got.silence)
        if got.shown and got.shown[0].confidence == "likely":
            hits["likely is right"].append(cause == ids[0])
        for holds in _remedied(row, got):
            hits["holds the remedy"].append(holds)
    return dict(sorted(hits.items()))


def _calibration(judged: Judged) -> dict[str, list[bool]]:
    hits = defaultdict(list)
    for row, got in judged:
        if got.causes and (fifth := min(4, int(got.causes[0].probability * 5))):
            hits[f"{fifth / 5:.1f} to {fifth / 5 + 0.2:.1f}:"].append(got.causes[0].id in row.sample.causes)
    return dict(sorted(hits.items()))
