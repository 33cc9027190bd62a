"""Lays an answer out as a comment: the answer first, then steps, earlier cases, questions and what was read."""

from collections.abc import Sequence
from functools import cache
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from bot.triage.answer import Answer
from bot.triage.dossier import Dossier
from bot.triage.options import Options
from bot.triage.reply import safety
from bot.triage.reply.card import render_card
from bot.triage.reply.cases import render_similar
from knowledge.catalogue.steps import Step
from knowledge.diagnosis.results import Question
from knowledge.platforms.error_codes import lookup
from knowledge.report import EnvironmentKey, Fact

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
SCREEN = 1800  # characters
_MOST_VALUES = 4
_MOST_ERRORS = 6
_EVIDENCE_CHARS = 110


def render_reply(answer: Answer, dossier: Dossier, options: Options) -> str:
    if answer.note:
        return answer.note
    report, home, logs = dossier.report, dossier.thread.repository, dossier.logs
    carded = options.circumstances.asked or answer.suspects or any(match.same_crash for match in answer.cases)
    suspects = ", ".join(safety.link(source.title, source.url) for source in answer.suspects)
    text = _template().render(
        answer=answer,
        questions=[] if options.questions_apart else _by_command(answer.questions),
        cases=render_similar(answer.cases, options.public_url, running=(home, report.detail("project_version"))),
        own_pages={name: f"{home}/{name}" if options.own_pages else None for name in dossier.catalogue.own},
        site=options.public_url and options.public_url.rstrip("/"),
        unread=[unquote(address.rpartition("/")[2]) for address in logs.unread],
        max_bytes=logs.max_bytes,
        facts={label: _distinct(facts) for key, label in _LABELS.items() if (facts := report.environment.get(key))},
        errors=report.errors[:_MOST_ERRORS],
        warnings=report.warnings[:_MOST_ERRORS],
        card=render_card(report, [("Suspect", suspects)] if suspects else []) if carded else "",
    )
    return safety.fit(text.strip())


def visible_length(answer: Answer, dossier: Dossier) -> int:
    """Of what is not folded away."""
    return len(render_reply(answer, dossier, Options()).partition("\n<details>")[0].strip())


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
