"""Text in, `Report` out. Each reader here knows one pasted format, and `facts` weighs what they find."""

from collections.abc import Sequence
from itertools import chain

from knowledge.reading import launch, packages, platforms, probe_output
from knowledge.reading.crash import read_trace
from knowledge.reading.facts import ENVIRONMENT_KEYS, Facts, Weighed, weigh
from knowledge.reading.failures import combine, read_failures
from knowledge.reading.flattened import unflatten
from knowledge.reading.follow_ups import printed_only, split_quoted, update
from knowledge.reading.formats import READERS
from knowledge.reading.page import Trust
from knowledge.reading.templates import page_of
from knowledge.reading.values import spell
from knowledge.redaction import redact
from knowledge.report import Contrast, Error, Report
from knowledge.text import MAX_REPORT_CHARS, InputTooLarge, normalise


def read_report(title: str, body: str, *, follow_ups: Sequence[str] = (), project: str | None = None) -> Report:
    """Read a report and its author's later comments or logs, oldest first. Later facts replace earlier ones.

    `project` is the name whose version is the `project_version`. Raises `InputTooLarge` past `MAX_REPORT_CHARS`.
    """
    if (size := len(title) + len(body) + sum(map(len, follow_ups))) > MAX_REPORT_CHARS:
        raise InputTooLarge(size)
    title = redact(normalise(title))
    reading = _Reading(project)
    reading.add(f"{title}\n{redact(normalise(body))}")
    for own, quoted in map(split_quoted, follow_ups):
        if quoted:
            reading.add(redact(quoted), quoted=True)
        reading.add(redact(own))
    return reading.report(title)


class _Reading:
    def __init__(self, project: str | None) -> None:
        self._project = project
        self._texts: list[str] = []
        self._facts: Facts = {}
        self._contrasts: list[Contrast] = []
        self._errors: list[Error] = []
        self._warnings: list[Error] = []

    def add(self, text: str, *, quoted: bool = False) -> None:
        page = page_of(unflatten(probe_output.mask(text)))
        findings = chain(
            *(reader.read(page) for reader in READERS),
            packages.read(page, self._project),
            launch.read_project_version(page, self._project),
        )
        facts, contrasts = weigh(page, findings)
        update(self._facts, printed_only(facts) if quoted else facts)
        update(self._facts, _probed(text))
        known = {key: facts[0].fact.value for key, facts in self._facts.items() if facts}
        errors, warnings = read_failures(page, known)
        self._texts.append(page.visible)
        self._contrasts += [] if quoted else contrasts
        self._errors += errors
        self._warnings += warnings

    def report(self, title: str) -> Report:
        facts = {key: [one.fact for one in weighed] for key, weighed in self._facts.items()}
        facts.pop("package", None)
        if "platform" in facts and facts["platform"][0].value == platforms.USUAL:
            del facts["platform"]
        environment = {key: facts.pop(key) for key in ENVIRONMENT_KEYS if key in facts}
        text = "\n\n".join(self._texts)
        crash, frames = read_trace(text, self._project)
        return Report.model_validate(
            {
                "title": title,
                "text": text,
                "project": self._project,
                "crash": crash,
                "frames": frames,
                "packages": packages.by_name(self._facts, self._project),
                "environment": environment,
                "details": facts,
                "errors": combine(self._errors),
                "warnings": combine(self._warnings),
                # That a set-up fails is news only beside one that works.
                "contrasts": self._contrasts if any(contrast.works for contrast in self._contrasts) else (),
            }
        )


def _probed(text: str) -> Facts:
    distinct: dict[str, dict[tuple[str, str | None], Weighed]] = {}
    for key, fact in probe_output.read(text):
        value = spell(key, fact.value) or fact.value
        weighed = Weighed(fact.model_copy(update={"value": value}), Trust.LOADED)
        distinct.setdefault(key, {}).setdefault((value, fact.kind), weighed)
    return {key: list(facts.values()) for key, facts in distinct.items()}
