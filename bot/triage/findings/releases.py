"""A later release, or a commit that none has yet, fixes the reporter's error, by its own notes or message."""

import re
from collections.abc import Iterator

from bot.triage.finding import Finding
from bot.triage.findings.upgrading import announced, commit_link
from bot.triage.findings.wording import Wording, is_name, wording_of, words
from bot.triage.reply.safety import code, link, quote
from indexer.project import Commit, Project, Release, Running
from indexer.project.releases import parse_version
from indexer.threads import Thread
from knowledge.reading.crash.lists import among
from knowledge.report import Report

MOST_RELEASES = 200  # after the reporter's
MOST_COMMITS = 3000
LONGEST_ITEM = 500

_FIXES = re.compile(
    r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|resolve[sd]?|no longer|(?:avoid|prevent)(?:s|ed)?)\b|修复", re.I
)
_NO_FIX = re.compile(
    r"known (?:issue|problem|limitation|bug)|\brevert|\b(?:not|n't|to be|will be|yet) (?:yet |been )?(?:fix|resolv)"
    r"|\bworkaround|\bwork around|\b(?:attempt|try(?:ing)?) to fix|\bpartial(?:ly)?\b|\bwip\b|\btypos?\b"
    r"|(?:error|warning) messages?\b|\b(?:now raises?|clearer|better error)\b",
    re.I,
)
_NOT_THE_PROGRAM = re.compile(
    r"^\W*(?:(?:docs?|ci|tests?|readme|faq)\b|fix\((?:docs?|ci|tests?)\))"
    r"|\b(?:flaky|unit) tests?\b|\bin (?:the )?(?:docs|readme|ci|tests)\b",
    re.I,
)
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*]+\*\*:?|[A-Z][\w ]{2,30}:?")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+\.) +")
_CREDIT = re.compile(r" by @[\w-]+(?:\[bot\])?(?: in https?://\S+)?$")
_OF_TENSORS = re.compile(
    r"tensor|\bd?types?\b|shape|\bsize\b|dimension|\bdevices?\b|\bgrad|\bcu(?:da|dnn|blas)|nccl", re.I
)
_FAILS = re.compile(r"error|exception|crash|assert|abort|segfault|fail", re.I)


def find(thread: Thread, report: Report, project: Project) -> Finding | None:
    wording, running = wording_of(report), project.running(report)
    if not wording or not running or not running.version:
        return None
    tie = _Tie(wording, report, running)
    return _from_notes(project, running, tie) or (_from_commits(project, running, tie) if running.exact else None)


class _Tie:
    """Whether a sentence is about this very failure."""

    def __init__(self, wording: Wording, report: Report, running: Running) -> None:
        self.wording = wording
        own = [frame for frame in report.frames if running.snapshot.locate(frame.file)]
        function = (own[-1].function or "").rpartition("::")[2] if own else ""
        self._place = function.lower() if is_name(function) else None
        # What a library says, it says of many faults. What the project says itself, it says of one.
        elsewhere = report.frames and report.frames[-1] not in own
        self._is_own = not (elsewhere or report.errors or _OF_TENSORS.search(wording.message))

    def holds(self, text: str) -> bool:
        wording, lowered = self.wording, text.lower()
        if not wording.may_be_in(text) and not any(name in lowered for name in (*wording.names, self._place or "\0")):
            return False
        said = {word.lower() for word in words(text)}
        placed = self._place in said
        if wording.is_in(text) and wording.names <= said:
            specific = wording.names or self._is_own
            return placed or (
                bool(specific) and not wording.commonplace and not among("commonplace", _condition(wording))
            )
        if wording.commonplace or not wording.names or not wording.names <= said:
            return False
        classes = {word for word in said if re.fullmatch(r"\w+(?:error|exception)", word)}
        if classes and wording.exception not in classes:
            return False
        # Without the message, it takes three of: each of its names, its class, and the function that failed.
        return len(wording.names) + placed + (2 if classes else bool(_FAILS.search(text))) >= 3


def _condition(wording: Wording) -> str:
    return match[1] if (match := re.search(r"ASSERT\((.*)\)", wording.message)) else "no assertion"


def _from_notes(project: Project, running: Running, tie: _Tie) -> Finding | None:
    ran = parse_version(running.version or "")
    if running.exact and running.snapshot.release:
        later = [each for each in project.releases if each.order > running.snapshot.release.order]
    elif ran and ran.is_devrelease and (running.exact or running.snapshot.release):
        # A build from source may hold any fix of the release that it leads up to.
        later = [each for each in project.releases if each.order > ran and not each.prerelease][1:]
    else:
        return None
    for release in [each for each in later if not each.prerelease][:MOST_RELEASES]:
        for item in _fixes_in(project.notes(release), tie):
            address = project.notes_link(release)
            notes = link("Its notes", address) if address else "Its notes"
            told = f"{notes} say:\n\n{quote(_CREDIT.sub('', item))}"
            return announced(
                "fixes this", told, release, project, running, evidence=tie.wording.message, source=address
            )
    return None


def _fixes_in(notes: str, tie: _Tie) -> Iterator[str]:
    """The items that tell of a fix, in their own words or by their heading."""
    heading = ""
    for item in re.split(
        r"\n(?=\s*(?:[-*+]|\d+\.) |#|\n)|(?<=\n)\n", re.sub(r"(?m)^(#.*|[=~^-]{3,})\n", "\\1\n\n", notes)
    ):
        item = re.sub(r"\n[=~^-]{3,}$", "", item.strip())
        if _HEADING.fullmatch(item) and not tie.holds(item):
            heading = item
        elif tie.holds(item := " ".join(_BULLET.sub("", item, count=1).lstrip("# ").split())[:LONGEST_ITEM]) and is_fix(
            item, heading, tie.wording
        ):
            yield item


def is_fix(said: str, heading: str, wording: Wording) -> bool:
    in_error = {match[0].lower() for match in _NO_FIX.finditer(wording.message)}
    denied = any(match[0].lower() not in in_error for match in _NO_FIX.finditer(f"{heading}\n{said}"))
    return (
        bool(_FIXES.search(f"{heading}\n{said}"))
        and not denied
        and not _NOT_THE_PROGRAM.search(said)
        and not _NOT_THE_PROGRAM.search(heading)
    )


def _from_commits(project: Project, running: Running, tie: _Tie) -> Finding | None:
    commits = project.log(since=running.snapshot, limit=MOST_COMMITS)
    for commit in reversed(commits):
        if (said := _fixing_words(commit, tie)) and not _is_reverted(commit, commits):
            release: Release | None = project.release_of(commit.hash)
            told = f"Commit {commit_link(commit)} says:\n\n{quote(said)}"
            return announced(
                "fixes this", told, release, project, running, evidence=tie.wording.message, source=commit.url
            )
    return None


def _fixing_words(commit: Commit, tie: _Tie) -> str | None:
    """Its subject, with the lines of its body that have the error if the subject lacks it."""
    if tie.holds(commit.subject):
        return commit.subject if is_fix(commit.subject, "", tie.wording) else None
    for paragraph in commit.body.replace("\r", "").split("\n\n") if tie.wording.may_be_in(commit.body) else ():
        if (
            tie.wording.is_in(paragraph)
            and tie.holds(f"{commit.subject}\n{paragraph}")
            and is_fix(paragraph, commit.subject, tie.wording)
        ):
            line = next((line for line in paragraph.split("\n") if tie.wording.is_in(line)), None)
            return f"{commit.subject}\n\n" + (code(line[:LONGEST_ITEM]) if line else paragraph[:LONGEST_ITEM])
    return None


def _is_reverted(commit: Commit, commits: tuple[Commit, ...]) -> bool:
    subject = re.sub(r" \(#\d+\)$", "", commit.subject)
    reverts = (each for each in commits if each.subject.lower().startswith("revert"))
    return any(commit.hash in each.body or subject in each.subject for each in reverts)
