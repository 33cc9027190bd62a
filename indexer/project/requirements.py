"""The distributions that a commit builds, and what each requires."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import packaging.requirements
from packaging.markers import Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from indexer.project.manifests import NAMES, Manifest, read_manifest
from indexer.project.tree import FOREIGN, TESTS, Tree, folders

MOST_DISTRIBUTIONS = 20
MOST_FILES = 100  # of requirements, for one distribution

_NOT_SHIPPED = FOREIGN | TESTS | {"benchmark", "benchmarks", "demo", "doc", "docs", "example", "examples", "scripts"}
_LIST = re.compile(r"(?:requirements/(?:[\w.-]+/)?[\w.-]+|[\w.-]*requirements[\w.-]*)\.txt")
# What a setup.py that computes its requirements reads on every platform.
_MAIN_LIST = re.compile(r"requirements(?:[-_/](?:base|common|core|main|requirements|runtime))?\.txt")
_INCLUDE = re.compile(r"(?:-r|--requirement)[ =]*(\S+)")
_COMMENT_OR_OPTION = re.compile(r"(?:^|\s)(?:#|--[a-z]).*|\\$")


@dataclass(frozen=True)
class Requirement:
    name: str  # normalised
    specifier: SpecifierSet
    marker: Marker | None
    extra: str | None
    path: str
    line: int | None
    text: str
    declared: bool  # installing the project enforces it, which a list for one platform or for developers may not
    distribution: str | None


@dataclass(frozen=True)
class Distribution:
    name: str | None  # normalised; None for a program that is run from its checkout
    root: str  # empty, or a folder with its closing slash
    version: str
    python: SpecifierSet | None
    import_names: tuple[str, ...]
    requirements: tuple[Requirement, ...]


def read_distributions(tree: Tree) -> tuple[Distribution, ...]:
    """The top folder's first, whether or not it has a manifest."""
    paths = [
        path
        for path in tree.files
        if path.endswith(NAMES) and posixpath.basename(path) in NAMES and path.count("/") <= 2 and is_shipped(path)
    ]
    roots = sorted({"", *(path[: path.rfind("/") + 1] for path in paths)}, key=lambda root: (root.count("/"), root))
    lists = [path for path in tree.files if "requirements" in path and path.endswith(".txt")]
    packages = [path.removesuffix("/__init__.py") for path in tree.files if path.endswith("/__init__.py")]
    tree.read_all([*paths, *lists][: 2 * MOST_FILES])  # in one go
    found = (_distribution(tree, root, lists, packages) for root in roots[:MOST_DISTRIBUTIONS])
    return tuple(each for each in found if each.name or not each.root)


def is_shipped(path: str) -> bool:
    return not any(folder in _NOT_SHIPPED or folder.startswith(".") for folder in folders(path))


def _distribution(tree: Tree, root: str, lists: list[str], packages: list[str]) -> Distribution:
    texts = tree.read_all(root + name for name in NAMES)
    manifests = {path: read_manifest(path.removeprefix(root), text) for path, text in texts.items()}
    name = next(
        (canonicalize_name(each.name) for each in manifests.values() if re.fullmatch(r"[\w.-]+", each.name)), None
    )
    python = None
    with suppress(InvalidSpecifier):
        python = next((SpecifierSet(each.python) for each in manifests.values() if each.python), None)
    inside = [package.removeprefix(root).removeprefix("src/") for package in packages if package.startswith(root)]
    own_lists = [path for path in lists if path.startswith(root) and _LIST.fullmatch(path.removeprefix(root))]
    return Distribution(
        name=name,
        root=root,
        version=next((each.version for each in manifests.values() if each.version), ""),
        python=python,
        import_names=tuple(
            each for each in inside if each.isidentifier() and each not in {*_NOT_SHIPPED, "src", "tools"}
        ),
        requirements=tuple(_Reader(tree, name).all(root, manifests, own_lists)),
    )


class _Reader:
    def __init__(self, tree: Tree, distribution: str | None) -> None:
        self._tree = tree
        self._distribution = distribution
        self._seen: set[tuple[str, str | None]] = set()

    def all(self, root: str, manifests: dict[str, Manifest], lists: list[str]) -> Iterator[Requirement]:
        for path, manifest in manifests.items():
            source = self._tree.read(path) or ""
            for extra, lines in manifest.requires.items():
                start = max(0, source.find(extra)) if extra else 0
                for text in filter(None, map(str.strip, lines)):
                    at = max(source.find(text, start), source.find(text))
                    yield from self._parsed(text, path, source.count("\n", 0, at) + 1 if at >= 0 else None, extra, True)
            for extra, files in manifest.files.items():
                for file in files:
                    yield from self._listed(root + file, extra, True)
        stated = any(each.requires.get(None) or each.files.get(None) for each in manifests.values())
        open_ended = not stated and (not self._distribution or any(each.computed for each in manifests.values()))
        for path in lists:
            if open_ended and _MAIN_LIST.fullmatch(path.removeprefix(root)):
                yield from self._listed(path, None, True)
        for path in lists:
            if not any(path == seen for seen, _ in self._seen):
                yield from self._listed(path, None, False)

    def _listed(self, path: str, extra: str | None, declared: bool) -> Iterator[Requirement]:
        path = posixpath.normpath(path)
        if (path, extra) in self._seen or len(self._seen) >= MOST_FILES:
            return
        self._seen.add((path, extra))
        for number, line in enumerate((self._tree.read(path) or "").split("\n"), 1):
            if included := _INCLUDE.match(line.strip()):
                yield from self._listed(posixpath.join(posixpath.dirname(path), included[1]), extra, declared)
            else:
                yield from self._parsed(line, path, number, extra, declared)

    def _parsed(
        self, text: str, path: str, line: int | None, extra: str | None, declared: bool
    ) -> Iterator[Requirement]:
        if not (text := _COMMENT_OR_OPTION.sub("", text[:500]).strip()):
            return
        with suppress(packaging.requirements.InvalidRequirement, RecursionError):
            parsed = packaging.requirements.Requirement(text)
            name = canonicalize_name(parsed.name)
            yield Requirement(
                name, parsed.specifier, parsed.marker, extra, path, line, text, declared, self._distribution
            )
