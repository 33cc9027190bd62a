"""Versions from a report, as the `package==version` pins that a runner accepts."""

import re

from bot.probe.runner import OTHER_EXTRAS, PIN
from knowledge.catalogue.scene import Scene
from knowledge.platforms.builds import release
from knowledge.platforms.facts import read_setup
from knowledge.platforms.interface import Platform
from knowledge.platforms.solver import nearest
from knowledge.report import Fact

COVERED = ("ok", "jit")  # the results of the `kernels` rule with which a build runs on a GPU
_UNRELEASED = re.compile(r"[.-]?dev|[ab]\d|rc\d|\+git|\+[0-9a-f]{7}")


def pin(package: str, version: str, variant: str | None = None) -> str | None:
    """None unless this is plainly a release, since the version is a stranger's text."""
    text = f"{re.sub('[_.]', '-', package.lower())}=={version}" + (f"+{variant}" if variant else "")
    return text if re.fullmatch(PIN, text) else None


def stated_pin(package: str, fact: Fact, variant: str | None = None) -> str | None:
    """None for a nightly too, whose number names a release that it is not."""
    unreleased = _UNRELEASED.match(fact.evidence.partition(fact.value)[2])
    return None if unreleased else pin(package, fact.value.removeprefix("v"), variant)


def framework_pin(scene: Scene) -> str | None:
    """The build in which the report's failure happened."""
    platform, setup = read_setup(scene.report, scene.facts)
    stated = next((facts[0] for name, facts in scene.report.environment.items() if name == setup.package), None)
    if not (stated and setup.package):
        return None
    variant = setup.builds[0].variant if len(setup.builds) == 1 else None
    if setup.package == "torch":
        unlisted = platform.torch_variant.format(*release(setup.runtime)) if setup.runtime else None
        variant = stated.kind or variant or unlisted
    return _installable(platform, stated_pin(setup.package, stated, _variant(setup.package, variant)))


def remedy_pin(scene: Scene) -> str | None:
    """The solver's build, where the reporter's own does not suit their GPU or driver."""
    platform, setup = read_setup(scene.report, scene.facts)
    lacking = scene.facts.get("kernels", "ok") not in COVERED or scene.facts.get("driver_fit", "ok") != "ok"
    choice = nearest(platform, setup) if lacking and setup.package else None
    if choice is None or choice.fit.environment:  # a plan cannot set variables
        return None
    package = choice.build.package
    return _installable(platform, pin(package, choice.wheels.version, _variant(package, choice.build.variant)))


def _variant(package: str, variant: str | None) -> str | None:
    """A pin names a variant only where the runner would otherwise install another."""
    return variant if package == "torch" or variant in OTHER_EXTRAS.get(package, ()) else None


def _installable(platform: Platform, made: str | None) -> str | None:
    """With no variant, a pin gives the default platform's build."""
    return made if made and (platform.default or "+" in made) else None
