"""What should I install? The solver's answer for a machine that someone typed in."""

import re
from dataclasses import replace

from knowledge.base import Frozen, UserError
from knowledge.platforms import identify, platforms
from knowledge.platforms.builds import PACKAGES, builds, dotted, find_builds, numbers, release, wheels
from knowledge.platforms.compatibility import Finding, Setup
from knowledge.platforms.installs import install_command, install_name, install_note
from knowledge.platforms.interface import DriverRange, Platform
from knowledge.platforms.solver import Choice, solve

OS_WORDS = {
    "wsl": "wsl",
    "macos": r"mac|darwin|os ?x",
    "windows": r"\bwin",
    "linux": r"linux|ubuntu|debian|fedora|rhel|red ?hat|centos|rocky|suse|\barch\b|mint",
}
PACKAGE_NICKNAMES = {"pytorch": "torch", "tf": "tensorflow", "onnxruntimegpu": "onnxruntime", "onnx": "onnxruntime"}
PROCESSORS = {"x86_64": "x86_64", "amd64": "x86_64", "x64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


class RecommendedBuild(Frozen):
    version: str  # major and minor
    variant: str
    runtime: str  # the CUDA or ROCm that it was built with
    command: str
    name: str
    release: str  # the version that the command pins
    driver: str | None  # the oldest that runs it on this GPU
    environment: str | None  # NAME=VALUE, where it runs only with an override
    note: str | None  # what it needs besides the command


class Recommendation(Frozen):
    gpu: str | None = None  # as the tables name it
    target: str | None = None
    toolkit: str | None = None  # CUDA or ROCm
    builds: tuple[RecommendedBuild, ...] = ()  # newest first
    driver: DriverRange = DriverRange()
    problem: str | None = None  # what to change when there is no build; beside builds, how a value was understood


class TypedMachine:
    """Raises UserError for a system, Python, framework or processor that is none."""

    def __init__(
        self,
        gpu: str = "",
        *,
        driver: str = "",
        os: str = "",
        python: str = "",
        framework: str = "",
        processor: str = "",
    ) -> None:
        self.platform, device = identify(gpu)
        self.unknown_gpu = bool(gpu.strip()) and not (device and device.target)
        self.setup = Setup(
            platform=self.platform.name,
            gpu=device,
            target=device.target if device else None,
            os=_os(os),
            processor=_processor(processor) or (device.processor if device else None),
            python=_python(python),
            package=_package(framework),
        )
        self.remark: str | None = None
        if driver.strip():
            self.setup, self.remark = self.platform.with_driver(self.setup, driver)

    def recommend(self) -> Recommendation:
        platform, setup = self.platform, self.setup
        if self.unknown_gpu and setup.gpu:
            return Recommendation(gpu=setup.gpu.name, problem=f"The {setup.gpu.name} was sold with several chips.")
        if not setup.gpu:
            return Recommendation(problem="This GPU is not in the tables. Name it as in RTX 4090, H100 or RX 7900 XTX.")
        solution, best = solve(platform, setup), dict[object, Choice]()
        for choice in solution.choices:
            best.setdefault((choice.series, choice.build.variant), choice)
        unread = self.remark and not setup.driver_ceiling  # nothing is known to work with a driver that is no number
        problems = (self.remark, solution.obstacle.text if solution.obstacle else None)
        return Recommendation(
            gpu=setup.gpu.name,
            target=setup.target,
            toolkit=platform.toolkit_title,
            builds=() if unread else tuple(_recommended(platform, setup, choice) for choice in best.values()),
            driver=platform.driver_range(setup),
            problem=" ".join(filter(None, problems)) or None,
        )

    def check(self, version: str, runtime: str = "") -> tuple[Finding, ...]:
        """Does one release work here? With no runtime, PyTorch means its default build. Alone, it is a toolkit."""
        platform, package, variant = self.platform, self.setup.package or "", version.partition("+")[2]
        source = platform.sources.get(package, platform.sources["toolkit"])
        if variant == "cpu":
            return (Finding.of("libraries", "no-gpu", "A `+cpu` build has no code for any GPU.", source),)
        if package == "torch" and not runtime:
            published = find_builds(platform.name, package, version)
            runtime = next((b.runtime for b in published if (b.variant == variant if variant else b.default)), "")
        toolkit = None if version else dotted(runtime)
        setup = replace(self.setup, version=dotted(version), runtime=dotted(runtime), toolkit=toolkit)
        findings = [Finding.of("kernels", "unknown", "This GPU is not in the tables.", source)] * self.unknown_gpu
        findings += platform.findings(setup)
        if any(finding.rule == "gpu_driver" for finding in findings):  # what else such a driver runs is no comfort
            findings = [finding for finding in findings if (finding.rule, finding.status) != ("driver_fit", "ok")]
        if _lacks_wheel(platform, setup):
            text = f"{platform.installed_name(setup)} has no wheel for Python {setup.python}."
            findings.append(Finding.of("python", "mismatch", text, source))
        return tuple(findings)


def _recommended(platform: Platform, setup: Setup, choice: Choice) -> RecommendedBuild:
    return RecommendedBuild(
        version="{}.{}".format(*choice.series),
        variant=choice.build.variant,
        runtime=choice.build.runtime,
        environment=choice.fit.environment or None,
        command=install_command(setup, choice),
        name=install_name(platform, choice),
        release=choice.wheels.version,
        driver=platform.oldest_driver(setup, choice.build),
        note=install_note(choice) or None,
    )


def _lacks_wheel(platform: Platform, setup: Setup) -> bool:
    """Whether the release can be installed for some Python, but not for this one."""

    def published(python: str | None) -> bool:
        bare = Setup(setup.platform, os=setup.os, processor=setup.processor, python=python, package=setup.package)
        return any(choice.series == release(setup.version) for choice in solve(platform, bare).choices)

    return bool(setup.python and setup.version) and published(None) and not published(setup.python)


def known_versions(package: str) -> tuple[str, ...]:
    """Newest first. Of a range of releases with the same requirements, the first and the last."""
    listed = (build for platform in platforms() for build in builds(platform.name, package))
    versions = {version for build in listed for version in (build.version, build.last) if version}
    versions -= {f"{version}.0" for version in versions}
    return tuple(sorted(versions, key=numbers, reverse=True))


def known_runtimes(platform: Platform) -> tuple[str, ...]:
    """The CUDA or ROCm releases that some build was made with, newest first."""
    runtimes = {build.runtime for package in PACKAGES for build in builds(platform.name, package)}
    return tuple(sorted(runtimes, key=numbers, reverse=True))


def known_pythons() -> tuple[str, ...]:
    """Those that PyTorch has had wheels for, newest first."""
    minors = {minor for found in wheels("torch") for pythons in found.pythons.values() for minor in pythons}
    return tuple(f"3.{minor}" for minor in sorted(minors, reverse=True))


def _os(text: str) -> str:
    found = next((name for name, words in OS_WORDS.items() if re.search(words, text.lower())), None)
    if text.strip() and not found:
        raise UserError(f"{text[:40]!r} is not a system; give linux, windows or wsl.")
    return found or "linux"


def _python(text: str) -> str | None:
    version = numbers(re.sub(r"^\D{0,10}", "", text))
    if text.strip() and len(version) < 2:
        raise UserError(f"{text[:40]!r} is not a Python version such as 3.12.")
    return "{}.{}".format(*version) if version else None


def _package(text: str) -> str:
    name = re.sub(r"[\s_-]", "", text.lower()) or "torch"
    if (name := PACKAGE_NICKNAMES.get(name, name)) not in PACKAGES:
        raise UserError(f"{text[:40]!r} is not a framework; give one of {', '.join(PACKAGES)}.")
    return name


def _processor(text: str) -> str | None:
    name = text.strip().lower().replace("-", "_")
    if name and name not in PROCESSORS:
        raise UserError(f"{text[:40]!r} is not a processor architecture; give x86_64 or aarch64.")
    return PROCESSORS.get(name)
