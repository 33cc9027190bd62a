"""What pip's log leaves installed. What it only collected, or took away again, is not."""

import re
from collections.abc import Iterator

from knowledge.reading.packages.names import NAME, RELEASE, mention
from knowledge.reading.page import Mention, Page, Rule, Trust

_CHANGED = Rule("installed ", r"successfully (?P<undone>un)?installed(?P<packages>(?: [\w.+!-]{3,120}+)++)")
_ONE = re.compile(rf" (?P<name>[\w.-]{{1,80}}?)-(?P<version>{RELEASE}|\d++(?!\S))(?!-\d)")
_SATISFIED = Rule(
    "requirement already",
    rf"already (?:satisfied|up-to-date)[^:\n]{{0,30}}: (?P<name>{NAME})[^\n]{{0,600}} "
    rf"\((?P<version>{RELEASE})[^\s()]{{0,60}}\)",
)


def read(page: Page) -> Iterator[Mention]:
    events = [(mention(match, Trust.TOOL), True) for match in page.all_matches(_SATISFIED)]
    for line in page.all_matches(_CHANGED):
        found = _ONE.finditer(page.lower, *line.span("packages"))
        events += [(mention(match, Trust.TOOL), not line["undone"]) for match in found]
    last = {event.kind: (event, stays) for event, stays in sorted(events, key=lambda event: event[0].start)}
    return (event for event, stays in last.values() if stays)
