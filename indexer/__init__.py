"""Turns threads into cases, and finds them again."""

import os
from typing import TYPE_CHECKING

# These libraries otherwise call their makers, and read their variables as they load. Only this package loads them, and
# child processes inherit the variables.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",  # ONNX Runtime, which also stores a device ID
    HF_HUB_DISABLE_TELEMETRY="1",  # the hub's client, even to read its own cache, and its downloader
    DISABLE_SAFETENSORS_CONVERSION="1",  # transformers, which asks a service to convert an older model
)

from indexer.cases import Resolution
from indexer.files import read_threads
from indexer.threads import Comment, Thread

if TYPE_CHECKING:
    from indexer.resolution import resolve
else:

    def __getattr__(name: str) -> object:
        """Every command would otherwise compile the patterns that pick a thread's fix."""
        if name != "resolve":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from indexer.resolution import resolve

        return resolve


__all__ = ["Comment", "Resolution", "Thread", "read_threads", "resolve"]
