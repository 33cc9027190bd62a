"""The folded card for maintainers: what they would otherwise dig out of a long report."""

import re
from collections.abc import Iterator

from bot.triage.reply.safety import code, plain
from knowledge.reading.regressions import first_bad_commit
from knowledge.report import EnvironmentKey, Report

_VERSIONS: dict[EnvironmentKey, str] = {
    "torch": "PyTorch",
    "tensorflow": "TensorFlow",
    "jax": "JAX",
    "cuda": "CUDA",
    "rocm": "ROCm",
    "driver": "driver",
    "python": "Python",
    "gpu": "on",
}
# Every run has these, or their value is nobody's business.
_USUAL = re.compile(
    r"^-*(?:model(?:-path|-name)?|host|port)$|(?:name|alias|dir|file|path|url|addr)$|key|secret|pass", re.I
)
_PATH = re.compile(r"[~.]*[/\\]|[A-Za-z]:[/\\]")
_MOST_SETTINGS = 12
_VALUE_CHARS = 40


def render_card(report: Report) -> str:
    """Empty for a report with no crash."""
    if not report.crash:
        return ""
    lines = [f"- {label}: {value}" for label, value in _rows(report) if value]
    return "\n".join(["<details><summary>For maintainers</summary>", "", *lines, "", "</details>"])


def _rows(report: Report) -> Iterator[tuple[str, str | None]]:
    if report.crash:
        yield "Failing line", code(report.crash.message)
        yield "Top frame", report.crash.frame and code(report.crash.frame)
    versions = [report.detail("project_version")]
    versions += [f"{name} {value}" for key, name in _VERSIONS.items() if (value := report.first(key))]
    yield "Versions", plain(", ".join(filter(None, versions)))
    yield "Flags and variables", ", ".join(map(code, _settings(report)))
    yield "Works with", plain(", ".join(dict.fromkeys(_working(report))))
    yield "First bad commit", (commit := first_bad_commit(report.text)) and code(commit)


def _settings(report: Report) -> list[str]:
    found = {
        fact.kind: f"{fact.kind}{joiner}{fact.value[:_VALUE_CHARS]}".strip()
        for facts, joiner in ((report.details.get("flag", ()), " "), (report.details.get("variable", ()), "="))
        for fact in facts
        if fact.kind and not _USUAL.search(fact.kind) and not _PATH.match(fact.value)
    }
    return list(found.values())[:_MOST_SETTINGS]


def _working(report: Report) -> Iterator[str]:
    names: dict[str, str] = {key: name for key, name in _VERSIONS.items() if key != "gpu"}
    for contrast in report.contrasts:
        if contrast.works:
            name = "" if contrast.key in ("gpu", "os", "project_version") else names.get(contrast.key, contrast.key)
            yield f"{name} {contrast.value}".strip()
