"""The answers that are kept on disk, one small file each. The folder may be deleted at any time."""

import hashlib
import json
import logging
import uuid
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: Path, scope: str) -> None:
        self._folder = folder
        self._scope = scope

    def get(self, key: str) -> Any:
        """None for what was never kept, or is damaged."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        path = self._path(key)
        draft = path.with_name(uuid.uuid4().hex)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps(value), "utf-8")
            draft.replace(path)
        except OSError as error:
            log.warning("An answer of the package index could not be kept: %s", error)

    def _path(self, key: str) -> Path:
        digest = hashlib.sha256(f"{self._scope} {key}".encode(errors="replace")).hexdigest()
        return self._folder / digest[:2] / f"{digest[2:32]}.json"
