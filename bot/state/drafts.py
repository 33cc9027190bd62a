"""Replies that wait for a maintainer: at most one for each thread."""

from typing import Literal

from pydantic import AwareDatetime
from sqlalchemy import ColumnElement, Engine, Update, case, delete, func, select, update

from bot.state.feedback import Feedback, FeedbackStore
from bot.state.marker import Marker, digest
from bot.state.tables import drafts, of_thread, storable
from indexer.storage.database import dialect_insert
from indexer.threads import ThreadRef
from knowledge.base import Frozen
from knowledge.redaction import redact


class Workings(Frozen):
    """What a reviewer needs beside a draft. All of it is plain text, redacted. Drafts of 0.2.0 have none."""

    report: str = ""  # the opening post, and what the reporter added
    evidence: tuple[str, ...] = ()  # the lines of it that the reply rests on
    why: str = ""  # a sentence on why it was held
    failures: tuple[str, ...] = ()  # of the checks of a model's words
    look_ups: tuple[str, ...] = ()
    tokens: int = 0
    quoted: str = ""  # digest of what the cited threads said


class Draft(ThreadRef):
    at: AwareDatetime
    private: bool
    url: str
    title: str
    reason: str  # a key of `bot.triage.reasons.HOLDS`
    basis: str  # digest of what it was written from
    text: str
    marker: Marker  # of the comment that it would become
    cites: tuple[str, ...] = ()  # the IDs of the cases that it quotes
    updates: bool = False  # it would replace the text of our comment
    state: Literal["waiting", "approved", "rejected"] = "waiting"
    edited: str | None = None  # a maintainer's wording
    overtaken: bool = False  # an earlier draft was approved, but the thread had changed
    workings: Workings = Workings()

    @property
    def ref(self) -> ThreadRef:
        return ThreadRef(repository=self.repository, number=self.number, kind=self.kind)

    @property
    def version(self) -> str:
        """What a maintainer's decision names, so that it never applies to words they have not seen."""
        return digest(self.text)


class Drafts:
    """Every method blocks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def of(self, repository: str, number: int) -> Draft | None:
        return next(iter(self._select(of_thread(drafts, repository, number))), None)

    def open(self, *, workings: bool = True) -> list[Draft]:
        """Those neither posted nor rejected, newest first. A list can spare their workings, which are large."""
        return self._select(drafts.c.state != "rejected", workings=workings)

    def approved(self, repository: str) -> list[Draft]:
        return self._select(drafts.c.repository_key == repository.lower(), drafts.c.state == "approved")

    def count_waiting(self) -> int:
        with self._engine.connect() as connection:
            return connection.execute(select(func.count()).where(drafts.c.state == "waiting")).scalar_one()

    def keep(self, draft: Draft) -> None:
        """A decision stands for as long as the text does. A maintainer's wording is kept either way."""
        row = draft.model_dump(mode="json") | {"at": draft.at, "title": storable(redact(draft.title))}
        same = drafts.c.text == draft.text
        replaced = {name: value for name, value in row.items() if name != "edited"} | {
            "state": case((same, drafts.c.state), else_="waiting"),
            "overtaken": case((same, drafts.c.overtaken), else_=drafts.c.overtaken | (drafts.c.state == "approved")),
        }
        insert = dialect_insert(self._engine.dialect.name, drafts).values(
            repository_key=draft.repository.lower(), **row
        )
        with self._engine.begin() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=list(drafts.primary_key), set_=replaced))

    def approve(self, draft: Draft, edited: str | None) -> bool:
        """False if it has been replaced, or someone else has decided."""
        return self._changed(self._deciding(draft).values(state="approved", edited=edited and storable(edited)))

    def reject(self, draft: Draft) -> bool:
        """The feedback remembers it once another draft has taken this one's place."""
        if rejected := self._changed(self._deciding(draft).values(state="rejected", edited=None, overtaken=False)):
            about = draft.model_dump(include={"repository", "number", "kind", "private", "url", "at"})
            verdict = {"fix": draft.marker.fix or "", "rejected": True}
            FeedbackStore(self._engine).note(Feedback.model_validate(about | draft.marker.provenance | verdict))
        return rejected

    def give_back(self, draft: Draft) -> bool:
        """Makes an approved draft wait again, since GitHub would not take it. False if it was not approved."""
        approved = update(drafts).where(of_thread(drafts, draft.repository, draft.number), drafts.c.state == "approved")
        return self._changed(approved.values(state="waiting", reason="post-refused"))

    def restore(self, draft: Draft) -> bool:
        """Takes a rejection back."""
        if restored := self._changed(self._deciding(draft, "rejected").values(state="waiting")):
            FeedbackStore(self._engine).forgive(draft.ref, draft.marker.fix or "")
        return restored

    def overtake(self, draft: Draft, edited: str) -> None:
        """Notes that an approval came for an earlier version, and keeps its wording."""
        self._changed(self._deciding(draft).values(overtaken=True, edited=storable(edited)))

    def discard(self, ref: ThreadRef) -> None:
        with self._engine.begin() as connection:
            connection.execute(delete(drafts).where(of_thread(drafts, ref.repository, ref.number)))

    @staticmethod
    def _deciding(draft: Draft, state: str = "waiting") -> Update:
        as_seen = (drafts.c.text == draft.text, drafts.c.state == state)
        return update(drafts).where(of_thread(drafts, draft.repository, draft.number), *as_seen)

    def _changed(self, statement: Update) -> bool:
        with self._engine.begin() as connection:
            return bool(connection.execute(statement).rowcount)

    def _select(self, *where: ColumnElement[bool], workings: bool = True) -> list[Draft]:
        columns = [column for column in drafts.c if workings or column is not drafts.c.workings]
        query = select(*columns).where(*where).order_by(drafts.c.at.desc(), drafts.c.number.desc())
        with self._engine.connect() as connection:
            return [Draft.model_validate(dict(row)) for row in connection.execute(query).mappings()]
