"""The folded card for maintainers: what they would otherwise dig out of a long report."""

import re
from collections.abc import Iterator, Sequence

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
# Every run has these.
_USUAL = re.compile(r"^-*(?:model(?:-path|-name)?|host|port)$|(?:name|alias|dir|file|path|url|addr)$", re.I)
# A value is shown only if it is known to be harmless: one of a few words, or a number under a name that counts things.
_WORDS = re.compile(
    r"true|false|on|off|yes|no|none|auto|all|info|warn|debug|trace|cpu|cuda|rocm|half|(?:b?float|b?fp?"
    r"|int)\d\d?(?:_e\dm\d)?|i?q\d_\w{1,3}|awq|gptq|(?:awq_|gptq_)?marlin|bitsandbytes|gguf|ray|mp|nccl|gloo|spawn"
    r"|fork|eager|sdpa|triton|xformers|flashinfer|flash_attn|fa\d|row|layer|nvl|pix|pxb|phb|sys|eagle\d?"
    r"|gfx\d{2,3}[\da-f]|expandable_segments:(?:true|false)|max_split_size_mb:\d{1,5}|\d",
    re.I,
)
_COUNTS = re.compile(
    r"(?<![a-z])(?:size|len|length|num|max|min|tp|dp|pp|ep|ngl|gpus?|layers|threads|batch|ctx|parallel|nodes|nnodes"
    r"|nproc|rank|steps|epochs|fraction|utilization|split|space|gb|timeout|devices|version|arch|architectures|level"
    r"|temp)(?![a-z])",
    re.I,
)
_NUMBERS = re.compile(r"\d{1,7}(?:[.,; ]\d{1,4}){0,15}(?:[kmg]b?|\+ptx)?", re.I)
_PRIVATE = re.compile(r"key|secret|pass|auth|token(?!s|izer)|pin\b", re.I)
_PATH = re.compile(r"[~.]*[/\\]|[A-Za-z]:[/\\]")
_MOST_SETTINGS = 12


def render_card(report: Report, more: Sequence[tuple[str, str]] = ()) -> str:
    """`more` holds further rows, as a label and safe Markdown. Empty with neither those nor a crash."""
    if not (report.crash or more):
        return ""
    lines = [f"- {label}: {value}" for label, value in (*_rows(report), *more) if value]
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
        fact.kind: f"{fact.kind}{joiner}{fact.value}".strip() if _is_harmless(fact.kind, fact.value) else fact.kind
        for facts, joiner in ((report.details.get("flag", ()), " "), (report.details.get("variable", ()), "="))
        for fact in facts
        if fact.kind and not (_USUAL.search(fact.kind) or _PRIVATE.search(fact.kind) or _PATH.match(fact.value))
    }
    return list(found.values())[:_MOST_SETTINGS]


def _is_harmless(name: str, value: str) -> bool:
    return not value or bool(_WORDS.fullmatch(value) or (_COUNTS.search(name) and _NUMBERS.fullmatch(value)))


def _working(report: Report) -> Iterator[str]:
    names: dict[str, str] = {key: name for key, name in _VERSIONS.items() if key != "gpu"}
    for contrast in report.contrasts:
        if contrast.works:
            name = "" if contrast.key in ("gpu", "os", "project_version") else names.get(contrast.key, contrast.key)
            yield f"{name} {contrast.value}".strip()
