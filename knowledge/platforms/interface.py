"""What the rest of the program may ask of a vendor's platform."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.base import Frozen
from knowledge.platforms.builds import PACKAGES, Build, platform_data
from knowledge.platforms.compatibility import Device, Finding, Setup
from knowledge.report import EnvironmentKey, Report


class DriverRange(Frozen):
    """The first and the last driver branch that run a GPU. None: no limit is known."""

    minimum: str | None = None
    maximum: str | None = None

    @property
    def wording(self) -> str | None:
        if self.maximum:
            return f"drivers {self.minimum or 'up'} to {self.maximum}"
        return f"driver {self.minimum} or newer" if self.minimum else None


@dataclass(frozen=True)
class Fit:
    """How a build runs on a machine."""

    complete: bool = True  # the driver and the build's compiler both know everything that the other needs
    environment: str = ""  # NAME=VALUE, where it runs only with an override
    pins: tuple[str, ...] = ()  # requirements that keep pip from taking a library that has dropped the GPU
    note: str = ""


class Platform(ABC):
    """Words and commands come from `data/NAME/platform.toml`, and builds from `builds.tsv` beside it."""

    def __init__(self, name: str) -> None:
        data = platform_data(name)
        self.name = name
        self.title: str = data["title"]
        self.default: bool = data.get("default", False)
        self.toolkit_key: EnvironmentKey = data["toolkit_key"]
        self.toolkit_title: str = data["toolkit_title"]
        self.torch_variant: str = data["torch_variant"]
        self.common_targets: list[str] = data["common_targets"]
        self.sources: dict[str, str] = data["sources"]
        facts = data.get("facts", {})
        self.fact_names: dict[str, tuple[str, ...]] = dict.fromkeys(facts.get("texts", ()), ())
        self.fact_names |= {name: tuple(values) for name, values in facts.get("choices", {}).items()}
        self._commands: dict[str, dict[str, str]] = data["ask"]

    def ask(self, fact: str, os: str | None = None) -> str | None:
        """The command that prints `gpu`, `driver`, `memory` or `toolkit`; the last also goes by its environment key."""
        commands = self._commands.get("toolkit" if fact == self.toolkit_key else fact, {})
        return commands.get(os or "linux", commands.get("linux"))

    def build_name(self, package: str | None, version: str | None, runtime: str | None) -> str:
        if not (package and version):
            return f"this {PACKAGES[package]} build" if package else "this build"
        return f"{PACKAGES[package]} {version}" + (f" for {self.toolkit_title} {runtime}" if runtime else "")

    def installed_name(self, setup: Setup) -> str:
        """Only PyTorch's runtime is part of what was installed; the others' may be the system's."""
        return self.build_name(setup.package, setup.version, setup.runtime if setup.package == "torch" else None)

    @abstractmethod
    def devices(self) -> tuple[Device, ...]:
        """Every GPU in the table."""

    @abstractmethod
    def find_device(self, text: str) -> Device | None:
        """The first GPU named in a short text."""

    @abstractmethod
    def read(self, report: Report, setup: Setup) -> Setup:
        """Add what a report says in this platform's own terms: target, driver, runtime and toolkit."""

    @abstractmethod
    def findings(self, setup: Setup) -> Iterator[Finding]:
        """The result of each rule that has the facts it needs."""

    @abstractmethod
    def facts(self, setup: Setup) -> dict[str, str | None]:
        """What fix files may test and print, besides the findings and the installs."""

    @abstractmethod
    def fit(self, setup: Setup, build: Build) -> Fit | None:
        """None unless the build runs on this GPU, driver and system. What is not stated is no obstacle."""

    @abstractmethod
    def without_builds(self, setup: Setup) -> str:
        """What to do when no listed build runs on the GPU, whatever else changes."""

    def target_named(self, text: str) -> str | None:
        """A GPU's target, from the way in which its driver reports it."""
        return text if any(device.target == text for device in self.devices()) else None

    def coverage(self, target: str, built: Sequence[str], package: str | None) -> str:
        """The result of the `kernels` rule for the list of targets that an installed package gives."""
        return "ok" if target in built else "too-new"

    def distance(self, target: str, other: str) -> tuple[int, ...]:
        """How unlike two targets are; it is good only for sorting."""
        architectures = {device.architecture for device in self.devices() if device.target in (target, other)}
        return len(architectures), target != other

    def with_driver(self, setup: Setup, text: str) -> tuple[Setup, str | None]:
        """Take a driver's version as people type it, with a remark if it was not one. By default no build minds it."""
        return setup, None

    def driver_range(self, setup: Setup) -> DriverRange:
        return DriverRange()

    def oldest_driver(self, setup: Setup, build: Build) -> str | None:
        """The oldest driver with which the build runs on the GPU."""
        return None

    def needs_recent_driver(self, build: Build) -> bool:
        """Whether many machines' drivers are still too old for the build."""
        return False
