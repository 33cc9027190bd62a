"""Marks the lines of a report that the bot read something from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from bot.server.web.site.wording import display_name
from bot.triage.answer import Answer
from knowledge.report import Report

Role = Literal["error", "warning", "sign", "fact"]

CONTEXT_LINES = 3  # as in a diff
# These details say that something is present, and point at no line worth marking.
_UNMARKED = frozenset({"traceback", "reproducer", "screenshot"})
_PROBE_KEYS = re.compile(r'"gpu_triage_probe" ?: ?1|"(?:system|checks)" ?:')


@dataclass(frozen=True)
class Passage:
    """Neighbouring lines that were read alike. `role` is None where nothing was read."""

    text: str
    role: Role | None = None
    read: tuple[str, ...] = ()
    folded: bool = False


def mark(report: Report, answer: Answer, *, probed: bool = False) -> list[Passage]:
    return _marked(_without_probe(report.text) if probed else report.text, _readings(report, answer))


def mark_evidence(report: str, evidence: Iterable[str]) -> list[Passage]:
    """For a reviewer, who has only the text to go by where no line of it is evidence."""
    passages = _marked(report, ((line, "sign", "evidence") for line in evidence))
    return passages if any(one.role for one in passages) else [replace(one, folded=False) for one in passages]


def _marked(text: str, readings: Iterable[tuple[str, Role, str]]) -> list[Passage]:
    """The text, whole and in order. Evidence that was printed many times is marked the first time."""
    text = text.strip("\n")
    if not text:
        return []
    roles: dict[int, Role] = {}
    labels: dict[int, dict[str, None]] = defaultdict(dict)
    for evidence, role, label in readings:
        start = text.find(evidence := evidence.strip())
        if evidence and start >= 0:
            first = text.count("\n", 0, start)
            for line in range(first, first + evidence.count("\n") + 1):
                if role != "sign" or line not in roles:
                    roles.setdefault(line, role)
                    labels[line][label] = None
    runs = groupby(enumerate(text.split("\n")), lambda line: (roles.get(line[0]), tuple(labels.get(line[0], ()))))
    return [passage for (role, read), run in runs for passage in _passages([line for _, line in run], role, read)]


def _without_probe(text: str) -> str:
    """Reading takes a probe's checks out of the text, and leaves the JSON that stood between them."""
    lines = _PROBE_KEYS.sub("", text).split("\n")
    return "\n".join(line for line in lines if line.removeprefix("```json").strip(" \t,[]{}`"))


def _passages(lines: list[str], role: Role | None, read: tuple[str, ...]) -> list[Passage]:
    """Fold the middle of a long stretch where nothing was read, so that the marks stay in view."""
    if role or len(lines) < 4 * CONTEXT_LINES:
        return [Passage("\n".join(lines), role, read)]
    parts = lines[:CONTEXT_LINES], lines[CONTEXT_LINES:-CONTEXT_LINES], lines[-CONTEXT_LINES:]
    return [Passage("\n".join(part), folded=place == 1) for place, part in enumerate(parts)]


def _readings(report: Report, answer: Answer) -> Iterator[tuple[str, Role, str]]:
    """Evidence with its role and label. A line takes the first role that it is given."""
    for error in report.errors:
        yield error.evidence, "error", error.code
    for warning in report.warnings:
        yield warning.evidence, "warning", "harmless"
    for key, facts in [*report.environment.items(), *report.details.items()]:
        if key not in _UNMARKED:
            yield from ((fact.evidence, "fact", display_name(key)) for fact in facts)
    for contrast in report.contrasts:
        yield contrast.evidence, "fact", "works" if contrast.works else "fails"
    for cause in answer.causes:
        yield from ((evidence, "sign", f"sign of {cause.id}") for evidence in cause.evidence)
    yield from ((line, "sign", "evidence") for line in answer.evidence)
