"""A query, read in the same way as the cases that it is compared with."""

import re
from dataclasses import dataclass, replace

from indexer.cases import Query
from indexer.features import terms
from indexer.features.messages import Message, messages_of
from indexer.features.profile import Profile, profile
from indexer.features.reports import Environment, body_text, environment_of, read_clipped
from indexer.storage.values import seconds
from knowledge.platforms.error_codes import canonical, lookup
from knowledge.report import Crash, Report

TYPED_CHARS = 120  # up to this, what is put into a search box is a few words rather than a report

_NUMBER = re.compile(r"(?:(?:cuda|error|code|status)[ :=#]*)*\(?(\d+)\)?", re.IGNORECASE)


@dataclass(frozen=True)
class Wanted:
    profile: Profile
    errors: frozenset[str]
    environment: Environment
    created_at: float | None
    typed: bool
    numbered: bool  # it is nothing but an error's number
    text: str  # the asker's own words
    crash: Crash | None
    title: str
    messages: list[Message]


def read_query(query: Query, template: frozenset[str], report: Report | None) -> Wanted:
    report = report or read_clipped(query.title, query.body, query.repository)
    codes = [error.code for error in report.errors]
    title, text = report.title, body_text(report)
    line = report.text.strip()
    typed = query.related_only and len(line) <= TYPED_CHARS
    number = _NUMBER.fullmatch(title or line) if typed else None
    if typed:  # reports seldom print an error's number, so it is searched for by its name and message
        named = lookup(number[1] if number else line)
        codes = codes or [entry.code for entry in named]
        title, text = line, "\n".join(f"{entry.code} {entry.message}" for entry in named if entry.code in codes)
    errors = dict.fromkeys(map(canonical, codes))
    made = profile(title, text, errors, template)
    numbered = bool(number and errors)
    if numbered:  # the parts of its names, such as "not supported", are in any report
        names = [terms.words(code)[-1 if " " in code else 0] for code in errors]
        made = replace(made, terms=dict.fromkeys(made.terms, names))
    elif typed and terms.telling(terms.words(line)):  # or every case would be found by the word "error"
        made = replace(made, terms={field: terms.telling(found) for field, found in made.terms.items()})
    return Wanted(
        made,
        frozenset(errors),
        environment_of(report),
        seconds(query.created_at),
        typed,
        numbered,
        line if typed else made.text,
        report.crash,
        title,
        messages_of(title, body_text(report), report.crash),
    )
