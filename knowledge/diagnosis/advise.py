"""The steps of a fix, fitted to this program and machine."""

import re
from collections.abc import Iterator

from knowledge.catalogue.conditions import hold
from knowledge.catalogue.fixes import Fix, Remedy
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.steps import Step
from knowledge.catalogue.vague import vague

# A command that only sets variables or flags, and each of them with its value.
_SETTINGS = re.compile(r"(?:export|--)[\w .:=,-]+")
_SETTING = re.compile(r"[A-Z]\w+=\S+|--[\w-]+(?: (?!--)\S+)?")


def fitted_steps(fix: Fix, scene: Scene) -> tuple[Step, ...]:
    """The steps that suit the reporter's system and software, less those already tried."""
    return tuple(step for _, step in fitted_remedies(fix, scene))


def fitted_remedies(fix: Fix, scene: Scene) -> list[tuple[Remedy, Step]]:
    steps: list[tuple[Remedy, Step]] = []
    whole, loose = scene.passages.whole, fix.format == 1
    for remedy in fix.steps:
        applies = hold(remedy.when, scene.facts) and (not remedy.says or whole.find(remedy.says, loose=loose))
        needed = not (remedy.fallback and steps) and not whole.find(remedy.tried, loose=loose)
        if applies and needed and not _is_set(remedy.command or "", scene) and (step := remedy.fitted(scene.facts)):
            steps.append((remedy, step))
    return steps


def _is_set(command: str, scene: Scene) -> bool:
    """Whether the reporter already has all that a command sets. A log that recommends a setting does not count."""
    if not _SETTINGS.fullmatch(command):
        return False
    passages = scene.passages
    texts = (passages.prose, passages.code, passages.dumps)
    spellings = ([setting, setting.replace(" ", "=")] for setting in _SETTING.findall(command))
    found = [any(text.find(phrases) for text in texts) for phrases in spellings]
    return bool(found) and all(found)


def logging_steps(scene: Scene) -> Iterator[Step]:
    """How to get more out of an error that says next to nothing."""
    for entry in vague().logging:
        if entry.errors & scene.errors.keys() and not scene.passages.whole.find(entry.tried):
            yield Step(text=entry.text, command=entry.command)
