"""NVIDIA as a platform."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from knowledge.platforms.builds import PACKAGES, Build, dotted, find_builds, numbers, release
from knowledge.platforms.compatibility import Device, Finding, Setup
from knowledge.platforms.interface import DriverRange, Fit, Platform
from knowledge.platforms.nvidia import drivers
from knowledge.platforms.nvidia.cudnn import PACKAGE, cudnn_limit, stated_cudnn
from knowledge.platforms.nvidia.gpus import Gpu, all_gpus, find_gpu
from knowledge.platforms.nvidia.rules import RULES, cuda_fit, running_cuda
from knowledge.platforms.nvidia.toolkits import (
    JETSON,
    find_toolkit,
    kernel_fit,
    sm_number,
    split_targets,
    toolkits,
    toolkits_for,
)
from knowledge.report import Report

TARGET = re.compile(r"(?:sm|compute)_[0-9]{2,3}")
WITH_ARM = re.compile(r"Jetson|G[BH]\d|DGX Spark")


def _device(gpu: Gpu) -> Device:
    target = "sm_{}{}".format(*gpu.capability) if gpu.capability else None
    return Device(gpu.name, target, gpu.architecture, gpu.segment, "aarch64" if WITH_ARM.match(gpu.name) else None)


class Nvidia(Platform):
    def devices(self) -> tuple[Device, ...]:
        return tuple(map(_device, all_gpus()))

    def find_device(self, text: str) -> Device | None:
        """A target stands for its cards, as in "sm_86"."""
        if gpu := find_gpu(text):
            return _device(gpu)
        target = text.strip().lower()
        like = next((one for one in self.devices() if one.target == target), None) if TARGET.fullmatch(target) else None
        return replace(like, name=f"{target} GPU") if like else None

    def target_named(self, text: str) -> str | None:
        """From a compute capability."""
        capability = numbers(text)
        return "sm_{}{}".format(*capability) if len(capability) == 2 else None

    def coverage(self, target: str, built: Sequence[str], package: str | None) -> str:
        sass, ptx = split_targets(tuple(found[0] for name in built if (found := TARGET.match(name))))
        # In TensorFlow's list, compute_90 stands for machine code as well as PTX.
        sass = [*sass, *ptx] if package == "tensorflow" else sass
        return kernel_fit(sm_number(target) or 0, sass, ptx) if sass or ptx else "unknown"

    def distance(self, target: str, other: str) -> tuple[int, ...]:
        one, two = sm_number(target) or 0, sm_number(other) or 0
        return abs(one // 10 - two // 10), abs(one - two)

    def read(self, report: Report, setup: Setup) -> Setup:
        installed = (fact.value for fact in report.environment.get("cuda", ()) if fact.kind == "toolkit")
        return replace(
            setup,
            target=setup.target or self.target_named(report.detail("compute_capability") or ""),
            driver=drivers.driver_version(report.first("driver")),
            driver_ceiling=dotted(report.first("driver_cuda")),
            runtime=_stated_runtime(report, setup),
            toolkit=dotted(next(installed, None)),
            cudnn=stated_cudnn(report, setup.package),
            built_for=tuple(TARGET.findall(report.detail("built_for") or "")),
        )

    def with_driver(self, setup: Setup, text: str) -> tuple[Setup, str | None]:
        version = dotted(re.sub(r"^\D{0,30}", "", text))
        if driver := drivers.driver_version(version):
            return replace(setup, driver=driver), None
        if len(numbers(version)) <= 3 and any(numbers(kit.cuda)[:1] == numbers(version)[:1] for kit in toolkits()):
            remark = f"{version} is a CUDA version, not a driver's such as 550.54. It was taken as the newest CUDA"
            return replace(setup, driver_ceiling=version), f"{remark} that the driver runs, which `nvidia-smi` shows."
        return setup, "Give the driver as a number, such as 550.54, which `nvidia-smi` shows. It was not checked."

    def findings(self, setup: Setup) -> Iterator[Finding]:
        return (finding for rule in RULES if (finding := rule(self, setup)))

    def facts(self, setup: Setup) -> dict[str, str | None]:
        limits, compiler = self.driver_range(setup), find_toolkit(setup.toolkit or setup.runtime)
        facts = {
            "cuda": running_cuda(setup),
            "min_driver": limits.minimum,
            "max_driver": limits.maximum,
            "needed_driver": _needed_driver(setup),
            "gpu_driver": drivers.gpu_driver_fit(setup),
            "cuda_fit": cuda_fit(setup.target, running_cuda(setup)),
            "toolkit_fit": cuda_fit(setup.target, setup.toolkit),
            "last_cudnn": limit.last if (limit := cudnn_limit(setup.target)) else None,
            "max_gcc": str(compiler.max_gcc) if compiler else None,
        }
        if setup.package != "torch" and setup.builds:
            facts |= {"tested_cuda": setup.builds[-1].runtime, "tested_cudnn": setup.builds[-1].cudnn}
        if sm := sm_number(setup.target):
            facts |= {"sm": str(sm), "capability": f"{sm // 10}.{sm % 10}"}
            if able := toolkits_for(sm):
                facts |= {"needed_cuda": able[0].cuda, "last_cuda": None if toolkits()[-1] in able else able[-1].cuda}
        return facts

    def fit(self, setup: Setup, build: Build) -> Fit | None:
        toolkit, sm = find_toolkit(build.runtime), sm_number(setup.target)
        sass, _ = split_targets(build.targets[setup.system])
        if not (toolkit and sass) or (sm and kernel_fit(sm, sass, (), build.runtime) != "ok"):
            return None
        served = drivers.driver_fit(setup, toolkit, toolkit.floors[drivers.driver_os(setup)])
        if served == "too-old" or (sm in JETSON and served != "ok"):  # a Jetson's driver is part of JetPack
            return None
        complete, limit = served != "minor" and (not sm or sm in toolkit.targets), cudnn_limit(setup.target)
        if limit and limit.excludes(build.cudnn):
            return None
        if not (
            limit and build.channel and build.package != "torch" and release(build.cudnn)[0] == release(limit.last)[0]
        ):
            return Fit(complete=complete)
        if build.channel.any_cudnn:
            return Fit(complete=complete, pins=(f"{PACKAGE.format(release(build.runtime)[0])}<{limit.dropped}",))
        return Fit(complete=complete, note=f"cuDNN {limit.last} is the last for this GPU.")

    def without_builds(self, setup: Setup) -> str:
        package = PACKAGES[setup.package or ""]
        if setup.gpu and setup.gpu.segment == "jetson":
            return f"{setup.gpu.name} needs the {package} that NVIDIA builds for its JetPack release."
        able = toolkits_for(sm_number(setup.target) or 0)
        text = f"No {package} build in the tables has kernels for {setup.gpu_name}"
        text += f" ({setup.target})" * bool(setup.target) + " on aarch64" * (setup.system == "aarch64")
        if able and toolkits()[-1] not in able:
            return f"{text}. Use a newer GPU, or build an old release from source with CUDA {able[-1].cuda} or older."
        cuda = f" with CUDA {able[0].cuda} or newer" if able else ""
        return f"{text}. Use NVIDIA's container for it if there is one, or build it from source{cuda}."

    def driver_range(self, setup: Setup) -> DriverRange:
        return drivers.driver_range(setup.target)

    def oldest_driver(self, setup: Setup, build: Build) -> str | None:
        toolkit = find_toolkit(build.runtime)
        floor = toolkit.floors[drivers.driver_os(setup)] if toolkit else None
        return max(floor, self.driver_range(setup).minimum, key=numbers)

    def needs_recent_driver(self, build: Build) -> bool:
        return release(build.runtime)[0] == release(toolkits()[-1].cuda)[0]


def _stated_runtime(report: Report, setup: Setup) -> str | None:
    """The CUDA that the program runs on, which for a wheel with libraries of its own is not the system's."""
    kinds = {fact.kind: dotted(fact.value) for fact in reversed(report.environment.get("cuda", ()))}
    if certain := kinds.get("build") or kinds.get("runtime"):
        return certain
    if setup.package == "torch":
        listed = find_builds(setup.platform, "torch", setup.version or "")
        fitting = find_builds(setup.platform, "torch", setup.version or "", kinds.get(None))
        return kinds.get(None) if fitting or not listed else None
    if setup.package == "jax" or (setup.package == "tensorflow" and release(setup.version) >= (2, 14)):
        return kinds.get(None)
    return kinds.get(None) or kinds.get("toolkit")


def _needed_driver(setup: Setup) -> str | None:
    """What the runtime and the GPU need together. None where no driver serves both."""
    toolkit, limits = find_toolkit(running_cuda(setup)), drivers.driver_range(setup.target)
    if not toolkit:
        return limits.minimum if drivers.gpu_driver_fit(setup) == "too-old" else None
    sm = sm_number(setup.target)
    if limits.maximum and sm and sm < toolkit.targets[0]:
        return None
    shipped = toolkit.drivers[drivers.driver_os(setup)] or toolkit.drivers["linux"].partition(".")[0]
    needed = max(shipped, limits.minimum or "", key=numbers)
    return limits.maximum if drivers.past(needed, limits.maximum) else needed


PLATFORM = Nvidia("nvidia")
