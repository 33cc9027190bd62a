"""The geometry of the chart of causes by week: stacked bars, which a template draws as SVG and as a table."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

NAMED_CAUSES = 5  # more colours than these cannot be told apart; the rest share a grey
OTHERS = "all others"
WIDTH, HEIGHT = 960, 280
LEFT, TOP, BOTTOM = 40, 12, 250  # the plot's edges, which leave room for the labels
GRID_LINES = 4


@dataclass(frozen=True)
class Series:
    cause: str
    counts: tuple[int, ...]  # threads, for each week


@dataclass(frozen=True)
class Bar:
    series: int
    label: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    weeks: tuple[date, ...]
    causes: tuple[Series, ...]  # every cause, commonest first
    drawn: tuple[Series, ...]
    bars: tuple[Bar, ...]
    grid: tuple[tuple[int, float], ...]  # a count and its y
    centres: tuple[float, ...]  # each week's x


def draw(rows: Iterable[tuple[date, str, int]], *, weeks: int, today: date) -> Chart | None:
    """Lay out (Monday, cause, threads) rows for the weeks up to today's. A quiet week keeps its place."""
    mondays = tuple(today - timedelta(days=today.weekday(), weeks=ago) for ago in reversed(range(weeks)))
    threads = Counter({(week, cause): count for week, cause, count in rows if week in mondays})
    if not threads:
        return None
    unsorted = [Series(cause, tuple(threads[week, cause] for week in mondays)) for cause in {c for _, c in threads}]
    causes = tuple(sorted(unsorted, key=lambda series: (-sum(series.counts), series.cause)))
    drawn = causes[:NAMED_CAUSES]
    if rest := causes[NAMED_CAUSES:]:
        drawn += (Series(OTHERS, _totals(rest)),)

    step = _round_step(max(_totals(causes)) / GRID_LINES)
    scale, slot = (BOTTOM - TOP) / (step * GRID_LINES), (WIDTH - LEFT) / weeks
    centres = tuple(LEFT + slot * (column + 0.5) for column in range(weeks))
    bars = []
    for column, (week, centre) in enumerate(zip(mondays, centres, strict=True)):
        y = float(BOTTOM)
        for number, series in enumerate(drawn):
            if count := series.counts[column]:
                y -= count * scale
                label = f"{series.cause}: {count} in the week of {week}"
                bars.append(Bar(number, label, centre - slot * 0.3, y, slot * 0.6, count * scale))
    grid = tuple((line * step, BOTTOM - line * step * scale) for line in range(GRID_LINES + 1))
    return Chart(mondays, causes, drawn, tuple(bars), grid, centres)


def _totals(many: Iterable[Series]) -> tuple[int, ...]:
    return tuple(map(sum, zip(*(series.counts for series in many), strict=True)))


def _round_step(least: float) -> int:
    """The first of 1, 2, 3, 5, 10, 20, 30, 50 ... that is large enough."""
    power: int = 10 ** max(0, math.floor(math.log10(least)))
    return next(power * factor for factor in (1, 2, 3, 5, 10) if power * factor >= least)
