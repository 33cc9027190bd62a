"""Every package whose version a report states: in lists, install logs, banners and sentences."""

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
    return {
        name: fact if fact.kind == name else Fact(value=fact.value, evidence=fact.evidence, kind=name)
        for name, fact in sorted(found.items())
    }


def _own_name(project: str | None) -> str:
    return normalised((project or "").rpartition("/")[2])
