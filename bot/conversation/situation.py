"""Everything that a plan is made from: a thread, and what has been done in it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from bot.conversation.commands.parse import Said, parse
from bot.conversation.config import RepositoryConfig
from bot.state.drafts import Draft
from bot.state.journal import Entry
from bot.state.marker import Marker, digest, read_marker, same_login, unstamp
from indexer.threads import Comment, Post, Thread, ThreadRef
from knowledge.diagnosis.results import Outcome

# Our reaction: on a command "this has run", on a thread "this has had its comment".
DONE = "eyes"


class OurComment(NamedTuple):
    comment: Comment
    marker: Marker

    @property
    def was_corrected(self) -> bool:
        """Whether a diagnosis holds a maintainer's words in place of ours."""
        return self.marker.text != digest(unstamp(self.comment.body))

    def says(self, text: str) -> bool:
        return text.split() == unstamp(self.comment.body).split()


class Settled(NamedTuple):
    """What the last diagnosis of a thread came to, where that left no trace on GitHub."""

    under: Hashable  # `Situation.inputs`
    reason: str | None  # why it called for no comment
    labelled: bool  # the thread's labels were seen to


class Remark(NamedTuple):
    """A person's comment."""

    comment: Comment
    said: Said

    @property
    def was_edited(self) -> bool:
        """Then it is no command: others can edit a maintainer's comment, and an old remark must not become one."""
        created, updated = self.comment.created_at, self.comment.updated_at
        return bool(created and updated and updated > created)


@dataclass(frozen=True)
class Conversation:
    """A thread's comments, sorted by who wrote them."""

    thread: Thread
    login: str  # ours
    ours: tuple[OurComment, ...]
    doubles: tuple[Comment, ...]  # second copies of ours: GitHub may store a comment well after answering 502
    remarks: tuple[Remark, ...]

    @classmethod
    def of(cls, thread: Thread, login: str) -> "Conversation":
        """Other bots' comments are left out."""
        ours, remarks = [], []
        for comment in thread.comments:
            if marker := read_marker(comment, login):
                ours.append(OurComment(comment, marker))
            elif comment.user and not comment.user.is_bot:
                remarks.append(Remark(comment, parse(comment.body)))
        doubles = _doubles(ours)
        return cls(thread, login, tuple(own for own in ours if own.comment not in doubles), doubles, tuple(remarks))

    @cached_property
    def answers(self) -> list[Comment]:
        """What the reporter has added. Other people's environments are not the reporter's."""
        return [comment for comment, said in self.remarks if said.prose and self.by_reporter(comment)]

    @cached_property
    def diagnosis(self) -> OurComment | None:
        """The comment that is edited in place: the latest diagnosis, whether asked for or not."""
        return next((own for own in reversed(self.ours) if own.marker.kind == "diagnosis"), None)

    @property
    def followed_up(self) -> bool:
        return any(own.marker.kind == "follow-up" or own.marker.followed_up for own in self.ours)

    @cached_property
    def read(self) -> str:
        """Changes when the reporter's words do."""
        return digest(self.thread.title, self.thread.body, *(answer.body for answer in self.answers))

    def only_grew_since(self, read: str) -> bool:
        """Whether the reporter's words of that digest all still stand."""
        words = [self.thread.title, self.thread.body, *(answer.body for answer in self.answers)]
        return any(digest(*words[:count]) == read for count in range(2, len(words) + 1))

    @cached_property
    def _places(self) -> dict[int | None, int]:
        return {comment.id: place for place, comment in enumerate(self.thread.comments)}

    def by_reporter(self, post: Post) -> bool:
        return same_login(post.author, self.thread.author)

    def is_after(self, later: Comment, earlier: Comment) -> bool:
        return self._places[later.id] > self._places[earlier.id]

    def answer_to(self, command_key: str) -> OurComment | None:
        return next((own for own in self.ours if command_key in (own.marker.command, own.marker.approved)), None)


def _doubles(ours: list[OurComment]) -> tuple[Comment, ...]:
    """A thread has one unasked diagnosis, one follow-up and one answer to each command.

    The copy that stays is one that a maintainer has touched, or else the first.
    """
    copies: dict[tuple[str, str | None], list[OurComment]] = {}
    for own in ours:
        if own.marker.command or own.marker.kind != "other":
            copies.setdefault((own.marker.kind, own.marker.command), []).append(own)
    ranked = (sorted(alike, key=lambda own: not own.was_corrected) for alike in copies.values())
    return tuple(own.comment for alike in ranked for own in alike[1:])


@dataclass(frozen=True, kw_only=True)
class Situation:
    talk: Conversation
    config: RepositoryConfig
    now: datetime
    new_since: datetime  # threads opened before this are the backlog
    maintainers: frozenset[str] = frozenset()  # of the logins that were looked up, those with write access
    acknowledged: frozenset[int | None] = frozenset()  # IDs of the comments that carry our reaction
    replied: bool = False  # the thread itself carries it
    history: tuple[Entry, ...] = ()  # the journal on this thread, newest first; the Action starts with none
    verdicts: dict[str, Outcome] = field(default_factory=dict)
    draft: Draft | None = None
    rejected: frozenset[str] = frozenset()  # the fixes that a maintainer has turned down here
    opening_edited: bool = False  # asked only where an approval turns on it
    labellers: dict[str, str] = field(default_factory=dict)  # who put each label on; read only before changing one
    settled: Settled | None = None  # if nothing has changed since
    capped: bool = False  # the repository has had its automatic replies for this hour

    @property
    def thread(self) -> Thread:
        return self.talk.thread

    @property
    def verdicts_digest(self) -> str:
        """Empty until a probe has decided something."""
        decided = (f"{cause} {outcome}" for cause, outcome in self.verdicts.items() if outcome != "inconclusive")
        return digest(*sorted(decided))

    @cached_property
    def basis(self) -> str:
        """Changes when what a diagnosis is made from does."""
        return digest(self.talk.read, self.verdicts_digest, repr(self.config.fix_files))

    @property
    def inputs(self) -> Hashable:
        """Changes when a new diagnosis could lead to something else."""
        return self.basis, repr(self.config), self.rejected, self.draft and (self.draft.state, self.draft.version)

    @property
    def open_draft(self) -> Draft | None:
        return self.draft if self.draft and self.draft.state != "rejected" else None

    @property
    def draft_is_current(self) -> bool:
        """Similar threads that came later are no reason to rewrite what a maintainer may be reading."""
        return self.draft is not None and self.draft.basis == self.basis

    @cached_property
    def commanding(self) -> list[Remark]:
        """The maintainers' comments that hold commands, whether they have run or not."""
        return [remark for remark in self.talk.remarks if remark.said.commands and self.by_maintainer(remark.comment)]

    def entries_for(self, command: Comment) -> list[Entry]:
        return [entry for entry in self.history if points_at(entry.url, command) and not entry.automatic]

    def has_label(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.thread.labels)

    def by_maintainer(self, post: Post) -> bool:
        return post.author in self.maintainers

    def is_old(self, post: Post) -> bool:
        return post.created_at is None or self.now - post.created_at > timedelta(days=self.config.file.max_age_days)

    @property
    def about(self) -> dict[str, object]:
        return about(self.thread, self.now)

    @property
    def ref(self) -> ThreadRef:
        return ThreadRef.model_validate(self.about)

    def entry(self, **fields: object) -> Entry:
        return Entry.model_validate(self.about | fields)


def about(thread: Thread, now: datetime) -> dict[str, object]:
    """The fields by which an entry, a draft or feedback names a thread."""
    named = thread.model_dump(include={"repository", "number", "kind", "private", "title"})
    return {"at": now, "url": thread.html_url or "", **named}


def points_at(link: str, comment: Comment) -> bool:
    """A comment's anchor is unique on all of GitHub, and outlasts a repository's renaming."""
    anchor = link.partition("#")[2]
    return bool(anchor) and anchor == urlsplit(comment.html_url or "").fragment
