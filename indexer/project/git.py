"""Runs git so that nothing in a repository, its configuration included, can start a program or reach a host."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from knowledge.base import UserError

READ_SECONDS = 20
MAX_OUTPUT_BYTES = 64 * 2**20  # the listing of half a million files
MAX_ARGUMENT_CHARS = 500

_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch what it lacks, by a command of its own choice
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_OVERRIDES = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "core.quotePath=false", "color.ui=never")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")


class ProjectError(UserError):
    """A project cannot be fetched or read. It costs only what the bot would have said from the project."""


class Git:
    """Only commands that read objects are given to `read`: none of them looks at a work tree or runs a filter."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @contextmanager
    def started(
        self,
        *arguments: str,
        stdin: IO[bytes] | int = subprocess.DEVNULL,
        stderr: IO[bytes] | int = subprocess.DEVNULL,
        environment: Mapping[str, str] = {},
    ) -> Iterator[subprocess.Popen[bytes]]:
        """A running git, which is ended with its children when the block is left."""
        overrides = [part for override in _OVERRIDES for part in ("-c", override)]
        try:
            process = subprocess.Popen(
                ["git", "--no-pager", f"--git-dir={self.directory}", *overrides, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                cwd=self.directory.parent,
                env={"PATH": os.environ.get("PATH", os.defpath), **_ENVIRONMENT, **environment},
                start_new_session=True,
            )
        except OSError as error:
            raise ProjectError(f"Cannot run git for {self.directory}: {error.strerror}.") from None
        with process:
            try:
                yield process
            finally:
                _end(process)

    def read(self, *arguments: str, lines: Iterable[str] = (), limit: int = MAX_OUTPUT_BYTES) -> bytes:
        """What a command prints, up to `limit`; nothing if it finds nothing. `lines` are its standard input."""
        with tempfile.TemporaryFile() as given:
            given.write("".join(f"{line}\n" for line in lines).encode())
            given.seek(0)
            with self.started(*arguments, stdin=given) as process:
                watchdog = threading.Timer(READ_SECONDS, _end, [process])
                watchdog.start()
                assert process.stdout
                output = process.stdout.read(limit)
                late = process.poll() == -signal.SIGKILL or watchdog.finished.is_set()
                watchdog.cancel()
        if late:
            raise ProjectError(f"git {arguments[0]} took more than {READ_SECONDS} seconds.")
        return output

    def text(self, *arguments: str, lines: Iterable[str] = (), limit: int = MAX_OUTPUT_BYTES) -> str:
        return self.read(*arguments, lines=lines, limit=limit).decode(errors="replace")


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def is_argument(text: str) -> bool:
    """Whether words from a report or a model can be the value of an option: one printable line."""
    return 0 < len(text) <= MAX_ARGUMENT_CHARS and not _UNPRINTABLE.search(text)


def pathspec(path: str | None) -> list[str] | None:
    """The arguments that narrow a command to a file, a folder or a glob. None for a path that leaves the project."""
    if path is None or not (path := path.removeprefix("./").rstrip("/")) or path == ".":
        return []
    if not is_argument(path) or path.startswith("/") or ".." in path.split("/"):
        return None
    return [f":(top){path}"]
