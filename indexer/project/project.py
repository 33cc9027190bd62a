"""A project as it is now, or as it was at a time."""

import copy
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self
from urllib.parse import quote

from packaging.utils import canonicalize_name

from indexer.project.git import Git, ProjectError
from indexer.project.history import Commit, History
from indexer.project.releases import Notes, Release, changelog_sections, parse_version, read_releases
from indexer.project.requirements import Distribution
from indexer.project.snapshot import Snapshot
from indexer.project.tree import Tree
from knowledge.reading.packages import post_release
from knowledge.report import Fact, Report

SNAPSHOTS_KEPT = 16
RECENT_COMMITS = 200
STRIDES = (1, 4, 16)  # how many releases back a name is looked for

_REMOTE = re.compile(
    r"(?:https?://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/|(?:ssh://)?\w+@(?P<ssh>[\w.-]+)(?::\d+/|[:/]))"
    r"(?P<repository>[\w-]+/[\w.-]+?)(?:\.git)?/?"
)
# As llama.cpp and its forks print it at start-up, and for --version.
_BUILD = re.compile(r"^.{0,40}?\b(?:build|version) ?[:=] ?(?P<version>\d{1,6} \([\da-f]{7,12}\)).{0,200}", re.M)
_COMMIT = re.compile(r"(?:[+.]g|\(|@)([\da-f]{7,40})\b")
_BUILD_NUMBER = re.compile(r"b?(\d{1,6})(?: \(|$)")
_LEADING_VERSION = re.compile(r"\d[\d.]*(?:[.-]?(?:a|b|rc|post|dev)\d+)*")
_UNVERSIONED = re.compile(r"0\.[01](?:\.0)?\.dev")  # what a build from a clone without tags calls itself


@dataclass(frozen=True)
class Running:
    """What a report ran."""

    snapshot: Snapshot
    version: str | None  # as the report states it
    evidence: str | None
    exact: bool  # if not, the snapshot is the release before, or else the newest commit


class Project:
    """Safe to share between threads. Every method blocks, and reads commits only: never a file of a work tree."""

    def __init__(
        self,
        git: Git,
        repository: str,
        *,
        web_url: str | None,
        private: bool = False,
        notes: Iterable[Notes] = (),
        folder: str = "",
    ) -> None:
        self.repository = repository
        self.web_url = web_url
        self.private = private
        self.until: datetime | None = None
        self._called = repository.rpartition("/")[2] or folder
        self._history = History(git, web_url)
        tip = cache(lambda: Tree(git, newest[0] if (newest := self._history.newest(None)) else "HEAD"))
        # These two are shared with every earlier view.
        self._all_releases = cache(lambda: read_releases(git, self._called, notes))
        self._snapshot = lru_cache(SNAPSHOTS_KEPT)(
            lambda commit, date, release: Snapshot(git, commit, date, release, web_url, tip())
        )

    @classmethod
    def open(cls, directory: Path, repository: str | None = None, *, private: bool = False) -> Self:
        """A local checkout or bare repository. Its OWNER/REPO is `repository`, or else its remote's."""
        directory = directory.expanduser().resolve()
        git = Git(directory / ".git" if (directory / ".git").exists() else directory)
        if not directory.is_dir() or not git.read("rev-parse", "--verify", "--quiet", "HEAD^{commit}"):
            raise ProjectError(f"{directory} is not the top folder of a git checkout that has a commit.")
        urls = (git.text("config", "--get", f"remote.{name}.url").strip() for name in ("upstream", "origin"))
        remote = next(filter(None, map(_REMOTE.fullmatch, urls)), None)
        repository = repository or (remote["repository"] if remote else "")
        host = (remote["web"] or remote["ssh"]) if remote else "github.com"
        web_url = f"https://{host}/{repository}" if repository else None
        return cls(git, repository, web_url=web_url, private=private, folder=directory.name.removesuffix(".git"))

    def as_of(self, time: datetime | None) -> Self:
        """The project with no commit, release or page from after `time`."""
        if time is None:
            return self
        view = copy.copy(self)
        view.until = min(time, self.until or time)
        for remembered in ("head", "releases"):
            vars(view).pop(remembered, None)
        return view

    @cached_property
    def head(self) -> Snapshot | None:
        newest = self._history.newest(self.until)
        return self._at_commit(*newest) if newest else None

    @property
    def _built(self) -> tuple[Distribution, ...]:
        return head.distributions if (head := self.head) else ()

    @property
    def _main(self) -> Distribution | None:
        """The distribution that is the project, as opposed to a helper that it also builds."""
        named = [each for each in self._built if each.name == canonicalize_name(self._called)]
        on_top = [
            each for each in self._built if each.name and each.import_names and each.root in ("", "python/", "src/")
        ]
        return next(iter(named + on_top), None)

    @property
    def name(self) -> str:
        return (main.name if (main := self._main) else None) or self._called

    @property
    def distributions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each.name for each in (self._main, *self._built) if each and each.name))

    @property
    def import_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in (self._main, *self._built) if each for name in each.import_names))

    @cached_property
    def releases(self) -> tuple[Release, ...]:
        """Lowest version first."""
        return tuple(each for each in self._all_releases() if self.until is None or each.date <= self.until)

    @property
    def latest(self) -> Release | None:
        return next((release for release in reversed(self.releases) if not release.prerelease), None)

    def release(self, version: str) -> Release | None:
        order = parse_version(version)
        return next((each for each in self.releases if each.tag == version or each.order == order), None)

    def release_of(self, commit: str) -> Release | None:
        """The first release that holds a commit, prereleases apart."""
        tags = self._history.tags_with(commit)
        holding = [release for release in self.releases if release.tag in tags and not release.prerelease]
        return min(holding, key=lambda release: release.date, default=None)

    def notes(self, release: Release) -> str:
        """What GitHub's page for it, its tag and the changelog say of a release."""
        logs = head.changelogs.values() if (head := self.head) else ()
        sections = [section[1] for text in logs if (section := changelog_sections(text).get(release.order))]
        return "\n\n".join(filter(None, [release.notes, *map(str.strip, sections)]))

    def notes_link(self, release: Release) -> str | None:
        """Its section of the changelog if GitHub has no notes for it, and else its page."""
        if not release.url and (head := self.head):
            for path, text in head.changelogs.items():
                if section := changelog_sections(text).get(release.order):
                    return head.link(path, section[0])
        return release.url or (self.web_url and f"{self.web_url}/releases/tag/{quote(release.tag)}")

    def addition_of(self, name: str, lacking: Snapshot) -> Commit | None:
        """The later commit that brought a flag or a name, if a snapshot lacks it and the newest has it."""
        if lacking.has_name(name) or not (head := self.head):
            return None
        later = ["--reverse", head.commit, f"^{lacking.commit}"]
        commits = [self._history.change_of(name, path, *later) for path in head.sources_with(name)]
        return min(filter(None, commits), key=lambda commit: commit.date, default=None)

    def last_change_of(self, text: str, path: str) -> Commit | None:
        """The newest of a file's recent commits that added or removed the text."""
        head = self.head
        return self._history.change_of(text, path, f"--max-count={RECENT_COMMITS}", head.commit) if head else None

    def removal_of(self, name: str, lacking: Snapshot) -> Release | None:
        """The release that dropped a flag or a name which a snapshot lacks, and an earlier release had."""
        if lacking.has_name(name):
            return None
        earlier = [each for each in self.releases if not each.prerelease and each.date <= lacking.date]
        earlier = [each for each in earlier if not lacking.release or each.order <= lacking.release.order][::-1]

        def has(place: int) -> bool:
            release = earlier[place]
            return bool(self._snapshot(release.commit, release.date, release).sources_with(name))

        # Back in growing strides until a release has it, and then by halves.
        strides = sorted({min(stride, len(earlier) - 1) for stride in STRIDES}) if earlier else []
        had = next(filter(has, strides), None)
        first = bisect_left(range(had), True, key=has) if had else 0
        return earlier[first - 1] if first else None

    def at(self, revision: str) -> Snapshot | None:
        """A release by its version or tag, or a commit by its hash. Nothing else that git takes for a revision."""
        if release := self.release(revision):
            return self._snapshot(release.commit, release.date, release)
        tips = [release.commit for release in self.releases] + ([head.commit] if (head := self.head) else [])
        found = self._history.resolve(revision, tuple(tips))
        return self._at_commit(*found) if found else None

    def _at_commit(self, commit: str, date: datetime) -> Snapshot:
        release = next((each for each in reversed(self.releases) if each.commit == commit), None)
        return self._snapshot(commit, release.date if release else date, release)

    def running(self, report: Report) -> Running | None:
        """The snapshot that a report ran. None if the project had no commit yet."""
        if not (head := self.head):
            return None
        if not (stated := self._stated(report)):
            return Running(head, None, None, exact=False)
        # What follows the version in its line may say that it is a build from source.
        rest = re.split(r"[\s,;'\"`](?!\([\da-f]{7,12}\))", stated.evidence.partition(stated.value)[2])[0]
        snapshot, exact = self._identify(stated.value + rest, head)
        # People shorten 1.2.post4 to 1.2, so a report that has both may have run either.
        exact = exact and not post_release(stated.value, report.text)
        return Running(snapshot, stated.value, stated.evidence, exact)

    def _identify(self, stated: str, head: Snapshot) -> tuple[Snapshot, bool]:
        """The snapshot that a version names, such as 0.4.2, 0.5.dev3+g1a2b3c4 or 3456 (1a2b3c4), or the nearest."""
        commit = _COMMIT.search(stated)
        if commit and (snapshot := self.at(commit[1])):
            return snapshot, True
        if build := _BUILD_NUMBER.match(stated):
            found = self.at(f"b{build[1]}") if self.releases else None
            counted = None if found else self._history.numbered(int(build[1]), head.commit)
            found = found or (counted and self._at_commit(*counted))
            return found or head, bool(found)
        order = parse_version(leading[0].rstrip(".")) if (leading := _LEADING_VERSION.match(stated)) else None
        if not order or _UNVERSIONED.match(stated):
            return head, False
        if not self.releases:
            return head, bool((main := self._main) and parse_version(main.version) == order)
        nearest = next((release for release in reversed(self.releases) if release.order <= order), None)
        exact = bool(nearest and nearest.order == order and not (commit and "@" not in commit[0]))
        if not nearest or (not exact and nearest == self.releases[-1]):
            return head, False
        return self._snapshot(nearest.commit, nearest.date, nearest), exact

    def _stated(self, report: Report) -> Fact | None:
        if listed := report.packages.get(canonicalize_name(self.name)):
            return listed
        if facts := report.details.get("project_version"):
            return facts[0]
        build = _BUILD.search(report.text) if not self._main else None
        return Fact(value=build["version"], evidence=build[0].strip()) if build else None

    def log(
        self, path: str | None = None, *, since: Snapshot | None = None, mentioning: str | None = None, limit: int = 20
    ) -> tuple[Commit, ...]:
        """The default branch's commits, newest first. `mentioning` is literal text of their message, in any case."""
        if not (head := self.head):
            return ()
        return tuple(self._history.log(head.commit, since.commit if since else None, path, mentioning, limit))

    def show(self, commit: str, *, path: str | None = None, limit: int = 8000) -> str | None:
        """A commit's message and patch, cut to `limit` characters."""
        return self._history.show(snapshot.commit, path, limit) if (snapshot := self.at(commit)) else None

    def commit_link(self, commit: str) -> str | None:
        return self._history.link(commit)
