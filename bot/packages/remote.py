"""The requests to a package index. This module is slow to import, so it is loaded at the first of them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from zipfile import ZipFile, ZipInfo

import requests
from packaging.metadata import parse_email
from packaging.version import InvalidVersion, Version
from pypi_simple import DistributionPackage, NoSuchProjectError, PyPISimple
from remotezip import RemoteZip

MAX_FILE_BYTES = 2_000_000
# A wheel is searched as a whole only for a name that any of hundreds of its modules may export.
MAX_SEARCHED_WHEEL_BYTES = 30_000_000
MAX_SEARCHED_SOURCE_BYTES = 150_000_000


def list_releases(index: str, name: str, timeout: float) -> list[dict[str, Any]]:
    """The fields of each `Release` as JSON, oldest first."""
    try:
        with PyPISimple(index) as client:
            page = client.get_project_page(name, timeout=timeout)
    except NoSuchProjectError:
        return []
    by_version = defaultdict(list)
    for file in page.packages:
        try:
            by_version[Version(file.version or "")].append(file)
        except InvalidVersion:
            continue
    return [_release(version, files) for version, files in sorted(by_version.items())]


def _release(version: Version, files: list[DistributionPackage]) -> dict[str, Any]:
    wheel = max((file for file in files if file.package_type == "wheel"), key=_preference, default=None)
    dates = [file.upload_time for file in files if file.upload_time]
    return {
        "version": str(version),
        "date": min(dates).isoformat() if dates else None,
        "yanked": all(file.is_yanked for file in files),
        "python": (wheel or files[0]).requires_python,
        "wheel": wheel.url if wheel else None,
    }


def _preference(file: DistributionPackage) -> tuple[bool, bool, str]:
    """The wheel that most reporters have."""
    return "linux" in file.filename and "x86_64" in file.filename, "none-any" in file.filename, file.filename


class RemoteWheel:
    """A wheel of which only the list of files, and the files asked for, are fetched."""

    def __init__(self, url: str, session: requests.Session, timeout: float) -> None:
        self._url = url
        # PyPI's file host refuses a range that is counted from the end.
        self._options = {"session": session, "timeout": timeout, "allow_redirects": True, "support_suffix_range": False}
        self._archive: ZipFile = RemoteZip(url, **self._options)
        self.files = frozenset(self._archive.namelist())

    def read(self, path: str) -> bytes | None:
        if path not in self.files or self._archive.getinfo(path).file_size > MAX_FILE_BYTES:
            return None
        with self._archive.open(path) as file:
            return file.read(MAX_FILE_BYTES)

    def mentioning(self, word: str) -> frozenset[str] | None:
        if self._sources is None:
            return None
        whole = re.compile(rb"%b\b" % re.escape(word.encode()))
        return frozenset(path for path, source in self._sources.items() if whole.search(source))

    def requirements(self) -> list[str] | None:
        paths = [path for path in self.files if path.endswith(".dist-info/METADATA") and path.count("/") == 1]
        metadata = self.read(paths[0]) if paths else None
        return None if metadata is None else parse_email(metadata)[0].get("requires_dist", [])

    @cached_property
    def _sources(self) -> dict[str, bytes] | None:
        members = self._archive.infolist()
        sources = [member for member in members if member.filename.endswith(".py")]
        if (
            sum(member.compress_size for member in members) > MAX_SEARCHED_WHEEL_BYTES
            or sum(member.file_size for member in sources) > MAX_SEARCHED_SOURCE_BYTES
        ):
            return None
        self._archive.close()
        self._archive = RemoteZip(self._url, initial_buffer_size=2 * MAX_SEARCHED_WHEEL_BYTES, **self._options)
        return {member.filename: self._whole(member) for member in sources}

    def _whole(self, member: ZipInfo) -> bytes:
        with self._archive.open(member.filename) as file:
            return file.read(member.file_size)

    def close(self) -> None:
        self._archive.close()


@contextmanager
def open_wheel(url: str, timeout: float) -> Iterator[RemoteWheel]:
    with requests.Session() as session:
        session.headers["Accept-Encoding"] = "identity"  # A range is one of the file's own bytes.
        wheel = RemoteWheel(url, session, timeout)
        try:
            yield wheel
        finally:
            wheel.close()
