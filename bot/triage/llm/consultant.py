"""Which reports a language model is asked about, how often, and what it may see."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from threading import Semaphore
from typing import TYPE_CHECKING

from bot.settings.llm import LlmSettings
from bot.state.marker import digest
from bot.triage.answer import Consultation, Statement
from bot.triage.dossier import Dossier
from indexer.cases import Scope
from knowledge.reading.prose.intent import reports_failure

if TYPE_CHECKING:
    from sqlalchemy import Engine

ANSWER_TOKENS = 80_000  # the most for one answer, with its look-ups
MOST_ANSWERS = 4  # for one thread, unless a maintainer asks: the first, and three that follow the reporter's news
_VISITORS = "(visitors)"


class Ledger:
    """What a long-running bot remembers of its model. An operator's own command has none, and so no limits."""

    def __init__(self, engine: "Engine", settings: LlmSettings) -> None:
        from bot.state.answers import Answers
        from bot.state.budget import Budget

        self.answers = Answers(engine)
        self.budget = Budget(engine, daily=settings.llm_daily_tokens, for_an_author=settings.llm_author_tokens)


@dataclass(frozen=True)
class Consultant:
    settings: LlmSettings
    ledger: Ledger | None = None
    private: bool = False  # the report's repository has agreed that its private text is sent
    on_consulted: Callable[[Consultation], None] = lambda _: None
    waits: bool = True  # for a place with the model; otherwise `consult` raises Busy, and a queue tries again

    def consult(self, dossier: Dossier, *, commanded: bool) -> Consultation | None:
        """Blocks. None for a report that is not for the model."""
        thread = dossier.thread
        if (thread.private and not self.private) or not ((commanded and thread.number) or self._is_for_it(dossier)):
            return None
        dossier = dossier if self.private else _public(dossier)
        if self.ledger is None:
            with self._place():
                return self._ask(dossier, None, ANSWER_TOKENS)[0]
        if thread.number is None:
            return self._pay(self.ledger, dossier, None, _VISITORS)[0]
        return self._kept_or_new(self.ledger, dossier, thread.number, commanded=commanded)

    def _is_for_it(self, dossier: Dossier) -> bool:
        report, silence = dossier.report, dossier.diagnosis.silence
        on_the_gpu = bool(report.errors) or silence in (None, "nothing-to-add")
        return (self.settings.llm_threads == "failures" or on_the_gpu) and (not silence or reports_failure(report))

    def _kept_or_new(self, ledger: Ledger, dossier: Dossier, number: int, *, commanded: bool) -> Consultation:
        thread = dossier.thread
        basis = digest(thread.title, thread.body, *dossier.follow_ups, *dossier.verdicts)
        kept = {
            one.basis: (Consultation.model_validate(one.answer), one.cites)
            for one in ledger.answers.of(thread.repository, number)
        }
        if basis in kept:
            known, cites = kept[basis]
            if dossier.library.may_cite_all(cites) and not (known.fault and commanded):
                return known
        elif len(kept) >= MOST_ANSWERS and not commanded:
            return Consultation(fault="The language model has answered this thread four times; `/diagnose` asks again.")
        earlier = [one.statement for key, (one, _) in kept.items() if one.statement and key != basis]
        author = None if commanded else thread.author or "ghost"
        consultation, shown = self._pay(ledger, dossier, earlier[-1] if earlier else None, author)
        if consultation.tokens:  # a spent budget comes back
            ledger.answers.keep(thread.repository, number, basis, shown, consultation.model_dump(mode="json"))
        return consultation

    def _pay(
        self, ledger: Ledger, dossier: Dossier, earlier: Statement | None, author: str | None
    ) -> tuple[Consultation, set[str]]:
        from bot.state.budget import Spent

        with self._place():  # first, so that whoever waits holds no tokens
            try:
                allowance = ledger.budget.reserve(ANSWER_TOKENS, author)
            except Spent as spent:
                return Consultation(fault=str(spent)), set()
            consultation, shown = self._ask(dossier, earlier, allowance.tokens)
            ledger.budget.settle(allowance, consultation.tokens)
        return consultation, shown

    @contextmanager
    def _place(self) -> Iterator[None]:
        places = _places(self.settings.llm_concurrency)
        if not places.acquire(blocking=self.waits):
            from bot.state.budget import Busy

            raise Busy("The language model is busy with other threads.")
        try:
            yield
        finally:
            places.release()

    def _ask(self, dossier: Dossier, earlier: Statement | None, most_tokens: int) -> tuple[Consultation, set[str]]:
        """With the IDs of the cases that it was shown."""
        from bot.triage.llm.investigation import Investigation

        investigation = Investigation(self.settings, dossier, earlier)
        consultation = investigation.run(most_tokens)
        self.on_consulted(consultation)
        return consultation, investigation.cases_shown


def for_visitors(
    settings: LlmSettings, engine: "Engine", on_consulted: Callable[[Consultation], None] = lambda _: None
) -> Consultant | None:
    allowed = settings.llm and settings.llm_for_visitors
    return Consultant(settings, Ledger(engine, settings), on_consulted=on_consulted) if allowed else None


@cache
def _places(count: int) -> Semaphore:
    return Semaphore(count)


def _public(dossier: Dossier) -> Dossier:
    """An operator's own command sees private cases and projects, which a model's provider must not."""
    library = replace(dossier.library, scope=Scope(repositories=dossier.library.scope.repositories))
    matches = tuple(match for match in dossier.matches if not match.case.private)
    if library.project and library.project.private:
        return replace(dossier, library=replace(library, project=None, running=None), matches=matches, findings=())
    return replace(dossier, library=library, matches=matches)
