"""A replay by cause: threads to judge each one by, and the settings that act on that judgement."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from bot.evaluation.replay import Replayed
from knowledge.base import Frozen
from knowledge.diagnosis.results import Cause

LEAST_LABELLED = 3  # threads that a cause and a label must share before the label is taken to mean the cause

T = TypeVar("T")


class CauseSample(Frozen):
    url: str | None
    title: str
    confidence: str
    probability: float
    evidence: str | None  # the line that points to the cause
    solution: str | None  # how the thread was solved in the end
    reply: str | None


class CauseRow(Frozen):
    id: str
    replies: int  # that name it first
    likely: int  # of those
    unspoken: int  # threads where it is likely and no reply names it
    label: str | None  # the repository's own label for such threads, if it has one
    samples: tuple[CauseSample, ...]


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    """So many, evenly from first to last. They are not the best."""
    count = min(count, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def by_cause(threads: Sequence[Replayed], samples: int) -> tuple[CauseRow, ...]:
    groups: dict[str, list[tuple[Replayed, Cause]]] = {}
    for one in threads:
        if one.cause:
            groups.setdefault(one.cause.id, []).append((one, one.cause))
    everywhere = Counter(label for one in threads for label in one.labels)
    rows = []
    for id, group in groups.items():
        named = [(one, cause) for one, cause in group if one.named]
        rows.append(
            CauseRow(
                id=id,
                replies=len(named),
                likely=sum(cause.confidence == "likely" for _, cause in named),
                unspoken=len(group) - len(named),
                label=_own_label([one for one, _ in group], everywhere),
                samples=tuple(_sample(*pair) for pair in spread(named or group, samples)),
            )
        )
    return tuple(sorted(rows, key=lambda row: (-row.replies, -row.unspoken, row.id)))


def _sample(one: Replayed, cause: Cause) -> CauseSample:
    return CauseSample(
        **one.model_dump(include={"url", "title", "solution", "reply"}),
        confidence=cause.confidence,
        probability=cause.probability,
        evidence=next(iter(cause.evidence), None),
    )


def _own_label(threads: Sequence[Replayed], everywhere: Counter[str]) -> str | None:
    """A label that most of these threads have, and that is mostly on these."""
    for label, count in Counter(label for one in threads for label in one.labels).most_common():
        if count >= LEAST_LABELLED and 2 * count > max(len(threads), everywhere[label]):
            return label
    return None


def settings_file(rows: Sequence[CauseRow], cutoff: float) -> str:
    """Valid as it stands, and it posts nothing. What is the maintainers' choice is a comment to take the # from."""
    replies, likely = sum(row.replies for row in rows), sum(row.likely for row in rows)
    lines = [
        'mode = "review"  # "auto" once you agree with the drafts',
        f"cutoff = {cutoff}",
        f'# min_confidence = "likely"  # posts {likely} of the {replies} replies that name a cause, proved or not',
        "disabled_causes = [  # those whose samples are wrong",
        *(f"    # {_quoted(row.id)},  # named in {row.replies}" for row in rows if row.replies),
        "]",
        "",
        "[cause_labels]",
        *(f"{'' if row.label else '# '}{_quoted(row.id)} = {_quoted(row.label or row.id)}" for row in rows),
    ]
    return "\n".join(lines)


def _quoted(text: str) -> str:
    """A TOML string, which has JSON's escapes but refuses a bare DEL."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
