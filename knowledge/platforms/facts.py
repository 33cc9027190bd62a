"""What the tables say of a reporter's machine, in the form that fix files test and print."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from knowledge.platforms import find_platform, platforms
from knowledge.platforms.builds import PACKAGES, dotted, numbers, release
from knowledge.platforms.compatibility import Finding, Setup
from knowledge.platforms.installs import COMPANIONS, install_command, install_name, install_note
from knowledge.platforms.interface import Platform
from knowledge.platforms.solver import CACHED, Choice, any_driver, find_obstacle, nearest
from knowledge.report import Report

WITHOUT_TABLES = ("apple", "intel", "tpu", "cpu", "vulkan")  # platforms that are only recognised
# Each fact with the values that it can have, or with none where it is a number, a version or a sentence.
NAMES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("gpu", "architecture", "segment", "toolkit", "build", "kernels_finding"), ()),
    **dict.fromkeys(("better_build", "better_install", "torch_variant"), ()),
    **dict.fromkeys(("install", "install_build", "install_note", "reinstall", "must_change_finding"), ()),
    **{f"{package}_{what}": () for package in PACKAGES for what in ("install", "build")},
    "install_change": ("same", "newer", "older"),
    "must_change": ("driver", "python", "os", "gpu"),
    "machine": ("x86_64", "aarch64"),
    "platform": tuple(dict.fromkeys((*(platform.name for platform in platforms()[1:]), *WITHOUT_TABLES))),
    "kernels": ("ok", "jit", "ptx", "too-new", "too-old", "unknown"),
    "setup": ("ok", "incompatible"),
    "works_on": ("older", "newer", "same"),
    **{name: values for platform in platforms() for name, values in platform.fact_names.items()},
}
ONLY_FOR_BUILDING = frozenset({"toolkit_fit"})  # a conflict that a program installed from wheels never meets


def machine_facts(report: Report, stated: Mapping[str, str]) -> tuple[dict[str, str], tuple[Finding, ...]]:
    """The facts in `NAMES`, and the compatibility findings. `stated` holds the report's versions and framework."""
    named = _platform_name(report, stated)
    platform, setup = read_setup(report, stated)
    # The tables list the kernels of a release's GPU builds, which say nothing of its CPU build.
    findings = tuple(one for one in platform.findings(setup) if one.rule != "kernels" or "cpu_build" not in stated)
    facts = platform.facts(setup) | dict(_described(platform, setup, findings))
    facts["platform"] = None if find_platform(named) is platforms()[0] else named
    facts["works_on"] = _works_on(report, platform, setup)
    if find_platform(named):
        facts.update(_installs(report, platform, setup, stated))
    return {name: value for name, value in facts.items() if value}, findings


def read_setup(report: Report, stated: Mapping[str, str]) -> tuple[Platform, Setup]:
    """The reporter's machine. On a platform without tables, whatever the default one can read of it."""
    platform = find_platform(_platform_name(report, stated)) or platforms()[0]
    failing = [contrast.value for contrast in report.contrasts if contrast.key == "gpu" and not contrast.works]
    named = (*failing, *(fact.value for fact in report.environment.get("gpu", ())))
    devices = [device for name in named if (device := platform.find_device(name))]
    gpu = min(devices, key=lambda device: device.segment == "integrated", default=None)
    processors = (name for name in NAMES["machine"] if name in report.text)  # x86_64 wins where both are named
    package = stated.get("framework")
    setup = Setup(
        platform=platform.name,
        gpu=gpu,
        target=gpu.target if gpu else None,
        os=stated.get("os", "linux"),
        processor=(gpu.processor if gpu else None) or next(processors, None),
        python=stated.get("python"),
        package=package,
        version=stated.get(package or ""),
        gcc=dotted(report.detail("compiler", "gcc")),
        companions=_companions(report, package),
    )
    return platform, platform.read(report, setup)


def _platform_name(report: Report, stated: Mapping[str, str]) -> str | None:
    return report.detail("platform") or ("apple" if stated.get("os") == "macos" else None)


def _companions(report: Report, package: str | None) -> tuple[str, ...]:
    return tuple(name for name in COMPANIONS.get(package or "", ()) if name in report.text.lower())


def _described(platform: Platform, setup: Setup, findings: tuple[Finding, ...]) -> Iterator[tuple[str, str | None]]:
    yield from {"toolkit": setup.toolkit, "machine": setup.processor}.items()
    if setup.gpu:
        yield from {"gpu": setup.gpu.name, "architecture": setup.gpu.architecture, "segment": setup.gpu.segment}.items()
    if setup.version:
        yield "build", platform.installed_name(setup)
    for finding in findings:
        yield finding.rule, finding.result
        yield f"{finding.rule.removesuffix('_fit')}_finding", finding.text
    statuses = {finding.status for finding in findings if finding.rule not in ONLY_FOR_BUILDING}
    yield "setup", "incompatible" if "incompatible" in statuses else "ok" if "ok" in statuses else None


def _works_on(report: Report, platform: Platform, setup: Setup) -> str | None:
    """Whether a GPU on which the reporter has no trouble is older or newer than the failing one."""
    names = (contrast.value for contrast in report.contrasts if contrast.works and contrast.key == "gpu")
    other = next((device.target for name in names if (device := platform.find_device(name))), None)
    order = list(dict.fromkeys(device.target for device in platform.devices())) if other else []
    if not (setup.target and setup.target in order):
        return None
    return "same" if other == setup.target else "older" if order.index(other) < order.index(setup.target) else "newer"


@lru_cache(maxsize=CACHED)
def advised(platform: Platform, setup: Setup) -> Choice | None:
    """The build to install; where the driver must change first, the one for afterwards."""
    obstacle = find_obstacle(platform, setup)
    return nearest(platform, any_driver(setup) if obstacle and obstacle.what == "driver" else setup)


def _installs(
    report: Report, platform: Platform, setup: Setup, stated: Mapping[str, str]
) -> Iterator[tuple[str, str | None]]:
    if obstacle := find_obstacle(platform, setup):
        yield from {"must_change": obstacle.what, "must_change_finding": obstacle.text}.items()
    for package in PACKAGES:
        own = package == setup.package
        other = replace(setup, package=package, version=stated.get(package), built_for=())
        wanted = setup if own else replace(other, companions=_companions(report, package))
        choice = advised(platform, wanted)
        if choice and "cpu_build" in stated and not setup.target:  # an old release may have no build for this GPU
            choice = max(choice, advised(platform, replace(wanted, version=None)) or choice, key=lambda one: one.series)
        if choice:
            yield f"{package}_install", install_command(wanted, choice)
            yield f"{package}_build", install_name(platform, choice)
            if own:
                yield from _own_install(platform, setup, choice)


def _own_install(platform: Platform, setup: Setup, choice: Choice) -> Iterator[tuple[str, str | None]]:
    name, command = install_name(platform, choice), install_command(setup, choice)
    yield from {"install": command, "install_build": name, "install_note": install_note(choice)}.items()
    same = choice.series == release(setup.version)
    if setup.version:
        yield "install_change", "same" if same else "newer" if choice.series > release(setup.version) else "older"
    if setup.package == "torch" and (same or not setup.version):
        yield "torch_variant", choice.build.variant
    installed = same and setup.builds == (choice.build,) and (bool(setup.runtime) or setup.package != "torch")
    if installed and (*numbers(setup.version), 0)[:3] == numbers(choice.wheels.version)[:3]:
        yield "reinstall", install_command(setup, choice, force=True)
    if setup.target and not installed:
        yield from {"better_build": name, "better_install": command}.items()
