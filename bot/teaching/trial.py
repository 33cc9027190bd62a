"""Tests a project's own fixes against their examples."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from knowledge.catalogue.conditions import CONDITION, hold
from knowledge.catalogue.fixes import Catalogue, Fix
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.examples import failures
from knowledge.reading import read_report

DRAFT_SUMMARY = "this is a problem that the project has solved before"
_PLACEHOLDER = re.compile(rf"\b(?:TODO|FIXME|TBD)\b|(?i:lorem ipsum|{DRAFT_SUMMARY})|^(?:\.\.\.|…|<[^<>]*>)$")


class Tested(NamedTuple):
    file: str
    examples: int
    faults: tuple[str, ...]  # a clause on each placeholder, condition that can never match, and example that fails


def run_examples(catalogue: Catalogue) -> Iterator[Tested]:
    """Each example meets the whole catalogue, as a report would."""
    for fix in own_fixes(catalogue):
        faults = (*_placeholders(fix), *_impossible(fix), *failures(fix, catalogue))
        yield Tested(f"{fix.name}.toml", len(fix.examples), faults)


def impossible_conditions(catalogue: Catalogue) -> tuple[str, ...]:
    """To warn of on loading. The files are still used, since their other signs may work."""
    return tuple(f"{fix.name}.toml: {fault}" for fix in own_fixes(catalogue) for fault in _impossible(fix))


def own_fixes(catalogue: Catalogue) -> list[Fix]:
    return [fix for fix in catalogue.fixes if fix.name in catalogue.own]


def _placeholders(fix: Fix) -> Iterator[str]:
    texts = {"`title`": fix.title, "`summary`": fix.summary, "`description`": fix.description}
    for place, step in enumerate(fix.steps, 1):
        texts |= {f"step {place}": step.text, f"the command of step {place}": step.command or ""}
    for name, text in texts.items():
        if found := _PLACEHOLDER.search(text.strip()):
            yield f"{name} is a placeholder, which reporters would read: replace “{found[0]}”"


def _impossible(fix: Fix) -> Iterator[str]:
    yield from fix.impossible
    tested = [*(sign.when for sign in fix.signs), *(step.when for step in fix.steps)]
    for condition in dict.fromkeys(condition for conditions in tested for condition in conditions):
        if why := _why_no_package(condition):
            yield f"`{condition}` can never match: {why}"


def _why_no_package(condition: str) -> str | None:
    """The reader itself is asked, with a list that has the package."""
    match = CONDITION.fullmatch(condition)
    if not match or match[2] != "package":
        return None
    name, comparison, wanted = match[3][1:], match[4], match[5]
    if comparison == "=" and not all(re.match(r"\d", choice) for choice in wanted.split("|")):
        return "a package's value is its version"
    facts = Scene.of(read_report("", f"```\n$ pip freeze\n{name}==1.2.3\n```")).facts
    return None if hold([f"package.{name}"], facts) else f"{name} is never read as a package"
