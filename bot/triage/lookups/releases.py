"""Look-ups among packages' releases, and in the compatibility tables."""

from bot.packages import describe
from bot.triage.library import Library
from bot.triage.lookups.found import RESULT_CHARS, Found, clip
from knowledge.base import UserError
from knowledge.platforms.recommend import RecommendedBuild, TypedMachine

_BUILDS = 3


def package(library: Library, name: str, version: str | None = None, symbol: str | None = None) -> Found:
    if library.packages is None:
        return Found("No package index is available.")
    return Found(clip(describe(library.packages, name, version, symbol), RESULT_CHARS))


def recommend(gpu: str, driver: str = "", os: str = "linux", python: str = "", framework: str = "torch") -> Found:
    try:
        answer = TypedMachine(gpu, driver=driver, os=os, python=python, framework=framework).recommend()
    except UserError as error:
        return Found(str(error))
    known = f"{answer.gpu} is {answer.target}; {answer.driver.wording or 'any driver'}." if answer.target else None
    return Found("\n".join(filter(None, [known, answer.problem, *map(_build, answer.builds[:_BUILDS])])))


def _build(build: RecommendedBuild) -> str:
    needs = [build.driver and f"driver {build.driver} or newer", build.environment]
    notes = [f"It needs {' and '.join(filter(None, needs))}." if any(needs) else None, build.note]
    return " ".join(filter(None, [f"{build.name}: `{build.command}`", *notes]))
