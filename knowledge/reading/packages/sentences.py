"""A package and its version inside a line: a banner, a command, a complaint of pip, or the reporter's words."""

import re
from collections.abc import Collection, Iterator

from knowledge.reading.packages.names import NAME, RELEASE, is_known, mention, names, normalised
from knowledge.reading.page import Mention, Page, Rule, Trust

_VERSION = rf"(?P<version>{RELEASE})"
_BANNERS = [
    ("vllm", Rule("api server version", rf"vllm api server version:? {_VERSION}")),
    ("vllm", Rule("llm engine (v", rf"llm engine \(v{_VERSION}")),
    ("deepspeed", Rule("deepspeed info", rf"deepspeed info(?:: version=| \.{{3,40}} ){_VERSION}")),
    ("ollama", Rule(":11434 (version", rf":11434 \(version {_VERSION}")),
    ("ultralytics", Rule("ultralytics yolov", rf"ultralytics yolov{_VERSION}")),
    ("tensorrt-llm", Rule("tensorrt llm version", rf"tensorrt llm version: {_VERSION}")),
]
_FOUND = Rule(
    "you have |but found |you'll have ",
    rf"(?:but you have|you'll have|but found) (?P<name>{NAME})(?: |==){_VERSION}",
)
_IN_PATH = Rule(
    ".egg|.dist-info", rf"-packages[/\\]{{1,2}}(?P<name>\w{{1,60}}+)-{_VERSION}[\w.+-]{{0,60}}\.(?:egg|dist-info)"
)
_PAIR = re.compile(
    r"(?<![\w./\\-])(?P<name>(?:(?:pytorch|flash) (?=lightning|att))?[a-z]++\d*+(?:[_-][a-z]++\d*+){0,6}?)"
    r"(?:\[[\w,-]{1,40}\])?"
    r"(?P<joint>(?:[ \t:=*`'\"(@|]++|version(?:\s*+\n\n)?|\.__version__\)?|(?<= )(?:is|was|(?:from [\d.]{3,12} )?to)\b"
    r"|-(?=v?\d)|v(?=\d)|版本[为是]?)"
    rf"{{1,7}}+){_VERSION}(?![\d%]|\.[\dx*]| ?(?:[kmg]i?b|ms|s|x)\b|b\b|e-)",
    re.ASCII,
)
_DOTTED = re.compile(r"\.(?<=\d\.)\d[\w.-]{0,60}+")
_REACH = 80  # from a name's start to its version
# The report itself shows that a word is a package's name.
_USED = re.compile(r"(?:-packages[/\\]|pip3? install (?:-\S+ )?|import |\nfrom )([a-z][\w-]{2,40}+)", re.ASCII)
_NOT_INSTALLED = re.compile(
    r"\b(?:collecting|downloading|using cached|uninstall\w*|existing installation|building wheel|created wheel"
    r"|obtaining|requires?|requested|requirement|depends on|matching distribution|cannot install"
    r"|would install|please|try (?:run|us|inst)\w*"
    r"|you (?:can|should|may|need)|built (?:with|for|against)|compiled (?:with|using|for|against)"
    r"|saved (?:with|using)|(?:removed|deprecated|added|changed) in)\b(?:[^.,;]|[.,]\S)*+\Z|\(from [^()]*+\Z"
)
_NOT_YET = re.compile(
    r"\S{0,40} (?:is (?:now )?available|depends on|or (?:later|newer|above|higher))|\S{0,80}\.(?:whl|tar|zip)"
)
_PARTS_OF_PINS = 2  # dots, which tell `name==1.2.3` from a comparison with a number


def read(page: Page, project: str, listed: Collection[int]) -> Iterator[Mention]:
    """`listed` holds the ends of the versions that lists have given."""
    for name, rule in _BANNERS:
        yield from (mention(match, Trust.LOADED, name) for match in page.matches(rule))
    for rule in (_FOUND, _IN_PATH):
        yield from (mention(match, Trust.TOOL) for match in page.matches(rule))
    used: set[str] | None = None
    for pair in _pairs(page.lower):
        name, joint = normalised(pair["name"]), pair["joint"]
        if pair.end() in listed or name in names().other_things:
            continue
        before = page.before(pair.start())
        if not (is_known(name) or name == project or _is_plainly_one(pair, before)):
            used = set(map(normalised, _USED.findall(page.lower))) if used is None else used
            if name not in used or pair["version"].count(".") < _PARTS_OF_PINS:
                continue
        if _NOT_INSTALLED.search(before) or _NOT_YET.match(page.after(pair.end())):
            continue
        is_labelled = "==" not in joint and any(mark in joint for mark in (":", "=", "|", "version"))
        yield mention(pair, Trust.STATED if is_labelled else Trust.PROSE)


def _pairs(lower: str) -> Iterator[re.Match[str]]:
    """Only the text before a dotted number is searched, which is a small part of most reports."""
    start = end = 0
    for number in _DOTTED.finditer(lower):
        if number.start() - _REACH > end:
            yield from _PAIR.finditer(lower, start, end)
            start = number.start() - _REACH
        end = number.end() + 8
    yield from _PAIR.finditer(lower, start, end)


def _is_plainly_one(pair: re.Match[str], before: str) -> bool:
    if pair["joint"] == "==":
        return pair["version"].count(".") >= _PARTS_OF_PINS or " install " in before
    return "__version__" in pair["joint"]
