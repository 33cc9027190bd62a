"""What a report holds against advice on the reporter's set-up, even where its cause is proved.

An objection only keeps a reply for review, so each is read generously.
"""

import re
from functools import cache
from itertools import islice

from knowledge.catalogue.scene import Scene
from knowledge.catalogue.steps import Step
from knowledge.diagnosis.match import Evidence
from knowledge.diagnosis.results import Objection, Proof
from knowledge.reading.regressions import first_bad_commit
from knowledge.reading.sections import Section, divide
from knowledge.report import Report
from knowledge.tables import read_toml

OBJECTIONS: dict[Objection, str] = {
    "solved": "The reporter has solved it, or has a way around it.",
    "regression": "The reporter says that an earlier release worked.",
    "own-example": "The reporter ran the project's own example or image.",
    "traced": "The report itself points at the project's code.",
    "asks-more": "The reporter asks for something other than the cause and its usual remedy.",
    "no-step": "The reporter has taken the step that would help, or the error itself gives it.",
}
_MOST_LINES = 300
_LONGEST = 2000  # characters of a line that are read
_POINTS_AT_THE_PROJECT = 2  # the weight from which a clue for a fault of the maintainers' is an objection
_SENTENCE = re.compile(r"(?<=[.!?]) +(?=[A-Z])|(?<=[。！？])")
_SUBJECT = re.compile(r'(?:pip install (?:--\S+ )*"?|export |\$env:)(\w+)')
_FORM = re.compile(r"^\W*(?:have|did) (?:i|you)\b", re.IGNORECASE)  # an issue form's question, which claims nothing
_PRINTED = re.compile(r"^[\s\[]|\d:\d\d|(?:Error|Warning|ERROR|WARNING|INFO)\b")


def objection(scene: Scene, proof: Proof | None, *, about_the_project: bool) -> Objection | None:
    """A project's own fix or runner may speak of its own release or example, so only "solved" stands against it."""
    sentences = _sentences(scene.report)

    def last_said(name: str) -> int:
        """The number of the last sentence that says so, or 0."""
        says, unless = _wordings(name)
        return max(
            (at for at, one in enumerate(sentences, 1) if says.search(one) and not unless.search(one)), default=0
        )

    if last_said("solved") > last_said("unsolved"):
        return "solved"
    if about_the_project:
        return None
    if last_said("regression") or "regression" in scene.facts or first_bad_commit(scene.report.text):
        return "regression"
    if last_said("own-example"):
        return "own-example"
    if last_said("traced"):
        return "traced"
    # Figures and questions are news whatever was asked. The usual remedy is not.
    return "asks-more" if proof in ("message", "tables") and last_said("asks-more") else None


def was_attempted(step: Step, scene: Scene) -> bool:
    """Whether the reporter tells of an attempt on the package that a step installs, or the variable that it sets."""
    subject = _SUBJECT.search(step.command or "")
    says, _ = _wordings("attempted")
    return bool(
        subject and any(subject[1].lower() in one.lower() and says.search(one) for one in _sentences(scene.report))
    )


@cache
def _wordings(name: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    data = read_toml("objections.toml")

    def compiled(key: str) -> re.Pattern[str]:
        pattern = "|".join(data["said"][name].get(key, ["(?!)"]))
        for part, meaning in data["parts"].items():
            pattern = pattern.replace(f"<{part}>", meaning)
        return re.compile(pattern, re.IGNORECASE)

    return compiled("says"), compiled("unless")


def points_at_the_project(evidence: Evidence) -> bool:
    """Whether a clue, such as a leak or a failing test, speaks for a fault that is the maintainers' to mend."""
    clues = (clue for one in evidence.candidates if one.fix.for_maintainers for clue in one.clues)
    return any(clue.weight >= _POINTS_AT_THE_PROJECT for clue in clues)


def ran_its_image(scene: Scene) -> bool:
    report = scene.report
    if not (report.project and "container" in report.details):
        return False
    name = re.escape(report.project.rpartition("/")[2])
    return bool(re.search(rf"\w/{name}[\w-]{{0,40}}:[a-z\d]", report.text, re.IGNORECASE))


def _sentences(report: Report) -> list[str]:
    """The reporter's own. A short one cannot be told from a log line, so unmarked lines outside fences count."""
    unfenced = "\n".join(report.text.removeprefix(report.title).split("```")[::2])
    lines = (
        line
        for section, line in divide(unfenced)
        if section is Section.PROSE or (section is Section.LOG and not _PRINTED.search(line))
    )
    own = (line[:_LONGEST] for line in (report.title, *islice(lines, _MOST_LINES)) if not _FORM.search(line))
    return [sentence for line in own for sentence in _SENTENCE.split(line)]
