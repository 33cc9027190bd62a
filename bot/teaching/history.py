"""Finds the past threads that a project's own fixes would have answered differently."""

from typing import NamedTuple

from bot.teaching.trial import own_fixes
from bot.triage.gather import Reading, examine
from bot.triage.pipeline import Options, Triage, triage
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue, Sign
from knowledge.catalogue.phrases import Text
from knowledge.diagnosis import diagnose
from knowledge.platforms.error_codes import canonical
from knowledge.text import InputTooLarge


class Difference(NamedTuple):
    url: str
    title: str
    before: str  # with the built-in fixes alone
    after: str


def may_differ(text: str, errors: list[str], catalogue: Catalogue) -> bool:
    """From a report's stored reading: a fix counts only where one of its symptoms shows, or it replaces one of ours."""
    own = own_fixes(catalogue)
    replaced = filter(None, (Catalogue.builtin().get(fix.name) for fix in own))
    lines, codes = Text(text.split("\n")), set(map(canonical, errors))

    def may_show(sign: Sign) -> bool:
        lists = filter(None, (sign.says, sign.title, sign.also, sign.denies, *sign.tells))
        coded = not sign.errors or not codes.isdisjoint(sign.errors)
        return coded and all(lines.find(phrases, loose=True) or lines.find(phrases) for phrases in lists)

    return any(may_show(sign) for fix in (*own, *replaced) for sign in fix.symptoms)


def difference(thread: Thread, catalogue: Catalogue) -> Difference | None:
    """For the opening post. Similar threads are left out, since no fix changes which are found."""
    options = Options(catalogue=catalogue)
    try:
        reading = examine(thread, options)
    except InputTooLarge:
        return None
    if reading.diagnosis == (usual := diagnose(reading.report)):
        return None
    before = triage(thread, reading=Reading(reading.report, usual))
    after = triage(thread, options=options, reading=reading)
    if (before.reply, before.decision.action) == (after.reply, after.decision.action):
        return None
    was, now = _gist(before), _gist(after)
    return Difference(thread.html_url or "", thread.title, was, f"{now}, in other words" if now == was else now)


def _gist(found: Triage) -> str:
    if found.reply is None:
        return "no reply"
    named = " and ".join(f"{cause.fix} ({cause.confidence})" for cause in found.answer.causes) or "questions only"
    return f"{named}, held" if found.decision.action == "hold" else named
