"""The steps of a fix, fitted to this program and machine."""

import re
from collections.abc import Iterator

from knowledge.catalogue.conditions import PLACEHOLDER, hold
from knowledge.catalogue.fixes import Fix, Remedy
from knowledge.catalogue.phrases import Texts
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.steps import Step
from knowledge.catalogue.vague import vague

# A command that only sets variables or flags, and each of them with its value.
_SETTINGS = re.compile(r"(?:export|--)[\w .:=,-]+")
_SETTING = re.compile(r"[A-Z]\w+=\S+|--[\w-]+(?: (?!--)\S+)?")
_NAME = re.compile(r"(?<=--)[a-z][\w-]{4,}|\b[A-Z]+_[A-Z_]+\b")  # of a flag or a variable
_HINT = re.compile(
    r"\b(?:try|consider|please|you (?:can|may|could))\b[^\n]{0,240}|\b(?:raise|lower|increase) --.{0,80}"
)
_UPGRADE = re.compile(r"(?:Upgrade|Update) to (\w+ \d+\.[\d.]*\d)")
_PIP = re.compile(r"(?:^|(?<=; ))pip ", re.MULTILINE)
_TELLING = 20  # characters of a command, from which a report that holds it has not just named a tool


def fitted_remedies(fix: Fix, scene: Scene) -> list[tuple[Remedy, Step]]:
    """The steps that suit the reporter's system and software, less those that the report holds already."""
    return [(remedy, step) for remedy, step in _suitable(fix, scene) if not _is_known(remedy, step, scene)]


def best_step_is_news(fix: Fix, scene: Scene) -> bool:
    """Whether the first step that suits is one that the reporter has neither taken nor been told by the error."""
    text = scene.text
    remedy = next((one for one in fix.steps if _applies(one, fix, scene) and one.fitted(scene.facts)), None)
    # `tried` also keeps a step from reports with another message, which is no attempt of the reporter's.
    if remedy and Texts(text.prose, text.code).find(remedy.tried) and not text.logs.find(remedy.tried):
        return False
    best = _suitable(fix, scene)[:1]
    return any(not (_is_known(remedy, step, scene) or _names_its_release(step, scene)) for remedy, step in best)


def _names_its_release(step: Step, scene: Scene) -> bool:
    """Whether the reporter names the release to upgrade to, whatever they chose from a form's list."""
    wanted = _UPGRADE.match(step.text)
    return bool(wanted and scene.text.whole.find((wanted[1].lower(),)))


def is_stock(fix: Fix, scene: Scene) -> bool:
    """Whether nothing is left but the fallback that any report would get."""
    return all(
        remedy.fallback and not (remedy.when or remedy.says) and step.text == remedy.text
        for remedy, step in fitted_remedies(fix, scene)
    )


def _suitable(fix: Fix, scene: Scene) -> list[tuple[Remedy, Step]]:
    steps: list[tuple[Remedy, Step]] = []
    for remedy in fix.steps:
        needed = not (remedy.fallback and steps) and not scene.text.whole.find(remedy.tried, loose=fix.format == 1)
        if needed and _applies(remedy, fix, scene) and (step := remedy.fitted(scene.facts)):
            steps.append((remedy, _with_its_own_pip(step, scene)))
    return steps


def _with_its_own_pip(step: Step, scene: Scene) -> Step:
    if "portable" not in scene.facts or not uses_pip(step):
        return step
    folder = "python_embedded" if scene.text.whole.find(("python_embedded",)) else "python_embeded"
    return Step(
        text=f"{step.text} Run this in the folder that holds `{folder}`, since another pip does not reach that Python.",
        command=_PIP.sub(rf".\\{folder}\\python.exe -m pip ", step.command or ""),
        language="powershell",
    )


def uses_pip(step: Step) -> bool:
    return bool(_PIP.search(step.command or ""))


def _applies(remedy: Remedy, fix: Fix, scene: Scene) -> bool:
    is_said = not remedy.says or scene.text.whole.find(remedy.says, loose=fix.format == 1)
    return hold(remedy.when, scene.facts) and bool(is_said)


def _is_known(remedy: Remedy, step: Step, scene: Scene) -> bool:
    command = step.command or ""
    worked_out = PLACEHOLDER.search(f"{remedy.text} {remedy.command}")  # then it says more than the error's hint
    return _is_set(command, scene) or _was_run(command, scene) or (not worked_out and _is_hinted(step, scene))


def _is_set(command: str, scene: Scene) -> bool:
    """Whether the reporter already has all that a command sets."""
    if not _SETTINGS.fullmatch(command):
        return False
    texts = (scene.text.prose, scene.text.code, scene.text.dumps)
    spellings = ([setting, setting.replace(" ", "=")] for setting in _SETTING.findall(command))
    found = [any(text.find(phrases) for text in texts) for phrases in spellings]
    return bool(found) and all(found)


def _was_run(command: str, scene: Scene) -> bool:
    return len(command) >= _TELLING and command.lower() in scene.text.whole.folded


def _is_hinted(step: Step, scene: Scene) -> bool:
    """Whether the log itself advises every flag and variable that a step names."""
    names = [name.lower().replace("_", "-") for name in _NAME.findall(step.command or step.text)]

    def holds_all(text: str) -> bool:
        return all(map(text.replace("_", "-").__contains__, names))

    log = scene.text.live.folded  # an error that is quoted inline counts as prose
    return bool(names) and holds_all(log) and holds_all(" ".join(_HINT.findall(log)))


def logging_steps(scene: Scene) -> Iterator[Step]:
    """How to get more out of an error that says next to nothing."""
    for entry in vague().logging:
        if entry.errors & scene.errors.keys() and not scene.text.whole.find(entry.tried):
            yield Step(text=entry.text, command=entry.command)
