"""A package that is outside what the reporter's release of the project requires, and is involved in the crash."""

import re

from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from bot.packages import Packages
from bot.packages.known import distribution_of
from bot.triage.finding import Finding
from bot.triage.findings import origins, pins
from bot.triage.reply.safety import link, plain
from indexer.project import Project, Requirement, Snapshot
from indexer.threads import Thread
from knowledge.catalogue.steps import Step
from knowledge.report import Report

# What one version's code raises when it meets another's.
_MISMATCH = re.compile(r"(?:Import|ModuleNotFound|Attribute|Type)Error|undefined symbol")
# What comes of the machine, the network or a path, whichever version is installed.
_CIRCUMSTANCE = re.compile(
    r"(?:OS|IO|FileNotFound|Permission|Connection\w{0,9}|Timeout|HTTP|Memory|NotFound|Repo|HFValidation)Error"
    r"|KeyboardInterrupt|No module named '\w+'|cannot open shared object|GLIBC"
)
_TORCH_SYMBOL = re.compile(r"undefined symbol: _ZNK?(?:2at|3c10|5torch)")
_MODULE = re.compile(r"(?:from|module|named|import) '?([A-Za-z_]\w*)[.' ]")
_RELATIONS = {"<": "below {}", "<=": "{} or older", ">": "above {}", ">=": "{} or newer", "!=": "other than {}"}


def find(thread: Thread, report: Report, project: Project | None, packages: Packages | None) -> Finding | None:
    running = project.running(report) if project and report.crash and report.packages else None
    if not (project and running and running.exact):
        return None
    for name in _involved(report, running.snapshot):
        requirements = pins.binding(project, running.snapshot, report, name)
        stated = report.packages.get(name)
        broken = next((one for one in requirements if stated and breaks(stated.value, one.specifier)), None)
        if not (stated and broken) or _says_so_itself(report, name):
            continue
        allowed = pins.together(one.specifier for one in requirements)
        if command := _command(report, running.snapshot, name, allowed, packages):
            release = plain(f"{project.name} {running.snapshot.label}")
            return Finding(
                kind="requirement",
                headline=f"{release} needs {plain(name)} {wanted(stated.value, allowed)}, "
                f"and you have {plain(stated.value)}.",
                explanation=f"The error involves {plain(name)}, and {declared_in(running.snapshot, broken)} "
                "rules your version out.",
                steps=(Step(text=f"Install a version of {plain(name)} that {release} accepts.", command=command),),
                evidence=(stated.evidence, *origins.crash_line(report)),
                sources=tuple(filter(None, [running.snapshot.link(broken.path, broken.line)])),
            )
    return None


def breaks(stated: str, allowed: SpecifierSet) -> bool:
    """A build from source counts as the release that it leads to, and "2.4" as any 2.4.x."""
    try:
        version = Version(stated)
    except InvalidVersion:
        return False
    readings = [str(version), version.base_version] if version.is_prerelease else [str(version)]
    named = (one.version.partition("+")[0] for one in allowed if "*" not in one.version)
    if len(version.release) < 3:
        readings += [f"{version.base_version}.999", *(one for one in named if one.startswith(f"{version}."))]
    public = SpecifierSet(",".join(str(one).partition("+")[0] for one in allowed))
    return not any(public.contains(reading, prereleases=True) for reading in readings)


def wanted(stated: str, allowed: SpecifierSet) -> str:
    """The bound that a version breaks, in words."""
    bound: Specifier = min(allowed, key=lambda one: (not breaks(stated, SpecifierSet(str(one))), str(one)))
    words = "{} or a later release of its series" if bound.operator == "~=" else _RELATIONS.get(bound.operator, "{}")
    return plain(words.format(bound.version.replace("*", "x")))


def declared_in(snapshot: Snapshot, requirement: Requirement) -> str:
    address = snapshot.link(requirement.path, requirement.line)
    return link(requirement.path, address) if address else plain(requirement.path)


def _involved(report: Report, snapshot: Snapshot) -> list[str]:
    """The packages that the error names, that raised it, or that stand on the other side of the failing call."""
    message = report.crash.message if report.crash else ""
    mismatch = _MISMATCH.search(message)
    if _TORCH_SYMBOL.search(message):
        return ["torch"]
    if _CIRCUMSTANCE.search(message) or (
        not mismatch and any(one.evidence in message or message in one.evidence for one in report.errors)
    ):
        return []
    owners = ["" if snapshot.locate(frame.file) else origins.package_of(frame) for frame in report.frames]
    last_own = max((place for place, owner in enumerate(owners) if owner == ""), default=len(owners) - 2)
    called = [owner for owner in reversed(owners[last_own + 1 :]) if owner]
    # Nearly every model's traceback passes through its framework.
    names = [name for name in called if name not in pins.FRAMEWORK_OF]
    if mismatch:
        imported = origins.imports(report, snapshot)
        used = re.findall(r"\w+", f"{message} {'' if 'object has no' in message else origins.failing_line(report)}")
        modules = [*_MODULE.findall(message), *(imported[word] for word in used if word in imported)]
        calling = owners[-2:-1] if "argument" in message else []
        names = [*map(distribution_of, modules), *names, *filter(None, calling)]
    return list(dict.fromkeys(names))


def _says_so_itself(report: Report, name: str) -> bool:
    message = report.crash.message if report.crash else ""
    return bool(re.search(rf"{re.escape(name)} ?[<>=]=? ?\d", message.replace("_", "-"), re.I))


def _command(
    report: Report, snapshot: Snapshot, name: str, allowed: SpecifierSet, packages: Packages | None
) -> str | None:
    if name in pins.FRAMEWORK_OF:
        return pins.framework_command(report, name, lambda version: not breaks(str(version), allowed))
    releases = packages.releases(name) if packages else None
    if releases is None:
        return pins.pip_install(name, allowed)
    release = pins.best(pins.installable(releases, allowed, report), snapshot)
    return pins.pip_install(name, f"=={release.version}") if release else None
