"""Scores the diagnosis on labelled reports. Nothing in it is fitted, so there is nothing to write."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.quality import samples
from knowledge import Catalogue, Diagnosis, diagnose, read_report
from knowledge.catalogue.steps import STEPS_SHOWN

Judged = Sequence[tuple[samples.Sample, Diagnosis]]


def run(threads: Path, *, write: bool, keep: Path | None) -> None:
    labelled = (*samples.real(threads), *samples.retold())
    print_scores([(one, diagnose(read_report(one.title, one.body, project=one.project))) for one in labelled])


def print_scores(judged: Judged) -> None:
    for heading, unread in (("Set aside", True), ("Trackers that the signs were written from", False)):
        group = [pair for pair in judged if pair[0].set_aside == unread]
        inbox = [pair for pair in group if pair[0].kind == "inbox"]
        print(heading)
        _print(f"inbox, {len(inbox)} threads", _inbox(inbox))
        for kind, platform in ((kind, platform) for kind in ("solved", "retold") for platform in ("nvidia", "amd")):
            own = [(sample, got) for sample, got in group if (sample.kind, sample.platform) == (kind, platform)]
            _print(f"{kind}, {platform}", _known_cause([pair for pair in own if pair[0].failure]))
    _print("The first cause is fair, by its probability", _calibration(judged))


def _print(heading: str, hits: dict[str, list[bool]]) -> None:
    shares = (f"{name} {sum(all_) / len(all_):.2f} ({sum(all_)}/{len(all_)})" for name, all_ in hits.items())
    if hits:
        print(f"  {heading}: {'; '.join(shares)}")


def _remedied(sample: samples.Sample, got: Diagnosis) -> Iterable[bool]:
    if sample.fix_pattern:
        steps = (*(step for cause in got.shown for step in cause.steps[:STEPS_SHOWN]), *got.next_steps, *got.questions)
        reply = "" if got.silence else " ".join(f"{step.text} {step.command or ''}" for step in steps)
        yield bool(re.search(sample.fix_pattern, reply, re.IGNORECASE))


def _can_be_mended(sample: samples.Sample) -> bool:
    fix = Catalogue.builtin().get(sample.causes[0]) if sample.causes else None
    return sample.sure and fix is not None and not fix.for_maintainers


def _inbox(judged: Judged) -> dict[str, list[bool]]:
    hits = defaultdict(list)
    for sample, got in judged:
        fair, named = sample.causes, [cause.id for cause in got.shown]
        posted = bool(got.proof and not got.objection)
        if not got.silence:
            hits["replies to a real failure"].append(sample.failure)
        if posted:
            hits["posts go to a real failure"].append(sample.failure)
        if posted and named:
            hits["posted causes are fair"].append(set(named) <= set(fair))
        if named:
            hits["names only fair causes"].append(set(named) <= set(fair))
        if named and got.shown[0].confidence == "likely":
            hits["likely is fair"].append(named[0] in fair)
        if _can_be_mended(sample):
            hits["finds sure causes"].append(bool(named) and named[0] in fair)
            hits["posts sure causes"].append(posted and bool(named) and named[0] in fair)
        for holds in _remedied(sample, got):
            hits["holds the remedy"].append(holds)
    return dict(sorted(hits.items()))


def _known_cause(judged: Judged) -> dict[str, list[bool]]:
    hits = defaultdict(list)
    for sample, got in judged:
        cause, ids = sample.causes[0], [cause.id for cause in got.causes]
        if sample.sure:
            hits["top-1"].append(cause in ids[:1])
            hits["top-3"].append(cause in ids)
        if _can_be_mended(sample):
            hits["set-up top-1"].append(cause in ids[:1])
            hits["replies"].append(not got.silence)
        if got.shown and got.shown[0].confidence == "likely":
            hits["likely is right"].append(cause == ids[0])
        for holds in _remedied(sample, got):
            hits["holds the remedy"].append(holds)
    return dict(sorted(hits.items()))


def _calibration(judged: Judged) -> dict[str, list[bool]]:
    hits = defaultdict(list)
    for sample, got in judged:
        if got.causes and (fifth := min(4, int(got.causes[0].probability * 5))):
            hits[f"{fifth / 5:.1f} to {fifth / 5 + 0.2:.1f}:"].append(got.causes[0].id in sample.causes)
    return dict(sorted(hits.items()))
