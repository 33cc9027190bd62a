"""What is known about GPU failures: reads a report, and diagnoses it."""

from knowledge.base import UserError
from knowledge.catalogue.fixes import Catalogue
from knowledge.catalogue.steps import Step
from knowledge.diagnosis import diagnose
from knowledge.diagnosis.results import Cause, Diagnosis, Question
from knowledge.reading import read_report
from knowledge.report import Error, Fact, Report

__all__ = [
    "Catalogue",
    "Cause",
    "Diagnosis",
    "Error",
    "Fact",
    "Question",
    "Report",
    "Step",
    "UserError",
    "diagnose",
    "read_report",
]
