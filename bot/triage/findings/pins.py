"""What a project requires on the reporter's machine, and the command that installs a release which fits."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from bot.packages import PackageIndex, Packages, Release
from indexer.project import Project, Requirement, Snapshot
from knowledge.catalogue.scene import Scene
from knowledge.platforms.builds import wheels
from knowledge.platforms.facts import read_setup
from knowledge.platforms.installs import COMPANIONS, install_command
from knowledge.platforms.solver import solve
from knowledge.report import Report

# Which build of these is installed decides whether the GPU works, so the solver writes their commands.
FRAMEWORK_OF = {"jax": "jax"} | {name: base for base, others in COMPANIONS.items() for name in (base, *others)}

# Words in the name of an extra or of a list of requirements, by the platform that it is for.
_PLATFORM_OF = {
    **dict.fromkeys(["cuda", "gpu"], "nvidia"),
    **dict.fromkeys(["amd", "hip", "rocm"], "amd"),
    **dict.fromkeys(["hpu", "openvino", "xpu"], "intel"),
    **dict.fromkeys(["cpu", "neuron", "npu", "tpu", "musa", "mps"], "other"),
}
_FOR_DEVELOPERS = re.compile(r"dev|tests?|testing|docs?|lint|build|ci|nightly|examples?|bench\w*|quality|typing")
_SYSTEMS = {"windows": ("win32", "Windows", "nt"), "macos": ("darwin", "Darwin", "posix")}


def packages_for(index: PackageIndex, project: Project | None, report: Report, as_of: datetime | None) -> Packages:
    """The index as one report may use it. The names of a private project's requirements are not sent to it."""
    running = project.running(report) if project and not project.private else None
    snapshots = (running.snapshot, project.head) if project and running else ()
    return index.view((one.name for snapshot in snapshots if snapshot for one in snapshot.requirements), as_of)


def binding(project: Project, snapshot: Snapshot, report: Report, name: str) -> tuple[Requirement, ...]:
    """The requirements on a package that hold for this reporter. Optional ones do only where they all agree."""
    platform = report.detail("platform") or "nvidia"
    listed = [
        one
        for one in snapshot.requirements
        if one.name == name
        and one.distribution in (None, project.name)
        and applies(one.marker, report, one.extra)
        and not any(map(_FOR_DEVELOPERS.fullmatch, _words(one)))
        and all(_PLATFORM_OF.get(word, platform) == platform for word in _words(one))
    ]
    fitted = [one for one in listed if _PLATFORM_OF.keys() & _words(one)]
    if platform != "nvidia" and (fitted or name in (*FRAMEWORK_OF, "triton")):
        listed = fitted  # What a project pins for everyone, it pins for CUDA.
    if enforced := tuple(one for one in listed if one.declared and not one.extra):
        return enforced
    return tuple(listed[:1]) if len({one.specifier for one in listed}) == 1 else ()


def together(specifiers: Iterable[SpecifierSet]) -> SpecifierSet:
    return SpecifierSet(",".join(map(str, specifiers)))


def applies(marker: Marker | None, report: Report, extra: str | None = None) -> bool:
    """A marker that turns on what the report does not say is not taken to hold."""
    if marker is None:
        return True
    system = _SYSTEMS.get(report.first("os") or "", ("linux", "Linux", "posix"))
    machine = "aarch64" if "aarch64" in report.text else "x86_64"
    known = dict(zip(("sys_platform", "platform_system", "os_name"), system, strict=True))
    known |= {"platform_machine": machine, "extra": extra or ""}
    pythons = [python] if (python := report.first("python")) else ["3.9.0", "3.14.0"]
    try:
        return all(
            marker.evaluate(known | {"python_full_version": one, "python_version": ".".join(one.split(".")[:2])})
            for one in pythons
        )
    except (UndefinedComparison, UndefinedEnvironmentName):
        return False


def installable(releases: Iterable[Release], allowed: SpecifierSet, report: Report) -> list[Release]:
    python = report.first("python")
    python = f"{python}.99" if python and python.count(".") == 1 else python
    return [one for one in releases if one.final and allowed.contains(one.version) and one.runs_on(python)]


def best(releases: Sequence[Release], snapshot: Snapshot | None) -> Release | None:
    """The newest that the project's authors can have tried, or else the oldest."""
    tried = [one for one in releases if not (snapshot and one.date) or one.date <= snapshot.date]
    return tried[-1] if tried else next(iter(releases), None)


def framework_command(report: Report, name: str, acceptable: Callable[[Version], bool]) -> str | None:
    """Installs the newest acceptable release in a build that runs on the reporter's GPU, if there is one."""
    framework = FRAMEWORK_OF[name]
    platform, setup = read_setup(report, {**Scene.of(report).facts, "framework": framework})
    if (report.detail("platform") or platform.name) != platform.name:
        return None
    for choice in solve(platform, setup).choices:
        version = choice.wheels.version
        own = [version] if name == framework else [one.version for one in wheels(name) if one.needs == f"=={version}"]
        if own and acceptable(Version(own[-1])) and not choice.fit.environment:
            return install_command(setup, choice)
    return None


def pip_install(name: str, specifier: object) -> str:
    return f'pip install "{name}{specifier}"'


def _words(requirement: Requirement) -> set[str]:
    place = "" if requirement.declared else requirement.path
    return set(re.findall("[a-z]+", f"{requirement.extra or ''} {place}".lower()))
