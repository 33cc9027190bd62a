"""Which reports a language model is asked about, how often, and what it may see."""

import logging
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

log = logging.getLogger(__name__)

ANSWER_TOKENS = 80_000  # the most for one answer, with its look-ups
MOST_ANSWERS = 4  # for one thread, unless a maintainer asks: the first, and three that follow the reporter's news
_MOST_ADDITIONS = 10  # comments and logs that may have come since an answer that the model is reminded of
_PREPARING = 30  # seconds to collect the first message, which the time-out does not cover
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

    def consult(self, dossier: Dossier, *, commanded: bool, capped: bool = False) -> Consultation | None:
        """Blocks. None for a report that is not for the model."""
        thread = dossier.thread
        if (thread.private and not self.private) or not ((commanded and thread.number) or self._is_for_it(dossier)):
            return None
        if capped:
            return Consultation(fault="The language model was not asked, since the hourly cap is reached.")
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
        earlier = (
            one.statement
            for one, cites in filter(None, map(kept.get, _earlier_bases(dossier)))
            if one.statement and dossier.library.may_cite_all(cites)
        )
        author = None if commanded else thread.author or "ghost"
        consultation, shown = self._pay(ledger, dossier, next(earlier, None), author)
        if consultation.tokens:  # a spent budget comes back
            ledger.answers.keep(thread.repository, number, basis, shown, consultation.model_dump(mode="json"))
        return consultation

    def _pay(
        self, ledger: Ledger, dossier: Dossier, earlier: Statement | None, author: str | None
    ) -> tuple[Consultation, set[str]]:
        from bot.state.budget import Busy, Spent

        with self._place():  # first, so that whoever waits holds no tokens
            try:
                allowance = ledger.budget.reserve(ANSWER_TOKENS, author, self.settings.llm_timeout + _PREPARING)
            except (Spent, Busy) as refusal:
                if isinstance(refusal, Busy) and not self.waits:
                    raise
                return Consultation(fault=str(refusal)), set()
            consultation = Consultation()
            try:
                consultation, shown = self._ask(dossier, earlier, allowance.tokens)
            finally:
                ledger.budget.settle(allowance, consultation.tokens)
        if consultation.fault:
            log.warning("the language model gave no answer", extra={"error": consultation.fault})
        return consultation, shown

    @contextmanager
    def _place(self) -> Iterator[None]:
        places = _places(self.settings.llm_concurrency)
        if not places.acquire(blocking=self.waits):
            from bot.state.budget import Busy

            raise Busy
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


def _earlier_bases(dossier: Dossier) -> Iterator[str]:
    """Before the latest additions, newest first. An answer to words that were since taken back has none of these."""
    thread, added = dossier.thread, dossier.follow_ups
    for count in range(len(added), -1, -1)[:_MOST_ADDITIONS]:
        for verdicts in dict.fromkeys([dossier.verdicts, ()]):
            yield digest(thread.title, thread.body, *added[:count], *verdicts)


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
