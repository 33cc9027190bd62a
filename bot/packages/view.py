"""The questions that one report may put to a package index. None always means that nothing can be claimed."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bot.packages.bisection import find_change
from bot.packages.known import well_known
from bot.packages.models import Change, Presence, Release, Symbol
from bot.packages.symbols import EDITION, look_for

if TYPE_CHECKING:
    from bot.packages.index import PackageIndex
    from bot.packages.remote import RemoteWheel

FRESH_SECONDS = 6 * 3600  # for a list of releases; what a wheel holds never changes


class Packages:
    def __init__(self, index: "PackageIndex", allowed: Iterable[str], as_of: datetime | None) -> None:
        self._index = index
        self._allowed = {canonicalize_name(name) for name in allowed}
        self._as_of = as_of
        self._seconds_left = index.timeout
        self._releases: dict[str, tuple[Release, ...] | None] = {}

    def allows(self, name: str) -> bool:
        return canonicalize_name(name) in self._allowed or canonicalize_name(name) in well_known()

    def releases(self, name: str) -> tuple[Release, ...] | None:
        """Oldest version first."""
        name = canonicalize_name(name)
        if name not in self._releases:
            self._releases[name] = self._list(name) if self.allows(name) else None
        return self._releases[name]

    def release(self, name: str, version: str | Version) -> Release | None:
        """A build such as `2.7.0+cu128` counts as its release."""
        try:
            wanted = Version(Version(str(version)).public)
        except InvalidVersion:
            return None
        return next((one for one in self.releases(name) or () if Version(one.version.public) == wanted), None)

    def requirements(self, name: str, version: str | Version) -> tuple[Requirement, ...] | None:
        lines = self._from_wheel(self.release(name, version), "requirements", lambda wheel: wheel.requirements())
        if lines is None:
            return None
        requirements = []
        for line in lines:
            with suppress(InvalidRequirement):
                requirements.append(Requirement(line))
        return tuple(requirements)

    def has(self, name: str, version: str | Version, symbol: Symbol) -> bool | None:
        return {"has": True, "lacks": False}.get(self.presence(name, version, symbol))

    def presence(self, name: str, version: str | Version, symbol: Symbol) -> Presence:
        release = self.release(name, version)
        return self._from_wheel(release, f"{EDITION} {symbol}", lambda wheel: look_for(wheel, symbol)) or "unsure"

    def change(self, name: str, version: str | Version, symbol: Symbol) -> Change | None:
        """Why `version` lacks a symbol: a later release added it, or this or an earlier one removed it."""
        start = self.release(name, version)
        if start is None:
            return None
        listed = self.releases(name) or ()
        releases = [one for one in listed if one == start or (one.wheel and not one.version.is_prerelease)]
        return find_change(releases, releases.index(start), lambda one: self.presence(name, one.version, symbol))

    def source(self, name: str, version: str | Version, path: str) -> str | None:
        """A file of the wheel. It is not kept."""

        def read(wheel: "RemoteWheel") -> str | None:
            content = wheel.read(path)
            return None if content is None else content.decode(errors="replace")

        text: str | None = self._from_wheel(self.release(name, version), None, read)
        return text

    def _list(self, name: str) -> tuple[Release, ...] | None:
        index = self._index

        def fetch() -> dict[str, Any]:
            from bot.packages.remote import list_releases

            page = {"at": index.clock(), "releases": list_releases(index.url, name, index.request_timeout)}
            index.store.put(name, page)
            return page

        page = index.store.get(name)
        needed = min(index.clock() - FRESH_SECONDS, self._as_of.timestamp() if self._as_of else float("inf"))
        if page is None or page["at"] < needed:
            page = self._ask(fetch)
        if page is None:
            return None
        releases = [_release(**fields) for fields in page["releases"]]
        if self._as_of is None:
            return tuple(releases)
        if not all(one.date for one in releases):
            return None
        return tuple(one for one in releases if one.date and one.date <= self._as_of)

    def _from_wheel(self, release: Release | None, key: str | None, read: Callable[["RemoteWheel"], Any]) -> Any:
        if release is None or (url := release.wheel) is None:
            return None
        index = self._index

        def fetch() -> Any:
            from bot.packages.remote import open_wheel

            with open_wheel(url, index.request_timeout) as wheel:
                answer = read(wheel)
            if key:
                index.store.put(f"{url} {key}", answer)
            return answer

        kept = index.store.get(f"{url} {key}") if key else None
        return self._ask(fetch) if kept is None else kept

    def _ask(self, work: Callable[[], Any]) -> Any:
        started = time.monotonic()
        answer = self._index.ask(work, self._seconds_left)
        self._seconds_left -= time.monotonic() - started
        return answer


def _release(version: str, date: str | None, **rest: Any) -> Release:
    return Release(Version(version), datetime.fromisoformat(date) if date else None, **rest)
