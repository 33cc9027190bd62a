"""Look-ups among earlier threads, pull requests and doc passages."""

import re
from collections.abc import Sequence

from bot.triage.answer import Source
from bot.triage.library import Library
from bot.triage.lookups import source
from bot.triage.lookups.found import RESULT_CHARS, Found, clip, one_line
from indexer.cases import Case, Query
from indexer.files.shapes import parse_thread_url
from indexer.threads import MARKER_OPENING, Comment, Thread, ThreadRef
from knowledge.redaction import redact

_RESULTS = 5
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_OPENING_CHARS = 800
_SHORTEST_COMMENT = 250
_NUMBERED = re.compile(r"(?:([\w.-]+/[\w.-]+)?#|\S*/pull/)?([0-9]{1,9})")


def search(library: Library, query: str, *, besides: str | None = None) -> Found:
    matches = library.search(Query(title=query[:300], exclude_url=besides, limit=_RESULTS))
    return listed([match.case for match in matches if library.may_cite(match.case.repository)], RESULT_CHARS)


def listed(cases: Sequence[Case], chars: int) -> Found:
    """Each case in a few lines: where it stands, how it failed and what fixed it."""
    if not cases:
        return Found("Nothing found.")
    sources = [Source(url=case.url, title=case.title, case_id=case.id) for case in cases]
    fixes = [(case, case.resolution) for case in cases if case.resolution]
    sources += [Source(url=fix.url, title=case.title, case_id=case.id) for case, fix in fixes]
    endorsed = [fix.excerpt for case, fix in fixes if fix.role == "maintainer" or case.kind == "document"]
    return Found("\n".join(_brief(case, chars // len(cases)) for case in cases), tuple(sources), tuple(endorsed))


def _brief(case: Case, chars: int) -> str:
    fix = case.resolution
    state = ", ".join(filter(None, [case.state, f"{case.created_at:%Y-%m-%d}" if case.created_at else None]))
    heading = f"- {one_line(case.title, 110)} ({'docs' if case.kind == 'document' else state}) {case.url}"
    room = max(100, chars - len(heading) - 50)
    if case.kind == "document":
        return f"{heading}\n  {one_line(case.problem, room)}"
    problem = one_line(case.crash.message if case.crash else case.problem, room // 3 if fix else min(room, 220))
    if fix is None:
        return f"{heading}\n  {problem}"
    kind = "Unconfirmed advice" if fix.is_guess else "Fix"
    released = f", in {fix.release}" if fix.release else ""
    words = one_line(fix.excerpt, room * 2 // 3) if fix.quotable else "not quoted: a stranger says to run a download"
    return f"{heading}\n  {problem}\n  {kind} ({fix.role or fix.basis}{released}): {words}"


def thread(library: Library, name: str) -> Found:
    """`name` is a number in the report's repository, OWNER/REPO#NUMBER, or an address."""
    ref = parse_thread_url(name.strip())
    if ref is None and (numbered := _NUMBERED.fullmatch(name.strip())):
        ref = ThreadRef(repository=numbered[1] or library.home, number=int(numbered[2]))
    if ref is None:
        return Found("Give a thread's number or address.")
    if found := library.thread(ref):
        return _whole(found, library.case_id(ref))
    if ref.repository.lower() != library.home.lower():
        return Found("That thread is not available.")
    # Only a pull request is fetched: an issue that the index lacks may be one that it was told to forget.
    if library.live and (found := library.live.thread(ref.number)) and found.is_pull_request:
        return _whole(found, None)
    return source.merged(library, ref.number) or Found("That thread is not available.")


def _whole(found: Thread, case_id: str | None) -> Found:
    """The first comments and the last, since those say what was asked and how it ended."""
    title, url = redact(found.title), found.html_url or ""
    comments = [one for one in found.comments if one.body.strip() and not one.body.startswith(MARKER_OPENING)]
    room = RESULT_CHARS - _OPENING_CHARS
    most = room // _SHORTEST_COMMENT
    shown = comments if len(comments) <= most else comments[:3] + comments[3 - most :]
    texts = [one_line(redact(comment.body[:20_000]), room // len(shown)) for comment in shown]
    lines = [f"{title} ({found.state}) {url}", one_line(redact(found.body[:20_000]), _OPENING_CHARS)]
    lines += (f"[{_role(comment, found)}] {text}" for comment, text in zip(shown, texts, strict=True))
    sources = [
        Source(url=address, title=title, case_id=case_id) for post in (found, *shown) if (address := post.html_url)
    ]
    if fix := found.fixed_by:
        lines.append(f"Closed by {fix.html_url}: {redact(fix.title)}")
        sources.append(Source(url=fix.html_url, title=redact(fix.title), case_id=case_id))
    endorsed = (redact(one.body[:20_000]) for one in shown if one.author_association in _MAINTAINERS)
    return Found(clip("\n".join(lines), RESULT_CHARS + 400), tuple(sources), tuple(endorsed))


def _role(comment: Comment, found: Thread) -> str:
    if comment.author_association in _MAINTAINERS:
        return "maintainer"
    return "reporter" if comment.author and comment.author == found.author else f"user {comment.author or ''}".strip()
