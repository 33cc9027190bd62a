"""Reads a user's file as text."""

import gzip
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from knowledge.base import UserError

STDIN = Path("-")
# A file is parsed in memory. This is about 50,000 threads with their comments.
MAX_FILE_BYTES = 512 * 2**20

# Unicode, and the commonest code pages of Windows. A log has too few accents to tell cp1252 from its neighbours.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "gb18030", "cp932", "cp949")


def decode(data: bytes) -> str | None:
    """The text of a file or an attachment, or None if it is binary. Half a character becomes U+FFFD."""
    if b"\0" not in data:  # UTF-16 has them. Nearly everything is UTF-8, and the detector takes 0.1 s to start.
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    import chardet

    found = chardet.detect(data, max_bytes=MAX_FILE_BYTES, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    # The backspaces of a progress bar look binary to chardet too.
    return None if not found and b"\0" in data else data.decode(found or "utf-8", errors="replace")


def read_text(path: Path) -> str:
    """The text of a file, a `.gz` file, or standard input for `-`."""
    try:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with sys.stdin.buffer if path == STDIN else opener(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB; split it into smaller files.")
    if (text := decode(data)) is None:
        raise UserError(f"{path} is not a text file.")
    return text
