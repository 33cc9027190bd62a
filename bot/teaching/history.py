"""Finds the past threads that a project's own fixes would have answered differently."""

from typing import NamedTuple

from bot.triage.pipeline import Options, Triage, conclude, diagnose_with, examine
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue
from knowledge.text import InputTooLarge


class Difference(NamedTuple):
    url: str
    title: str
    before: str  # with the built-in fixes alone
    after: str


def difference(thread: Thread, catalogue: Catalogue) -> Difference | None:
    """For the opening post. Similar threads are left out, since no fix changes which are found."""
    options = Options(catalogue=catalogue)
    try:
        report, diagnosis = examine(thread, options)
    except InputTooLarge:
        return None
    if diagnosis == (usual := diagnose_with(report, Options())):
        return None
    before, after = conclude(thread, report, usual, (), Options()), conclude(thread, report, diagnosis, (), options)
    if before.reply == after.reply:
        return None
    was, now = _gist(before), _gist(after)
    return Difference(thread.html_url or "", thread.title, was, f"{now}, in other words" if now == was else now)


def _gist(found: Triage) -> str:
    if found.reply is None:
        return "no reply"
    return " and ".join(f"{cause.fix} ({cause.confidence})" for cause in found.diagnosis.shown) or "questions only"
