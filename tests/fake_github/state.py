"""What the fake GitHub holds, and the things that people do to it. Tests may also set any field directly."""

import itertools
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from indexer.threads import ThreadRef

next_id = itertools.count(1001).__next__


def now():
    return datetime.now(UTC).replace(microsecond=0)


def stamp(time):
    return time and f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def user(login):
    """In REST's shape. None is a deleted account."""
    login = login or "ghost"
    return {"login": login, "id": zlib.crc32(login.encode()), "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass(eq=False, kw_only=True)
class Post:
    body: str | None
    author: str | None
    association: str
    created_at: datetime
    updated_at: datetime
    id: int = field(default_factory=next_id)
    reactions: list = field(default_factory=list)  # of (login, content)
    deleted: bool = False

    @property
    def node_id(self):
        return f"N_{self.id}"

    def react(self, content, by="bystander"):
        if (by, content) not in self.reactions:
            self.reactions.append((by, content))

    def count(self, content):
        return sum(given == content for _, given in self.reactions)

    @property
    def bot_reactions(self):
        return {content for login, content in self.reactions if login in self.repo.github.BOT_LOGINS}


@dataclass(eq=False, kw_only=True)
class Comment(Post):
    thread: "Thread" = field(repr=False)
    reply_to: "Comment | None" = None

    @property
    def repo(self):
        return self.thread.repo

    @property
    def url(self):
        return f"{self.thread.url}#{'discussion' if self.thread.kind == 'discussion' else 'issue'}comment-{self.id}"

    def edit(self, body, at=None):
        self.body = body
        self.thread.updated_at = self.updated_at = at or now()

    def delete(self):
        self.deleted = True
        self.thread.comments.remove(self)
        self.thread.updated_at = now()


@dataclass(eq=False, kw_only=True)
class Thread(Post):
    repo: "Repo" = field(repr=False)
    kind: str  # issue, pull or discussion
    number: int
    title: str
    labels: list = field(default_factory=list)
    labellings: list = field(default_factory=list)  # of (login, label), for each that was put on through the API
    comments: list = field(default_factory=list, repr=False)
    locked: bool = False
    closed_at: datetime | None = None
    state_reason: str | None = None
    fixed_by: "Thread | None" = None
    by_commit: bool = False  # closed by a commit of `fixed_by`, and not by merging it
    duplicate_of: "Thread | None" = None
    answer: Comment | None = None
    merged_at: datetime | None = None
    milestone: str | None = None
    edited_at: datetime | None = None  # of its body
    retitled: bool = False

    @property
    def url(self):
        folder = {"issue": "issues", "pull": "pull", "discussion": "discussions"}[self.kind]
        return f"{self.repo.url}/{folder}/{self.number}"

    @property
    def ref(self):
        kind = "discussion" if self.kind == "discussion" else "issue"
        return ThreadRef(repository=self.repo.name, number=self.number, kind=kind)

    @property
    def bot_comments(self):
        return [comment for comment in self.comments if comment.author in self.repo.github.BOT_LOGINS]

    def comment(self, body, author="maintainer", *, reply_to=None, at=None, association=None):
        comment = Comment(thread=self, reply_to=reply_to, **self.repo.post(body, author, at, association))
        self.repo.github.nodes[comment.node_id] = comment
        self.comments.append(comment)
        self.updated_at = comment.created_at
        return comment

    def edit(self, at=None, **changes):
        """Change fields, such as title, body, labels, locked or answer, and with them the time of the last change."""
        for name, value in changes.items():
            getattr(self, name)
            setattr(self, name, value)
        self.updated_at = at or now()
        self.edited_at = self.updated_at if "body" in changes else self.edited_at
        self.retitled |= "title" in changes

    def close(self, reason="completed", *, fixed_by=None, duplicate_of=None, at=None):
        reason = "duplicate" if duplicate_of else reason
        self.edit(at, closed_at=at or now(), state_reason=reason, fixed_by=fixed_by, duplicate_of=duplicate_of)

    def reopen(self):
        self.edit(closed_at=None, state_reason="reopened")

    def transfer(self, repo):
        """The old address then redirects here."""
        self.edit(repo=repo, number=repo.next_number())
        repo.threads[self.number] = self

    def delete(self):
        self.deleted = True


@dataclass(eq=False)
class Repo:
    github: object = field(repr=False)
    name: str
    private: bool = False
    installed: bool = True  # whether the App is
    has_issues: bool = True
    has_discussions: bool = True
    archived: bool = False
    default_branch: str = "main"
    created_at: datetime = datetime(2015, 1, 1, tzinfo=UTC)
    pushed_at: datetime = datetime(2015, 1, 1, tzinfo=UTC)
    checkout: Path | None = None  # a git repository, bare or not
    size: int = 100  # in kB
    id: int = field(default_factory=next_id)
    former_names: list = field(default_factory=list)
    files: dict = field(default_factory=dict)  # path: text or bytes
    roles: dict = field(default_factory=lambda: {"maintainer": "write"})  # login: admin, maintain, write, triage, read
    labels: set = field(default_factory=set)
    threads: dict = field(default_factory=dict, repr=False)  # by number, deleted and transferred ones too

    def __post_init__(self):
        self.next_number = itertools.count(1).__next__

    @property
    def owner(self):
        return self.name.split("/")[0]

    @property
    def url(self):
        return f"{self.github.url}/{self.name}"

    @property
    def clone_url(self):
        return f"{self.url}.git"

    @property
    def api_url(self):
        return f"{self.github.api_url}/repos/{self.name}"

    @property
    def installation_id(self):
        """One for each owner."""
        return user(self.owner)["id"]

    def listed(self, *kinds):
        threads = list(self.threads.values())
        return [thread for thread in threads if thread.kind in kinds and thread.repo is self and not thread.deleted]

    def post(self, body, author, at, association):
        association = association or ("COLLABORATOR" if author in self.roles else "NONE")
        at = at or now()
        return {"body": body, "author": author, "association": association, "created_at": at, "updated_at": at}

    def issue(self, title="A report", body="", author="reporter", *, at=None, association=None, kind="issue", **more):
        post = self.post(body, author, at, association)
        more["labels"] = list(more.get("labels", ()))
        thread = Thread(repo=self, kind=kind, number=self.next_number(), title=title, **post, **more)
        self.threads[thread.number] = self.github.nodes[thread.node_id] = thread
        self.labels.update(thread.labels)
        return thread

    def discussion(self, *arguments, **more):
        return self.issue(*arguments, kind="discussion", **more)

    def pull(self, *arguments, **more):
        return self.issue(*arguments, kind="pull", **more)

    def rename(self, name):
        self.former_names.append(self.name)
        self.name = name

    def delete(self):
        self.github.repos.remove(self)
        for thread in self.listed("issue", "pull", "discussion"):
            thread.delete()
