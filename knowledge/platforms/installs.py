"""The words and the command for a build that the solver chose."""

import re

from packaging.specifiers import SpecifierSet

from knowledge.platforms.builds import release, wheels
from knowledge.platforms.compatibility import Setup
from knowledge.platforms.interface import Platform
from knowledge.platforms.solver import Choice

COMPANIONS = {"torch": ("torchvision", "torchaudio")}


def install_name(platform: Platform, choice: Choice) -> str:
    """Only PyTorch has a build for each minor release of the runtime."""
    build = choice.build
    runtime = build.runtime if build.package == "torch" else str(release(build.runtime)[0])
    return platform.build_name(build.package, choice.wheels.version, None if build.package == "tensorflow" else runtime)


def install_note(choice: Choice) -> str:
    """What the build needs besides its command, in whole sentences."""
    build = choice.build
    own = build.channel.note.format(runtime=build.runtime, cudnn=build.cudnn) if build.channel else ""
    override = f"Run it with `{choice.fit.environment}` set." if choice.fit.environment else ""
    return " ".join(filter(None, (override, choice.fit.note, own)))


def install_command(setup: Setup, choice: Choice, *, force: bool = False) -> str:
    """One line that sh, cmd and PowerShell all read alike."""
    channel = choice.build.channel
    assert channel, "only a build with a channel is chosen"
    fields = {"variant": choice.build.variant, "version": choice.wheels.version, "target": setup.target or "all"}
    wanted = [requirement.format(**fields) for requirement in (*channel.requirements, *choice.fit.pins)]
    companions = [pin for name in setup.companions if (pin := _companion(setup, choice, name, fields))]
    options = ["--force-reinstall"] if force else ["--upgrade"] if companions else []
    quoted = (f'"{word}"' if re.search(r"[\[<>*]", word) else word for word in (*wanted, *companions))
    return " ".join(("pip", "install", *options, *quoted, "--index-url", channel.index.format(**fields)))


def _companion(setup: Setup, choice: Choice, name: str, fields: dict[str, str]) -> str | None:
    """The release of torchvision or the like that goes with the chosen build."""
    channel, version = choice.build.channel, choice.wheels.version
    exact = [found for found in wheels(name) if found.needs == f"=={version}"]
    # The newest releases accept every later framework.
    fitting = exact or [found for found in wheels(name)[-1:] if version in SpecifierSet(found.needs)]
    if not (fitting and channel and (requirement := channel.companions.get(name))):
        return None
    # Only a release made for this very version is sure to be on the index, and only x86-64's carry the variant.
    if exact and setup.system != "aarch64" and "{variant}" in requirement:
        return requirement.format(**fields | {"version": exact[-1].version})
    series = "{}.{}.*".format(*release(fitting[-1].version))
    return requirement.partition("+")[0].format(**fields | {"version": series})
