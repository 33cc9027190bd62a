"""From a report to its cause: match its signs, score the causes, fit the advice, and see what is proved."""

import logging
from collections.abc import Mapping

from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.conclude import conclude
from knowledge.diagnosis.match import match
from knowledge.diagnosis.results import Diagnosis, Outcome
from knowledge.diagnosis.score import score
from knowledge.report import Report

__all__ = ["diagnose"]

log = logging.getLogger(__name__)


def diagnose(
    report: Report,
    *,
    catalogue: Catalogue | None = None,
    environment_command: str | None = None,
    verdicts: Mapping[str, Outcome] | None = None,
) -> Diagnosis:
    """Rank the causes of a report. `verdicts` are the results of probes on a runner, by cause id."""
    scene, catalogue = Scene.of(report), catalogue or Catalogue.builtin()
    if catalogue.own and not scene.text.affords(catalogue.own_phrases):
        log.warning("The project's own fixes were left out for one report: their phrases would take too long on it.")
        catalogue = Catalogue.builtin()
    evidence = match(scene, catalogue, verdicts or {})
    return conclude(scene, evidence, score(scene, evidence, catalogue), environment_command)
