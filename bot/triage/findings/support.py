"""The project refused a flag or a kind of model that it has in another version."""

import re

from bot.triage.finding import Finding
from bot.triage.findings.upgrading import announced, commit_link
from bot.triage.reply.safety import code, link, plain, quote
from indexer.project import Project, Running
from indexer.threads import Thread
from knowledge.catalogue.steps import Step
from knowledge.report import Report

_REFUSED_FLAG = re.compile(
    r"(?:unrecognized (?:arguments?|option)|unknown (?:argument|option|flag)|no such option|invalid argument)"
    r":? ['\"]?(--[a-z][\w-]{1,60})[^\n]{0,200}",
    re.I,
)
_KIND = r"(?:model )?(?:architectures?|model type|pre-tokenizer type|quantization(?: method| type)?|backend)"
_VALUE = r"\[?['\"`]?([A-Za-z][\w.-]{2,60}\w)['\"`]?\]?"
_REFUSED_KIND = re.compile(
    rf"(?:unknown|unsupported) {_KIND}: {_VALUE}|{_KIND} {_VALUE} (?:is|are) not (?:yet )?supported", re.I
)


def find(thread: Thread, report: Report, project: Project) -> Finding | None:
    flag = _REFUSED_FLAG.search(report.text) if not report.crash or _REFUSED_FLAG.search(report.crash.message) else None
    kind = _REFUSED_KIND.search(report.crash.message) if report.crash else None
    if not (flag or kind) or not (running := project.running(report)) or not running.exact:
        return None
    if flag:
        name, line = flag[1], flag[0]
        return (
            _misspelt(name, line, running)
            or _added(name, line, project, running)
            or _removed(name, line, project, running)
        )
    assert kind
    if report.frames and not running.snapshot.locate(report.frames[-1].file):
        return None  # another package refused it
    return _added(kind[1] or kind[2], kind[0], project, running)


def _misspelt(flag: str, line: str, running: Running) -> Finding | None:
    snapshot, dashed = running.snapshot, flag.replace("_", "-")
    if dashed == flag or snapshot.grep(f'"{flag}"', limit=1) or not (hits := snapshot.grep(f'"{dashed}"', limit=1)):
        return None
    address = snapshot.link(hits[0].path, hits[0].line)
    return Finding(
        kind="missing-name",
        headline=f"The flag is spelled {code(dashed)}, with hyphens.",
        explanation=f"See {link(hits[0].path, address) if address else code(hits[0].path)}.",
        steps=(Step(text=f"Replace {code(flag)} with {code(dashed)}."),),
        evidence=(line,),
        sources=(address,) if address else (),
    )


def _added(name: str, line: str, project: Project, running: Running) -> Finding | None:
    if not (commit := project.addition_of(name, running.snapshot)):
        return None
    told = f"It came with commit {commit_link(commit)}: {plain(commit.subject)}"
    release = project.release_of(commit.hash)
    return announced(f"adds {code(name)}", told, release, project, running, evidence=line, source=commit.url)


def _removed(flag: str, line: str, project: Project, running: Running) -> Finding | None:
    if not (release := project.removal_of(flag, running.snapshot)):
        return None
    said = [each.strip("-*+ ") for each in project.notes(release).split("\n") if re.search(rf"{flag}(?![\w-])", each)]
    remover = plain(f"{project.name} {release.version}")
    address = project.notes_link(release) if said else None
    return Finding(
        kind="release",
        headline=f"{remover} removed {code(flag)}, and you have {plain(running.snapshot.label)}.",
        explanation=f"{link('Its notes', address or '')} say:\n\n{quote(said[0][:500])}" if said else "",
        steps=(Step(text=f"Take {code(flag)} out of the command."),),
        evidence=(line,),
        sources=(address,) if address else (),
    )
