"""Why a case matched, in a few words."""

import re
from collections.abc import Iterable, Sequence

from sqlalchemy import Engine, select

from indexer.cases import Case, Match
from indexer.features import terms
from indexer.search.ranking import CLOSE_MEANING, Ranked
from indexer.search.segment import Floats
from indexer.search.wanted import Wanted
from indexer.storage.tables import entries
from knowledge.platforms.error_codes import canonical

SHOWN_WORDS = 4
_NAMES = re.compile(
    r"(?<![\w.-])[\w.-]*+@[\w.-]+|https?://\S+|(?:/home|[/\\]Users)[/\\][^\s/\\]+"
)  # of people and machines


def explain(
    engine: Engine, wanted: Wanted, page: Sequence[Ranked], shown: dict[str, Case], rarity: Floats
) -> list[Match]:
    """`shown` holds the page's cases, less any that were removed or made private a moment ago."""
    with engine.connect() as connection:
        stored = connection.execute(select(entries.c.case_id, entries.c.terms).where(entries.c.case_id.in_(shown)))
        columns = {id: set(terms.unpack(packed)[0].tolist()) for id, packed in stored}
    spellings = terms.spellings(wanted.text if wanted.typed else _NAMES.sub(" ", wanted.text))
    fields = (terms.Field.REPORT, terms.Field.COMMENTS) if wanted.typed else (terms.Field.REPORT,)
    asked = {terms.column(field, term): term for field in fields for term in spellings}
    matches = []
    for each in page:
        if each.id in columns:
            case = shown[each.id]
            shared = sorted(columns[each.id] & asked.keys(), key=lambda column: (-rarity[column], asked[column]))
            found = dict.fromkeys(asked[column] for column in shared)
            words = [spellings[term] for term in (found if wanted.typed else _telling(found, case))]
            matches.append(
                Match(
                    case=case,
                    score=each.score,
                    reasons=_reasons(each, words),
                    same_crash=each.same_crash,
                    by_message=each.same_crash and not each.signs["same crash"],
                    doubted=each.same_crash and not each.repeated,
                )
            )
    return matches


def _telling(shared: Iterable[str], case: Case) -> list[str]:
    """Every report of a project names the project."""
    project = terms.words(case.repository)
    return [term for term in terms.telling(shared) if term not in project]


def _reasons(ranked: Ranked, words: Sequence[str]) -> tuple[str, ...]:
    reasons = ["same crash" if ranked.signs["same crash"] else "same error message"] if ranked.same_crash else []
    if ranked.errors:
        reasons.append(f"same error: {', '.join(ranked.errors[:2])}")
    if ranked.signs["meaning"] >= CLOSE_MEANING:
        reasons.append("similar description")
    if words := [word for word in words if canonical(word) not in ranked.errors]:
        reasons.append(f"shared words: {', '.join(words[:SHOWN_WORDS])}")
    # Nearly every report shares its system with the case, and two remarks are as many as anyone reads.
    remarks = [remark for remark in ranked.remarks if not remark.text.startswith("same system")]
    remarks = sorted(remarks, key=lambda remark: not remark.agrees)
    reasons += dict.fromkeys(remark.text for remark in remarks[:1] + remarks[-1:])
    return tuple(reasons or ["nearest in meaning, though not close"])
