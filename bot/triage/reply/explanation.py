"""How a decision came about, as plain text for whoever wonders at a reply or writes a fix."""

from collections.abc import Iterator

from bot.triage.pipeline import Triage
from knowledge.diagnosis.results import Diagnosis, Fired


def explain(result: Triage) -> str:
    lines = [*_lines(result.diagnosis)]
    lines += (f"Found ({finding.kind}): {finding.headline}" for finding in result.dossier.findings)
    if asked := result.consultation:
        lines += (f"Looked up: {look_up}" for look_up in asked.look_ups)
        lines += (f"Failed check: {failure}" for failure in asked.failures)
        checked = asked.fault or ("Some checks failed." if asked.failures else "Every check passed.")
        lines.append(f"The language model used {asked.tokens:,} tokens. {checked}")
    decision = result.decision
    return "\n".join([*lines, f"{decision.action.capitalize()} ({decision.reason}). {decision.why}"])


def explain_silence(result: Triage) -> str:
    """Where there is no reply, whoever asked can still use the nearest cases and a next step."""
    lines = [f"No reply ({result.silence}). {result.decision.why}"]
    if result.silence == "request":
        return lines[0]
    if closest := result.dossier.nearest:
        lines += ["", "The closest cases, which may be other problems:"]
        lines += (f"  {match.score:.2f}  {match.case.title} {match.case.url}".rstrip() for match in closest)
    asking = next(iter(result.diagnosis.questions), None)
    if asking:
        step = asking.text + (f" Run: {asking.command}" if asking.command else "")
    elif result.report.errors:
        step = "On the failing machine, add the output of `gpu-triage probe --json` to the report, and ask again."
    elif result.report.crash:
        step = "Look for the failing line in the project's tracker, or `gpu-triage index OWNER/REPO` and ask again."
    else:
        step = "If something failed, add its whole output as text, with the command that you ran, and ask again."
    return "\n".join([*lines, "", f"Next: {step}"])


def _lines(diagnosis: Diagnosis) -> Iterator[str]:
    for cause in diagnosis.causes:
        yield f"{cause.probability:.2f}  {cause.id}" + (f" ({cause.confidence}, named)" if cause.shown else "")
        yield from (f"      {fired.weight:+d} {_sign(fired)}" for fired in cause.signs)
        if not cause.signs:
            yield "      No sign of its own: it is ranked by the report's wording."
    yield f"{diagnosis.no_failure:.2f}  no GPU failure"
    yield from (f"Refuted by {_sign(fired)}" for fired in diagnosis.refuted)
    if not (diagnosis.proof or diagnosis.objection):  # Those are told with the decision.
        yield diagnosis.decision


def _sign(fired: Fired) -> str:
    return f"{fired.fix}/{fired.sign}" + (f": {fired.line}" if fired.line else "")
