"""Lists of what is installed, one package a line: those of pip, uv and conda, freezes, and environment dumps."""

import re
from collections.abc import Iterator

from knowledge.reading.packages.names import NAME, RELEASE, is_known, mention, names, normalised
from knowledge.reading.page import Mention, Page, Rule, Trust

_LEAST_ROWS = 3  # of a list that vouches for names which we do not know
_MOST_GAP = 200  # characters between two rows of one list, which allows for a "Not Found"

_ROW = re.compile(
    rf"^(?P<lead>[ \t|*`+-]{{0,12}}+(?:\[(?:pip3?|conda)\] )?)(?P<name>{NAME})(?:\[[\w,-]{{1,40}}\])?"
    r"(?P<joint>[`*]{0,2}+(?:(?: |\.__)version_{0,2}+[`*]{0,2}+)?(?:[ \t]*+(?:==?|[:|])[ \t*`]*+| \(|[ \t]++))"
    rf"v?(?P<version>{RELEASE}|\d{{1,8}}+)(?:[+.-][\w.+-]{{1,60}}+)?"
    r"(?:(?P<build>[ =]++(?:\w*(?:py|h[\da-f]{7})[\w.]*+|<pip>|\w*_\d++|\d{1,4}+(?=  |$))(?: ++[\w/:.-]++)?)"
    r"| ++(?:/|[a-z]:\\)\S++)?[ \t|`*),]*+$",
    re.ASCII | re.MULTILINE,
)
_SHOWN = Rule(
    "name: ", rf"(?<![\w ])[ `]{{0,8}}name: (?P<name>{NAME})\s{{1,12}}version: (?P<version>{RELEASE})", below=2
)
_UV_CHANGES = re.compile(r"^ \+ \S+==|^uninstalled \d+ package", re.MULTILINE)


def read(page: Page) -> Iterator[Mention]:
    for match in page.matches(_SHOWN):
        yield mention(match, Trust.TOOL)
    removes = "\n - " in page.lower and bool(_UV_CHANGES.search(page.lower))
    for run in _runs(page):
        is_list = sum(row["version"].count(".") == 2 for row in run) >= max(_LEAST_ROWS - 1, len(run) / 3)
        for row in run:
            if removes and row["lead"] == " - ":
                yield Mention("ignored", "", *row.span("version"), Trust.TOOL)
            elif trust := _trust(row, in_list=is_list and len(run) >= _LEAST_ROWS):
                yield mention(row, trust)


def _runs(page: Page) -> list[list[re.Match[str]]]:
    runs: list[list[re.Match[str]]] = []
    for row in _ROW.finditer(page.lower):
        if not runs or row.start() - runs[-1][-1].end() > _MOST_GAP:
            runs.append([])
        runs[-1].append(row)
    return runs


def _trust(row: re.Match[str], *, in_list: bool) -> Trust | None:
    name, joint, dots = normalised(row["name"]), row["joint"], row["version"].count(".")
    if name == "python":
        return None
    if (joint == "==" and dots) or "[" in row["lead"] or (row["build"] and dots and (in_list or is_known(name))):
        return Trust.TOOL
    if is_known(name):
        return (Trust.TOOL if in_list else Trust.STATED) if dots else None
    if name in names().other_things or name.endswith(("version", "driver")):
        return None
    if in_list and (dots == 2 or (joint.isspace() and len(joint) > 1)):
        return Trust.TOOL
    if in_list and dots == 1 and "=" not in joint:
        return Trust.STATED
    return Trust.STATED if dots == 2 and "version" in joint else None
