"""Look-ups in the project's files and history."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.triage.answer import Source
from bot.triage.library import Library
from bot.triage.lookups.found import RESULT_CHARS, Found, clip, one_line
from knowledge.redaction import redact

if TYPE_CHECKING:
    from indexer.project import Commit, Project, Snapshot

NO_PROJECT = Found("The project's source is not available.")
NO_VERSION = Found("The project has no such version.")
_HITS = 25
_LINES = 70
_COMMITS = 15
_HASH = 10
_PULL = re.compile(r"(?:\(|pull request )#([0-9]{1,9})\b")
_DOCS = (".md", ".rst", ".mdx")


def grep(library: Library, text: str, path: str | None = None, version: str | None = None) -> Found:
    if (snapshot := _snapshot(library, version)) is None:
        return NO_VERSION if library.project else NO_PROJECT
    hits = snapshot.grep(text, path=path, limit=_HITS, ignore_case=text.islower())
    lines = [f"{hit.path}:{hit.line}: {one_line(hit.text, 160)}" for hit in hits]
    sources = (source for hit in hits for source in _file(snapshot, hit.path, hit.line))
    listing = clip(redact("\n".join(lines)), RESULT_CHARS) or "No match."
    if len(hits) == _HITS:
        listing += "\nThere may be more; give a path or a longer text."
    elif path and not hits and not any(name.startswith(path.rstrip("*/")) for name in snapshot.files):
        listing += " No file's path begins so."
    return Found(f"At {snapshot.label}:\n{listing}", tuple(sources))


def read(library: Library, path: str, line: int = 1, version: str | None = None) -> Found:
    if (snapshot := _snapshot(library, version)) is None:
        return NO_VERSION if library.project else NO_PROJECT
    found = path if path in snapshot.files else snapshot.locate(path)
    if found is None:
        folder = f"{path.removeprefix('.').strip('/')}/".lstrip("/")
        inside = {name.removeprefix(folder).partition("/")[0] for name in snapshot.files if name.startswith(folder)}
        return Found(clip(f"A folder with: {' '.join(sorted(inside))}", RESULT_CHARS) if inside else "No such file.")
    return lines_of(snapshot, found, max(1, line), _LINES, RESULT_CHARS)


def lines_of(snapshot: "Snapshot", path: str, first: int, count: int, chars: int) -> Found:
    lines = (snapshot.read(path) or "").splitlines()[first - 1 : first - 1 + count]
    if not lines:
        return Found("The file is shorter than that, or is not text.")
    numbered = (f"{number} {line.rstrip()[:200]}" for number, line in enumerate(lines, first) if line.strip())
    text = clip(redact("\n".join(numbered)), chars)
    endorsed = ("\n".join(lines),) if path.endswith(_DOCS) else ()
    return Found(f"{path} at {snapshot.label}:\n{text}", _file(snapshot, path, first), endorsed)


def log(library: Library, path: str | None = None, words: str | None = None) -> Found:
    if library.project is None:
        return NO_PROJECT
    return commits(library.project, library.project.log(path, mentioning=words, limit=_COMMITS))


def commits(project: "Project", found: Sequence["Commit"]) -> Found:
    lines = (f"{one.hash[:_HASH]} {one.date:%Y-%m-%d} {one_line(one.subject, 110)}" for one in found)
    sources = (source for one in found for source in _commit(project, one.hash, one.subject))
    return Found(redact("\n".join(lines)) or "No commits.", tuple(sources))


def show(library: Library, commit: str, path: str | None = None) -> Found:
    if (project := library.project) is None:
        return NO_PROJECT
    snapshot = project.at(commit)
    if snapshot is None or (text := project.show(snapshot.commit, path=path, limit=RESULT_CHARS)) is None:
        return Found("No such commit.")
    release = project.release_of(snapshot.commit)
    shipped = f"First released in {release.version}.\n" if release else ""
    return Found(shipped + redact(text), _commit(project, snapshot.commit, ""))


def merged(library: Library, number: int) -> Found | None:
    """The commit of a pull request, by the number that GitHub puts in its subject."""
    project = library.project
    for commit in project.log(mentioning=f"#{number}", limit=5) if project else ():
        if project and (f"(#{number})" in commit.subject or f"request #{number} " in commit.subject):
            found = show(library, commit.hash)
            return found._replace(sources=_commit(project, commit.hash, commit.subject))
    return None


def _snapshot(library: Library, version: str | None) -> "Snapshot | None":
    """By default the one that the reporter ran, or else the newest."""
    project = library.project
    if project is None or version in (None, "", "reporter"):
        return library.running or (project.head if project else None)
    return project.head if version in ("latest", "HEAD", "main", "master") else project.at(version or "")


def _file(snapshot: "Snapshot", path: str, line: int) -> tuple[Source, ...]:
    return (Source(url=url, title=path),) if (url := snapshot.link(path, line)) else ()


def _commit(project: "Project", hash: str, subject: str) -> tuple[Source, ...]:
    """By its short hash and its whole one, with the pull request that its subject names."""
    if not (url := project.commit_link(hash[:_HASH])):
        return ()
    title = redact(subject) or f"commit {hash[:_HASH]}"
    pulls = (f"{project.web_url}/pull/{number}" for number in _PULL.findall(subject))
    return tuple(Source(url=address, title=title) for address in (url, url + hash[_HASH:], *pulls))
