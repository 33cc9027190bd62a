"""Which files a command may show, write, delete or load code from."""

import re
from collections.abc import Iterator

from bot.triage.check.tables import pattern, shown


def mentioned(text: str) -> Iterator[str]:
    if found := pattern("paths.private").search(text):
        yield f"{shown(found[0])} can hold a secret, so leave it out."


def read(path: str) -> Iterator[str]:
    if not (_is_plain(path) and pattern("paths.readable").fullmatch(path)):
        yield f"{shown(path)} may hold private data, so name a log or a file of the system or the project instead."


def entered(path: str) -> Iterator[str]:
    if not (_is_plain(path) and pattern("paths.folders").fullmatch(path)) and path != "..":
        yield f"Do not work in {shown(path)}: name a folder of the project instead."


def written(path: str) -> Iterator[str]:
    if not pattern("paths.writable").fullmatch(path):
        yield f"The command writes to {shown(path)}; write only a .log file, and describe any other edit in words."


def deleted(path: str) -> Iterator[str]:
    if ".." in path or not pattern("paths.disposable").fullmatch(path):
        yield f"The command deletes {shown(path)}; delete only a build folder or a compiler's cache."


def is_installed(path: str) -> bool:
    """Whether a path lies where software is installed, as opposed to where a download lands."""
    return ".." not in path and bool(pattern("paths.installed").fullmatch(path))


def _is_plain(path: str) -> bool:
    """No hidden folder but the usual ones, no way up, and nothing that the shell completes to either."""
    parts = re.sub(r"^\$(?:HOME|\w+_(?:HOME|PATH|PREFIX|ENV))\b", "~", path).split("/")
    hidden = (part for part in parts if part.startswith(".") and part != ".")
    globbed = re.search(r"[*?\[]", path) and not (
        path.startswith(("/usr/", "/opt/", "/sys/", "/etc/", "/proc/driver/")) or re.search(r"\.\w+$", path)
    )
    return "$" not in "".join(parts) and not globbed and all(map(pattern("paths.hidden").fullmatch, hidden))
