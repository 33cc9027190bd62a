"""Which of the cases that a search found deserve a place in a comment."""

import re
from collections.abc import Sequence
from datetime import timedelta

from indexer.cases import Case, Match
from indexer.threads import Thread
from knowledge.report import Report

MOST_CASES = 3
# A citation that is the whole reply may leave this share of the doubt that the cutoff allows: 0.75 becomes 0.9.
_DOUBT_ALONE = 0.4
# The code has moved on since a thread that is quiet for longer, so its error has probably come back for a new reason.
_RECENT = timedelta(days=365)
_RECENT_WITH_NO_FIX = timedelta(days=120)  # such a closing still hints at a fix that the reporter does not run yet
_SPREADS_IN = timedelta(days=60)  # by then a merged change is in what most reporters run


def worth_citing(match: Match) -> bool:
    """Closed is not solved: a thread helps only if it has a fix, is where the problem is tracked, or has the crash."""
    is_passage = match.case.kind == "document" and "/blob/HEAD/" in match.case.url  # a finding quotes the docs
    return match.same_crash or (_leads_somewhere(match.case) and not is_passage)


def similar_cases(matches: Sequence[Match], cutoff: float) -> tuple[Match, ...]:
    close = [match for match in matches if match.score >= cutoff and worth_citing(match)]
    close.sort(key=lambda match: (not match.same_crash, match.doubted, *_uselessness(match.case)))
    return tuple(close[:MOST_CASES])


def news(similar: Sequence[Match], thread: Thread, report: Report, cutoff: float) -> tuple[Match, ...]:
    """Those that are worth a comment with nothing else in it: nearly sure, of use, and new to the reporter."""
    sure = [
        match for match in similar if is_sure(match.score, cutoff, same_crash=match.same_crash) and not match.doubted
    ]
    known = [match for match in similar if _is_known(match.case, thread, report)]
    # Whoever knows one report of their crash gains from another only if it has the fix.
    knows_crash = any(match.same_crash for match in known)

    def is_news(match: Match) -> bool:
        fix = match.case.resolution
        if _has_the_fix(match.case, thread):
            return False
        if match in known:  # but they may not know which release has its fix
            return bool(match.case.is_solved and fix and (fix.release or fix.unreleased))
        return _is_of_use(match, thread) and (match.case.is_solved or not knows_crash)

    return tuple(filter(is_news, sure))


def is_sure(score: float, cutoff: float, *, same_crash: bool) -> bool:
    """`same_crash` is of a match that is not doubted."""
    return same_crash or score >= round(1 - (1 - cutoff) * _DOUBT_ALONE, 6)


def _leads_somewhere(case: Case) -> bool:
    return case.resolution is not None or case.state == "open"


def _uselessness(case: Case) -> tuple[bool, bool]:
    return not _leads_somewhere(case), case.abandoned


def _is_of_use(match: Match, thread: Thread) -> bool:
    case, fix = match.case, match.case.resolution
    if case.abandoned and not case.is_solved:
        return False
    if (case.is_solved and fix and fix.release) or not (thread.created_at and case.active_at):
        return True
    if case.is_solved or case.state == "open":
        return thread.created_at - case.active_at <= _RECENT
    # An old thread with a message in its title collects comments from people who got it for other reasons.
    since = case.created_at if match.by_message and case.created_at else case.active_at
    return thread.created_at - since <= _RECENT_WITH_NO_FIX


def _has_the_fix(case: Case, thread: Thread) -> bool:
    """Whether the reporter probably runs the change that ended it. Where its release is known, the reply tells them."""
    fix = case.resolution
    if not fix or fix.release or fix.unreleased:
        return False
    is_change = bool(fix.change) or fix.basis == "pull-request"
    since = fix.date or case.active_at
    return bool(is_change and since and thread.created_at and thread.created_at - since > _SPREADS_IN)


def _is_known(case: Case, thread: Thread, report: Report) -> bool:
    """Whether the reporter filed it, or names it or the change that fixed it."""
    if case.author and case.author == thread.author:
        return True
    fix, text = case.resolution, f"{report.text}\n{thread.body}"
    urls = [url for url in (case.url, fix and fix.url, fix and fix.change) if url]
    patterns = [rf"{re.escape(url.partition('://')[2] or url)}\b" for url in urls]
    if case.repository.lower() == thread.repository.lower():
        for number in filter(None, [case.number, *re.findall(r"/pull/(\d+)\b", " ".join(urls))]):
            # A backtrace numbers its frames in the same way, but at the start of a line.
            patterns += [rf"(?:(?<=\S )|(?<=[(\[,]))#{number}\b(?!:| +0x)|^#{number}\W*$|\bissue {number}\b"]
    return any(re.search(pattern, text, re.I | re.M) for pattern in patterns)
