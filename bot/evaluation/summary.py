"""What a replay shows: how often the bot speaks, about what, and how well it cites at each cutoff."""

from collections import Counter
from collections.abc import Sequence

from bot.evaluation.causes import CauseRow, by_cause, settings_file, spread
from bot.evaluation.judging import Judgement
from bot.evaluation.replay import CUTOFFS, Replayed
from knowledge.base import Frozen

# With fewer citations than this, one thread moves a precision by more than 0.1.
LEAST_CITATIONS = 10


class CutoffRow(Frozen):
    cutoff: float
    replying: float  # share of recent threads that would get a reply
    citing: float  # share of recent threads whose reply would cite a case
    duplicates_cited: int  # known duplicates whose reply would cite a case
    precision: float | None  # share of those in which the original is among the cited


class Sample(Frozen):
    url: str | None
    title: str
    reply: str


class Evaluation(Frozen):
    repository: str
    threads: int
    spoke: int  # posted or held
    posts: dict[str, int]  # by reason, as are the next two
    holds: dict[str, int]
    silences: dict[str, int]
    duplicates: int
    recall: dict[int, float]  # by how many results are looked at
    cutoff: CutoffRow
    cutoffs: tuple[CutoffRow, ...]
    wanted_precision: float
    recommended_cutoff: float | None
    samples: tuple[Sample, ...]
    causes: tuple[CauseRow, ...]  # the most often named first
    judgement: Judgement | None = None
    settings: str  # for .github/gpu-triage.toml


def summarise(
    repository: str,
    replayed: Sequence[Replayed],
    *,
    cutoff: float,
    precision: float,
    samples: int,
    cause: str | None = None,
) -> Evaluation:
    """`cutoff` is that of the replay. With `cause`, the sample replies are among those that name it."""
    recent = [one for one in replayed if one.recent]
    duplicates = [one for one in replayed if one.originals]
    spoken = [one for one in recent if one.reply]
    sampled = [one for one in spoken if cause is None or (one.named and one.cause and one.cause.id == cause)]
    rows = tuple(_at_cutoff(value, recent, duplicates) for value in CUTOFFS)
    good = (row for row in rows if row.duplicates_cited >= LEAST_CITATIONS and (row.precision or 0) >= precision)
    recommended, causes = next((row.cutoff for row in good), None), by_cause(recent, samples)
    return Evaluation(
        repository=repository,
        threads=len(recent),
        spoke=len(spoken),
        posts=_reasons(recent, "post"),
        holds=_reasons(recent, "hold"),
        silences=_reasons(recent, "silent"),
        duplicates=len(duplicates),
        recall={
            depth: sum(not one.originals.isdisjoint(one.found[:depth]) for one in duplicates) / len(duplicates)
            for depth in (1, 3, 10)
            if duplicates
        },
        cutoff=_at_cutoff(cutoff, recent, duplicates),
        cutoffs=rows,
        wanted_precision=precision,
        recommended_cutoff=recommended,
        samples=tuple(Sample(url=one.url, title=one.title, reply=one.reply or "") for one in spread(sampled, samples)),
        causes=causes,
        settings=settings_file(causes, cutoff if recommended is None else recommended),
    )


def _reasons(threads: Sequence[Replayed], decision: str) -> dict[str, int]:
    return dict(sorted(Counter(one.reason for one in threads if one.decision == decision).items()))


def _at_cutoff(cutoff: float, recent: Sequence[Replayed], duplicates: Sequence[Replayed]) -> CutoffRow:
    verdicts = [not one.originals.isdisjoint(one.cited[cutoff]) for one in duplicates if one.cited[cutoff]]
    return CutoffRow(
        cutoff=cutoff,
        replying=sum(one.speaks_alone or bool(one.cited[cutoff]) for one in recent) / len(recent),
        citing=sum(bool(one.cited[cutoff]) for one in recent) / len(recent),
        duplicates_cited=len(verdicts),
        precision=sum(verdicts) / len(verdicts) if verdicts else None,
    )
