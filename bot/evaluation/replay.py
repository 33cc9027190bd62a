"""Replays a repository's history in time order, to show what the bot would have done there."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial

from bot.triage.citations import similar_cases
from bot.triage.pipeline import Options, cited_cases, conclude, examine, query_for
from indexer.cases import Match, Scope
from indexer.cores import mapper_for
from indexer.index import Index
from indexer.resolution.duplicates import said_to_repeat
from indexer.threads import Thread
from knowledge.base import Frozen
from knowledge.diagnosis.results import Cause, Diagnosis
from knowledge.report import Report

CUTOFFS = [step / 20 for step in range(1, 20)]


class Replayed(Frozen):
    url: str | None
    title: str
    recent: bool  # among the latest threads, which are the sample for how often the bot speaks
    reply: str | None
    silence: str | None
    originals: frozenset[int]  # the earlier threads that this one was said to repeat
    found: tuple[int | None, ...]  # search results, best first
    cited: dict[float, tuple[int | None, ...]]  # what its reply cites at each of CUTOFFS, and at the replay's own
    speaks_alone: bool = False  # it would get a reply with no case to cite
    cause: Cause | None = None  # the first that its reply names or, in silence, a likely one, which may set a label
    named: bool = False  # its reply names that cause
    labels: tuple[str, ...] = ()
    solution: str | None = None  # how the thread was solved in the end


class History:
    """A repository's stored threads, oldest first, and the duplicates that their comments point out."""

    def __init__(self, index: Index, repository: str, *, last: int) -> None:
        self._index = index
        self._threads = {thread.number: thread for thread in index.store.threads(repository) if thread.number}
        solved = index.store.cases(Scope(repositories=frozenset([repository]), private_of=repository), limit=last)
        self._solutions = {case.number: case.resolution.excerpt for case in solved if case.resolution}
        self._recent = set(sorted(self._threads)[-last:])
        self._originals: dict[int, set[int]] = {}
        for number, thread in self._threads.items():
            for ref in said_to_repeat(thread):
                if ref.repository.lower() == repository.lower() and ref.number in self._threads:
                    self._originals.setdefault(max(number, ref.number), set()).add(min(number, ref.number))
        self.numbers = sorted(self._recent | set(self._originals))

    def replay(self, options: Options, progress: Callable[[], None]) -> list[Replayed]:
        threads, replayed = [self._threads[number] for number in self.numbers], []
        examined = mapper_for(len(threads))(partial(examine, options=options), threads)
        for number, (report, diagnosis) in zip(self.numbers, examined, strict=True):
            replayed.append(self._replay(number, report, diagnosis, options))
            progress()
        return replayed

    def _replay(self, number: int, report: Report, diagnosis: Diagnosis, options: Options) -> Replayed:
        thread, originals = self._threads[number], self._originals.get(number, set())
        query = query_for(thread, options.scope).model_copy(update={"before": number})
        found = self._index.search(query, report=report, thread=thread)
        matches = [_as_of(match, thread.created_at, self._threads) for match in found]
        result = conclude(thread, report, diagnosis, matches, options)
        cited = {
            cutoff: cited_cases(
                thread, report, diagnosis, similar_cases(matches, cutoff), replace(options, cutoff=cutoff)
            )
            for cutoff in (*CUTOFFS, options.cutoff)
        }
        named = () if diagnosis.silence else diagnosis.shown
        likely = (cause for cause in diagnosis.causes[:1] if cause.confidence == "likely")
        return Replayed(
            speaks_alone=not diagnosis.silence,
            cause=next(iter(named or likely), None),
            named=bool(named and result.reply),
            labels=thread.labels,
            solution=self._solutions.get(number),
            url=thread.html_url,
            title=thread.title,
            recent=number in self._recent,
            reply=result.reply,
            silence=result.silence,
            originals=frozenset(originals),
            found=tuple(match.case.number for match in matches),
            cited={cutoff: tuple(match.case.number for match in cases) for cutoff, cases in cited.items()},
        )


def _as_of(match: Match, time: datetime | None, threads: Mapping[int, Thread]) -> Match:
    """The case as it stood then: still open if it was closed later, and with no fix that was written later."""
    case = match.case
    then: dict[str, object] = {}
    closed_at = threads[case.number].closed_at if case.number and case.number in threads else None
    if time and closed_at and closed_at > time:
        then = {"state": "open", "resolution": None}
    elif time and case.resolution and case.resolution.date and case.resolution.date > time:
        then = {"resolution": None}
    return match.model_copy(update={"case": case.model_copy(update=then)})
