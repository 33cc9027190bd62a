"""Notices damage to an export's files. A trial text does not, since it uses few of the words' rows."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

SUMS = "checksums.json"
CHECKED = "checked"  # how the files stood when they were last read whole
_TRUSTED_SECONDS = 86_400  # every write changes a file's times, but a failing disk does not


def seal(folder: Path, names: tuple[str, ...]) -> None:
    (folder / SUMS).write_text(json.dumps(_sums(folder, names)), encoding="utf-8")


def verify(folder: Path, names: tuple[str, ...]) -> None:
    """Raises ValueError or OSError. The files are read only if one was touched or a day has passed."""
    stats = [(folder / name).stat() for name in (*names, SUMS)]
    standing = repr([(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in stats]).encode()
    checked = folder / CHECKED
    with suppress(OSError):
        if checked.read_bytes() == standing and 0 <= time.time() - checked.stat().st_mtime < _TRUSTED_SECONDS:
            return
    if _sums(folder, names) != json.loads((folder / SUMS).read_bytes()):
        raise ValueError("its files have changed since it was made")
    with suppress(OSError):  # a container's image is read-only
        checked.write_bytes(standing)


def _sums(folder: Path, names: tuple[str, ...]) -> dict[str, str]:
    sums = {}
    for name in names:
        with (folder / name).open("rb") as file:
            sums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return sums
