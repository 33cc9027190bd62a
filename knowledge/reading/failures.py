"""A report's distinct errors and harmless warnings: the libraries' codes and the frameworks' own messages."""

from collections.abc import Iterable, Iterator
from functools import cache

from knowledge.platforms.error_codes import canonical
from knowledge.reading import errors, harmless
from knowledge.reading.errors import Sighting
from knowledge.reading.page import Page, Rule
from knowledge.report import Error
from knowledge.tables import read_toml

MOST_ERRORS = 50  # past this a report is quoting a header, not failing in that many ways


@cache
def _rules(table: str) -> list[tuple[str, str, Rule]]:
    entries = harmless.warnings() if table == "warnings" else read_toml("messages.toml")
    return [
        (code, entry["library"], Rule(entry["words"], entry.get("pattern", entry["words"])))
        for code, entry in entries.items()
    ]


def _messages(page: Page, table: str) -> Iterator[Sighting]:
    for code, library, rule in _rules(table):
        for match in page.all_matches(rule):
            yield Sighting(*match.span(), code, library)


def read_failures(page: Page, versions: dict[str, str]) -> tuple[list[Error], list[Error]]:
    """The errors, and the warnings that are known to be harmless. An error inside such a warning is no error."""
    warnings = list(_messages(page, "warnings"))
    covered = bytearray(len(page.text) if warnings else 0)
    for warning in warnings:
        covered[warning.start : warning.end] = b"\1" * (warning.end - warning.start)
    sightings = [*errors.read(page, versions), *_messages(page, "messages")]
    failures = [sighting for sighting in sightings if not (covered and covered[sighting.start])]
    return _collapse(page, failures), _collapse(page, warnings)


def _collapse(page: Page, sightings: Iterable[Sighting]) -> list[Error]:
    """One error for each code, in order of first appearance, counting the lines that have it."""
    groups: dict[str, list[Sighting]] = {}
    for sighting in sorted(sightings):
        group = groups.setdefault(canonical(sighting.code), [])
        if group and sighting.start - group[-1].end < len(page.after(group[-1].end)):  # a symbol beside its message
            group[-1] = max(group[-1], sighting, key=lambda one: one.printed)
        else:
            group.append(sighting)
    title_end = page.text.find("\n")
    return [_error(page, group, title_end) for group in list(groups.values())[:MOST_ERRORS]]


def _error(page: Page, group: list[Sighting], title_end: int) -> Error:
    # The log's line says more than a title that repeats it.
    best = max(group, key=lambda sighting: (sighting.printed, sighting.start > title_end))
    return Error(code=best.code, evidence=page.evidence(best.start, best.end), library=best.library, count=len(group))


def combine(found: Iterable[Error]) -> tuple[Error, ...]:
    """Collapse the errors of several texts."""
    merged: dict[str, Error] = {}
    for error in found:
        first = merged.get(name := canonical(error.code))
        merged[name] = first.model_copy(update={"count": first.count + error.count}) if first else error
    return tuple(merged.values())
