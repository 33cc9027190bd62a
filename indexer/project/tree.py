"""The files of one commit."""

import threading
from collections.abc import Iterable, Mapping
from functools import cached_property

from cachetools import LRUCache

from indexer.files.text import decode
from indexer.project.git import MAX_OUTPUT_BYTES, Git

MAX_FILE_BYTES = 2**20
# Other people's code, and code that only shows or tests the project's.
FOREIGN = frozenset(
    {"third_party", "third-party", "thirdparty", "3rdparty", "vendor", "vendored", "external", "extern", "deps"}
    | {"node_modules", "site-packages"}
)
TESTS = frozenset({"test", "tests", "testing", "testdata", "fixtures"})

# By the hash of their content, so a new commit costs only the files that it changed.
_texts: LRUCache[str, str] = LRUCache(48 * 2**20, getsizeof=lambda text: len(text) + 100)
_texts_lock = threading.Lock()
_BINARY = "\0"


def folders(path: str) -> list[str]:
    return path.lower().split("/")[:-1]


class Tree:
    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self.commit = commit

    @cached_property
    def _listing(self) -> dict[str, str]:
        files = {}
        for entry in self._git.text("ls-tree", "-r", "-z", "--full-tree", self.commit).split("\0")[:-1]:
            if entry.startswith("100"):  # neither a symbolic link nor a submodule
                about, _, path = entry.partition("\t")
                files[path] = about.rpartition(" ")[2]
        return files

    @property
    def files(self) -> Mapping[str, str]:
        """The ID of each regular file's content, by path."""
        return self._listing

    def read(self, path: str) -> str | None:
        """None for a file that is absent, binary or larger than `MAX_FILE_BYTES`."""
        return self.read_all([path]).get(path)

    def read_all(self, paths: Iterable[str]) -> dict[str, str]:
        """The text of each that can be read. All together may hold `MAX_OUTPUT_BYTES`; the last are left out."""
        blobs = {path: self.files[path] for path in paths if path in self.files}
        with _texts_lock:
            known = {blob: _texts[blob] for blob in blobs.values() if blob in _texts}
        if missing := [blob for blob in dict.fromkeys(blobs.values()) if blob not in known]:
            loaded = self._load(missing)
            known |= loaded
            with _texts_lock:
                _texts.update(loaded)
        return {path: known[blob] for path, blob in blobs.items() if known.get(blob, _BINARY) != _BINARY}

    def _load(self, blobs: list[str]) -> dict[str, str]:
        texts, sizes, room = {}, {}, MAX_OUTPUT_BYTES
        for line in self._git.text("cat-file", "--batch-check=%(objectname) %(objectsize)", lines=blobs).splitlines():
            blob, _, size = line.partition(" ")
            if size.isdigit() and int(size) > MAX_FILE_BYTES:
                texts[blob] = _BINARY
            elif size.isdigit() and (room := room - int(size) - 2) >= 0:
                sizes[blob] = int(size)
        output, at = self._git.read("cat-file", "--batch=", "--buffer", lines=sizes), 0
        for blob, length in sizes.items():  # an empty header line, the content, and a line end
            if at + length + 2 <= len(output):
                texts[blob] = _text(output[at + 1 : at + 1 + length])
            at += length + 2
        return texts


def _text(data: bytes) -> str:
    try:
        text: str | None = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = decode(data)
    if text is None or "\0" in text:
        return _BINARY
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
