"""Every package whose version a report states: in lists, install logs, banners and sentences."""

import re
from collections.abc import Iterator

from knowledge.reading.facts import Facts
from knowledge.reading.packages import installs, lists, sentences
from knowledge.reading.packages.names import normalised
from knowledge.reading.page import Mention, Page, Trust
from knowledge.report import Fact

_FRAMEWORKS = ("torch", "tensorflow", "jax")


def read(page: Page, project: str | None) -> Iterator[Mention]:
    listed = list(lists.read(page))
    yield from listed
    yield from installs.read(page)
    yield from sentences.read(page, _own_name(project), {mention.end for mention in listed})


def by_name(facts: Facts, project: str | None) -> dict[str, Fact]:
    """One version for each package. The frameworks and the project have readers of their own, which know more forms."""
    found = {normalised(one.fact.kind or ""): one.fact for one in reversed(facts.get("package", []))}
    for name in _FRAMEWORKS:
        for fact, trust in facts.get(name, [])[:1]:
            if trust > Trust.HINT and not (name in found and found[name].value.startswith(fact.value)):
                found[name] = fact
    if (own := _own_name(project)) and facts.get("project_version"):
        fact = facts["project_version"][0].fact
        found.setdefault(own, Fact(value=fact.value.split()[0], evidence=fact.evidence))
    return {name: Fact(value=_in_full(fact), evidence=fact.evidence, kind=name) for name, fact in sorted(found.items())}


def post_release(version: str, text: str) -> str | None:
    """The version with the "post" that follows it in the text, however people or image tags spell that."""
    found = re.search(rf"(?<![\d.]){re.escape(version)}[ ._-]?post[ ._-]?(\d{{1,3}})\b", text, re.IGNORECASE)
    return f"{version}.post{found[1]}" if found else None


def _in_full(fact: Fact) -> str:
    """A line that names both, such as "1.2 fails and 1.2 post1 works", was read rightly as it is."""
    named_once = "post" in fact.evidence.lower() and fact.evidence.count(fact.value) == 1
    return (post_release(fact.value, fact.evidence) if named_once else None) or fact.value


def _own_name(project: str | None) -> str:
    return normalised((project or "").rpartition("/")[2])
