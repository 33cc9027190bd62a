"""A module, name or argument that a package lacks, and the release of it that added or removed that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from bot.packages import Change, Packages, Symbol
from bot.packages.known import distribution_of
from bot.triage import missing
from bot.triage.finding import Finding
from bot.triage.findings import origins, pins
from bot.triage.reply.safety import code, plain
from indexer.project import Project, Snapshot
from indexer.threads import Thread
from knowledge.catalogue.steps import Step
from knowledge.report import Report

MOST_GUESSES = 4  # at the package of a class that the error names without its module


@dataclass(frozen=True)
class _Lack:
    package: str
    symbol: Symbol
    change: Change
    installed: str | None


def find(thread: Thread, report: Report, project: Project | None, packages: Packages | None) -> Finding | None:
    if not (packages and report.crash and missing.misses_a_name(report)):
        return None
    running = project.running(report) if project else None
    snapshot = running.snapshot if running else None
    lacks = (_lack(report, symbol, packages) for symbol in _symbols(report, report.crash.message, snapshot))
    lack = next(filter(None, lacks), None)
    if lack is None:
        return None
    steps = (*_pin(lack, report, project, snapshot, packages), *_way_forward(lack, report, project))
    stated = report.packages.get(lack.package)
    return (
        Finding(
            kind="missing-name",
            headline=_headline(lack),
            explanation=_explanation(lack, report),
            steps=steps,
            evidence=(*origins.crash_line(report), *([stated.evidence] if stated else [])),
        )
        if steps
        else None
    )


def _symbols(report: Report, message: str, snapshot: Snapshot | None) -> Iterator[Symbol]:
    """What the error may say is missing."""
    for pattern in missing.IN_MODULE:
        if found := pattern.search(message):
            yield Symbol(found["module"], (found["name"],) if found["name"] else ())
            return
    if found := missing.ARGUMENT.search(message):
        names, argument = tuple(found["owner"].split(".")), found["name"]
        if names == ("__init__",):  # Python named the class only from 3.10.
            names = (*re.findall(r"\b([A-Z]\w{0,99})\(", origins.failing_line(report))[:1], *names)
    elif found := missing.ATTRIBUTE.search(message):
        names, argument = (found["owner"], found["name"]), None
    else:
        return
    imported = origins.imports(report, snapshot)
    if module := imported.get(names[0], "").removesuffix(f".{names[0]}"):
        yield Symbol(module, names, argument)
    elif not _is_defined(names[0], report, snapshot):
        modules = (path.partition(".")[0] for path in imported.values())
        running = (name.replace("-", "_") for name in map(origins.package_of, reversed(report.frames)) if name)
        near = [one for one in dict.fromkeys([*running, *modules]) if distribution_of(one) in report.packages]
        yield from (Symbol(module, names, argument) for module in near[:MOST_GUESSES])


def _is_defined(name: str, report: Report, snapshot: Snapshot | None) -> bool:
    """Whether the project, or the reporter, has a class or function of that name of their own."""
    pattern = rf"\b(?:class|def) {name}\b"
    return bool(re.search(pattern, report.text) or (snapshot and snapshot.grep(pattern, regex=True, limit=1)))


def _lack(report: Report, symbol: Symbol, packages: Packages) -> _Lack | None:
    name, frame = distribution_of(symbol.module), origins.caller(report)
    if frame and origins.package_of(frame) == name:
        return None  # A package that misses a part of itself is badly installed, or has a bug.
    stated = report.packages.get(name)
    if stated and (installed := packages.release(name, stated.value)):
        change = packages.change(name, installed.version, symbol)
        return _Lack(name, symbol, change, str(installed.version)) if change else None
    releases = [one for one in packages.releases(name) or () if one.final and one.wheel]
    if stated or not releases or (len(symbol.names) > 1 and not symbol.argument):
        return None
    # If the newest release has it, the reporter's may be older, or as well a build from source that dropped it.
    change = packages.change(name, releases[-1].version, symbol)
    return _Lack(name, symbol, change, None) if change else None


def _headline(lack: _Lack) -> str:
    symbol = lack.symbol
    what = code(".".join(name for name in symbol.names if name != "__init__") or symbol.module)
    what = f"the argument {code(symbol.argument)} of {what}" if symbol.argument else what
    if len(symbol.names) == 1 and not symbol.argument:
        what += f" {'to' if lack.change.kind == 'added' else 'from'} {code(symbol.module)}"
    yours = f", and you have {lack.installed}" if lack.installed else ""
    return f"{plain(lack.package)} {lack.change.release.version} {lack.change.kind} {what}{yours}."


def _explanation(lack: _Lack, report: Report) -> str:
    user = origins.package_of(frame) if (frame := origins.caller(report)) else None
    if lack.change.kind == "removed":
        still = f"{plain(user)} still uses it, and the" if user else "The"
        return f"{still} last release that has it is {lack.change.has.version}."
    return f"{plain(user)} needs it." if user else ""


def _pin(
    lack: _Lack, report: Report, project: Project | None, snapshot: Snapshot | None, packages: Packages
) -> Iterator[Step]:
    """A release that has the symbol, and that both the project and the package which wants the symbol accept."""
    name, edge = lack.package, lack.change.has.version
    own = pins.binding(project, snapshot, report, name) if project and snapshot else ()
    bound = SpecifierSet(f"{'>=' if lack.change.kind == 'added' else '<='}{edge}")
    allowed = pins.together([bound, *(one.specifier for one in own), *_of_caller(report, name, packages)])
    fitting = pins.installable(packages.releases(name) or (), allowed, report)
    if name in pins.FRAMEWORK_OF:
        versions = {one.version for one in fitting}
        command = pins.framework_command(
            report, name, lambda version: version in versions and bool(packages.has(name, version, lack.symbol))
        )
    else:
        choices = fitting[-1:] if lack.change.kind == "removed" else [pins.best(fitting, snapshot), *fitting[:1]]
        release = next((one for one in choices if one and packages.has(name, one.version, lack.symbol)), None)
        command = pins.pip_install(name, f"=={release.version}") if release else None
    if command:
        accepted = f", and that {plain(project.name)} accepts" if project and any(one.specifier for one in own) else ""
        yield Step(text=f"Install a release of {plain(name)} that has it{accepted}.", command=command)


def _of_caller(report: Report, name: str, packages: Packages) -> Iterator[SpecifierSet]:
    user = origins.package_of(frame) if (frame := origins.caller(report)) else None
    if user and (stated := report.packages.get(user)):
        for one in packages.requirements(user, stated.value) or ():
            if canonicalize_name(one.name) == name and pins.applies(one.marker, report):
                yield one.specifier


def _way_forward(lack: _Lack, report: Report, project: Project | None) -> Iterator[Step]:
    """Going back is a stopgap where the project has moved on, or where the use is the reporter's own."""
    frame = origins.caller(report)
    if lack.change.kind == "added" or frame is None:
        return
    running = project.running(report) if project else None
    if project and running and running.snapshot.locate(frame.file):
        word = lack.symbol.argument or (lack.symbol.module, *lack.symbol.names)[-1]
        latest = project.at(project.latest.tag) if project.latest else None
        newer = latest and running.exact and latest.date > running.snapshot.date
        if latest and newer and running.snapshot.has_name(word) and not latest.has_name(word):
            release = plain(f"{project.name} {latest.label}")
            yield Step(text=f"Upgrading to {release} avoids this error: it no longer uses {code(word)}.")
    elif not origins.package_of(frame):
        file = code(frame.file.rpartition("/")[2])
        yield Step(text=f"To stay on your version of {plain(lack.package)}, change {file} not to use it.")
