"""Checks the flags and environment variables that the known fixes advise against the source of their packages.

    python -m scripts.check_flags FOLDER [--download]

The exit status is 1 if the newest release that a step is for lacks one of them. A step is held to some releases by a
condition such as `package.sglang<1`.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from knowledge.catalogue.conditions import hold
from knowledge.catalogue.fixes import Catalogue, Fix, Remedy
from scripts.package_text import download, parser_for, releases, text_of
from scripts.verdicts import Verdict, report

# The package of a program that a step's conditions name. llama.cpp's source is inside its Python binding.
PROGRAMS = {"vllm": "vllm", "sglang": "sglang", "llama.cpp": "llama-cpp-python"}
# The package that reads a setting, by how its name starts.
READERS = {
    "BNB_": "bitsandbytes",
    "DISABLE_ADDMM_": "torch",
    "DS_": "deepspeed",
    "FLASH_ATTENTION_": "flash-attn",
    "GGML_": "llama-cpp-python",
    "GLOO_": "torch",
    "MAX_JOBS": "torch",
    "NCCL_": "nvidia-nccl-cu12",
    "NVCC_THREADS": "flash-attn",
    "PYTORCH_": "torch",
    "SGLANG_": "sglang",
    "TF_": "tensorflow",
    "TORCH": "torch",
    "TRITON_": "triton",
    "VLLM_": "vllm",
    "XLA_FLAGS": "jax-cuda12-pjrt",
    "XLA_PYTHON_": "jaxlib",
    "--xla_": "jax-cuda12-pjrt",
}
CODE = re.compile(r"`([^`]+)`")
VARIABLE = re.compile(r"(?:(?<=-D)|(?<![\w/.{=-]))[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
FLAG = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
VALUE = re.compile(r"(?<= )[A-Z][A-Z0-9_]+\b")
ASSIGNED_FLAG = re.compile(r"(?<==)--[a-z]\w+")
# The shell's and pip's, which a step for any program may name.
NOT_THE_PROGRAMS = re.compile(r"-(?:-no-(?:build-isolation|deps|cache-dir)|-force-reinstall)$")


class Advised(NamedTuple):
    fix: str
    setting: str
    package: str | None
    versions: tuple[str, ...] = ()  # the step's conditions on the package's version
    any_release: bool = False  # the step is for an unknown version, and names the settings of several


def advised(fixes: Iterable[Fix]) -> Iterator[Advised]:
    for fix in fixes:
        for step in fix.steps:
            for setting, package in _settings(step):
                versions = tuple(test for test in step.when if re.match(rf"!?package\.{package}[<>=]", test))
                yield Advised(fix.name, setting, package, versions, f"!package.{package}" in step.when)


def _settings(step: Remedy) -> Iterator[tuple[str, str | None]]:
    conditions = (re.fullmatch(r"(?:program=|uses\.)(.+)", test) for test in step.when)
    programs = [PROGRAMS.get(name) for found in conditions if found for name in found[1].split("|")]
    for code in (*CODE.findall(f"{step.text} {step.general or ''}"), step.command or "", step.windows or ""):
        if code.startswith("-") and programs:  # a flag's value, such as the name of a back end
            yield from ((value, package) for value in VALUE.findall(code) for package in programs)
            code = VALUE.sub("", code)
        for name in (*VARIABLE.findall(code), *ASSIGNED_FLAG.findall(code)):
            yield name, next((package for start, package in READERS.items() if name.startswith(start)), None)
        # In a whole command the flags are that command's; those that stand alone are for the reporter's program.
        for flag in FLAG.findall(code) if code.startswith("-") else ():
            if not NOT_THE_PROGRAMS.match(flag):
                yield from ((flag, package) for package in programs or [None])


def is_known(setting: str, source: str) -> bool:
    """A flag has to be declared: one that was removed lives on in messages and in tables of what to use instead."""
    if setting.startswith("--xla_"):
        return f"{setting[2:]}\n" in source
    if not setting.startswith("-"):
        # Triton makes TRITON_PTXAS_PATH out of a tool's name.
        made = re.sub(r"_\w+_", lambda _: r"_\{[^}\n]+\}_", setting) if setting.startswith("TRITON_") else setting
        return any(re.search(rf"{name}\b", source) for name in (setting, made))
    listed = rf"""{re.escape(setting)}["'] *[,)\]}}\n]"""
    field = rf"\n{setting.lstrip('-').replace('-', '_')}: A\[(?!.*no_cli=True)"  # SGLang makes flags of these
    return any(re.search(pattern, source) for pattern in (f'"{listed}', f"'{listed}", field))


def check(settings: Iterable[Advised], folder: Path) -> Iterator[Verdict]:
    settings = set(settings)
    if others := sorted({one.setting for one in settings if not one.package}):
        yield Verdict("unchecked", f"no package is known to read {', '.join(others)}")
    for package in {one.package for one in settings if one.package}:
        sources = {str(version): text_of(archive) for version, archive in releases(folder, package).items()}
        for one in (one for one in settings if one.package == package):
            meant = [version for version in sources if hold(one.versions, {f"package.{package}": version})]
            lacking = [version for version in meant if not is_known(one.setting, sources[version])]
            subject = f"{one.fix}: {one.setting}"
            if not meant:
                yield Verdict("unchecked", f"{subject}: no release of {package} that the step is for is at hand")
            elif lacking == meant or (lacking and not one.any_release):
                text = f"{subject} is not in {package} {' or '.join(lacking)}"
                yield Verdict("stale" if meant[0] in lacking else "older", text)
            else:
                yield Verdict("ok", f"{subject} is in {package}")


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser_for(__doc__).parse_args(arguments)
    settings = list(advised(Catalogue.builtin().fixes))
    if options.download:
        download(options.folder, {one.package for one in settings if one.package}, options.index)
    return report(check(settings, options.folder))


if __name__ == "__main__":
    sys.exit(main())
