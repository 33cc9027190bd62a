"""The question "what do I install?" as visitors put it, and the solver's answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from bot.server.web.site.api.models import Name
from indexer.search.fixes import FixMatch
from knowledge.base import Frozen
from knowledge.catalogue.advice import depends_on_versions
from knowledge.catalogue.conditions import PLACEHOLDER
from knowledge.catalogue.fixes import Fix
from knowledge.platforms import identify, platforms
from knowledge.platforms.builds import PACKAGES, numbers, release
from knowledge.platforms.compatibility import Finding
from knowledge.platforms.interface import Platform
from knowledge.platforms.recommend import (
    PACKAGE_NICKNAMES,
    Recommendation,
    RecommendedBuild,
    TypedMachine,
    known_runtimes,
)
from knowledge.reading import read_report

DEFAULT_PACKAGE = "torch"
_ASKS = re.compile(
    r"\b(?:wh(?:at|ich) (?:\w+ ){0,2}?"
    r"(?:version|build|wheel|release|driver|cuda|rocm|py|torch|tensorflow|tf|jax|cupy|onnx)"
    r"|(?:what|which|how)\b.{0,40}\binstall|^install|compatib|works? (?:with|on)\b.*\?"
    r"|\bcan (?:i|you|we) (?:run|use)\b|\b(?:version|build|wheel)s? for\b"
    r"|(?:right|correct|best|recommended|minimum) (?:\w+ )?(?:version|build|wheel|driver))",
    re.IGNORECASE,
)
_FAILS = re.compile(r"error|fail|crash|not found", re.IGNORECASE)
_NOTHING_RUNS = re.compile(r"\b(?:work|(?:un)?support|detect|recogni[sz]|bought|just got|new\b|upgrad)", re.IGNORECASE)
_CARD_AND_FRAMEWORK = 4  # words, as in "rx 7900 xtx pytorch"


class Wish(Frozen):
    """The Compatibility form. What is left blank narrows nothing."""

    gpu: Name = ""
    driver: Name = ""
    build: Name = ""  # a framework and perhaps its version in one list, "torch 2.5", as no script can link two lists
    cuda: Name = ""  # "12.4", or with its toolkit where that could be either, "ROCm 6.2"
    python: Name = ""
    os: Name = ""
    processor: Name = ""

    @classmethod
    def read(cls, words: str) -> Self:
        """From a sentence such as "jax for a 1080ti with driver 470"."""
        report, (platform, device) = read_report(words, ""), identify(words)
        package = package_in(words) or ""
        stated: dict[str, str] = {key: facts[0].value for key, facts in report.environment.items()}
        runtime = stated.get(platform.toolkit_key)
        return cls(
            gpu=device.name if device else "",
            driver=stated.get("driver", ""),
            build=f"{package} {_series(stated.get(package))}".strip(),
            cuda=f"{platform.toolkit_title} {_series(runtime)}" if runtime else "",
            python=_series(stated.get("python")),
            os=stated.get("os", ""),
        )

    def completed(self) -> Self:
        """With what else was typed beside the GPU's name. A field of its own wins, unless it is at its default."""
        defaults = {("build", DEFAULT_PACKAGE), ("os", "linux")}
        chosen = {
            name: value for name, value in self.filled().items() if name != "gpu" and (name, value) not in defaults
        }
        return self.model_copy(update=self.read(self.gpu).filled() | chosen)

    def filled(self) -> dict[str, str]:
        return {name: value.strip() for name, value in self if value.strip()}


@dataclass(frozen=True)
class Answer:
    machine: TypedMachine
    runtime: str  # as it was understood, such as "CUDA 12.4"
    findings: tuple[Finding, ...]  # on the release and the runtime that were chosen
    recommendation: Recommendation | None  # None without a GPU
    builds: tuple[RecommendedBuild, ...]  # those that are as chosen come first
    as_chosen: bool  # whether the first is
    problem: str | None

    @property
    def verdict(self) -> str:
        """A yes needs both the GPU and what drives it to have been checked."""
        statuses, rules = {one.status for one in self.findings}, {one.rule for one in self.findings}
        if "incompatible" in statuses:
            return "incompatible"
        if statuses != {"ok"}:
            return "unknown"
        return "ok" if "kernels" in rules and rules & {"driver_fit", "rocm_fit"} else "partial"


def answer(wish: Wish) -> Answer:
    """Raises UserError for a system, Python or processor that is none."""
    package, _, version = wish.build.partition(" ")
    if package not in PACKAGES:
        package, version = DEFAULT_PACKAGE, ""
    machine = TypedMachine(
        wish.gpu, driver=wish.driver, os=wish.os, python=wish.python, framework=package, processor=wish.processor
    )
    maker, runtime = _runtime(wish.cuda, machine.platform)
    named = f"{maker.toolkit_title} {runtime}" if runtime else ""
    foreign = maker is not machine.platform
    found = machine.recommend() if wish.gpu else None
    builds = found.builds if found else ()

    def misses(build: RecommendedBuild) -> tuple[bool, bool]:
        other_release = bool(version) and release(build.release) != release(version)
        return bool(runtime) and (foreign or not _runs_on(package, build.runtime, runtime)), other_release

    builds = tuple(sorted(builds, key=misses))
    problem = found.problem if found else machine.remark
    if foreign:
        own = f"The {found.gpu} uses {found.toolkit}." if found and found.toolkit else "Name yours."
        problem = " ".join(filter(None, (f"{named} is for {maker.title} GPUs. {own}", problem)))
    elif runtime and builds and misses(builds[0])[0]:
        problem = " ".join(filter(None, (problem, f"No {PACKAGES[package]} build for {named} works on this machine.")))
    findings = machine.check(version, runtime) if (version or runtime) and not foreign else ()
    return Answer(machine, named, findings, found, builds, bool(builds) and not any(misses(builds[0])), problem)


def wished(words: str, fixes: Sequence[FixMatch]) -> Wish | None:
    """What to put to the solver, if a search asks what to install, or names a GPU whose trouble may be its build."""
    wish = Wish.read(words)
    if is_asked(words):
        return wish if wish.gpu or wish.build or wish.cuda or not fixes else None
    if fixes and fixes[0].diagnosed:
        return wish if wish.gpu and depends_on_versions(fixes[0].fix) else None
    bare = len(words.split()) <= _CARD_AND_FRAMEWORK and bool(wish.build or _is_a_name(words, wish.gpu))
    return wish if wish.gpu and (bare or _NOTHING_RUNS.search(words)) else None


def is_asked(words: str) -> bool:
    """Whether a few words ask what to install, rather than tell of a failure."""
    return bool(_ASKS.search(words)) and not _FAILS.search(words)


def package_in(text: str) -> str | None:
    """The first framework that a text names."""
    words = (PACKAGE_NICKNAMES.get(word, word) for word in re.findall("[a-z]+", text.lower()))
    return next((word for word in words if word in PACKAGES), None)


def package_of(fix: Fix) -> str:
    """The framework that a known fix is about: the one in its title, or the only one that its steps install."""
    printed = set(PLACEHOLDER.findall(" ".join(f"{step.text} {step.command}" for step in fix.steps)))
    installed = [package for package in PACKAGES if f"{package}_install" in printed]
    only = installed[0] if len(installed) == 1 and "install" not in printed else DEFAULT_PACKAGE
    return package_in(f"{fix.name} {fix.title}") or only


def _is_a_name(words: str, gpu: str) -> bool:
    return all(word in gpu.lower().replace(" ", "") for word in words.lower().split())


def _series(version: str | None) -> str:
    return ".".join(map(str, numbers(version)[:2]))


def _runtime(text: str, own: Platform) -> tuple[Platform, str]:
    """The platform of a chosen runtime, and its version. A bare number is of the GPU's own, if that has it."""
    title, _, version = text.strip().rpartition(" ")
    named = (one for one in platforms() if one.toolkit_title.lower() == title.lower())
    having = (one for one in (own, *platforms()) if version in known_runtimes(one))
    return next(named, None) or next(having, own), ".".join(map(str, numbers(version)))


def _runs_on(package: str, built_with: str, chosen: str) -> bool:
    """Only PyTorch has a build for each minor release of the runtime."""
    depth = min(2 if package == DEFAULT_PACKAGE else 1, len(numbers(chosen)))
    return numbers(built_with)[:depth] == numbers(chosen)[:depth]
