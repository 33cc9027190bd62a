"""Keeps a reply from naming a flag or a variable of the project that the reporter's version lacks."""

import re
from collections.abc import Iterable, Iterator

from indexer.project import Project
from knowledge.catalogue.steps import Step
from knowledge.report import Report

MOST_NAMES = 12  # of one text; each costs a search of the source, once for a version

_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*[a-z\d]")
_VARIABLE = re.compile(r"\b[A-Z][A-Z\d]+(?:_[A-Z\d]+)+\b")
# The flags of these are theirs, though the project may have one of the same name.
_OF_ANOTHER_PROGRAM = re.compile(
    r"\b(?:pip3?|uv|conda|mamba|apt|apt-get|dnf|git|curl|wget|docker|podman|nvidia-\w+|rocm-smi|amd-smi|nvcc|cmake"
    r"|srun|sbatch|torchrun|compute-sanitizer) [^`\n;|&]*"
)


def followable(steps: Iterable[Step], report: Report, project: Project) -> Iterator[Step]:
    """After a step that installs another version of the project, nothing is known of what it lacks."""
    upgraded = False
    for step in steps:
        if upgraded or not lacked(f"{step.text}\n{step.command or ''}", report, project):
            yield step
        upgraded |= bool(re.search(rf"\binstall\b.* [\"']?{re.escape(project.name)}\b", step.command or "", re.I))


def lacked(text: str, report: Report, project: Project) -> list[str]:
    """The project's flags and variables in a text that the version which the report ran does not have.

    A name is the project's if a later or an earlier version has it, or if the text gives it to the project.
    """
    text = _OF_ANOTHER_PROGRAM.sub("", text)
    prefixes = tuple(f"{name.upper().replace('-', '_')}_" for name in (project.name, *project.import_names))
    names = [*_FLAG.findall(text), *(name for name in _VARIABLE.findall(text) if name.startswith(prefixes))]
    if not names or not (running := project.running(report)) or not (head := project.head):
        return []
    addressed = re.search(rf"(?<![\w/-]){re.escape(project.name)}(?![\w-])", text, re.I)
    return [
        name
        for name in list(dict.fromkeys(names))[:MOST_NAMES]
        if not running.snapshot.has_name(name)
        and (
            addressed or name.startswith(prefixes) or head.has_name(name) or project.removal_of(name, running.snapshot)
        )
    ]
