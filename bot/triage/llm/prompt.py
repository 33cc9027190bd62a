"""The first message to a language model: the dossier, within a fixed size."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files

from bot.triage.answer import Source, Statement
from bot.triage.dossier import Dossier
from bot.triage.llm.excerpt import excerpt, size
from bot.triage.llm.statement import ADDRESS
from bot.triage.lookups import source, threads
from bot.triage.lookups.found import Found, clip, one_line
from indexer.project import ProjectError
from knowledge.catalogue.fixes import Catalogue
from knowledge.reading import read_report

# With the instructions and the tools, the first request then stays under 6,000 tokens at four characters each.
MESSAGE_SIZE = 16_000
_CONTEXT_SIZE = 7000  # of that; the report gets the rest
_ANSWERS_SIZE = 3500
_THREADS, _PASSAGES, _FRAMES, _COMMITS = 4, 2, 2, 6
_OUR_TAGS = re.compile(r"<(?=/?(?:report|reporter_added|context)\b)", re.I)


@cache
def instructions() -> str:
    """The same for every thread, so that a provider can cache it."""
    causes = " ".join(sorted({fix.cause for fix in Catalogue.builtin().fixes}))
    return files("bot.triage.llm").joinpath("instructions.md").read_text("utf-8").replace("{causes}", causes)


def first_message(dossier: Dossier, earlier: Statement | None) -> Found:
    parts, room = [], _CONTEXT_SIZE
    with suppress(ProjectError):  # a git that is too slow costs the rest of the context, and not the reply
        for part in _context(dossier, earlier):
            if part.text and size(part.text) <= room:
                parts.append(part)
                room -= size(part.text)
    thread, report = dossier.thread, dossier.report
    failures = [*([report.crash.message] if report.crash else []), *(error.evidence for error in report.errors[:3])]
    # The reporter's later words are read apart, so that a long opening post cannot crowd them out.
    added = excerpt(read_report("", "\n\n".join(dossier.follow_ups[::-1])).text, failures, _ANSWERS_SIZE)
    opening = read_report(thread.title, thread.body).text if dossier.follow_ups else report.text
    blocks = {
        "report": excerpt(opening, failures, MESSAGE_SIZE - (_CONTEXT_SIZE - room) - size(added)),
        "reporter_added": added,
        "context": "\n\n".join(part.text for part in parts),
    }
    text = "\n".join(f"<{tag}>\n{_OUR_TAGS.sub('< ', body)}\n</{tag}>" for tag, body in blocks.items() if body)
    return Found(text, sum((part.sources for part in parts), ()), sum((part.endorsed for part in parts), ()))


def _context(dossier: Dossier, earlier: Statement | None) -> Iterator[Found]:
    """The most needed first. The rules' guesses at a cause are left out, since a model gains nothing by them."""
    yield Found("\n".join(_setting(dossier)))
    if earlier and earlier.speak:
        asked = " ".join(one.text for one in (*earlier.steps, *earlier.questions))
        yield Found(clip(f"Your earlier answer, which this one replaces whole: {earlier.headline} {asked}", 700))
    yield from _established(dossier)
    yield from _around_the_crash(dossier)
    cases = [match.case for match in dossier.matches]
    if close := [case for case in cases if case.kind != "document"][:_THREADS]:
        yield _headed("The closest earlier threads:", threads.listed(close, 600 * len(close)))
    yield from _changes(dossier)
    if passages := [case for case in cases if case.kind == "document"][:_PASSAGES]:
        yield _headed("From the docs:", threads.listed(passages, 550 * len(passages)))


def _headed(heading: str, found: Found) -> Found:
    return found._replace(text=f"{heading}\n{found.text}")


def _setting(dossier: Dossier) -> Iterator[str]:
    thread, report, project = dossier.thread, dossier.report, dossier.library.project
    filed = f", filed {thread.created_at:%Y-%m-%d}" if thread.created_at else ""
    yield f"Project: {thread.repository or (project.name if project else 'unknown')}{filed}."
    if project and (running := project.running(report)):
        latest = f" The latest release is {project.latest.version}." if project.latest else ""
        theirs = "the reporter's version" if running.exact else "which may not be what the reporter ran"
        yield f"Source is shown at {running.snapshot.label}, {theirs}.{latest}"
        if link := running.snapshot.link("PATH", 1):
            yield f"To cite what you have seen of it: {link} and {project.web_url}/commit/HASH"
    read = (f"{key} {report.first(key)}" for key in report.environment)
    if stated := "; ".join(read):
        yield one_line(f"Read from the report: {stated}", 400)
    if dossier.logs.unread:
        yield "An attached log could not be read."


def _established(dossier: Dossier) -> Iterator[Found]:
    """What tables, probes, the project's own fixes and its repository prove."""
    diagnosis = dossier.diagnosis
    yield Found(" ".join(dossier.verdicts))
    facts = diagnosis.findings
    yield Found(clip("From the compatibility tables: " + " ".join(dict.fromkeys(facts)), 700) if facts else "")
    for cause in diagnosis.shown if diagnosis.proof else ():
        steps = [" ".join(filter(None, [step.text, step.command and f"`{step.command}`"])) for step in cause.steps[:3]]
        text = " ".join([f"Known fix ({cause.id}): {cause.summary}.", *cause.reasons, *steps])
        pages = (url for step in cause.steps for url in ADDRESS.findall(step.text))
        yield Found(clip(text, 1300), tuple(Source(url=url, title=url.split("/")[2]) for url in pages))
    for finding in (finding for finding in dossier.findings if finding.kind != "form"):
        steps = [" ".join(filter(None, [step.text, step.command and f"`{step.command}`"])) for step in finding.steps]
        text = " ".join([f"Established: {finding.headline}", finding.explanation, *steps])
        sources = tuple(Source(url=url, title=url.rpartition("/")[2].partition("#")[0]) for url in finding.sources)
        yield Found(clip(text, 1100), sources)


def _places(dossier: Dossier) -> list[tuple[str, int | None]]:
    """The innermost frames that lie in the project."""
    if (snapshot := dossier.library.running) is None:
        return []
    located = ((snapshot.locate(frame.file), frame.line) for frame in dossier.report.frames[::-1][:40])
    return list(dict.fromkeys((path, line) for path, line in located if path))[:_FRAMES]


def _around_the_crash(dossier: Dossier) -> Iterator[Found]:
    snapshot = dossier.library.running
    for (path, line), before in zip(_places(dossier), (16, 6), strict=False):
        if snapshot and line:
            yield source.lines_of(snapshot, path, max(1, line - before), before + 5, 75 * (before + 5))


def _changes(dossier: Dossier) -> Iterator[Found]:
    """What has touched the crash's file since the reporter's version, or else last before it."""
    project, snapshot = dossier.library.project, dossier.library.running
    if project is None or snapshot is None:
        return
    path = next((path for path, _ in _places(dossier)), None)
    later = project.log(path, since=snapshot, limit=_COMMITS)
    heading = f"Commits to {path or 'the project'} {'since that version' if later else 'most recently'}:"
    yield _headed(heading, source.commits(project, later or project.log(path, limit=_COMMITS)))
