"""How a diagnosis came about, as plain text for whoever wonders at a reply or writes a fix."""

from collections.abc import Iterator

from knowledge.diagnosis.results import Diagnosis, Fired


def explain(diagnosis: Diagnosis) -> str:
    return "\n".join(_lines(diagnosis))


def _lines(diagnosis: Diagnosis) -> Iterator[str]:
    for cause in diagnosis.causes:
        yield f"{cause.probability:.2f}  {cause.id}" + (f" ({cause.confidence}, named)" if cause.shown else "")
        yield from (f"      {fired.weight:+d} {_sign(fired)}" for fired in cause.signs)
        if not cause.signs:
            yield "      No sign of its own: it is ranked by the report's wording."
    yield f"{diagnosis.no_failure:.2f}  no GPU failure"
    yield from (f"Refuted by {_sign(fired)}" for fired in diagnosis.refuted)
    yield f"Silent ({diagnosis.silence}). {diagnosis.decision}" if diagnosis.silence else diagnosis.decision


def _sign(fired: Fired) -> str:
    return f"{fired.fix}/{fired.sign}" + (f": {fired.line}" if fired.line else "")
