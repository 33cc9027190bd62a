"""The facts that phrases show, from `data/traits.toml`: what software is in use, and what it was doing."""

from functools import cache
from typing import Any

from knowledge.catalogue.phrases import Text
from knowledge.catalogue.report_text import ReportText
from knowledge.platforms.builds import FRAMEWORKS
from knowledge.report import Report
from knowledge.tables import read_toml

SHOWN = ("gpu_works", "building", "own_code", "loading", "nvcc_runs", "portable", "bundled")


@cache
def _traits() -> dict[str, Any]:
    return read_toml("traits.toml")


def software() -> tuple[str, ...]:
    return tuple(_traits()["uses"])


def trait_facts(report: Report, text: ReportText) -> dict[str, str]:
    traits, whole = _traits(), text.whole
    versioned = {str(key) for key in report.environment}
    used = [name for name, phrases in traits["uses"].items() if name in versioned or whole.find(phrases)]
    facts = {f"uses.{name}": "yes" for name in used}
    frame = Text([report.crash.frame] if report.crash and report.crash.frame else [])
    calls = Text(f"in {one.function}()" for one in report.frames)
    places = {
        "logs": text.logs,
        "code": text.code,
        "dumps": text.dumps,
        "told": text.prose,
        "frame": frame,
        "calls": calls,
    }
    for name in SHOWN:
        if any(places[place].find(phrases) for place, phrases in traits[name].items()):
            facts[name] = "yes"
    progress = traits["progress"]
    if text.logs.find(progress["loading"]) and not text.logs.find(progress["loaded"]):
        facts["loading"] = "yes"
    if calls.find(progress["running"]):
        facts.pop("loading", None)

    def standing(name: str) -> tuple[bool, bool, int]:
        has_frame = text.logs.find([f"-packages{{/|\\}}{name}{{/|\\}}"])
        return bool(has_frame), name in versioned, whole.folded.count(name)

    if frameworks := [name for name in FRAMEWORKS if name in used]:
        facts["framework"] = max(frameworks, key=standing)
    return facts
