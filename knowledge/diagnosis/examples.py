"""Runs the examples of a fix file."""

from knowledge.catalogue.fixes import Catalogue, Example, Fix
from knowledge.catalogue.scene import Scene
from knowledge.catalogue.steps import STEPS_SHOWN
from knowledge.diagnosis import diagnose
from knowledge.diagnosis.match import match
from knowledge.reading import read_report
from knowledge.report import Report


def report_of(example: Example) -> Report:
    title, _, body = example.report.strip().partition("\n")
    return read_report(title, body)


def failures(fix: Fix, catalogue: Catalogue) -> list[str]:
    """A sentence on each example that does not come out as it says."""
    faults = (_fault(fix, one, catalogue) for one in fix.examples)
    return [f"example {place} {fault}" for place, fault in enumerate(faults, 1) if fault]


def _fault(fix: Fix, example: Example, catalogue: Catalogue) -> str | None:
    report = report_of(example)
    diagnosis = diagnose(report, catalogue=catalogue)
    fired = [cause for cause in diagnosis.causes if cause.fix == fix.name and cause.signs]
    first = bool(fired) and fired[0] is diagnosis.causes[0]
    met = {
        "likely": first and fired[0].confidence == "likely" and (fired[0].shown or fix.for_maintainers),
        "first": first,
        "listed": bool(fired) or (example.expect == "listed" and _is_suspected(fix, report, catalogue)),
        "absent": not fired,
        "silent": diagnosis.silence is not None,
    }
    if not met[example.expect]:
        found = ", ".join(f"{cause.fix} ({cause.confidence}, {cause.probability:.2f})" for cause in diagnosis.causes)
        outcome = f"no reply ({diagnosis.silence})" if diagnosis.silence else "a reply"
        return f"expects `{example.expect}`, but gets {outcome} with {found or 'no cause'}"
    advice = "\n".join(f"{step.text} {step.command or ''}" for cause in fired for step in cause.steps[:STEPS_SHOWN])
    if missing := [text for text in example.advises if text.lower() not in advice.lower()]:
        return f"is not advised `{missing[0]}`"
    return None


def _is_suspected(fix: Fix, report: Report, catalogue: Catalogue) -> bool:
    return any(one.fix.name == fix.name and one.symptoms for one in match(Scene.of(report), catalogue, {}).candidates)
