"""From a thread to a reply and a decision: read, gather, answer, check, decide, render."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from bot.triage import rules
from bot.triage.answer import Answer, Consultation
from bot.triage.decide import Circumstances, Decision, decide, why_hold
from bot.triage.dossier import Dossier
from bot.triage.gather import Reading, examine, gather
from bot.triage.options import Options
from bot.triage.reply import render_reply
from indexer.cases import Match
from indexer.threads import Thread
from knowledge.diagnosis.results import Diagnosis
from knowledge.report import Report

if TYPE_CHECKING:
    from indexer.index import Index

__all__ = ["Options", "Triage", "triage"]


@dataclass(frozen=True)
class Triage:
    """The last four steps, each taken when it is first needed and then once."""

    dossier: Dossier
    options: Options
    consultation: Consultation | None = None

    @cached_property
    def answer(self) -> Answer:
        circumstances, consultation = self.options.circumstances, self.consultation
        if consultation and consultation.statement:
            from bot.triage.llm.statement import as_answer  # with the parsers of the checks, which the rules never need

            answer = as_answer(consultation, self.dossier)
            # Whoever waits for an answer gets the rules', where the model's is none or cannot be shown unreviewed.
            waiting = circumstances.commanded and (answer.silence or consultation.failures)
            # Nor does its silence leave a comment of the rules' standing that they would now change or take back.
            if not (waiting or (answer.silence and circumstances.standing == "rules")):
                return answer
        if circumstances.asked:
            return rules.on_request(self.dossier)
        answers = rules.volunteered(self.dossier, replacing=circumstances.standing is not None)
        if consultation and circumstances.standing == "model":  # A fault of the model's takes nothing back.
            return Answer(silence="no-better-answer")
        return next((answer for answer in answers if not why_hold(answer, circumstances)), answers[0])

    @cached_property
    def decision(self) -> Decision:
        return decide(self.answer, self.options.circumstances)

    @cached_property
    def reply(self) -> str | None:
        return None if self.silence else render_reply(self.answer, self.dossier, self.options)

    @property
    def silence(self) -> str | None:
        return self.decision.reason if self.decision.action == "silent" else None

    @property
    def report(self) -> Report:
        return self.dossier.report

    @property
    def diagnosis(self) -> Diagnosis:
        return self.dossier.diagnosis

    @property
    def similar(self) -> tuple[Match, ...]:
        return self.dossier.similar

    def under(self, circumstances: Circumstances) -> "Triage":
        """The same report where the caller knows something else. Nothing is read, searched or asked again."""
        if circumstances == self.options.circumstances:
            return self
        return replace(self, options=replace(self.options, circumstances=circumstances))


def triage(
    thread: Thread,
    *,
    index: "Index | None" = None,
    options: Options | None = None,
    follow_ups: Sequence[str] = (),
    reading: Reading | None = None,
) -> Triage:
    """Blocks. `follow_ups` are the reporter's later comments and logs, and `reading` is `examine` already done."""
    options = options or Options()
    dossier = gather(thread, reading or examine(thread, options, follow_ups), index, options, follow_ups)
    circumstances = options.circumstances
    if options.model is None or circumstances.obstacle or circumstances.rehearsing:
        return Triage(dossier, options)
    consultation = options.model.consult(dossier, commanded=circumstances.commanded, capped=circumstances.capped)
    return Triage(dossier, options, consultation)
