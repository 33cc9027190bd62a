"""Picks what fixed a thread, or nothing."""

from indexer.resolution.duplicates import duplicate_of
from indexer.resolution.pick import maintainers_answer, resolve

__all__ = ["duplicate_of", "maintainers_answer", "resolve"]
