"""What the bot makes of a report, in the forms that a conversation needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.conversation import wording
from bot.conversation.reporter import Additions
from bot.conversation.situation import OurComment, Situation
from bot.state.marker import Marker, digest
from bot.triage.pipeline import Options, Triage, conclude
from bot.triage.reply import render_similar
from bot.triage.reply.safety import fit
from indexer.cases import Match
from indexer.threads import Thread
from knowledge.diagnosis.results import Cause, Diagnosis
from knowledge.report import Report


@dataclass(frozen=True)
class Opinion:
    """A diagnosis comment's text, and what that rests on."""

    text: str
    causes: tuple[Cause, ...] = ()  # those that it names
    asks: bool = False
    cites: tuple[str, ...] = ()  # IDs of cases
    logs: tuple[str, ...] = ()  # addresses of the attached logs that were read

    @property
    def likely(self) -> Cause | None:
        return next((cause for cause in self.causes if cause.confidence == "likely"), None)

    def noting(self, problems: Sequence[str]) -> "Opinion":
        return replace(self, text=fit(wording.with_problems(self.text, problems)))

    def marker(self, situation: Situation) -> Marker:
        return Marker(
            kind="diagnosis",
            read=situation.talk.read,
            verdicts=situation.verdicts_digest,
            text=digest(self.text),
            likely=self.likely.id if self.likely else None,
            cause=self.causes[0].id if self.causes else None,
            fix=self.causes[0].fix if self.causes else None,
            asks=self.asks,
            logs=tuple(map(digest, self.logs)),
        )


@dataclass(frozen=True)
class Assessment:
    """One reading and one search. A reply is rendered only when it is used, and then once."""

    thread: Thread
    added: Additions
    options: Options
    report: Report
    diagnosis: Diagnosis
    matches: tuple[Match, ...]  # the similar cases

    @cached_property
    def asked(self) -> Triage:
        """For someone who wants an answer, even "nothing found"."""
        return self._concluded(asked=True)

    @cached_property
    def unasked(self) -> Triage:
        return self._concluded(asked=False)

    @property
    def likely(self) -> Cause | None:
        """The best cause if it is likely, whether or not a reply would name it."""
        return next((cause for cause in self.diagnosis.causes[:1] if cause.confidence == "likely"), None)

    def full(self) -> Opinion:
        return self._opinion(self.asked)

    def volunteered(self) -> Opinion | None:
        """What is worth saying unasked, if anything."""
        if self.unasked.reply:
            return self._opinion(self.unasked)
        if self.unasked.silence != "request" and self.added.points_to_unread_log:
            return Opinion(self._unread_note(), asks=True)
        return None

    def revised(self, current: OurComment) -> Opinion | None:
        """What our comment should say now: it cannot be left quoting what was taken back.

        None where it may rest on a log that cannot be read any more, which takes nothing back.
        """
        if not set(map(digest, self.added.unread)).isdisjoint(current.marker.logs):
            return None
        if not current.marker.command and (opinion := self.volunteered()):
            return opinion
        if current.marker.command or self.report.errors:
            return self.full()
        return None if self.added.unread else Opinion(wording.WITHDRAWN)

    def similar(self) -> str:
        return render_similar(self.matches, self.options.public_url) if self.matches else wording.NOTHING_SIMILAR

    def _concluded(self, *, asked: bool) -> Triage:
        return conclude(self.thread, self.report, self.diagnosis, self.matches, replace(self.options, asked=asked))

    def _opinion(self, found: Triage) -> Opinion:
        text = found.reply or ""
        return Opinion(
            fit(f"{text}\n\n{self._unread_note()}") if self.added.unread else text,
            causes=found.diagnosis.shown,
            asks=any(question.text in text for question in found.diagnosis.questions),
            cites=tuple(match.case.id for match in found.similar),
            logs=self.added.read,
        )

    def _unread_note(self) -> str:
        return wording.unread(self.added.unread, self.added.max_bytes)
