"""Replays a repository's history in time order, to show what the bot would have done there."""

from collections.abc import Callable
from dataclasses import replace

from bot.triage.batch import triage_all
from bot.triage.citations import similar_cases
from bot.triage.pipeline import Options, Triage
from indexer.cases import Match, Scope
from indexer.index import Index
from indexer.resolution.duplicates import said_to_repeat
from knowledge.base import Frozen
from knowledge.diagnosis.results import Cause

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
    decision: str = "silent"
    reason: str = ""
    written_by: str = "rules"
    problem: str = ""  # the crash and the start of the report
    speaks_alone: bool = False  # it would get a reply with no case to cite
    cause: Cause | None = None  # the first that its reply names or, in silence, a likely one, which may set a label
    named: bool = False  # its reply names that cause
    labels: tuple[str, ...] = ()
    solution: str | None = None  # how the thread was solved in the end


class History:
    """A repository's stored threads, oldest first, and the duplicates that their comments point out."""

    def __init__(self, index: Index, repository: str, *, last: int, solved_only: bool = False) -> None:
        """With `solved_only`, the latest threads are counted among those whose fix was confirmed."""
        self._index = index
        self._threads = {thread.number: thread for thread in index.store.threads(repository) if thread.number}
        scope = Scope(repositories=frozenset([repository]), private_of=repository)
        cases = index.store.cases(scope, limit=None if solved_only else last)
        fixes = {case.number: case.resolution for case in cases if case.number and case.resolution}
        self._solutions = {number: fix.excerpt for number, fix in fixes.items()}
        eligible = [number for number, fix in fixes.items() if not fix.is_guess] if solved_only else self._threads
        self.recent = set(sorted(eligible)[-last:])
        self._originals: dict[int, set[int]] = {}
        for number, thread in self._threads.items():
            for ref in said_to_repeat(thread):
                if ref.repository.lower() == repository.lower() and ref.number in self._threads:
                    self._originals.setdefault(max(number, ref.number), set()).add(min(number, ref.number))
        self.numbers = sorted(self.recent | set(self._originals))

    @property
    def is_private(self) -> bool:
        return any(thread.private for thread in self._threads.values())

    def replay(self, options: Options, progress: Callable[[], None], *, at_once: int = 1) -> list[Replayed]:
        """Older threads are replayed only for what they cite, which needs no language model."""
        options, replayed = replace(options, as_filed=True), []
        older = replace(options, model=None)
        tasks = [(self._threads[number], options if number in self.recent else older) for number in self.numbers]
        for result in triage_all(tasks, self._index, self._replayed, at_once=at_once):
            if not isinstance(result, str):
                replayed.append(result)
            progress()
        return replayed

    def _replayed(self, result: Triage) -> Replayed:
        thread, named = result.dossier.thread, result.answer.causes if result.reply else ()
        number = thread.number or 0
        likely = (cause for cause in result.diagnosis.causes[:1] if cause.confidence == "likely")
        return Replayed(
            decision=result.decision.action,
            written_by=result.answer.written_by,
            problem=f"{crash.message if (crash := result.report.crash) else ''}\n{result.report.text[:3000]}",
            reason=result.decision.reason,
            speaks_alone=not _with_cases(result, ()).silence,
            cause=next(iter(named or likely), None),
            named=bool(named),
            labels=thread.labels,
            solution=self._solutions.get(number),
            url=thread.html_url,
            title=thread.title,
            recent=number in self.recent,
            reply=result.reply,
            silence=result.silence,
            originals=frozenset(self._originals.get(number, ())),
            found=tuple(match.case.number for match in result.dossier.matches),
            cited={cutoff: _cited(result, cutoff) for cutoff in (*CUTOFFS, result.options.cutoff)},
        )


def _with_cases(result: Triage, matches: tuple[Match, ...]) -> Triage:
    return replace(result, dossier=replace(result.dossier, matches=matches))


def _cited(result: Triage, cutoff: float) -> tuple[int | None, ...]:
    if not similar_cases(result.dossier.matches, cutoff):
        return ()
    then = replace(result, dossier=replace(result.dossier, cutoff=cutoff), consultation=None)
    return () if then.silence else tuple(match.case.number for match in then.answer.cases)
