"""Notes each thread that is removed or loses words, for whoever keeps quotes of it outside the index."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, Connection, select

from indexer.storage.keys import short_hash
from indexer.storage.tables import cases, marks, repositories, retractions
from indexer.threads import MARKER_OPENING, Thread
from knowledge.base import Frozen

_RUN = 3  # words in a row that make a quote
_SHORTEST_LINE = 8  # letters; a line of fewer words than a run counts from this length on
_WORD = re.compile(r"[^\W_]+")  # what a reply's escaping and clipping leave as it was
_LINK = re.compile(r"/(?P<home>[\w-]+/[\w.-]+)/(?:issues|discussions)/(?P<name>\d{1,9})\b")
_NAMING = cases.c["id", "home", "url", "number"]
_COLUMNS = ("case_id", "home", "url", "number")


class Retraction(Frozen):
    id: int
    case_id: str
    home: str
    url: str
    number: int | None
    lost: frozenset[int] | None  # checksums of the runs of words that it no longer has; None if it is gone

    @cached_property
    def path(self) -> str:
        """What every link to it holds, in lower case."""
        return urlsplit(self.url).path.lower() or f"/cases/{self.case_id}"

    def is_linked_in(self, text: str) -> bool:
        return bool(re.search(rf"{re.escape(self.path)}(?!\d)", text.lower()))

    def is_quoted_in(self, text: str) -> bool:
        """For a text that draws on the thread: whether it may hold what is gone."""
        return self.lost is None or not self.lost.isdisjoint(_runs(text))


def note_removal(connection: Connection, which: ColumnElement[bool]) -> None:
    threads = select(*_NAMING).where(which, cases.c.kind.in_(("issue", "discussion")))
    connection.execute(retractions.insert().from_select(_COLUMNS, threads))


def note_edit(connection: Connection, case_id: str, old: Thread, new: Thread) -> None:
    lines = set(_lines(new))
    if old.kind == "document" or not (changed := set(_lines(old)) - lines):
        return
    if lost := {run for line in changed for run in _telling_runs(line)} - _runs("\n".join(lines)):
        named = connection.execute(select(*_NAMING).where(cases.c.id == case_id)).one()
        connection.execute(retractions.insert().values(**dict(zip(_COLUMNS, named, strict=True)), lost=sorted(lost)))


def note_missing(connection: Connection, texts: Iterable[str]) -> None:
    """For the removals of releases that noted none: what is forgotten, or linked in these texts and not indexed."""
    links = {found[0]: (found["home"], found["name"]) for text in texts for found in _LINK.finditer(text.lower())}
    for home, name in connection.execute(select(marks.c.home, marks.c.name).where(marks.c.forgotten)):
        links[f"/{home}/issues/{name}"] = home, name
    homes = set(connection.scalars(select(repositories.c.home)))
    for url, (home, name) in links.items():
        stored = select(cases.c.id).where(cases.c.home == home, cases.c.name == name)
        if home in homes and not connection.scalar(stored):
            row = {"case_id": short_hash(home, name), "home": home, "url": url, "number": int(name)}
            connection.execute(retractions.insert().values(row))


def waiting(connection: Connection, most: int) -> list[Retraction]:
    rows = connection.execute(select(retractions).order_by(retractions.c.id).limit(most)).mappings()
    return [Retraction.model_validate(dict(row)) for row in rows]


def acknowledge(connection: Connection, done: Collection[Retraction]) -> None:
    connection.execute(retractions.delete().where(retractions.c.id.in_([each.id for each in done])))


def _lines(thread: Thread) -> Iterator[str]:
    for text in (thread.title, thread.body, *(comment.body for comment in thread.comments)):
        if not text.startswith(MARKER_OPENING):
            yield from text.splitlines()


def _checksums(words: list[str], length: int) -> set[int]:
    return {zlib.crc32(" ".join(words[at : at + length]).encode()) for at in range(len(words) - length + 1)}


def _telling_runs(line: str) -> set[int]:
    words = _WORD.findall(line.lower())
    return _checksums(words, min(_RUN, len(words))) if len("".join(words)) >= _SHORTEST_LINE else set()


def _runs(text: str) -> set[int]:
    words = _WORD.findall(text.lower())
    return {run for length in range(1, _RUN + 1) for run in _checksums(words, length)}
