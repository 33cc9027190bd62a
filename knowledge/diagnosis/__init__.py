"""From a report to its cause: match its signs, score the causes, select what to say, and fit the advice."""

from collections.abc import Mapping

from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.match import match
from knowledge.diagnosis.results import Diagnosis, Outcome
from knowledge.diagnosis.score import Weights, score
from knowledge.diagnosis.select import select
from knowledge.report import Report

__all__ = ["diagnose"]


def diagnose(
    report: Report,
    *,
    catalogue: Catalogue | None = None,
    environment_command: str | None = None,
    verdicts: Mapping[str, Outcome] | None = None,
) -> Diagnosis:
    """Rank the causes of a report. `verdicts` are the results of probes on a runner, by cause id."""
    scene = Scene.of(report)
    evidence = match(scene, catalogue or Catalogue.builtin(), verdicts or {})
    return select(scene, evidence, score(scene, evidence, Weights.fitted()), environment_command)
