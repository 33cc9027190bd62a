"""What pip, conda and the system's package managers are told to install, and from where."""

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from bot.triage.check import links, names
from bot.triage.check.grounds import Grounds
from bot.triage.check.shell import PLACEHOLDER
from bot.triage.check.tables import any_of, pattern, shown, table
from bot.triage.findings import pins
from knowledge.catalogue.scene import Scene
from knowledge.platforms import platforms
from knowledge.platforms.builds import Build, builds, releases, wheels
from knowledge.platforms.facts import read_setup
from knowledge.platforms.solver import any_driver, solve

_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--index", "--default-index")
_WITH_VALUE = (*_INDEX_OPTIONS, "-r", "--requirement", "-c", "--constraint", "-C", "--config-settings")
_WITH_PLAIN_VALUE = ("--no-binary", "--only-binary", "--torch-backend", "--index-strategy", "--upgrade-strategy")
_CHECKOUT = re.compile(r"(?:\.|(?:\./)?python)/?(?:\[[\w,-]+\])?")


def pip(arguments: list[str], grounds: Grounds) -> Iterator[str]:
    indexes, wanted = [], []
    for option, value in _options(arguments, (*_WITH_VALUE, *_WITH_PLAIN_VALUE)):
        if option in _INDEX_OPTIONS:
            indexes.append(value)
            if not pattern("known.indexes").fullmatch(value):
                yield f"{shown(value)} is not a known package index, so leave it out."
        elif option in ("-C", "--config-settings"):
            yield from names.definition(value.replace("cmake.define.", "-D").replace("cmake.args=", ""), grounds)
        elif option in _WITH_VALUE:
            if not (grounds.has_file(value) or (not grounds.snapshots and value == "requirements.txt")):
                yield f"{shown(value)} is not a file of the project, so name the packages instead."
        elif not option:
            wanted.append(value)
        elif option not in _WITH_PLAIN_VALUE and not any_of(table("installs.pip_options")).fullmatch(option):
            yield f"The option {shown(option)} of pip is not known to be safe, so leave it out."
    for text in wanted:
        yield from requirement(text, grounds, indexes)


def requirement(text: str, grounds: Grounds, indexes: list[str]) -> Iterator[str]:
    if _CHECKOUT.fullmatch(text) or links.is_repository(text, grounds):
        return
    if text == PLACEHOLDER:
        yield "Name the package that is to be installed, in place of the placeholder."
        return
    try:
        wanted = Requirement(re.sub(rf"[<>=]=?{PLACEHOLDER}", "", text))
    except InvalidRequirement:
        yield f"{shown(text)} is not a package's name and version: install nothing from an address or a file."
        return
    name = canonicalize_name(wanted.name)
    if not grounds.knows_package(name):
        yield unknown(wanted.name)
    elif wanted.url:
        if not links.is_repository(wanted.url, grounds):
            yield f"Install {name} from a package index, and not from {shown(wanted.url)}."
    else:
        public = SpecifierSet(",".join(str(one).partition("+")[0] for one in wanted.specifier))
        others = [index for index in indexes if "//pypi.org/" not in index]
        variant = re.search(r"[/+](cu\d+|rocm[\d.]+|cpu|xpu)\b", " ".join([text, *others]))
        if not others:
            yield from _published(name, public, grounds)
        if name == "torch" and not any("nightly" in index or "/test/" in index for index in others):
            yield from _runs(public, variant[1] if variant else None, grounds) if variant or not others else ()


def conda(arguments: list[str], grounds: Grounds) -> Iterator[str]:
    for option, value in _options(arguments, ("-c", "--channel", "-n", "--name")):
        channel, _, name = value.rpartition("::")
        if option in ("-c", "--channel") or channel:
            if not pattern("installs.channels").fullmatch(channel or value):
                yield f"{shown(channel or value)} is not a known conda channel, so leave it out."
        elif option and option not in ("-n", "--name", "-y", "--yes", "--force-reinstall", "--override-channels"):
            yield f"The option {shown(option)} of conda is not known to be safe, so leave it out."
        name = re.sub(r"[<>=!][\w<>=!.,*]*$", "", name)
        if not (option or grounds.knows_package(name) or pattern("installs.system").fullmatch(name)):
            yield unknown(name)


def system(arguments: list[str], *, removing: bool) -> Iterator[str]:
    for argument in arguments:
        name = argument.replace("$()", "1").partition("=")[0]
        if argument.startswith("-"):
            if not any_of(table("installs.system_options")).fullmatch(argument):
                yield f"The option {shown(argument)} is not known to be safe, so leave it out."
        elif removing and not pattern("installs.removable").fullmatch(name):
            yield f"Do not remove {shown(name)}: only a GPU's driver and toolkit may be removed."
        elif not (removing or pattern("installs.system").fullmatch(name)):
            yield unknown(name)


def unknown(name: str) -> str:
    return f"{shown(name)} is neither a requirement of the project nor a well-known package, so do not advise it."


def _options(arguments: list[str], with_value: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each option with its value, and each other argument with an empty option."""
    rest = iter(arguments)
    for argument in rest:
        option, equals, value = argument.partition("=")
        if not argument.startswith("-"):
            yield "", argument
        else:
            yield (option, value if equals else next(rest, "")) if option in with_value else (argument, "")


def _published(name: str, allowed: SpecifierSet, grounds: Grounds) -> Iterator[str]:
    """Where the index gives no answer, our tables and the project's tags may. Otherwise nothing denies a version."""
    packages, project = grounds.dossier.library.packages, grounds.project
    listed = packages.releases(name) if packages else None
    if listed is not None:
        versions = [str(one.version) for one in listed]
    elif project and name == project.name and project.releases:
        versions = [one.version for one in project.releases]
    elif tabled := [one.version for one in wheels(name)]:
        versions = [*tabled, *(str(one) for one in _older_than(tabled[0], allowed))]
    else:
        versions = None
    if versions is not None and not any(allowed.contains(version, prereleases=True) for version in versions):
        yield f"No release of {name} matches {shown(name + str(allowed))}, so look up one that exists."
    elif project and grounds.running and grounds.running.exact and not grounds.changes_project:
        own = pins.binding(project, grounds.running.snapshot, grounds.dossier.report, name)
        needed = pins.together(one.specifier for one in own if one.declared and not one.extra)
        candidates = versions or [one.version for one in allowed if one.operator == "==" and "*" not in one.version]
        if candidates and not any((needed & allowed).contains(one, prereleases=True) for one in candidates):
            yield f"The reporter's release of {project.name} requires {name}{needed}, so choose a version within that."


def _older_than(first: str, allowed: SpecifierSet) -> Iterator[str]:
    """The tables begin somewhere, and cannot deny what came before."""
    named = (one.version.removesuffix(".*") for one in allowed)
    yield from ("0", *(one for one in named if SpecifierSet(f"<{first}").contains(one)))


def _runs(allowed: SpecifierSet, variant: str | None, grounds: Grounds) -> Iterator[str]:
    """Whether a build of PyTorch exists and suits the reporter's GPU and driver, as far as the tables know it."""
    report = grounds.dossier.report
    platform, setup = read_setup(report, {**Scene.of(report).facts, "framework": "torch"})

    def fits(build: Build) -> bool:
        return build.variant == variant if variant else build.default

    def versions(build: Build) -> list[str]:
        return [one.version for one in releases(build) if allowed.contains(one.version)]

    what = f"torch{allowed}" + (f" for {variant}" if variant else "")
    listed = [build for one in platforms() for build in builds(one.name, "torch")]
    meant = [build for build in listed if fits(build) and versions(build)]
    if not meant:
        if variant and any(map(fits, listed)) and any(map(versions, listed)):
            yield f"There is no build of {what}, so take the command that recommend gives."
        return
    if not setup.target or (report.detail("platform") or platform.name) != platform.name:
        return
    setup = replace(setup, python=None)
    if re.search(r"\b(?:updat|upgrad|install|newer)[^.\n]{0,40}driver", grounds.answer, re.I):
        setup = any_driver(setup)
    choices = solve(platform, setup).choices
    if not any(choice.build in meant and allowed.contains(choice.wheels.version) for choice in choices):
        yield f"{what} does not run on the reporter's GPU, driver and system, so take the command that recommend gives."
