"""The part of a reply that cites earlier threads, and says where their fix stands."""

import re
from collections.abc import Iterator, Sequence

from packaging.version import InvalidVersion, Version

from bot.triage.reply.safety import code, link, plain, quote
from indexer.cases import Case, Match, Resolution

_ROLES = {"maintainer": "a maintainer", "reporter": "the reporter", "contributor": "a contributor"}
_NUMBERS = re.compile(r"\d.*?(?=\s|$)")
_NUMBERED_CHANGE = re.compile(r"/pull/(?P<pull>\d+)$|/commit/(?P<commit>[\da-f]{7})[\da-f]*$")


def render_similar(
    matches: Sequence[Match], public_url: str | None = None, *, running: tuple[str, str | None] | None = None
) -> str:
    """`running` is the reporter's repository and their version of it. Only the best fix is quoted, to fit a screen."""
    repository, version = running or ("", None)
    repeats = [match for match in matches if match.same_crash][1:]
    blocks: list[str] = []
    quoted = False
    for match in (match for match in matches if match not in repeats):
        case, fix = match.case, match.case.resolution
        at_home = repository.lower() == case.repository.lower()
        sentences = [*(_same_crash(match, repository) if match.same_crash else _similar(match))]
        if fix and not fix.is_guess and case.kind != "document":
            sentences += _what_to_do(fix, version if at_home else None)
        if match.same_crash and repeats:
            sentences.append(
                f"It was also reported in {' and '.join(_name(each.case, repository) for each in repeats)}."
            )
        if public_url and not case.private:
            sentences.append(link("Details", f"{public_url.rstrip('/')}/cases/{case.id}") + ".")
        blocks.append(" ".join(sentences))
        if fix and fix.quotable and fix.excerpt and not quoted:
            blocks.append(quote(fix.excerpt))
            quoted = True
        elif fix and case.kind == "document":
            blocks[-1] += "" if case.url.startswith("http") else f" See {code(case.url)}."
    return "\n\n".join(blocks)


def _same_crash(match: Match, repository: str) -> Iterator[str]:
    case, fix = match.case, match.case.resolution
    claim = "has the same error message" if match.by_message else "may be the same crash" if match.doubted else ""
    opening = f"**This {claim or 'is the same crash'} as {_name(case, repository)}**"
    if fix and not fix.is_guess and (change := _NUMBERED_CHANGE.search(fix.change or fix.url)):
        yield f"{opening}, which {_change(change)} fixed{f' in {plain(fix.release)}' if fix.release else ''}."
        if fix.change:
            yield f"{link('A comment there', fix.url)} says so."
        return
    if case.state == "open":
        yield f"{opening}, which is still open. That is the place to follow it."
    elif case.state and not fix:
        yield f"{opening}, which was closed with no recorded fix."
    else:
        yield f"{opening}."
    if fix:
        yield _credit(fix)


def _similar(match: Match) -> Iterator[str]:
    case = match.case
    why = f" ({plain('; '.join(match.reasons[:2]))})" if match.reasons else ""
    yield f"**{_heading(case)}:** {link(case.title, case.url)}{why}."
    if case.resolution and case.kind != "document":
        yield _credit(case.resolution)


def _heading(case: Case) -> str:
    if case.kind == "document":
        return "From the project's notes"
    if case.resolution:
        return "Possibly solved before" if case.resolution.is_guess else "Solved before"
    return "Already tracked" if case.state == "open" else "Similar, with no recorded fix"


def _name(case: Case, repository: str) -> str:
    """A number means something only in its own repository."""
    if case.number is None or (repository and repository.lower() != case.repository.lower()):
        return link(case.title, case.url)
    return _numbered(case.number, case.url)


def _numbered(number: int, url: str) -> str:
    """GitHub makes no reference of a link's own text, so there the number needs no defusing."""
    linked = link("", url)
    return f"[#{number}]{linked.removeprefix('[]')}" if linked else plain(f"#{number}")


def _change(found: re.Match[str]) -> str:
    url = found.string
    return _numbered(int(found["pull"]), url) if found["pull"] else link(f"commit {found['commit']}", url)


def _credit(fix: Resolution) -> str:
    what = "A suggestion" if fix.is_guess else "The fix"
    if fix.basis == "pull-request":
        what = "The commit" if "/commit/" in fix.url else "The pull request"
    name, role = fix.author != fix.role and fix.author, _ROLES.get(fix.role or "")
    who = f"{plain(name)} ({role})" if name and role else role or plain(fix.author or "")
    details = [
        who and f"by {who}",
        f"from {fix.date:%B %Y}" if fix.date else None,
        f"released in {plain(fix.release)}" if fix.release and not fix.is_guess else None,
    ]
    doubts = {"confirmed": "; neither the reporter nor a maintainer confirmed it"}
    doubt = doubts.get(fix.basis, "; nobody confirmed it") if fix.is_guess else ""
    return f"{link(what, fix.url)} is {', '.join(filter(None, details)) or 'in that thread'}{doubt}."


def _what_to_do(fix: Resolution, version: str | None) -> Iterator[str]:
    if fix.unreleased:
        yield "That fix was merged after the latest release, so it takes a build from source or the next release."
    elif fix.release and version and (has_it := _has(version, fix.release)) is not None:
        if has_it:
            yield f"You run {plain(version)}, which should have that fix, so this may be a regression."
        else:
            yield f"You run {plain(version)}, so please upgrade first."


def _has(version: str, release: str) -> bool | None:
    """None where the two are not numbered alike. A tag may have a name before its number: b3822, rocm-6.4.1."""
    ours, theirs = (found[0] if (found := _NUMBERS.search(each)) else "" for each in (version, release))
    try:
        return Version(ours) >= Version(theirs) if ("." in ours) == ("." in theirs) else None
    except InvalidVersion:
        return None
