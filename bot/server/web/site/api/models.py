"""What the API takes and gives. These are kept apart from the stored models, so that nothing is published by chance."""

from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field

from indexer.cases import Basis, Case, Resolution
from indexer.search.fixes import FixMatch
from indexer.threads import ThreadKind
from knowledge.base import Frozen
from knowledge.catalogue.advice import Advice, advice
from knowledge.catalogue.fixes import Fix
from knowledge.catalogue.steps import Step
from knowledge.report import EnvironmentKey

MAX_OFFSET = 1000  # nobody reads further, and a deep page costs as much as all those before it
MAX_LIMIT = 50

# No control characters: PostgreSQL refuses NUL.
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]
PythonVersion = Annotated[str, Field(pattern=r"^([0-9]\.[0-9]{1,2}(\.[0-9]{1,2})?)?$")]


class ErrorDetail(Frozen):
    code: str = Field(description="Stable, such as `invalid-request`, `not-found`, `too-large` or `rate-limited`.")
    message: str


class ErrorResponse(Frozen):
    """The shape of every error."""

    error: ErrorDetail


class Nothing(Frozen):
    pass


class ById(Frozen):
    id: Name = Field(min_length=1, description="The `id` of a search result, a case or a known fix.")


class Listing(Frozen):
    repository: Name = Field("", description="Only cases of this OWNER/REPO.")
    solved: bool = Field(False, description="Only cases with a recorded fix.")
    limit: int = Field(10, ge=1, le=MAX_LIMIT, description="How many to return.")
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="How many to skip.")


class CaseListing(Listing):
    error: Name = Field("", description="Only cases with this error code.")
    offset: int = Field(0, ge=0, le=10**9, description="How many to skip.")


class SearchRequest(Listing):
    q: str = Field("", description="Words, an error code or number, or a whole log. Always plain text.")
    gpu: Name = Field("", description="Only cases on this GPU.")
    cuda: Name = Field("", description="Only cases with this CUDA version.")
    framework: Name = Field("", description="Only cases with this framework: torch, tensorflow or jax.")


class RecommendRequest(Frozen):
    gpu: Name = Field(min_length=1, description="Its name, such as RTX 4090, a100 or RX 7900 XTX.")
    driver: Name = Field("", description="NVIDIA's driver version, such as 550.54.")
    os: Literal["linux", "windows", "wsl", "macos"] = Field("linux", description="The operating system.")
    python: PythonVersion = Field("", description="Such as 3.12.")
    framework: Literal["torch", "tensorflow", "jax", "onnxruntime", "cupy"] = Field(
        "torch", description="What to install."
    )
    processor: Literal["", "x86_64", "aarch64"] = Field("", description="By default, what the GPU is sold with.")


class DiagnoseRequest(Frozen):
    """A report. Other keys are ignored, so an issue from GitHub's API can be sent as it is."""

    title: str | None = None
    body: str | None = None
    project: Name = Field("", description="OWNER/REPO of the project that it is about, if several are stored.")


class PublicResolution(Frozen):
    url: str
    excerpt: str | None = Field(description="Markdown from a stranger, not sanitised. Null if it is unsafe to repeat.")
    basis: Basis
    guess: bool = Field(description="Neither the reporter nor a maintainer confirmed that it worked.")
    author: str | None
    role: str | None
    date: AwareDatetime | None
    release: str | None

    @classmethod
    def of(cls, resolution: Resolution) -> Self:
        excerpt = resolution.excerpt if resolution.quotable else None
        return cls(**resolution.model_dump() | {"excerpt": excerpt, "guess": resolution.is_guess})


class CaseSummary(Frozen):
    id: str
    kind: ThreadKind | Literal["fix"]
    title: str
    url: str = Field(description="The thread; for a known fix, its page on this site.")
    repository: str
    number: int | None
    state: Literal["open", "closed"] | None
    created_at: AwareDatetime | None
    environment: dict[EnvironmentKey, tuple[str, ...]]
    errors: tuple[str, ...]
    resolution: PublicResolution | None

    @classmethod
    def of(cls, case: Case, **more: object) -> Self:
        return cls(**dict(case) | {"resolution": case.resolution and PublicResolution.of(case.resolution)} | more)


class CaseDetail(CaseSummary):
    problem: str = Field(description="The report's Markdown: redacted, not sanitised.")
    verdict: str | None = Field(description="The last probe's verdict, in Markdown.")


class SearchResult(CaseSummary):
    score: float = Field(description="From 0 to 1.")
    reasons: tuple[str, ...]

    @classmethod
    def of_fix(cls, match: FixMatch, url: str) -> Self:
        fix = match.fix
        case = Case(id=fix.name, kind="fix", title=fix.title, problem="", url=url, errors=fix.error_codes)
        return cls.of(case, score=match.score, reasons=(match.reason,))


class SearchResponse(Frozen):
    results: tuple[SearchResult, ...] = Field(description="The cases. With no filter, the known fixes lead them.")
    fixes: tuple[SearchResult, ...] = Field(description="The known fixes, whatever the filters.")
    next_offset: int | None = Field(description="Null on the last page.")


class CasesResponse(Frozen):
    cases: tuple[CaseSummary, ...]
    next_offset: int | None = Field(description="Null on the last page.")


class KnownFix(Frozen):
    id: str
    cause: str
    title: str
    summary: str
    description: str
    error_codes: tuple[str, ...]
    steps: tuple[Step, ...] = Field(description="Those that print no fact. `advice` has all, with their cases.")
    advice: tuple[Advice, ...]
    sources: tuple[str, ...]

    @classmethod
    def of(cls, fix: Fix) -> Self:
        steps = tuple(step for remedy in fix.steps if (step := remedy.fitted({})))
        derived = {"error_codes": fix.error_codes, "steps": steps, "advice": advice(fix)}
        return cls(**dict(fix) | derived, id=fix.name)


class FixesResponse(Frozen):
    fixes: tuple[KnownFix, ...]
