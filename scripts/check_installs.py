"""Resolves every install command that the bot can give, for each system and Python, without installing anything.

    python -m scripts.check_installs [--index URL]... [--match TEXT]

It says which commands it could not check, and why. The exit status is 1 if one cannot be installed.
"""

import argparse
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from rich.console import Console
from rich.progress import track
from uv import find_uv_bin

from knowledge.catalogue.fixes import Catalogue
from knowledge.platforms.builds import numbers
from scripts.install_commands import Install, from_fixes, from_solver

UV_PLATFORMS = {"linux": "x86_64-manylinux_2_35", "aarch64": "aarch64-manylinux_2_35", "windows": "windows"}
FROM_SOURCE = ("--no-binary", "--no-build-isolation")
# The first two have no wheels, nor have the versions of the others that old TensorFlow needs. Nothing else is built.
SOURCE_ONLY = ("rocm", "llama-cpp-python", "termcolor", "wrapt", "clang", "jax")
TIME_LIMIT = 300  # seconds a command
WORKERS = 4
MOST_LISTED = 5  # commands under one reason for not checking them


class Result(NamedTuple):
    status: Literal["resolved", "failed", "unchecked"]
    reason: str = ""


class Resolver:
    """Asks only the given indexes, or with none given whichever a command names."""

    def __init__(self, indexes: Collection[str] = ()) -> None:
        self.indexes = {index.rstrip("/") for index in indexes}
        self.out_of_reach: set[str] = set()

    def check(self, install: Install) -> Result:
        if install.words[0] not in ("pip", "pip3"):
            return Result("unchecked", "it is not for pip")
        if "{{" in install.command or "$(" in install.command:
            return Result("unchecked", "a part of it comes from the reporter's machine")
        if any(word.startswith(FROM_SOURCE) for word in install.words):
            return Result("unchecked", "it builds from source")
        if loose := [name for name in install.requirements if not Requirement(name).specifier]:
            return Result("failed", f"{loose[0]} is not pinned")
        if not (index := (install.option("--index-url") or "").rstrip("/")):
            return Result("failed", "it names no index")
        host = urlsplit(index).netloc
        if self.indexes and index not in self.indexes:
            return Result("unchecked", f"its index on {host} was not among the indexes to ask")
        result = None if host in self.out_of_reach else _compile(install, index)
        if result is None:
            self.out_of_reach.add(host)
        return result or Result("unchecked", f"{host} is out of reach")


def _compile(install: Install, index: str, from_source: frozenset[str] = frozenset()) -> Result | None:
    """None if the index does not answer."""
    command = [find_uv_bin(), "pip", "compile", "-", "--quiet", "--no-config", "--no-python-downloads"]
    command += ["--python", sys.executable, "--python-version", install.python]
    command += ["--python-platform", UV_PLATFORMS[install.system], "--default-index", index, "--only-binary=:all:"]
    command += [f"--no-binary={name}" for name in from_source] + ["--no-deps"] * ("--no-deps" in install.words)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("UV_INDEX", "UV_EXTRA"))}
    wanted = "\n".join(install.requirements)
    try:
        done = subprocess.run(
            command, input=wanted, env=environment, capture_output=True, text=True, timeout=TIME_LIMIT
        )
    except subprocess.TimeoutExpired:
        return Result("unchecked", f"uv gave no answer in {TIME_LIMIT} s")
    said = " ".join(done.stderr.split())
    if done.returncode == 0:
        return Result("resolved")
    if lacking := {name for name in SOURCE_ONLY if f"Wheels are required for `{name}`" in said} - from_source:
        return _compile(install, index, from_source | lacking)
    if "No solution found" in said:
        return Result("failed", said.partition("cause: ")[2] or said)
    return None if "error sending request" in said else Result("unchecked", said)


def check_all(installs: Iterable[Install], resolver: Resolver) -> dict[Install, Result]:
    distinct = list(dict.fromkeys(installs))
    with ThreadPoolExecutor(WORKERS) as pool:
        results = track(pool.map(resolver.check, distinct), "Resolving", len(distinct), console=Console(stderr=True))
        return dict(zip(distinct, results, strict=True))


def summary(results: Mapping[Install, Result]) -> Iterator[str]:
    failed: dict[tuple[str, str], list[Install]] = defaultdict(list)
    unchecked: dict[str, dict[str, None]] = defaultdict(dict)
    for install, result in results.items():
        if result.status == "failed":
            failed[install.origin, install.command].append(install)
        elif result.status == "unchecked":
            unchecked[result.reason][f"{install.command} ({install.origin})"] = None
    for reason, commands in sorted(unchecked.items()):
        yield f"Not checked, because {reason}:"
        yield from (f"    {command}" for command in list(commands)[:MOST_LISTED])
        if len(commands) > MOST_LISTED:
            yield f"    and {len(commands) - MOST_LISTED} more"
    for (origin, command), installs in failed.items():
        yield f"FAILED: {command} ({origin})"
        for system in dict.fromkeys(install.system for install in installs):
            pythons = sorted((install.python for install in installs if install.system == system), key=numbers)
            yield f"    on {system} with Python {', '.join(pythons)}"
        yield f"    {results[installs[0]].reason[:600]}"
    statuses = [result.status for result in results.values()]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("resolved", "failed", "unchecked"))
    yield f"{len(results)} combinations of command, system and Python: {counts}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--index", action="append", default=[], help="ask only this index; can be repeated")
    parser.add_argument("--match", default="", help="only commands or fix files with this text, such as jax")
    options = parser.parse_args()
    installs = (*from_fixes(Catalogue.builtin().fixes), *from_solver())
    wanted = (install for install in installs if options.match in f"{install.command} {install.origin}")
    results = check_all(wanted, Resolver(options.index))
    print("\n".join(summary(results)))
    sys.exit(any(result.status == "failed" for result in results.values()))


if __name__ == "__main__":
    main()
