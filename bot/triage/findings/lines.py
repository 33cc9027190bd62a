"""A small commit that calls itself a fix has replaced the very line that fails in the report."""

import re
from itertools import islice

from bot.triage.finding import Finding
from bot.triage.findings.releases import is_fix
from bot.triage.findings.upgrading import announced, commit_link
from bot.triage.findings.wording import Wording, is_name, wording_of, words
from bot.triage.reply.safety import code, fenced, quote
from indexer.project import Commit, Project
from indexer.project.releases import parse_version
from indexer.threads import Thread
from knowledge.report import Frame, Report

SHORTEST_LINE = 20  # characters; a shorter one stands in many places
LONGEST_PATCH = 12_000  # characters; a larger commit changes lines in passing
MOST_MENTIONS = 20

_ASSERTION = re.compile(r"\b[A-Z_]*ASSERT\(.{8,200}\)(?= failed)")
_MARGIN = re.compile(r"^\s*\d+ \|")  # a compiler's line number


def find(thread: Thread, report: Report, project: Project) -> Finding | None:
    """It needs no version: whoever prints a line that the newest code lacks has older code."""
    wording, running, head = wording_of(report), project.running(report), project.head
    if not (wording and running and head and report.frames):
        return None
    frame = report.frames[-1]
    if not (path := running.snapshot.locate(frame.file)) or not (line := _failing_line(report, frame, wording)):
        return None
    source = head.read(path)
    if source is None or line in source or (running.exact and line not in (running.snapshot.read(path) or "")):
        return None
    commit = project.last_change_of(line, path)
    if not commit or not is_fix(commit.subject, "", wording) or not _mends(project, commit, line, frame, wording):
        return None
    told = (
        f"Commit {commit_link(commit)} replaced the line of {code(path)} that fails for you:\n\n"
        f"{fenced(line)}\n\nIts message is:\n\n{quote(commit.subject)}"
    )
    release = project.release_of(commit.hash)
    if release and (stated := parse_version(running.version or "")) and stated >= release.order:
        return None  # by its own word, the report has that release
    return announced("fixes this", told, release, project, running, evidence=wording.message, source=commit.url)


def _failing_line(report: Report, frame: Frame, wording: Wording) -> str | None:
    """As an assertion, a traceback or a compiler quotes it. A `raise` only reports a fault that lies elsewhere."""
    if assertion := _ASSERTION.search(wording.message):
        return assertion[0]
    place = rf'{re.escape(frame.file.rpartition("/")[2])}(?:", line |:|\(){frame.line}\b.*\n(.*)'
    for match in islice(re.finditer(place, report.text), MOST_MENTIONS):
        before = report.text[report.text.rfind("\n", 0, match.start()) + 1 : match.start()]
        logged = before.find('File "')  # a logger's prefix is as long on the next line
        line = _MARGIN.sub("", match[1][max(0, logged) :]).strip()
        if len(line) >= SHORTEST_LINE and not line.startswith("raise "):
            return line
    return None


def _mends(project: Project, commit: Commit, line: str, frame: Frame, wording: Wording) -> bool:
    patch = project.show(commit.hash, limit=LONGEST_PATCH) or ""
    added = "\n".join(row for row in patch.split("\n") if row.startswith("+"))
    if len(patch) >= LONGEST_PATCH or line in added:
        return False
    if not frame.file.endswith(".py") or line.startswith("assert "):
        return True
    # An exception has many causes, so the commit must name it, or take its name out of the code.
    subject = {word.lower() for word in words(commit.subject)}
    named = wording.names | {wording.exception} | {name.lower() for name in [frame.function or ""] if is_name(name)}
    dropped = wording.names & {word.lower() for word in words(line)} - {word.lower() for word in words(added)}
    return bool(named & subject or dropped)
