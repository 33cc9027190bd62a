"""Lays a diagnosis out as a comment: the answer first, then steps, earlier cases, questions and what was read."""

from collections.abc import Mapping, Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from bot.triage.reply import safety
from knowledge.catalogue.steps import STEPS_SHOWN, Step
from knowledge.diagnosis.results import Diagnosis, Question
from knowledge.platforms.error_codes import lookup
from knowledge.report import EnvironmentKey, Fact, Report

_LABELS: dict[EnvironmentKey, str] = {
    "gpu": "GPU",
    "driver": "Driver",
    "driver_cuda": "Newest CUDA that the driver supports",
    "cuda": "CUDA",
    "cudnn": "cuDNN",
    "nccl": "NCCL",
    "python": "Python",
    "torch": "PyTorch",
    "tensorflow": "TensorFlow",
    "jax": "JAX",
    "rocm": "ROCm",
    "gfx": "GPU target",
    "os": "OS",
}
_MOST_VALUES = 4
_MOST_ERRORS = 6
_EVIDENCE_CHARS = 110


def render_reply(
    report: Report,
    diagnosis: Diagnosis,
    *,
    cases: str = "",
    public_url: str | None = None,
    own_pages: Mapping[str, str | None] = {},
) -> str:
    """`cases` is the output of `render_similar`. `own_pages` has the path of each own fix's page, if any."""
    first, second, *_ = *diagnosis.shown, None, None
    text = _template().render(
        diagnosis=diagnosis,
        first=first,
        second=second,
        most_steps=STEPS_SHOWN,
        offer_probe=bool(first and first.local and "probe" not in report.details),
        questions=_by_command(diagnosis.questions),
        cases=cases,
        own_pages=own_pages,
        site=public_url and public_url.rstrip("/"),
        facts={label: _distinct(facts) for key, label in _LABELS.items() if (facts := report.environment.get(key))},
        errors=report.errors[:_MOST_ERRORS],
        warnings=report.warnings[:_MOST_ERRORS],
    )
    return safety.fit(text.strip())


def _by_command(questions: Sequence[Question]) -> list[Step]:
    """One command often answers several questions, and is shown once."""
    groups: dict[str, list[Question]] = {}
    for question in questions:
        groups.setdefault(question.command or question.fact, []).append(question)
    return [Step(text=" ".join(one.text for one in group), command=group[0].command) for group in groups.values()]


def _distinct(facts: Sequence[Fact]) -> list[Fact]:
    seen: dict[tuple[str, str | None], Fact] = {}
    for fact in facts:
        seen.setdefault((fact.value, fact.kind), fact)
    return list(seen.values())[:_MOST_VALUES]


def _around(evidence: str, value: str) -> str:
    """As much of a line as reads at a glance. Where the value is not spelt out, the end of a log line says most."""
    if len(evidence) <= _EVIDENCE_CHARS:
        return evidence
    place = evidence.lower().find(value.split()[-1].lower())
    end = len(evidence) if place < 0 else min(len(evidence), place + len(value) + 25)
    start = max(0, end - _EVIDENCE_CHARS)
    words = evidence[start:end].split(" ")
    if len(words) > 3:  # the first and the last may have been cut in two
        words = words[start > 0 : len(words) - (end < len(evidence) and value not in words[-1])]
    return "… " * (start > 0) + " ".join(words) + " …" * (end < len(evidence))


@cache
def _template() -> Template:
    # Markdown has no autoescape: the template passes each piece of the report through a filter of `safety`.
    templates = Environment(
        loader=PackageLoader("bot.triage.reply"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(plain=safety.plain, code=safety.code, fenced=safety.fenced, link=safety.link)
    templates.filters["around"] = _around
    templates.tests["listed"] = lambda code: bool(lookup(code))
    return templates.get_template("reply.md.j2")
