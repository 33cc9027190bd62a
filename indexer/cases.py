"""What the index holds and returns: a problem with its resolution."""

from typing import Literal, NamedTuple

from pydantic import AwareDatetime

from indexer.threads import ThreadKind
from knowledge.base import Frozen
from knowledge.report import Crash, EnvironmentKey

# On real trackers one new thread in twenty has a case this close, which is its problem four times in five.
DEFAULT_CUTOFF = 0.75

Basis = Literal["marked", "accepted", "pull-request", "confirmed", "self-solved", "inferred", "duplicate", "document"]
Role = Literal["maintainer", "reporter", "contributor", "user"]


class Resolution(Frozen):
    """What fixed a thread. `excerpt` is a stranger's Markdown: redacted, but not made safe."""

    url: str
    excerpt: str
    comment_index: int | None = None  # None for a fix from a pull request, a duplicate or a document
    basis: Basis = "inferred"
    author: str | None = None
    role: Role | None = None
    date: AwareDatetime | None = None
    release: str | None = None  # the project's first release with the fix
    change: str | None = None  # the address of the pull request or commit that the comment names as the fix
    guessed: bool = False  # only a passer-by confirmed it or, for a duplicate, its original's fix is a guess
    unreleased: bool = False  # GitHub was just asked, and has published no release since that change was merged
    quotable: bool = True  # False for unendorsed advice to download or run something: link it, never quote it

    @property
    def is_guess(self) -> bool:
        """Whether it only reads like a fix: no reporter, maintainer or merged change confirms it."""
        announced = self.role == "maintainer" and bool(self.release or self.change)
        return self.guessed or (self.basis == "inferred" and not announced)

    def inherited(self) -> "Resolution":
        """As the fix of a duplicate of its thread."""
        return self.model_copy(update={"basis": "duplicate", "comment_index": None, "guessed": self.is_guess})


class Case(Frozen):
    id: str  # stable, and safe in a URL path; for a known fix, its catalogue name
    kind: ThreadKind | Literal["fix"]
    title: str
    problem: str  # the redacted body
    url: str = ""
    repository: str = ""
    private: bool = False
    number: int | None = None
    state: Literal["open", "closed"] | None = None
    created_at: AwareDatetime | None = None
    active_at: AwareDatetime | None = None  # when it was filed, last commented on or closed
    author: str | None = None
    abandoned: bool = False  # closed as stale, or with no answer
    environment: dict[EnvironmentKey, tuple[str, ...]] = {}
    errors: tuple[str, ...] = ()
    crash: Crash | None = None
    version: str | None = None  # of the project, as the reporter ran it
    resolution: Resolution | None = None
    verdict: str | None = None  # the last probe's verdict, in Markdown

    @property
    def is_solved(self) -> bool:
        return self.resolution is not None and not self.resolution.is_guess


class Scope(Frozen):
    """Which cases a reader may see. The default is every public one."""

    repositories: frozenset[str] | None = None  # None: any
    private_of: str | None = None  # the one repository whose private cases are included
    all_private: bool = False  # for the operator's own command line


class Query(Frozen):
    title: str = ""
    body: str = ""
    repository: str | None = None  # where it was filed: selects template lines, and limits nothing
    created_at: AwareDatetime | None = None
    before: int | None = None  # only threads numbered below this
    as_of: AwareDatetime | None = None  # the threads, their comments, states and fixes as they stood then
    exclude_url: str | None = None  # the thread itself
    scope: Scope = Scope()
    include_fixes: bool = False
    solved_only: bool = False  # with a fix that is confirmed
    gpu: str | None = None
    cuda: str | None = None
    framework: str | None = None
    related_only: bool = False  # for a search box: reads a bare error number, and leaves out unrelated cases
    limit: int = 10
    offset: int = 0


class Match(Frozen):
    case: Case
    score: float  # 0 to 1, best first; comparable between queries, so that a cutoff means something
    reasons: tuple[str, ...] = ()  # plain text
    same_crash: bool = False  # it has the query's error at the same place, or the query's distinctive message
    by_message: bool = False  # it is the message alone that they share
    doubted: bool = False  # the error at that place has several causes, and the two reports share too little else


class Facet(NamedTuple):
    value: str
    cases: int


class Facets(Frozen):
    """The values of each search filter that a scope has, commonest first."""

    repositories: tuple[Facet, ...] = ()
    gpus: tuple[Facet, ...] = ()
    cuda: tuple[Facet, ...] = ()  # major.minor
    frameworks: tuple[Facet, ...] = ()  # torch, tensorflow or jax


class Changes(Frozen):
    """What indexing did. A forgotten thread, or an older copy of a stored one, counts as unchanged."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(**{name: count + getattr(other, name) for name, count in self})
