"""Tests a project's own fixes against their examples."""

from collections.abc import Iterator
from typing import NamedTuple

from knowledge.catalogue.fixes import Catalogue, Fix
from knowledge.diagnosis.examples import failures


class Tested(NamedTuple):
    file: str
    examples: int
    faults: tuple[str, ...]  # a clause on each example that fails, and each condition that can never match


def run_examples(catalogue: Catalogue) -> Iterator[Tested]:
    """Each example meets the whole catalogue, as a report would."""
    for fix in _own(catalogue):
        yield Tested(f"{fix.name}.toml", len(fix.examples), (*fix.impossible, *failures(fix, catalogue)))


def impossible_conditions(catalogue: Catalogue) -> tuple[str, ...]:
    """To warn of on loading. The files are still used, since their other signs may work."""
    return tuple(f"{fix.name}.toml: {fault}" for fix in _own(catalogue) for fault in fix.impossible)


def _own(catalogue: Catalogue) -> list[Fix]:
    return [fix for fix in catalogue.fixes if fix.name in catalogue.own]
