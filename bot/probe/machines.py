"""The reporter's machine beside a runner: which runner is closest, and in what the two differ."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

from pydantic import model_validator

from bot.settings.probe import Runner
from knowledge.base import Frozen
from knowledge.catalogue.scene import Scene
from knowledge.platforms import find_platform, identify, platforms
from knowledge.platforms.builds import numbers
from knowledge.platforms.facts import read_setup
from knowledge.platforms.interface import Platform
from knowledge.probe import ProbeResult

Aspect = Literal["GPU model", "compute capability", "GPU count", "driver", "system", "build"]


class Condition(NamedTuple):
    """What is unknown on either side does not match."""

    aspect: Aspect
    reporter: str | None
    runner: str | None
    matched: bool


class Machine(Frozen):
    platform: str = platforms()[0].name
    gpu: str | None = None
    target: str | None = None
    gpus: int | None = None
    driver: str | None = None
    os: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_release_0_1(cls, stored: Any) -> Any:
        """Its plans hold a compute capability as one number."""
        return {"target": f"sm_{stored['sm']}", **stored} if isinstance(stored, dict) and stored.get("sm") else stored

    @property
    def tables(self) -> Platform:
        return find_platform(self.platform) or platforms()[0]

    @classmethod
    def of_reporter(cls, scene: Scene) -> Self:
        facts, count = scene.facts, numbers(scene.facts.get("gpu_count"))
        platform, setup = read_setup(scene.report, facts)
        gpu, gpus = facts.get("gpu") or scene.report.first("gpu"), count[0] if count else None
        driver, os = facts.get("driver"), facts.get("os")
        return cls(platform=platform.name, gpu=gpu, target=setup.target, gpus=gpus, driver=driver, os=os)

    @classmethod
    def of_runner(cls, runner: Runner) -> Self:
        gpus = runner.gpus if runner.gpu else 0
        return cls._of(runner.gpu, runner.capability, gpus=gpus, driver=runner.driver, os=runner.os)

    @classmethod
    def of_result(cls, result: ProbeResult) -> Self:
        """As measured. The checks use the first GPU."""
        driver, first = result.find("driver"), next(iter(result.devices), None)
        name, target = (first.name, first.capability or first.gfx) if first else (None, None)
        version = driver.version if driver else None
        return cls._of(name, target, gpus=len(result.devices), driver=version, os=result.system.os)

    @classmethod
    def _of(cls, gpu: str | None, stated: str | None, *, gpus: int, driver: str | None, os: str) -> Self:
        platform, known = identify(gpu or "")
        named = ((one, target) for one in platforms() if (target := one.target_named(stated or "")))
        platform, target = next(named, (platform, known.target if known else None))
        name = known.name if known else gpu
        return cls(platform=platform.name, gpu=name, target=target, gpus=gpus, driver=driver, os=os)


def compare(reporter: Machine, runner: Machine) -> list[Condition]:
    def same(aspect: Aspect, theirs: str | None, ours: str | None) -> Condition:
        return Condition(aspect, theirs, ours, theirs is not None and theirs == ours)

    release = numbers(reporter.driver)[:2]
    return [
        same("GPU model", reporter.gpu, runner.gpu),
        same("compute capability", reporter.target, runner.target),
        # A report that mentions no second GPU is taken to use one.
        Condition("GPU count", str(reporter.gpus or 1), str(runner.gpus), (runner.gpus or 0) >= (reporter.gpus or 1)),
        Condition("driver", reporter.driver, runner.driver, bool(release) and release == numbers(runner.driver)[:2]),
        same("system", reporter.os, runner.os),
    ]


def closest(reporter: Machine, runners: Sequence[Runner], deciding: Sequence[Aspect]) -> Runner:
    """The one with a GPU that matches in most of what decides, and then in the rest. The first listed wins a tie."""

    def distance(runner: Runner) -> tuple[int, ...]:
        machine = Machine.of_runner(runner)
        missed = {condition.aspect for condition in compare(reporter, machine) if not condition.matched}
        theirs, ours = reporter.target, machine.target
        apart = reporter.tables.distance(theirs, ours) if theirs and ours else ()
        return not machine.gpus, len(missed.intersection(deciding)), bool(theirs) and not ours, *apart, len(missed)

    return min(runners, key=distance)
