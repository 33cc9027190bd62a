"""Where each line of a report stands, which decides what it can prove.

A template's text proves nothing. A dump of the environment or of settings, a command and source code give
circumstances but never a failure. A log gives failures, and prose gives claims.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import groupby

from markdown_it import MarkdownIt

MARKDOWN_CHARS = 200_000  # three times GitHub's limit on a body; what follows is an attached log
PROSE_CHARS = 1500  # a longer line is a flattened log
_REMEMBERED_CHARS = 500
_OPENING_CHARS = 200  # a line shows its kind early


class Section(Enum):
    TEMPLATE = auto()
    DUMP = auto()
    CODE = auto()
    LOG = auto()
    PROSE = auto()


_EXCEPTION = re.compile(r"\w(?:Error|Exception|Warning)\]?:|\b(?:error|ERROR|Error|fatal|FATAL)\]?:|^Traceback ")
# How each of those ends, which `re` finds many times faster
_EXCEPTION_END = re.compile(r":(?:(?<=rror:)|(?<=RROR:)|(?<=ption:)|(?<=rning:)|(?<=atal:)|(?<=ATAL:)|(?<=\]:))")
_TEMPLATE = re.compile(
    r"[ *+-]{0,8}\[[ x]\] |\W{0,9}(?:</?(?:details|summary)|no response\W*$|a clear and concise "
    r"|please (?:make sure|provide|describe|note|fill|go to|include|copy|answer|paste|search|read|use the|add any)"
    r"|(?:provide|include|describe|add|paste|list) (?:an?|any|the|your|what|all) |you can (?:collect|obtain)"
    r"|the output of |before submitting|steps to reproduce the behavio|if applicable|thanks for (?:filing|reporting))",
    re.IGNORECASE,
)
_SETTINGS = re.compile(r"Args\(|Namespace\(|engine (?:\(\S+\) )?with config|non-default args|system_info: | - kv +\d")
_DUMP = re.compile(
    r"\s*(?:\[(?:pip3?|conda)\]|[|+][ =-]|[\w.-]+ ?==? ?\d[\w.+-]*\s*$|[\w.-]+\s{2,}\d+\.\d\S*|(?:GPU|NIC|mlx5_)\d+\s"
    r"|(?:X|SYS|NODE|PHB|PXB|PIX|NV#) += |[A-Z][A-Z_\d]+=\S*$|/\S+\.so[\d.]*$|== \w.* ====|Vulnerability |Flags: "
    r"|Collecting environment|.*\.{8} .*\[(?:OKAY|NO|YES)\])"
)
_FIELD = re.compile(r"[\s*#-]*[A-Za-z][\w ()/.,*`+-]{0,90}?[*`]{0,2} ?:(?:\s|\*|$)")
_ENVIRONMENT_LABEL = re.compile(
    r"\b(?:versions?|os|platform|driver|gpus?(?: \d\S*)?|cpu|python|cuda|cudnn|nvcc|gcc|installed|available|build"
    r"|custom code|device|topology|rocm|pytorch|torch|memory)\W*(?:\([^()]*\))?\W*$",
    re.IGNORECASE,
)
_FAILING = re.compile(
    r"fail|error|cannot|can't|unable|could not (?!collect)|invalid|unsupported|no such", re.IGNORECASE
)
_CODE = re.compile(
    r"\s*(?:[-+] *|\d+ {2,}|-+> *\d+ +)?(?:except\b|case \w+:|(?:el)?if (?:\(|.*:$)|raise \w+[(.]|assert |// "
    r"|#define |#include|import [\w.]+(?:$| as|,)|from [\w.]+ import |(?:def|class) \w+[(:]|--[a-z]"
    r"|(?:print|logger\.\w+|warnings\.warn)\(f?[\"']"
    r"|(?:\$ |!)?(?:sudo |export [A-Z]|docker (?:run|exec|build)|pip3? install|python3? -m |vllm serve|torchrun -))"
)
_LOG = re.compile(
    r"\d\d:\d\d:\d\d|\.(?:cc|cpp|cu|py|h|rs|go):\d|File \"|^\s*(?:\[|\(\w+ pid=|#\d|frame #|[\w.]+(?:_[\w.]+|\(\)):)"
    r"|^\s{4}|\b(?:INFO|WARN|WARNING|ERROR|DEBUG)\b|\d%\||: (?:command )?not found\s*$"
)
_SENTENCE = re.compile(
    r"\b(?:i|my|we|our|it|the|this|that|there|but|so|if|when|after|with|than|not|no|only|is|are|does|says|and|on|in)\b"
    r"|(?-i:[ぁ-鿿])",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur|[Aa]ny(?:one|body))\b(?![ /]\d|/O)|[ぁ-鿿]|\?$|^\[\^\w+\]: ")


def divide(text: str) -> list[tuple[Section, str]]:
    """Each line that is not blank, with its section."""
    fenced, headings = _structure(text[:MARKDOWN_CHARS])
    lines: list[tuple[Section, str]] = []
    printed = False  # the line above, with no gap, is a program's
    for number, line in enumerate(text.split("\n")):
        if not line.strip() or (line.lstrip().startswith(("```", "~~~")) and len(line) < 20):
            printed = False
            continue
        section = (_remembered if len(line) <= _REMEMBERED_CHARS else _section)(line, number in fenced, printed)
        if number in headings and not _has_exception(line):
            section = Section.TEMPLATE
        lines.append((section, line))
        printed = section is Section.LOG
    return list(_whole_dumps(lines))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["fence", "heading"]).disable(["inline", "text_join"])


def _structure(text: str) -> tuple[set[int], set[int]]:
    """The numbers of the lines in code blocks, and of headings. A block that is never closed counts as none."""
    numbers: dict[str, set[int]] = {"fence": set(), "heading_open": set()}
    for token in _parser().parse(text):
        if token.type in numbers and token.map:
            unclosed = token.type == "fence" and len(token.content.splitlines()) + 2 > token.map[1] - token.map[0]
            numbers[token.type].update(() if unclosed else range(*token.map))
    return numbers["fence"], numbers["heading_open"]


def _section(line: str, fenced: bool, below_log: bool) -> Section:
    opening = line[:_OPENING_CHARS]
    if _CODE.match(opening) and len(line) <= PROSE_CHARS:
        return Section.CODE
    if _has_exception(line):
        return Section.PROSE if not fenced and len(line) <= PROSE_CHARS and _tells_of(line) else Section.LOG
    if len(line) > PROSE_CHARS and not _SETTINGS.search(opening) and not _DUMP.match(opening):
        return Section.LOG
    if not below_log and not fenced and _TEMPLATE.match(opening):
        return Section.TEMPLATE
    if _SETTINGS.search(opening) or _DUMP.match(opening) or _is_environment_field(line):
        return Section.DUMP
    if fenced or (_LOG.search(opening) and not _PERSONAL.search(opening)):
        return Section.LOG
    is_prose = _PERSONAL.search(line) or (not below_log and _SENTENCE.search(line))
    return Section.PROSE if is_prose else Section.LOG


# Most lines of a long log are repeats, and so are those of a tracker's forms and dumps.
_remembered = lru_cache(maxsize=8192)(_section)


def _has_exception(line: str) -> bool:
    return line.startswith("Traceback ") or bool(_EXCEPTION_END.search(line) and _EXCEPTION.search(line))


def _tells_of(line: str) -> bool:
    """Whether a line that holds an error is a sentence about it."""
    before = _EXCEPTION.split(line, maxsplit=1)[0]
    return bool(_SENTENCE.search(before)) and not _LOG.search(before)


def _is_environment_field(line: str) -> bool:
    """Such as "CUDA version: 12.4". A field that is answered with a sentence is prose."""
    field = _FIELD.match(line)
    if not field or not _ENVIRONMENT_LABEL.search(field[0]) or _FAILING.search(line):
        return False
    return len(_SENTENCE.findall(line, field.end())) < 2


def _whole_dumps(lines: list[tuple[Section, str]]) -> Iterator[tuple[Section, str]]:
    """A dump's other fields, and the complaints of the tools that it ran, belong to it."""
    runs = [(section, [line for _, line in run]) for section, run in groupby(lines, key=lambda pair: pair[0])]
    sizes = [0, *(len(run) * (section is Section.DUMP) for section, run in runs), 0]
    for place, (section, run) in enumerate(runs):
        above, below = sizes[place], sizes[place + 2]
        for line in run:
            if section is not Section.LOG or above + below < 2 or _has_exception(line):
                yield section, line
                continue
            missing_tool = len(run) <= 3 and line.rstrip().endswith(": not found") | line.endswith("command not found")
            inside = above and below and _FIELD.match(line) and not _LOG.search(line) and len(line) < 100
            yield Section.DUMP if missing_tool or inside else section, line
