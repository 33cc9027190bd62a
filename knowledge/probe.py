"""What the probe script prints. Anyone can paste it, so every field is bounded."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, StringConstraints

from knowledge.base import Frozen

CheckName = Literal[
    "driver",
    "permissions",
    "devices",
    "kernel",
    "libraries",
    "processes",
    "shm",
    "frameworks",
    "matmul",
    "convolution",
    "all-reduce",
    "stream-memops",
]
Framework = Literal["torch", "tensorflow", "jax"]
# A warning is a finding that often causes failures but is none itself, such as a small /dev/shm.
Status = Literal["passed", "warning", "failed", "crashed", "timeout", "skipped"]
Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]{0,79}$")]
Version = Annotated[str, StringConstraints(pattern=r"^[0-9][A-Za-z0-9_.+-]{0,59}$")]
Line = Annotated[str, StringConstraints(max_length=1000)]


class Device(Frozen):
    name: Annotated[str, StringConstraints(min_length=1, max_length=256)]
    capability: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,2}\.[0-9]$")] | None = None  # NVIDIA's
    gfx: Annotated[str, StringConstraints(pattern=r"^gfx[0-9a-f]{3,4}$")] | None = None  # AMD's
    total_mib: NonNegativeInt
    free_mib: NonNegativeInt | None = None  # unknown where no context could be made
    attributes: Annotated[dict[Word, int], Field(max_length=50)] = {}


class Library(Frozen):
    file: Word  # after following links, so that it shows the full version
    folder: Line


class Check(Frozen):
    """One check's result. Each check fills only the fields that it measures."""

    check: Word
    status: Status
    framework: Framework | None = None
    detail: Line = ""
    version: Version | None = None  # of the driver or the framework
    cuda: Version | None = None  # the newest that the driver supports, or the one the framework was built with
    hip: Version | None = None  # of the runtime that was loaded, or that the framework was built with
    cudnn: Version | None = None
    nccl: Version | None = None
    targets: Annotated[tuple[Word, ...], Field(max_length=50)] = ()
    devices: Annotated[tuple[Device, ...], Field(max_length=64)] = ()
    libraries: Annotated[tuple[Library, ...], Field(max_length=200)] = ()
    packages: Annotated[dict[Word, Version], Field(max_length=200)] = {}
    held_mib: Annotated[tuple[NonNegativeInt, ...], Field(max_length=200)] = ()  # by each other process
    total_mib: NonNegativeInt | None = None
    free_mib: NonNegativeInt | None = None
    symbols: Annotated[dict[Word, Word], Field(max_length=10)] = {}  # what each driver function returned

    @property
    def broke(self) -> bool:
        return self.status in ("failed", "crashed", "timeout")

    @property
    def label(self) -> str:
        return f"{self.check} ({self.framework})" if self.framework else self.check

    def findings(self) -> list[str]:
        """What it measured, in plain text."""
        versions = {"version": self.version, "CUDA": self.cuda, "HIP": self.hip, "cuDNN": self.cudnn, "NCCL": self.nccl}
        lines = [
            self.detail,
            ", ".join(f"{name} {version}" for name, version in versions.items() if version),
            f"built for {' '.join(self.targets)}" if self.targets else "",
            *(f"{device.name}, {_target(device)}, {_memory(device)}" for device in self.devices),
            *(f"{library.folder}/{library.file}" for library in self.libraries),
            f"{len(self.held_mib)} other processes hold {sum(self.held_mib)} MiB" if self.held_mib else "",
            _memory(self) if self.total_mib is not None else "",
        ]
        return [line for line in lines if line]


def _target(device: Device) -> str:
    return f"capability {device.capability}" if device.capability else device.gfx or "an unknown target"


def _memory(of: Device | Check) -> str:
    return f"{of.total_mib} MiB" if of.free_mib is None else f"{of.free_mib} of {of.total_mib} MiB free"


class System(Frozen):
    os: Word
    python: Version
    platform: Word | None = None  # whose GPUs were tested
    container: bool = False
    variables: Annotated[dict[Word, Line], Field(max_length=50)] = {}


class ProbeResult(Frozen):
    """Later versions may add fields; `gpu_triage_probe` changes only when one changes its meaning."""

    gpu_triage_probe: Literal[1]
    system: System
    checks: Annotated[tuple[Check, ...], Field(max_length=100)]

    def find(self, name: str, framework: str | None = None) -> Check | None:
        return next((c for c in self.checks if c.check == name and framework in (None, c.framework)), None)

    @property
    def devices(self) -> tuple[Device, ...]:
        found = self.find("devices")
        return found.devices if found else ()
