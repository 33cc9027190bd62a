"""A repository's commits: when they came, which are ancestors of which, and what they say."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import dropwhile

from indexer.project.git import Git, is_argument, pathspec
from indexer.project.releases import time_of

MOST_COMMITS = 5000  # in one log
ANSWERS_KEPT = 16

_HASH_CHARS = 65
_HASH = re.compile(r"[\da-f]{7,64}")
_FORMAT = ("--encoding=UTF-8", "--format=%x00%H %ct%x00%B%x00")


@dataclass(frozen=True)
class Commit:
    hash: str
    date: datetime
    subject: str
    body: str
    url: str | None


class History:
    def __init__(self, git: Git, web_url: str | None) -> None:
        self._git = git
        self._web_url = web_url
        self.log = lru_cache(ANSWERS_KEPT)(self._log)
        self.resolve = lru_cache(ANSWERS_KEPT)(self._resolve)
        self.tags_with = lru_cache(ANSWERS_KEPT)(self._tags_with)
        self._count = lru_cache(1024)(self._count_from)

    @cached_property
    def _tip(self) -> list[tuple[str, datetime]]:
        return self._dated("--max-count=1", "HEAD")

    @cached_property
    def _main_line(self) -> list[tuple[str, datetime]]:
        return self._dated("--first-parent", self._tip[0][0]) if self._tip else []

    def _dated(self, *arguments: str) -> list[tuple[str, datetime]]:
        rows = (row.partition(" ") for row in self._git.text("rev-list", "--timestamp", *arguments, "--").splitlines())
        return [(commit, date) for stamp, _, commit in rows if (date := time_of(stamp))]

    def newest(self, until: datetime | None) -> tuple[str, datetime] | None:
        """Where the default branch stood at a time. A commit counts from when it was merged."""
        if until is None or (self._tip and self._tip[0][1] <= until):
            return next(iter(self._tip), None)
        return next((each for each in self._main_line if each[1] <= until), None)

    def numbered(self, build: int, tip: str) -> tuple[str, datetime] | None:
        """The commit whose history has so many commits, which is how llama.cpp and its forks number their builds."""
        line = list(dropwhile(lambda each: each[0] != tip, self._main_line))
        if not line or not (total := self._count(tip)) / 2 <= build <= total:  # a shallow clone counts few
            return None
        place = total - build  # right unless there were merges
        if place >= len(line) or self._count(line[place][0]) != build:
            place = bisect_left(line, -build, key=lambda each: -self._count(each[0]))
        return line[place] if place < len(line) and self._count(line[place][0]) == build else None

    def _count_from(self, commit: str) -> int:
        return int(self._git.text("rev-list", "--count", commit, "--") or 0)

    def _resolve(self, abbreviated: str, within: tuple[str, ...]) -> tuple[str, datetime] | None:
        """The commit that a hash names, if one of the commits `within` is it or comes from it."""
        if not _HASH.fullmatch(abbreviated := abbreviated.lower()):
            return None
        found = self._dated("--max-count=1", f"{abbreviated}^{{commit}}")
        # A branch may have a hash for its name.
        return found[0] if found and found[0][0].startswith(abbreviated) and self.holds(within, found[0][0]) else None

    def holds(self, tips: Iterable[str], commit: str) -> bool:
        beyond = [commit, *(f"^{tip}" for tip in tips)]
        return self._git.text("rev-list", "--count", "--max-count=1", "--stdin", lines=beyond).strip() == "0"

    def _tags_with(self, commit: str) -> set[str]:
        if not _HASH.fullmatch(commit):
            return set()
        return set(
            self._git.text("for-each-ref", f"--contains={commit}", "--format=%(refname:strip=2)", "refs/tags").split()
        )

    def _log(self, tip: str, since: str | None, path: str | None, mentioning: str | None, limit: int) -> list[Commit]:
        if (within := pathspec(path)) is None or (mentioning is not None and not is_argument(mentioning)):
            return []
        options = [f"--max-count={max(0, min(limit, MOST_COMMITS))}", *_FORMAT]
        options += ["--fixed-strings", "--regexp-ignore-case", f"--grep={mentioning}"] if mentioning else []
        parts = self._git.text("rev-list", *options, tip, *([f"^{since}"] if since else []), "--", *within).split("\0")
        commits = []
        for about, message in zip(parts[1::3], parts[2::3], strict=False):
            commit, _, stamp = about.partition(" ")
            subject, _, body = message.strip().partition("\n")
            if date := time_of(stamp):
                commits.append(Commit(commit, date, subject, body.strip(), self.link(commit)))
        return commits

    def change_of(self, text: str, path: str, *revisions: str) -> Commit | None:
        """The first commit, of those that `git rev-list` gives, which changes how often a file has the text."""
        if not is_argument(text):
            return None
        file = ["--", f":(top,literal){path}"]
        commits = self._git.text("rev-list", "--first-parent", *revisions, *file).split()
        options = ["--stdin", "-r", "--no-patch", "--format=%H", "--no-textconv", "--diff-merges=first-parent"]
        found = self._git.text("diff-tree", *options, f"-S{text}", *file, lines=commits, limit=_HASH_CHARS).split()
        return next(iter(self.log(found[0], None, None, None, 1)), None) if found else None

    def show(self, commit: str, path: str | None, limit: int) -> str | None:
        if (within := pathspec(path)) is None:
            return None
        options = ["--root", "--always", "--patch", "--no-ext-diff", "--no-textconv", "--no-color"]
        options += ["--ignore-submodules", "--diff-merges=first-parent", "--format=commit %H%nDate: %cI%n%n%B"]
        limit = max(0, min(limit, 2**20))
        return self._git.text("diff-tree", *options, commit, "--", *within, limit=4 * limit)[:limit]

    def link(self, commit: str) -> str | None:
        return f"{self._web_url}/commit/{commit}" if self._web_url and _HASH.fullmatch(commit) else None
