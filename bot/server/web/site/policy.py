"""Which replies a repository's feedback says may go out unreviewed, and the settings that let those through."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import NormalDist
from typing import Literal

from bot.state.feedback import Feedback
from bot.state.marker import Provenance
from bot.triage.reasons import PROOFS

BAR = 0.8  # the share of a kind's replies that must be right as written; sixteen in a row show it
CERTAINTY = 0.95
UNPROVED = "unproved"

_Z = NormalDist().inv_cdf((1 + CERTAINTY) / 2)
_FEWEST = 3  # the interval is too narrow for fewer, and one rejection would switch a fix off
_FAR = 200  # more reviews than this are not worth promising


@dataclass(frozen=True)
class Record:
    """Of the replies that somebody judged, how many were right as written."""

    right: int
    judged: int

    @classmethod
    def of(cls, rows: Iterable[Feedback]) -> "Record":
        verdicts = [verdict for row in rows if (verdict := _was_right(row)) is not None]
        return cls(sum(verdicts), len(verdicts))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which holds for few replies and for shares near one."""
        if not self.judged:
            return 0, 1
        spread = _Z * math.sqrt(self.right * (self.judged - self.right) / self.judged + _Z**2 / 4)
        centre, total = self.right + _Z**2 / 2, self.judged + _Z**2
        return max(0, (centre - spread) / total), min(1, (centre + spread) / total)

    @property
    def verdict(self) -> Literal["post", "hold", "unsure"]:
        low, high = self.interval
        return "post" if low >= BAR else "hold" if high < BAR and self.judged >= _FEWEST else "unsure"

    @property
    def lacking(self) -> int | None:
        """How many more right replies in a row would let them through."""
        more = next(n for n in count() if n > _FAR or Record(self.right + n, self.judged + n).verdict == "post")
        return more if more <= _FAR else None


@dataclass(frozen=True)
class Policy:
    kinds: dict[str, Record]  # by kind of proof, for those that have been judged
    sure: Record  # replies with no proof, of high confidence
    unsure: Record  # and the others with no proof
    disabled: dict[str, Record]  # the known fixes that fall short

    @property
    def posted(self) -> list[str]:
        return [kind for kind, record in self.kinds.items() if record.verdict == "post"]

    @property
    def min_confidence(self) -> str | None:
        if self.sure.verdict != "post":
            return None
        return "possible" if self.unsure.verdict == "post" else "likely"

    @property
    def is_auto(self) -> bool:
        return bool(self.posted or self.min_confidence)

    @property
    def settings(self) -> str:
        """For the repository's settings file. A kind that nobody has judged is held."""
        chosen = {
            "mode": "auto" if self.is_auto else "review",
            "min_confidence": self.min_confidence,
            "held_kinds": self.is_auto and [kind for kind in PROOFS if kind not in self.posted],
            "disabled_causes": self.is_auto and list(self.disabled),
        }
        return "\n".join(f"{key} = {json.dumps(value)}" for key, value in chosen.items() if value)


def supported(rows: Sequence[Feedback], fixes: Collection[str]) -> Policy:
    """`rows` are one repository's, and `fixes` the names that its settings may use."""

    def record(belongs: Callable[[Feedback], bool]) -> Record:
        return Record.of(filter(belongs, rows))

    kinds = {kind: Record.of(row for row in rows if row.proof == kind) for kind in PROOFS}
    named = {fix: Record.of(row for row in rows if row.fix == fix) for fix in sorted({row.fix for row in rows})}
    return Policy(
        kinds={kind: found for kind, found in kinds.items() if found.judged},
        sure=record(lambda row: kind_of(row) == UNPROVED and row.confidence == "high"),
        unsure=record(lambda row: kind_of(row) == UNPROVED and row.confidence != "high"),
        disabled={fix: found for fix, found in named.items() if fix in fixes and found.verdict == "hold"},
    )


def kind_of(row: Provenance) -> str:
    """Empty for a reply from before proofs and confidence were recorded."""
    return row.proof or (UNPROVED if row.confidence else "")


def _was_right(row: Feedback) -> bool | None:
    """None if nobody has said. An approval does not outlast the news that the reply was wrong."""
    if row.reception == "wrong":
        return False
    if row.review:
        return row.review == "unchanged"
    return True if row.reception else None
