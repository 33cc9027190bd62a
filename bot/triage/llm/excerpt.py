"""A report cut to what a language model needs: no boilerplate, no repeats, and above all its crash."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from knowledge.reading.sections import Section, divide

_LINE_CHARS = {Section.PROSE: 1500, Section.CODE: 700, Section.LOG: 400, Section.DUMP: 200}
_BEFORE, _AFTER = 30, 8  # lines around a failure
_ALIKE = 3  # lines that differ only in their numbers
_NUMBER = re.compile(r"0x[0-9a-f]+|[0-9]+")
_TROUBLE = re.compile(r"error|fail|fatal|abort|assert|exception|warn|unable|cannot|not found|invalid|out of mem", re.I)
_TELLING = re.compile(r"version|gpu|cuda|rocm|driver|torch|nvidia|amd|gfx|\bos\b|model name|=", re.I)
_NEVER_TELLING = re.compile(r"\s*(?:Vulnerability |Flags: |(?:X|SYS|NODE|PHB|PXB|PIX|NV#) += |[|+][ =+|-]*$|[\^~]*$)")
# The process, time and logger that open each line of a long message.
_PREFIX = re.compile(r"(?:\([\w =]{1,40}\) |\[[^\]]{1,60}\]:? ?|[A-Z]{4,8} |[\d:-]{5,10} ){1,8}")


def size(text: str) -> int:
    """As it is sent. A character outside ASCII is escaped there, and costs more tokens too."""
    return len(json.dumps(text))


def excerpt(text: str, failures: Sequence[str], room: int) -> str:
    """The lines that matter most, in their order. `failures` are literal parts of the text, the crash first."""
    lines = list(_distinct(text, [failure[:80] for failure in failures if failure.strip()]))
    anchors = [next((place for place, (_, line) in enumerate(lines) if one[:80] in line), None) for one in failures]
    ranks = _ranks(lines, [place for place in anchors if place is not None])
    kept: set[int] = set()
    for place in sorted(range(len(lines)), key=ranks.__getitem__):
        if (cost := size(lines[place][1]) + (0 if {place - 1, place + 1} & kept else 5)) <= room:
            kept.add(place)
            room -= cost
    shown = (lines[place][1] if place in kept else "[...]" for place in range(len(lines)) if {place, place - 1} & kept)
    return "\n".join(shown)


def _distinct(text: str, failures: Sequence[str]) -> Iterator[tuple[Section, str]]:
    seen: set[str] = set()
    alike: Counter[str] = Counter()
    above = ""
    for section, line in divide(text):
        prefix = found[0] if (found := _PREFIX.match(line)) else ""
        line, above = line.removeprefix(prefix) if prefix == above else line, prefix
        at = next((place for failure in failures if (place := line.find(failure)) >= 0), None)
        if line in seen or (at is None and (section is Section.TEMPLATE or _NEVER_TELLING.match(line))):
            continue
        if section is not Section.CODE:
            seen.add(line)
        alike[shape := _NUMBER.sub("", line[:300])] += 1
        if alike[shape] <= _ALIKE or (at is not None and alike[shape] <= 2 * _ALIKE):
            yield section, _shortened(re.sub(r"(?<=\S) {3,}", "  ", line) if at is None else line, section, at)


def _shortened(line: str, section: Section, failure_at: int | None) -> str:
    most = _LINE_CHARS[section if failure_at is None else Section.PROSE]
    start = 0 if failure_at is None or len(line) <= most else max(0, failure_at - most // 2)
    return "[...] " * bool(start) + line[start : start + most].rstrip() + " [...]" * (len(line) > start + most)


def _ranks(lines: Sequence[tuple[Section, str]], anchors: Sequence[int]) -> list[float]:
    """The lower, the sooner it is taken. Each kind of line grows less telling the more of it there has been."""
    ranks: list[float] = []
    so_far: Counter[object] = Counter()
    for place, (section, line) in enumerate(lines):
        if section is Section.LOG and _TROUBLE.search(line):
            kind, start = "trouble", 1000
        elif section is Section.DUMP:
            kind, start = ("environment", 2000) if _TELLING.search(line) else ("dump", 7000)
        else:
            kind, start = section.name, {Section.PROSE: 0, Section.CODE: 1000}.get(section, 4000)
        so_far[kind] += len(line)
        ends = (4000 + 150 * (len(lines) - place),) if section is Section.LOG else ()  # a log's end is its news
        ranks.append(min((start + so_far[kind], *ends)))
    for order, anchor in enumerate(anchors):
        for place in range(max(0, anchor - _BEFORE), min(len(lines), anchor + _AFTER + 1)):
            distance = anchor - place if place <= anchor else 3 * (place - anchor)
            ranks[place] = min(ranks[place], order - 100 if place == anchor else 130 * distance * (order + 1))
    return ranks
