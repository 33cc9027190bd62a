"""Which of the cases that a search found deserve a place in a comment."""

import re
from collections.abc import Sequence

from indexer.cases import Match
from indexer.search.ranking import SURE
from indexer.threads import Thread
from knowledge.report import Report

MOST_CASES = 3
# A citation that is the whole reply may leave this share of the doubt that the cutoff allows: 0.75 becomes 0.9.
_DOUBT_ALONE = 0.4


def worth_citing(match: Match) -> bool:
    """Closed is not solved: a thread helps only if it has a fix, is where the problem is tracked, or has the crash."""
    return match.same_crash or _leads_somewhere(match)


def similar_cases(matches: Sequence[Match], cutoff: float) -> tuple[Match, ...]:
    close = [match for match in matches if match.score >= cutoff and worth_citing(match)]
    close.sort(key=lambda match: (not match.same_crash, not _leads_somewhere(match)))
    return tuple(close[:MOST_CASES])


def news(similar: Sequence[Match], thread: Thread, report: Report, cutoff: float) -> tuple[Match, ...]:
    """Those that are worth a comment with nothing else in it: nearly sure, and not what the reporter says already."""
    sure = (match for match in similar if is_sure(match.score, cutoff, same_crash=match.same_crash))
    return tuple(match for match in sure if not _is_known(match, thread, report))


def is_sure(score: float, cutoff: float, *, same_crash: bool) -> bool:
    return score >= round(1 - (1 - cutoff) * _DOUBT_ALONE, 6) or (same_crash and score >= SURE)


def _leads_somewhere(match: Match) -> bool:
    return match.case.resolution is not None or match.case.state == "open"


def _is_known(match: Match, thread: Thread, report: Report) -> bool:
    """Someone who links a thread has read it, but may not know which release has its fix."""
    case = match.case
    if not case.url or (case.resolution and (case.resolution.release or case.resolution.unreleased)):
        return False
    at_home = case.repository.lower() == thread.repository.lower()
    # A backtrace numbers its frames in the same way, but at the start of a line.
    short = rf"|(?<=\S )#{case.number}\b(?!:)|\(#{case.number}\)" if at_home and case.number else ""
    return bool(re.search(rf"{re.escape(case.url)}\b{short}", report.text))
