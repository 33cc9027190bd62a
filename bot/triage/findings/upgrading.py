"""How a reply says that something came after the reporter's version."""

from packaging.utils import canonicalize_name

from bot.triage.finding import Finding
from bot.triage.reply.safety import code, link, plain
from indexer.project import Commit, Project, Release, Running
from knowledge.catalogue.steps import Step


def announced(
    deed: str,
    told: str,
    release: Release | None,
    project: Project,
    running: Running,
    *,
    evidence: str,
    source: str | None,
) -> Finding:
    """`deed` is what the release does, such as "fixes this". With no release, the default branch does it."""
    name, yours = plain(project.name), plain(running.version or "")
    if release:
        headline = f"{name} {plain(release.version)} {deed}" + (f", and you have {yours}." if yours else ".")
        installable = canonicalize_name(project.name) in project.distributions and release.version[0].isdigit()
        command = f'pip install --upgrade "{project.name}>={release.order}"' if installable else None
        step = Step(text=f"Upgrade to {plain(release.version)} or later.", command=command)
    else:
        headline = f"A commit after your version{f', {yours},' if yours else ''} {deed}."
        waiting = "No release has it yet, so install" if project.releases else "Update and build"
        step = Step(text=f"{waiting} {name} from the newest source.")
    return Finding(
        kind="release",
        headline=headline,
        explanation=told,
        steps=(step,),
        evidence=tuple(filter(None, [evidence, running.evidence])),
        sources=(source,) if source else (),
    )


def commit_link(commit: Commit) -> str:
    return link(commit.hash[:9], commit.url) if commit.url else code(commit.hash[:9])
