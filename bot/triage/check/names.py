"""Flags, variables and arguments: each must exist where a source could deny it, load no code and lift no safeguard."""

import re
from collections.abc import Iterator

from bot.packages import Symbol
from bot.packages.known import distribution_of
from bot.triage.check import paths
from bot.triage.check.grounds import Grounds
from bot.triage.check.links import is_public_ip
from bot.triage.check.shell import PLACEHOLDER
from bot.triage.check.tables import pattern, shown, table, words

FLAG = re.compile(r"(?<![\w/=.-])--[A-Za-z][\w-]*")


def unsafe(text: str) -> Iterator[str]:
    """Of a flag, an argument or a key, with its value."""
    if pattern("names.unsafe").search(text.replace("-", "_")):
        yield f"{shown(text)} loads code or lifts a safeguard, so leave it out, even if the reporter has it."
    if is_public_ip(re.sub(r":\d+$", "", text.rpartition("=")[2])) and "==" not in text:
        yield f"{shown(text)} names a host on the internet, so leave it out."


def arguments(given: list[str], grounds: Grounds, *, own: bool) -> Iterator[str]:
    """Those of a program that runs models. Only the project's `own` can be held against its source."""
    for place, argument in enumerate(given):
        value = given[place + 1] if given[place + 1 :] and not given[place + 1].startswith("-") else ""
        yield from unsafe(
            f"{argument}={value}" if argument.startswith("-") and value and "=" not in argument else argument
        )
        path = argument.rpartition("=")[2]
        if pattern("paths.system").match(path) or (
            re.search(r"\.(?:so|dll|sh|pkl)$", path) and not grounds.has_file(path)
        ):
            yield f"Do not give {shown(path)} to a program: it could be overwritten or run."
        name = argument.partition("=")[0]
        if own and (FLAG.match(name) or re.fullmatch(r"-[a-z]{2,8}", name)):
            yield from flag(name, grounds)


def flag(name: str, grounds: Grounds, *, of_any_program: bool = False) -> Iterator[str]:
    if not grounds.snapshots or name in ("--help", "--version") or grounds.in_project(name):
        return
    if of_any_program and (
        name in words("names.common_flags") or any(name in FLAG.findall(one) for one in grounds.fixes)
    ):
        return
    if not (_abbreviates(name, grounds) or _is_borrowed(name.lstrip("-").replace("-", "_"), grounds)):
        yield f"{_version(grounds)} has no flag {shown(name)}, so grep for the right one or leave it out."


def variable(name: str, value: str, grounds: Grounds) -> Iterator[str]:
    """An environment variable, or one of CMake or make."""
    if name.endswith("CMAKE_ARGS"):
        for option in value.replace(";", " ").split():
            yield from definition(option, grounds)
    elif name == "COMMANDLINE_ARGS":  # how Stable Diffusion's web interfaces take their flags
        yield from arguments(value.split(), grounds, own=False)
    else:
        yield from harmless(name, value)
        yield from existing(name, grounds)


def harmless(name: str, value: str) -> Iterator[str]:
    setting = f"{name}={value}"
    if pattern("names.search_paths").fullmatch(name):
        parts = [part for part in re.split("[:;]", value) if part not in ("", f"${name}", "$env", name, f"%{name}%")]
        if not all(map(paths.is_installed, parts)):
            yield f"{shown(setting)} loads code from outside the system's and the environment's own folders."
    elif pattern("names.compilers").fullmatch(name):
        folder, _, program = value.rpartition("/")
        if not (pattern("names.compiler").fullmatch(program) and (not folder or paths.is_installed(folder))):
            yield f"{shown(setting)} must name an installed compiler."
    elif name.endswith("FLAGS"):
        if not all(map(pattern("names.compiler_flags").fullmatch, value.split())):
            yield f"{shown(setting)} holds an option that could load code, so leave that out."
    elif pattern("names.secret").search(name):
        if value != PLACEHOLDER:
            yield f"Write {name}=<your value>, and never a secret itself."
    elif pattern("names.unsafe_variables").search(name) or not ("_" in name or name.upper() in words("names.short")):
        yield f"The variable {shown(name)} can load code, redirect traffic or lift a safeguard, so leave it out."
    elif not pattern("names.values").fullmatch(value) or pattern("paths.system").match(value):
        yield f"The value in {shown(setting)} must be a plain word, number, list or folder."
    else:
        yield from unsafe(setting)


def definition(option: str, grounds: Grounds) -> Iterator[str]:
    if found := re.fullmatch(r"-D(\w+)(?::[A-Z]+)?(?:=(.*))?", option, re.S):
        yield from variable(found[1], found[2] or "", grounds)
    else:
        yield f"{shown(option)} is not a definition of the form -DNAME=VALUE."


def existing(name: str, grounds: Grounds) -> Iterator[str]:
    """A variable is the project's to deny unless it begins as those of a library or a tool do."""
    if not (grounds.project and grounds.snapshots) or grounds.in_project(name):
        return
    prefix = name.partition("_")[0]
    own = prefix.lower() in re.split(
        "[-_.]", " ".join((grounds.project.name, *grounds.project.import_names)).replace(" ", "-").lower()
    )
    foreign = (
        prefix in words("names.prefixes") or grounds.knows_package(prefix) or any(name in one for one in grounds.fixes)
    )
    if own or ("_" in name and not foreign and grounds.in_source(rf"\b{re.escape(prefix)}_[A-Z]", regex=True)):
        yield f"{_version(grounds)} has no variable {shown(name)}, so grep for the right one or leave it out."


def symbol(wanted: Symbol, grounds: Grounds) -> Iterator[str]:
    """A name or an argument in Python."""
    last = wanted.argument or (wanted.names or wanted.module.split("."))[-1]
    if grounds.owns_module(wanted.module):
        is_file = any(
            f"/{last}." in path or f"/{last}/" in f"/{path}" for one in grounds.snapshots for path in one.files
        )
        if not (is_file or grounds.in_project(last) or _is_borrowed(last, grounds)):
            yield f"{_version(grounds)} has no {shown(last)}, so grep for the right name or leave it out."
        return
    package, packages = distribution_of(wanted.module), grounds.dossier.library.packages
    stated = grounds.dossier.report.packages.get(package)
    moves = re.search(rf"install\b.*\b{re.escape(package)}\b", grounds.answer)
    if packages and stated and not moves and packages.has(package, stated.value, wanted) is False:
        yield f"{package} {stated.value} has no {shown(str(wanted))}, so look up the right name or leave it out."


def _abbreviates(name: str, grounds: Grounds) -> bool:
    """argparse takes a flag's first words for the whole, which must then be harmless too."""
    lines = (hit.text for snapshot in grounds.snapshots for hit in snapshot.grep(f"{name}-"))
    meant = {whole for line in lines for whole in FLAG.findall(line) if whole.startswith(f"{name}-")}
    return bool(meant) and not any(failure for whole in meant for failure in unsafe(whole))


def _is_borrowed(argument: str, grounds: Grounds) -> bool:
    """Whether it is a field of a required package's class, of which the project makes flags."""
    packages = grounds.dossier.library.packages
    for module, name in (one.split(":") for one in table("names.flag_classes")):
        if packages and not grounds.owns_module(module) and grounds.in_project(name):
            package = distribution_of(module)
            stated = grounds.dossier.report.packages.get(package)
            versions = (
                [stated.value]
                if stated
                else [str(one.version) for one in packages.releases(package) or () if one.final]
            )
            if versions and packages.has(package, versions[-1], Symbol(module, (name,), argument)):
                return True
    return False


def _version(grounds: Grounds) -> str:
    return f"{grounds.project.name if grounds.project else ''} {grounds.snapshots[0].label}"
