"""What the journal tells a maintainer: where each thread stands, and which causes keep coming back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import takewhile
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Engine, Select, func, or_, select, tuple_

from bot.state.drafts import Draft, Drafts
from bot.state.journal import Entry
from bot.state.tables import feedback, journal, storable

Standing = Literal[
    "waiting", "approved", "rejected", "dropped", "posted", "withdrawn", "deleted", "rehearsed", "silent"
]

_WAITED = "awaiting-review"  # only repeats that there was a draft


@dataclass(frozen=True)
class Story:
    """One thread's draft and entries, of which it has at least one."""

    draft: Draft | None
    entries: Sequence[Entry]  # newest first

    @property
    def thread(self) -> Draft | Entry:
        """Has the thread's name, title and address."""
        return self.draft or self.entries[0]

    @property
    def url(self) -> str:
        """A command's entry points at its comment."""
        return self.thread.url.partition("#")[0]

    @property
    def standing(self) -> Standing:
        """Where the thread stands: the bot's comment counts for more than a later draft that came to nothing."""
        if self.draft and self.draft.state != "rejected":
            return self.draft.state
        if reply := self.reply:
            return self.fate(reply)
        if any(entry.action == "dry-run" for entry in self.entries):
            return "rehearsed"
        return self.fate_of_draft or "silent"

    @property
    def reply(self) -> Entry | None:
        """The last diagnosis that was written into the thread."""
        return next((entry for entry in self.entries if entry.is_diagnosis), None)

    def fate(self, reply: Entry) -> Standing:
        """Whether one of this thread's comments still stands."""
        later = {entry.reason for entry in takewhile(lambda entry: entry != reply, self.entries)}
        return "withdrawn" if "wrong" in later else "deleted" if "comment-deleted" in later else "posted"

    @property
    def fate_of_draft(self) -> Standing | None:
        """What became of the last draft, if there was one."""
        if self.draft:
            return self.draft.state
        if not any(entry.action == "drafted" for entry in self.entries):
            return None
        if self.reply in self._since_draft:
            return self.fate(self.reply)
        return "rejected" if any(entry.reason == "rejected" for entry in self._since_draft) else "dropped"

    @property
    def silences(self) -> list[Entry]:
        """Why nothing was said since the last draft, or ever. Oldest first, as the first is what decided it."""
        return [one for one in reversed(self._since_draft) if one.action == "silent" and one.automatic]

    @property
    def note(self) -> str | None:
        """Why a language model gave no answer, unless it has given one since."""
        since = takewhile(lambda entry: entry.note or entry.written_by != "model", self.entries)
        return next((entry.note for entry in since if entry.note), None)

    @property
    def _since_draft(self) -> list[Entry]:
        return list(takewhile(lambda entry: entry.action != "drafted", self.entries))


class Diagnosed(NamedTuple):
    """A thread under its latest diagnosis, or a maintainer's correction."""

    week: date  # its Monday, in UTC
    fix: str
    repository: str
    number: int


class History:
    """Every method blocks."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def story(self, repository: str, number: int) -> Story | None:
        return self.stories([(repository, number)]).get((repository.lower(), number))

    def stories(self, threads: Iterable[tuple[str, int]]) -> dict[tuple[str, int], Story]:
        """By repository, in lower case, and number."""
        found: dict[tuple[str, int], list[Entry]] = {(storable(name.lower()), number): [] for name, number in threads}
        query = select(journal).where(tuple_(journal.c.repository_key, journal.c.number).in_(found), _tells_something())
        for entry in self._entries(query):
            found[entry.repository.lower(), entry.number].append(entry)
        stories = {key: Story(Drafts(self._engine).of(*key), entries) for key, entries in found.items()}
        return {key: story for key, story in stories.items() if story.draft or story.entries}

    def repositories_with(self, number: int) -> list[str]:
        query = select(journal.c.repository_key).where(journal.c.number == number).distinct()
        with self._engine.connect() as connection:
            return sorted(connection.scalars(query))

    def silences(self, repository: str | None, reason: str | None, *, limit: int, offset: int = 0) -> list[Entry]:
        """Newest first."""
        query = select(journal).where(*_silent(repository), *([journal.c.reason == storable(reason)] if reason else []))
        return self._entries(query.limit(limit).offset(offset))

    def reasons(self, repository: str | None) -> dict[str, int]:
        """How often each reason for silence was given, the commonest first."""
        query = select(journal.c.reason, func.count()).where(*_silent(repository), journal.c.reason.is_not(None))
        with self._engine.connect() as connection:
            counted = connection.execute(query.group_by(journal.c.reason).order_by(func.count().desc(), "reason"))
            return dict(counted.all())

    def diagnosed(self, weeks: int, *, guesses: bool = False) -> list[Diagnosed]:
        """This week and those before it, newest first: the likely causes, or else those that were only possible.

        What a maintainer rejected does not count, unless it was posted after all.
        """
        row = journal.c
        start = datetime.combine(_monday(datetime.now(UTC)) - timedelta(weeks=weeks - 1), time(), UTC)
        fix = func.coalesce(row.fix, row.cause)
        same = (feedback.c.repository_key == row.repository_key, feedback.c.number == row.number, feedback.c.fix == fix)
        rejected = select(feedback).where(*same, feedback.c.rejected).exists()
        stands = or_(row.action.in_(("posted", "edited", "command")), ~rejected)
        query = (
            select(row.repository_key, row.number, row.at, fix, row.guess)
            .where(or_(fix.is_not(None), row.reason == "wrong"), stands, row.at >= start)
            .order_by(row.at, row.id)
        )
        with self._engine.connect() as connection:
            latest = {(one.repository_key, one.number): one for one in connection.execute(query)}
        return [
            Diagnosed(_monday(at), name, key, number)
            for key, number, at, name, guess in sorted(latest.values(), key=lambda one: one.at, reverse=True)
            if name and guess == guesses
        ]

    def _entries(self, query: Select[tuple[object, ...]]) -> list[Entry]:
        with self._engine.connect() as connection:
            rows = connection.execute(query.order_by(journal.c.at.desc(), journal.c.id.desc())).mappings()
            return [Entry.model_validate(dict(row)) for row in rows]


def _tells_something() -> ColumnElement[bool]:
    return journal.c.reason.is_distinct_from(_WAITED)


def _silent(repository: str | None) -> list[ColumnElement[bool]]:
    within = [journal.c.repository_key == storable(repository.lower())] if repository else []
    return [journal.c.action == "silent", _tells_something(), *within]


def _monday(moment: datetime) -> date:
    return moment.date() - timedelta(days=moment.weekday())
