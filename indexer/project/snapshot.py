"""The project at one commit."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from urllib.parse import quote

from cachetools import LRUCache
from packaging.specifiers import SpecifierSet

from indexer.project.docs import SUFFIXES, Passage, bare_words, is_changelog, is_doc, passages_of
from indexer.project.forms import Form, is_form, read_form
from indexer.project.git import Git, is_argument, pathspec
from indexer.project.releases import Release
from indexer.project.requirements import Distribution, Requirement, is_shipped, read_distributions
from indexer.project.tree import Tree

MOST_PAGES = 3000
MOST_HITS = 200
MOST_SOURCES = 5
MOST_DIFFERING = 3000  # files; with more, git is quicker at searching all
LONGEST_HIT = 300

_GREP = ("grep", "-I", "-z", "--no-color", "--no-textconv", "--no-recurse-submodules", "--no-column", "--full-name")
_PROSE = [f":(top,exclude,icase)*{suffix}" for suffix in SUFFIXES]
_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(?:[^/]+\.egg/)?")
_NAME = re.compile(r"(-{0,2})([A-Za-z_][\w.-]{0,99})", re.ASCII)

_found: LRUCache[tuple[str, str], tuple[str, ...]] = LRUCache(4096)  # by commit and pattern
_found_lock = threading.Lock()


@dataclass(frozen=True)
class Hit:
    path: str
    line: int
    text: str


class Snapshot(Tree):
    def __init__(
        self, git: Git, commit: str, date: datetime, release: Release | None, web_url: str | None, tip: Tree
    ) -> None:
        """What a search of `tip` found also holds for each file that this commit shares with it."""
        super().__init__(git, commit)
        self._tip = tip
        self.date = date
        self.release = release
        self._web_url = web_url

    @property
    def label(self) -> str:
        return self.release.version if self.release else self.commit[:9]

    @cached_property
    def distributions(self) -> tuple[Distribution, ...]:
        return read_distributions(self)

    @property
    def requirements(self) -> tuple[Requirement, ...]:
        return tuple(requirement for each in self.distributions for requirement in each.requirements)

    @property
    def requires_python(self) -> SpecifierSet | None:
        return next((each.python for each in self.distributions if each.python), None)

    @cached_property
    def pages(self) -> dict[str, str]:
        """The text of each page of documentation, by path."""
        return self.read_all(sorted(filter(is_doc, self.files), key=lambda path: path.count("/"))[:MOST_PAGES])

    @cached_property
    def passages(self) -> tuple[Passage, ...]:
        return tuple(passage for path, text in self.pages.items() for passage in passages_of(path, text))

    def passages_with(self, phrases: Iterable[str], *, unlike: "Snapshot | None" = None) -> list[Passage]:
        """Those with one of the phrases, in any case and punctuation. `unlike` leaves out the pages that it shares."""
        wanted = [bare_words(phrase) for phrase in phrases]
        return [
            passage
            for path, text in self.pages.items()
            if not (unlike and unlike.files.get(path) == self.files[path])
            if any(phrase in bare_words(text) for phrase in wanted)
            for passage in passages_of(path, text)
            if any(phrase in bare_words(passage.text) or phrase in bare_words(passage.title) for phrase in wanted)
        ]

    @cached_property
    def changelogs(self) -> dict[str, str]:
        return self.read_all(filter(is_changelog, self.files))

    @cached_property
    def forms(self) -> tuple[Form, ...]:
        texts = self.read_all(filter(is_form, self.files))
        return tuple(form for path, text in texts.items() if (form := read_form(path, text)))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.files:
            paths[path.rpartition("/")[2]].append(path)
        return dict(paths)

    def locate(self, printed: str) -> str | None:
        """The file that a traceback or an assertion names. None for another package's, or if several fit."""
        printed = printed.replace("\\", "/")
        candidates = self._by_name.get(printed.rpartition("/")[2], [])
        if installed := _INSTALLED.match(printed):
            inside = printed[installed.end() :]
            homes = [each.root for each in self.distributions if inside.partition("/")[0] in each.import_names]
            return next(
                (path for home in homes for path in (home + inside, f"{home}src/{inside}") if path in candidates), None
            )
        parts = [part for part in printed.split("/") if part not in ("", ".", "..")]
        shared = {path: _shared_ending(parts, path.split("/")) for path in candidates}
        # One path must end in the other, but for a folder such as src/ that is not installed.
        fitting = [
            path
            for path, count in shared.items()
            if count == len(parts)
            or count >= max(2, path.count("/"))
            or (path == parts[-1] and not _is_library(printed))
        ]
        best = [path for path in fitting if shared[path] == max(shared[each] for each in fitting)]
        whole = [path for path in best if shared[path] == path.count("/") + 1]
        return (whole or best)[0] if len(whole or best) == 1 else None

    def grep(
        self, text: str, *, path: str | None = None, limit: int = 20, regex: bool = False, ignore_case: bool = False
    ) -> tuple[Hit, ...]:
        """Lines that hold the text, or match it as a Perl-style pattern. `path` is a file, a folder or a glob."""
        if not is_argument(text) or (within := pathspec(path)) is None:
            return ()
        options = ["-n", "-P" if regex else "-F", *(["-i"] if ignore_case else [])]
        output = self._git.text(*_GREP, *options, "-e", text, self.commit, "--", *within, limit=2**20)
        rows = (row.removeprefix(f"{self.commit}:").split("\0", 2) for row in output.split("\n"))
        hits = [
            Hit(row[0], int(row[1]), row[2].rstrip()[:LONGEST_HIT])
            for row in rows
            if len(row) == 3 and row[1].isdecimal()
        ]
        return tuple(hits[: max(0, min(limit, MOST_HITS))])

    def has_name(self, name: str) -> bool:
        """Whether the source, as opposed to the docs, has a flag, a variable or an argument.

        Parsers make `--max-len` of a field `max_len`, and `--no-cache` of `--cache`, so those count.
        """
        return bool(self._files_with(name))

    def sources_with(self, name: str) -> list[str]:
        """The first few files of the program itself that have a name: no tests, examples or scripts."""
        return [path for path in self._files_with(name) if is_shipped(path)][:MOST_SOURCES]

    def _files_with(self, name: str) -> tuple[str, ...]:
        if not (match := _NAME.fullmatch(name)):
            return ()
        dashes, word = match.groups()
        if dashes != "--":
            return self._matching(rf"(?<![\w{dashes}]){re.escape(name)}(?![\w{dashes}])", name)
        words = re.split("[-_]", word.partition(".")[0])
        spellings = [words, *([words[1:]] if words[0] == "no" and words[1:] else [])]
        flags = "|".join("[-_]".join(each) for each in spellings)
        # A plain word is in any program, so it counts only where it is declared as a field or a parameter.
        fields = "|".join("_".join(each) + ("" if each[1:] else r"(?=: \w+.*=|=\w*[,)])") for each in spellings)
        pattern = rf"--(?:{flags})(?![\w-])|(?<![\w-])(?:{fields})(?![\w-])"
        return self._matching(pattern, max(spellings[-1], key=len))

    @cached_property
    def _unlike_tip(self) -> list[str]:
        theirs = self._tip.files
        return [path for path, blob in self.files.items() if theirs.get(path) != blob and not _is_prose(path)]

    def _matching(self, pattern: str, part: str) -> tuple[str, ...]:
        """The files with a match. Every match holds `part`."""
        key = (self.commit, pattern)
        with _found_lock:
            if key in _found:
                return _found[key]
        if len(self._unlike_tip) > MOST_DIFFERING:
            return _grep_files(self._git, self.commit, pattern)
        at_tip, search = _grep_files(self._git, self._tip.commit, pattern), re.compile(pattern, re.ASCII).search
        found = [path for path in at_tip if self.files.get(path) == self._tip.files.get(path)]
        for path, text in self.read_all(self._unlike_tip).items():
            if part in text and any(search(line) for line in text.split("\n") if part in line):
                found.append(path)
        with _found_lock:
            return _found.setdefault(key, tuple(sorted(found)))

    def link(self, path: str, line: int | None = None, end: int | None = None) -> str | None:
        """A permanent address. GitHub marks lines of a page only where it is shown as plain text."""
        if not self._web_url:
            return None
        address = f"{self._web_url}/blob/{self.commit}/{quote(path)}"
        if line:
            address += "?plain=1" if _is_prose(path) else ""
            address += f"#L{line}" + (f"-L{end}" if end and end > line else "")
        return address


@lru_cache(maxsize=1024)
def _grep_files(git: Git, commit: str, pattern: str) -> tuple[str, ...]:
    listed = git.text(*_GREP, "-l", "-P", "-e", pattern, commit, "--", *_PROSE, limit=2**14)
    return tuple(path.removeprefix(f"{commit}:") for path in listed.split("\0")[:-1])


def _is_prose(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def _shared_ending(one: list[str], other: list[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((count for count, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))


def _is_library(printed: str) -> bool:
    return bool(re.search(r"/lib(?:64)?/python|/Lib/", printed))
