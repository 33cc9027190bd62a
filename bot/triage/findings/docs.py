"""A page of the project's docs holds the reporter's error, and says what to do about it."""

import re
import textwrap
from pathlib import PurePosixPath

from bot.triage.finding import Finding
from bot.triage.findings.flags import lacked
from bot.triage.findings.forms import is_from_maintainer
from bot.triage.findings.wording import Wording, wording_of, words
from bot.triage.reply.safety import code, link, quote
from indexer.project import Passage, Project, Snapshot
from indexer.threads import Thread
from knowledge.report import Report

QUOTE_CHARS = 900
MOST_PASSAGES = 3  # an error that more of them hold is a matter of context

_BLOCK = re.compile(r"^[ \t]*(`{3,}).*?(?:\n[ \t]*\1[ \t]*$|\Z)|(?:^(?![ \t]*```)[^\n]*\S[^\n]*\n?)+", re.M | re.S)
_DIRECTIVE = re.compile(
    r"^[ \t]*(?:\.\. [\w-]+::.*|\.\. _.*|:::.*|\([\w-]+\)=|\[\]\(\)\{.*|</?(?:details|summary|div)\b[^>]*>)[ \t]*$",
    re.M,
)
_ADMONITION = re.compile(
    r"^(?:(?:!!!|\?\?\?\+?) .*|\.\. (?:note|tip|warning|important|hint)::)\n((?:(?: .*)?\n)*(?: .*)?)", re.M
)
_ROLE = re.compile(r"(?:\{\w+\}|:\w+:)(?=`)")
_ADVISES = re.compile(
    r"\b(?:add|set|pass|use|run|try|(?:re|un)?install|(?:up|down)grade|update|(?:dis|en)able|remove|delete|rebuild|export"
    r"|increase|decrease|reduce|raise|lower|change|switch|convert|check|ensure|make sure|need|must|should|means"
    r"|because|caused?|due to|happens|occurs|workaround|fix|solution|resolve|ignore)\b|解决|请|需要|原因",
    re.I,
)
_CONDITION = re.compile(r"\b(?:if|when|otherwise|avoid\w*|fix\w*|without)\b", re.I)
_OF_TROUBLE = re.compile(r"trouble|faq|frequently|\b(?:error|issue|problem)s\b|debugging|常见|故障", re.I)
_MEETS_IT = re.compile(r"\b(?:if|when) you (?:\w+ )?(?:see|get|hit|encounter|receive|run into|face|observe)\b", re.I)
_SETTING = re.compile(r"(?<![\w-])--[a-z][\w-]+|\b[A-Z][A-Z\d]+(?:_[A-Z\d]+)+(?==)")


def find(thread: Thread, report: Report, project: Project) -> Finding | None:
    wording, running = wording_of(report), project.running(report)
    if not wording or wording.commonplace or not running or is_from_maintainer(thread):
        return None
    # The newest docs know the most errors, but may advise what an older version cannot do.
    for snapshot in dict.fromkeys(filter(None, [project.head, running.snapshot])):
        holding = _holding(snapshot, wording, None if snapshot is project.head else project.head)
        if len(holding) > MOST_PASSAGES or any(_is_cited(passage, report) for passage in holding):
            return None
        for passage in holding:
            excerpt = _excerpt(passage, wording)
            if not excerpt or not _is_about_it(passage, excerpt, wording):
                continue
            if _is_news(excerpt, wording, report) and not lacked(excerpt, report, project):
                return _finding(snapshot, passage, excerpt, wording)
    return None


def _holding(snapshot: Snapshot, wording: Wording, searched: Snapshot | None) -> list[Passage]:
    """Those that have it for a heading come first."""
    found = [
        passage
        for passage in snapshot.passages_with(wording.runs, unlike=searched)
        if wording.is_in(_heading(passage)) or wording.is_in(passage.text)
    ]
    return sorted(found, key=lambda passage: not wording.is_in(_heading(passage)))


def _heading(passage: Passage) -> str:
    return passage.title.rpartition(" › ")[2]


def _is_about_it(passage: Passage, excerpt: str, wording: Wording) -> bool:
    """It is written for whoever has the error. A guide to some task only mentions what can go wrong in that task."""
    return bool(
        wording.is_in(_heading(passage))
        or _OF_TROUBLE.search(f"{PurePosixPath(passage.path).stem} {passage.title}")
        or _MEETS_IT.search(excerpt)
    )


def _is_cited(passage: Passage, report: Report) -> bool:
    """The reporter has read the page, or the error itself points there."""
    page = PurePosixPath(passage.path)
    if page.stem.lower() in ("readme", "index"):
        return bool(re.search(rf"#{'-'.join(words(_heading(passage))[:3])}", report.text, re.I))
    return bool(re.search(rf"/{re.escape(page.stem)}(?:\.html|\.md|\.rst|/?#)", report.text, re.I))


def _excerpt(passage: Passage, wording: Wording) -> str | None:
    """Whole paragraphs and blocks of code: the error with what introduces it, and what follows."""
    text = _ADMONITION.sub(lambda match: "\n" + textwrap.dedent(match[1]), passage.text)
    blocks = [match[0].strip("\n") for match in _BLOCK.finditer(_ROLE.sub("", _DIRECTIVE.sub("", text)))]
    at = next((place for place, block in enumerate(blocks) if wording.is_in(block)), 0)
    if wording.is_in(_heading(passage)):
        at = 0
    before = [block for block in blocks[:at] if not _is_code(block) and len(block.split()) >= 3]
    chosen = before[-1:] if blocks and _is_code(blocks[at]) else []
    for block in blocks[at:]:
        block = _narrowed(block, wording) if wording.is_in(block) else block
        if sum(map(len, chosen)) + len(block) > QUOTE_CHARS:
            break
        chosen.append(block)
    while chosen and chosen[-1].rstrip().endswith(":"):  # what it leads to did not fit
        chosen.pop()
    only_shown = chosen and _is_code(chosen[-1]) and wording.is_in(chosen[-1]) and not _CONDITION.search(chosen[0])
    return None if only_shown else "\n\n".join(chosen) or None


def _is_code(block: str) -> bool:
    return block[:1].isspace() or block.startswith("```")


def _narrowed(block: str, wording: Wording) -> str:
    """Of a list or a table, the item with the error. Of a traceback, its last line."""
    if _is_code(block):
        lines = [line.strip() for line in block.split("\n") if wording.is_in(line)]
        return (
            f"```\n{lines[-1][:200]}\n```" if lines and ('File "' in block or len(block) > QUOTE_CHARS / 2) else block
        )
    items = re.split(r"\n(?=[-*+] |\d+\. |\|)", block)
    return next((item for item in items if wording.is_in(item)), block)


def _is_news(excerpt: str, wording: Wording, report: Report) -> bool:
    """It gives a cause or a remedy, and not only settings that the report already has."""
    of_error = {word.lower() for word in words(wording.message)}
    beside = [word for word in words(excerpt) if word.lower() not in of_error]
    settings = [name for name in _SETTING.findall(excerpt) if name not in wording.message]
    tried = (
        settings
        and all(name in report.text for name in settings)
        and not re.search(r"\b(?:remove|drop|without|unset|\w+crease|raise|lower|reduce)\b", excerpt, re.I)
    )
    advises = _ADVISES.search(" ".join(beside)) or _ADVISES.search(re.sub(r"[ -~]", "", excerpt)) or settings
    return bool(advises) and not tried


def _finding(snapshot: Snapshot, passage: Passage, excerpt: str, wording: Wording) -> Finding:
    address = snapshot.link(passage.path, passage.line, passage.end)
    source = link(passage.title, address) if address else code(passage.path)
    return Finding(
        kind="docs",
        headline="The docs cover this error.",
        explanation=f"From {source}:\n\n{quote(excerpt)}",
        evidence=(wording.message,),
        sources=(address,) if address else (),
    )
