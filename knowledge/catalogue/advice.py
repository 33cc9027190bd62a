"""A known fix's steps for a reader with no report: the main remedy, then the rest under the case that each is for."""

import re

from pydantic import Field

from knowledge.base import Frozen
from knowledge.catalogue.conditions import PLACEHOLDER
from knowledge.catalogue.fixes import Fix, Remedy
from knowledge.platforms import facts as machine
from knowledge.platforms.builds import FRAMEWORKS


class GeneralStep(Frozen):
    text: str
    command: str | None = Field(description="Null too where it depends on the reader's versions.")
    windows: str | None = Field(description="The command on Windows, where it differs.")


class Advice(Frozen):
    case: str | None = Field(description="Whom the steps are for. Null for the main remedy, which comes first.")
    steps: tuple[GeneralStep, ...]


def advice(fix: Fix) -> list[Advice]:
    groups: dict[str | None, dict[GeneralStep, None]] = {None: {}}
    for remedy in fix.steps:
        command, windows = (None if PLACEHOLDER.search(one or "") else one for one in (remedy.command, remedy.windows))
        text = remedy.general or PLACEHOLDER.sub(lambda name: f"*({name[1].replace('_', ' ')})*", remedy.text)
        step = GeneralStep(text=text, command=command and command.strip(), windows=windows and windows.strip())
        groups.setdefault(_heading(remedy), {})[step] = None
    return [Advice(case=case, steps=tuple(groups[case])) for case in sorted(groups, key=_place) if groups[case]]


def _heading(remedy: Remedy) -> str | None:
    if remedy.main:
        return None
    return remedy.case or ("To confirm it" if remedy.decides else _condition(remedy))


def _place(case: str | None) -> int:
    """A file lists its rarest cases first, so that they win in a reply. Most readers of a page use a main framework."""
    if case is None:
        return -1
    return next((place for place, name in enumerate(FRAMEWORKS.values()) if name in case), len(FRAMEWORKS))


def depends_on_versions(fix: Fix) -> bool:
    """Whether a step prints something that the compatibility tables work out."""
    printed = PLACEHOLDER.findall(" ".join(f"{remedy.text} {remedy.command}" for remedy in fix.steps))
    return not machine.NAMES.keys().isdisjoint(printed)


def _condition(remedy: Remedy) -> str | None:
    """A heading for a step whose author gave it none."""
    tests = [f"not `{test[1:]}`" if test.startswith("!") else f"`{test}`" for test in remedy.when]
    tests += [f"the report says “{re.sub('[*~@]+', ' ', phrase).strip()}”" for phrase in remedy.says[:1]]
    return f"If {' and '.join(tests)}" if tests else None
