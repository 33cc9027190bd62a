"""What a report says, as typed facts that each point at the line they were read from."""

from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from knowledge.base import Frozen

EnvironmentKey = Literal[
    "gpu", "driver", "driver_cuda", "cuda", "cudnn", "nccl", "python", "torch", "tensorflow", "jax", "rocm", "gfx", "os"
]
DetailKey = Literal[
    "gpu_count",
    "gpu_memory",  # MiB
    "free_memory",  # MiB
    "compute_capability",  # "8.6", where the report states it
    "built_for",  # the build's own list of targets: "sm_80 sm_86 compute_90"
    "compiler",  # kind: gcc, clang or msvc
    "container",  # the image, or "docker" and the like
    "variable",  # kind: its name
    "flag",  # kind: its name, with the dashes
    "project_version",
    "platform",  # amd, apple, intel, tpu or cpu: the reporter runs on something other than NVIDIA
    "screenshot",
    "traceback",
    "reproducer",
    "probe",  # from pasted probe output; kind: the check's name; value: its outcome
]


class Fact(Frozen):
    value: str
    evidence: str
    # For `cuda`: toolkit, runtime, build, or None when unsaid. For `torch`: the wheel variant (cu118, cpu).
    kind: str | None = None


class Error(Frozen):
    """One distinct failure, however often it was printed."""

    code: str  # the library's symbol, "Xid 79", or a kebab-case name for a framework's own message
    evidence: str
    library: str
    count: int = 1


class Contrast(Frozen):
    """A set-up that the reporter says works, or fails."""

    works: bool
    key: str
    value: str
    evidence: str


CrashKind = Literal["abort", "exception", "framework"]  # the last is an exception that only a framework's frames place


class Crash(Frozen):
    """The first real error or assertion in a log: no wrapper around another, and no consequence of one."""

    message: str
    frame: str | None = None  # the top one in the project, as "FILE in FUNCTION" or either alone
    fingerprint: str | None = None  # equal for two reports of one crash; None where it could be any of many
    # How it was raised, which says how much an equal fingerprint proves. It is neither stored nor printed.
    kind: SkipJsonSchema[CrashKind] = Field("exception", exclude=True)


class Frame(Frozen):
    """A line of a traceback or a backtrace."""

    file: str  # as printed, with forward slashes; empty where a backtrace names only the function
    line: int | None = None
    function: str | None = None


class Report(Frozen):
    title: str
    text: str  # title, body and follow-ups: normalised, redacted, without HTML comments and template examples
    project: str | None = None  # the repository or package that it was filed against
    environment: dict[EnvironmentKey, tuple[Fact, ...]] = {}  # most trusted first; an unstated key is left out
    details: dict[DetailKey, tuple[Fact, ...]] = {}
    errors: tuple[Error, ...] = ()  # in order of first appearance
    warnings: tuple[Error, ...] = ()  # known to be harmless
    contrasts: tuple[Contrast, ...] = ()
    crash: Crash | None = None
    frames: tuple[Frame, ...] = ()  # those that lead to the crash, outermost first
    packages: dict[str, Fact] = {}  # each whose version is stated, by normalised name

    def first(self, key: EnvironmentKey) -> str | None:
        """The most trusted value of an environment key."""
        facts = self.environment.get(key)
        return facts[0].value if facts else None

    def detail(self, key: DetailKey, kind: str | None = None) -> str | None:
        """The most trusted value of a detail, or of one kind of it."""
        return next((fact.value for fact in self.details.get(key, ()) if kind in (None, fact.kind)), None)
