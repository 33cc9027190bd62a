"""One package index for the whole process: what it has answered, and whether it is worth asking now."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from bot.packages.store import Store
from bot.packages.view import Packages
from bot.settings.packages import PackageSettings

log = logging.getLogger(__name__)

REQUEST_SECONDS = 5.0
REST_SECONDS = 300.0  # how long an index that failed is left alone, by every process that shares the data folder
_FAILED = "failed at"


class PackageIndex:
    def __init__(self, url: str, folder: Path, *, timeout: float = 20, clock: Callable[[], float] = time.time) -> None:
        self.url = url
        self.store = Store(folder, url)
        self.timeout = timeout
        self.request_timeout = min(REQUEST_SECONDS, timeout)
        self.clock = clock
        self._failed_at = 0.0

    def view(self, allowed: Iterable[str] = (), as_of: datetime | None = None) -> Packages:
        """The index as one report may use it: the well-known packages and those `allowed`, up to a date."""
        return Packages(self, allowed, as_of)

    def ask(self, work: Callable[[], Any], seconds: float) -> Any:
        """The result of `work`, or None if the index fails or takes longer.

        A socket's time-out does not end an answer that trickles in, so the work has a thread of its own.
        """
        if seconds <= 0 or self.clock() - max(self._failed_at, self.store.get(_FAILED) or 0) < REST_SECONDS:
            return None
        result: Future[Any] = Future()
        threading.Thread(target=lambda: result.set_result(self._attempt(work)), daemon=True).start()
        try:
            return result.result(seconds)
        except TimeoutError:
            if seconds >= self.request_timeout:  # Otherwise the report had merely used up its time.
                self._rest("it is too slow")
            return None

    def _attempt(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except BadZipFile as error:
            log.warning("A wheel of the package index is damaged: %s", error)
        except Exception as error:  # Four libraries' errors, and whatever an odd answer makes them raise.
            self._rest(repr(error))
        return None

    def _rest(self, why: str) -> None:
        log.warning("The package index is left alone for %d minutes: %s", REST_SECONDS // 60, why)
        self._failed_at = self.clock()
        self.store.put(_FAILED, self._failed_at)


def open_index(settings: PackageSettings) -> PackageIndex | None:
    if settings.package_index == "off":
        return None
    return _shared(settings.package_index, settings.data / "packages", settings.package_timeout)


@cache
def _shared(url: str, folder: Path, timeout: float) -> PackageIndex:
    return PackageIndex(url, folder, timeout=timeout)
