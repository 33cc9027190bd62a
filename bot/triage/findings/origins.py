"""Whose code a crash ran: the package of a frame, the frame that made the failing call, and what that one imports."""

import ast
import re
from collections.abc import Iterator

from bot.packages.known import distribution_of
from bot.packages.scopes import parse
from indexer.project import Snapshot
from knowledge.report import Frame, Report

_INSTALLED = re.compile(r"/(?:site|dist)-packages/(?:[^/]+\.egg/)?(\w+)(?:/|\.py$)")
# Frames that only pass a call or a look-up on.
_GO_BETWEEN = re.compile(r"__getattr(?:ibute)?__|_get_module|import_module|_?(?:wrap|inner|decorat)\w*|_call_impl")
_IMPORT = re.compile(r"\b(?:from [\w.]{1,200} )?import (?:\([\w\s,]{1,2000}\)|[\w., ]{1,300})")


def package_of(frame: Frame) -> str | None:
    installed = _INSTALLED.findall(frame.file)
    return distribution_of(installed[-1]) if installed else None


def caller(report: Report) -> Frame | None:
    frames = (frame for frame in reversed(report.frames) if not frame.file.startswith("<frozen"))
    return next((frame for frame in frames if not _GO_BETWEEN.fullmatch(frame.function or "")), None)


def failing_line(report: Report) -> str:
    """The source line that the traceback prints for the caller."""
    if not (frame := caller(report)):
        return ""
    file = re.escape(frame.file.rpartition("/")[2])
    printed = re.search(rf'{file}", line {frame.line}\b.{{0,200}}\n(.{{0,400}})', report.text)
    return printed[1] if printed else ""


def crash_line(report: Report) -> tuple[str, ...]:
    """The crash as the report has it, for evidence."""
    start = report.crash.message[:60] if report.crash else None
    return tuple(line.strip() for line in report.text.splitlines() if start and start in line)[:1]


def imports(report: Report, snapshot: Snapshot | None) -> dict[str, str]:
    """The dotted path behind each name that the caller's file imports, or else the code that the report shows."""
    frame = caller(report)
    path = snapshot.locate(frame.file) if snapshot and frame else None
    own = snapshot.read(path) if snapshot and path else None
    sources = [own] if own else dict.fromkeys(_IMPORT.findall(report.text)[:200])
    return dict(pair for source in sources if (tree := parse(source)) for pair in _imported(tree))


def _imported(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((alias.asname or alias.name, f"{node.module}.{alias.name}") for alias in node.names)
