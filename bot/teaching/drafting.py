"""Drafts a fix file from a solved thread, for a maintainer to finish."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markdown_it import MarkdownIt

from bot.teaching.trial import DRAFT_SUMMARY
from bot.triage.gather import examine
from bot.triage.options import Options
from bot.triage.reply import safety
from indexer.cases import Resolution
from indexer.threads import Thread
from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.phrases import MAX_GAPS, Text
from knowledge.diagnosis.examples import failures
from knowledge.redaction import redact
from knowledge.report import Report

_MOST_WORDS = 14  # a message's own words come first; hints and lists of values follow
_LONGEST_PHRASE = 200
_TELLING_WORDS = 7  # a shorter message, such as "Segmentation fault", may be any of many failures
_NAME_WORDS = 6
_LONGEST_STEP = 600
# What differs from run to run, and what a phrase would take for a wildcard.
_VALUE = re.compile(r"[\d/\\{}|*~@]")
_MARKDOWN = MarkdownIt("commonmark")


def name_for(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]{1,12}", re.sub(r"^\[[^]]*\]", "", title.lower()))[:_NAME_WORDS]) or "new-fix"


def draft_fix(name: str, thread: Thread, solution: Resolution) -> str:
    """The text of a file that loads, with no secret that we can recognise. Its example expects what it gets."""
    report, diagnosis = examine(thread, Options())
    title = " ".join(redact(thread.title).split())[:200] or name
    line = report.crash.message if report.crash else next((error.evidence for error in report.errors), "")
    message = _phrase(line)
    if not (message or _phrase(title)):
        raise UserError("The thread has no error message, and no title that a sign could be made from.")
    # Most messages have several causes, so one is narrowed to where it was raised, if the report shows that.
    place, place_line = _place(report) if message else ("", "")
    listed = any(error.evidence in line or line in error.evidence for error in report.errors)
    vague = not (report.crash and report.crash.fingerprint) and len(re.split(r"[ *]", message)) < _TELLING_WORDS
    common = listed or vague
    text, command = _step(solution)
    values = {
        "title": _literal(safety.plain(title)),
        "summary": DRAFT_SUMMARY,
        "cause": next((cause.id for cause in diagnosis.causes[:1] if cause.confidence == "likely"), None),
        "source": solution.url if re.fullmatch(r"https?://[^\s<>]+", solution.url) else None,
        "message": message,
        "heading": _phrase(title),
        "place": place,
        "broad": common and not place,
        "text": _literal(text),
        "command": _literal(command),
        "guess": solution.is_guess,
        "example": "\n".join(filter(None, (title, place_line, line if message else ""))),
    }
    for expect in ("likely", "first", "listed"):
        file = _template().render(values, expect=expect)
        catalogue = Catalogue.builtin().extended({f"{name}.toml": file})
        if not failures(catalogue.fixes[0], catalogue):
            break
    return file


def _phrase(line: str) -> str:
    """The line's own words, with a `*` for each run of values. Empty if too little is left to know it by."""
    runs = groupby(line.split(), key=lambda word: bool(_VALUE.search(word)))
    parts: list[str] = []
    for run in (list(run) for is_value, run in runs if not is_value):
        room = _MOST_WORDS - len(" ".join(parts).split())
        part = " ".join(run[:room]).strip(".,;:!?'\"`()[]<>=- ")
        if len(part) >= 3 and len(parts) <= MAX_GAPS and len("*".join([*parts, part])) <= _LONGEST_PHRASE:
            parts.append(part)
    while parts and not Text([line]).find(["*".join(parts)]):  # a value may be longer than a `*` skips
        parts.pop()
    return "*".join(parts) if len(" ".join(parts).split()) > 1 else ""


def _place(report: Report) -> tuple[str, str]:
    """The function or file that failed, and the report's line that names it."""
    name = report.crash.frame.split()[-1].rpartition("/")[2] if report.crash and report.crash.frame else ""
    usable = re.fullmatch(r"[\w.:]{4,80}", name)
    line = Text(report.text.splitlines()).find([name]) if usable else None
    return (name, line) if line else ("", "")


def _step(solution: Resolution) -> tuple[str, str]:
    """The fix's words, made inert as in a quotation, and its first block of code."""
    pointer = f"Do as {safety.link('this comment', solution.url)} says."
    if solution.basis == "pull-request":  # its title is no step
        release = f"{safety.plain(solution.release)} or later, which has" if solution.release else "a version that has"
        return f"Upgrade to {release} {safety.link('the fix', solution.url)}.", ""
    if not solution.quotable:
        return pointer, ""
    blocks = (token.content.strip() for token in _MARKDOWN.parse(solution.excerpt) if token.tag == "code")
    return " ".join(_paragraphs(solution.excerpt)) or pointer, next(blocks, "")


def _paragraphs(markdown: str) -> Iterator[str]:
    room = _LONGEST_STEP
    for token in _MARKDOWN.parse(markdown):
        if token.type == "inline" and room > 0:
            room -= len(token.content)
            yield " ".join(line.removeprefix(">").strip() for line in safety.quote(token.content).splitlines())


def _literal(text: str) -> str:
    """With no `{{name}}`, which a fix file would fill in."""
    return re.sub(r"\{(?=\{\w)", "{ ", text)


def _toml(text: str) -> str:
    """JSON's escapes are TOML's too, and a text of several lines keeps them."""
    clean = re.sub("[\x7f\ud800-\udfff]", "", text)
    lines = [json.dumps(line, ensure_ascii=False)[1:-1] for line in clean.split("\n")]
    quotes = '"""' if lines[1:] else '"'
    return quotes + "\n".join(lines) + quotes


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("bot.teaching"), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    templates.filters["toml"] = _toml
    return templates.get_template("fix.toml.j2")
