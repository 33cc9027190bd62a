"""Which files are a project's documentation, and the passages of one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from indexer.project.tree import FOREIGN, TESTS, folders

LONG_PASSAGE = 2000  # characters, after which a section is parted at its next paragraph
_LONGEST_TITLE = 200

SUFFIXES = (".md", ".mdx", ".markdown", ".rst")
_FOLDERS = frozenset({"doc", "docs", "documentation", "docsrc", "guide", "guides", "manual", "wiki", "website"})
_ANYWHERE = re.compile(r"readme|faq|troubleshoot|install|known.?issues")
_CHANGELOG = re.compile(r"(?:change_?-?log|changes|history|news|releases?|release[-_]?notes|whats_?new)(?:\.\w+)?")
_NO_HELP = re.compile(r"licen[cs]e|code.of.conduct|contribut|authors|notice|security|governance|agents|claude|citation")

_WORD = re.compile(r"\b[a-z_]\w*", re.ASCII)
_FENCE = re.compile(r" {0,12}(`{3,}|~{3,})(.*)")
_HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([=\-~^\"*+#])\1{2,}[ \t]*")
# These head a part of an entry. On their own, a symptom would be parted from its fix.
_PART = re.compile(
    r"\W*(?:the |root |possible )?(?:answer|cause|error|fix|problem|resolution|solution|symptom|workaround)(?:e?s)?\W*",
    re.I,
)


@dataclass(frozen=True)
class Passage:
    path: str
    line: int  # of the first line of `text`, from 1
    end: int
    title: str  # "Page › Heading"
    text: str  # without the heading


class Heading(NamedTuple):
    title: str
    level: int
    line: int  # from 0
    body: int  # the line after it


def is_changelog(path: str) -> bool:
    *above, name = path.lower().split("/")
    is_text = name.endswith((*SUFFIXES, ".txt")) or "." not in name
    return is_text and bool(_CHANGELOG.fullmatch(name)) and (not above or above[0] in _FOLDERS)


def is_doc(path: str) -> bool:
    """Pages for users: those at the top, those in a folder of docs, and any README, FAQ or guide to installing."""
    name = path.lower().rpartition("/")[2]
    if not name.endswith(SUFFIXES) or _NO_HELP.match(name) or _CHANGELOG.fullmatch(name):
        return False
    above = folders(path)
    if any(folder in FOREIGN or folder in TESTS or folder.startswith(".") for folder in above):
        return False
    return not above or not _FOLDERS.isdisjoint(above) or bool(_ANYWHERE.match(name))


def _outside_code(lines: Sequence[str]) -> Iterator[int]:
    """The numbers of the lines that are in no fenced block and no front matter."""
    start = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:40] else 0
    fence = ""
    for number in range(start, len(lines)):
        match = _FENCE.fullmatch(lines[number])
        if fence:
            fence = "" if match and match[1].startswith(fence) and not match[2].strip() else fence
        elif match and match[1][0] == "`" and "`" not in match[2]:  # a row of tildes underlines a heading in reST
            fence = match[1]
        else:
            yield number


def headings(lines: Sequence[str]) -> Iterator[Heading]:
    """Those of Markdown and of reStructuredText."""
    ranks = ["=", "-"]
    for number in _outside_code(lines):
        line = lines[number]
        if match := _HASHES.fullmatch(line):
            yield Heading(match[2].rstrip("# "), len(match[1]), number, number + 1)
        elif number and _UNDERLINE.fullmatch(line) and (title := lines[number - 1])[:1].strip():
            before = lines[number - 2] if number > 1 else ""
            if (not before.strip() or before == line) and not _HASHES.match(title) and not _FENCE.match(title):
                ranks += [] if line[0] in ranks else [line[0]]
                yield Heading(title.strip(), ranks.index(line[0]) + 1, number - 1 - (before == line), number + 1)


@lru_cache(maxsize=8192)
def passages_of(path: str, text: str) -> tuple[Passage, ...]:
    """One for each heading that has text under it, or several where that is long."""
    lines = text.split("\n")
    found = [heading for heading in headings(lines) if not _PART.fullmatch(heading.title)]
    page = _plain(found[0].title) if found else PurePosixPath(path).stem
    starts = [Heading(page, 0, 0, 0), *found]
    breaks = {
        number for number in _outside_code(lines) if number and not lines[number - 1] and lines[number][:1].strip()
    }
    passages = []
    for heading, end in zip(starts, [*(each.line for each in found), len(lines)], strict=True):
        title = " › ".join(dict.fromkeys([page, _plain(heading.title)]))
        for first, last in _pieces(lines, heading.body, end, breaks):
            if filled := [number for number in range(first, last) if lines[number].strip()]:
                body = "\n".join(lines[filled[0] : filled[-1] + 1])
                passages.append(Passage(path, filled[0] + 1, filled[-1] + 1, title, body))
    return tuple(passages)


@lru_cache(maxsize=8192)
def bare_words(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


def _pieces(lines: Sequence[str], start: int, end: int, breaks: set[int]) -> Iterator[tuple[int, int]]:
    size = 0
    for number in range(start, end):
        if size > LONG_PASSAGE and number in breaks:
            yield start, number
            start, size = number, 0
        size += len(lines[number]) + 1
    yield start, end


def _plain(title: str) -> str:
    title = re.sub(r"!?\[([^\]]*)\]\([^)]*\)", r"\1", title[: 2 * _LONGEST_TITLE])
    return " ".join(re.sub(r"</?(?:a|img|br|div|span)\b[^>]*>|\{ ?#[^}]*\}|`|\*\*", "", title).split())[:_LONGEST_TITLE]
