"""Do this GPU, driver, CUDA and build fit together? Each rule answers only where it has the facts that it needs."""

from collections.abc import Callable

from knowledge.platforms.builds import PACKAGES, Build, builds, find_builds, numbers, release
from knowledge.platforms.compatibility import Finding, Setup
from knowledge.platforms.interface import Platform
from knowledge.platforms.nvidia.cudnn import cudnn_limit
from knowledge.platforms.nvidia.drivers import driver_fit, driver_os, driver_range, gpu_driver_fit, past
from knowledge.platforms.nvidia.toolkits import (
    JETSON,
    find_toolkit,
    kernel_fit,
    sm_number,
    split_targets,
    toolkits,
    toolkits_for,
)


def running_cuda(setup: Setup) -> str | None:
    """The CUDA version that the driver has to serve."""
    return setup.runtime or (setup.builds[0].runtime if len(setup.builds) == 1 else None)


def _kernels(platform: Platform, setup: Setup) -> Finding | None:
    if not (sm := sm_number(setup.target)):
        return None
    gpu, name = f"{setup.gpu_name} is sm_{sm}", platform.installed_name(setup)
    source = platform.sources.get(setup.package or "", platform.sources["toolkit"])
    # A Jetson's builds usually come from NVIDIA, under the version numbers of the public ones.
    published = [build.targets.get(setup.system, ()) for build in setup.builds if sm not in JETSON]
    lists = [split_targets(targets) for targets in ([setup.built_for] if setup.built_for else published) if targets]
    results = {kernel_fit(sm, *pair, setup.runtime) for pair in lists}
    if len(results) == 1:
        result = results.pop()
        listed = [target for sass, ptx in lists for target in (*sass, *ptx)]
        lacking = "has no kernels for it"
        detail = {
            "ok": "has kernels for it",
            "jit": "has PTX that the driver can compile for it",
            "ptx": f"was built only up to sm_{max(listed)}; its PTX for later GPUs does not always work",
            "too-new": f"was built only up to sm_{max(listed)}" if sm > max(listed) else lacking,
            "too-old": f"has kernels only from sm_{min(listed)} on" if sm < min(listed) else lacking,
        }[result]
        return Finding.of("kernels", result, f"{gpu}, and {name} {detail}.", source)
    if results:
        return Finding.of("kernels", "unknown", f"{gpu}, which only some builds of {name} support.", source)
    toolkit, notes = find_toolkit(running_cuda(setup)), platform.sources["toolkit"]
    if toolkit and sm < toolkit.targets[0]:
        text = f"{gpu}, and CUDA {toolkit.cuda} starts at sm_{toolkit.targets[0]}."
        return Finding.of("kernels", "too-old", text, notes)
    if toolkit and sm // 10 > toolkit.targets[-1] // 10 and toolkit != toolkits()[-1]:
        text = f"{gpu}, and CUDA {toolkit.cuda} compiles only up to sm_{toolkit.targets[-1]}"
        return Finding.of("kernels", "ptx", f"{text}, so only PTX could run on it.", notes)
    if setup.version:
        return Finding.of("kernels", "unknown", f"The tables do not list the kernels of {name}.", source)
    return None


def _gpu_driver(platform: Platform, setup: Setup) -> Finding | None:
    result, limits = gpu_driver_fit(setup), driver_range(setup.target)
    if result == "too-old":
        text = f"{setup.gpu_name} needs driver {limits.minimum} or newer, and this is {setup.driver}."
    elif result == "too-new":
        dropped = f"{setup.gpu.architecture} GPUs such as {setup.gpu_name}" if setup.gpu else f"{setup.target} GPUs"
        text = f"Driver {setup.driver} has dropped {dropped}. Go back to {limits.maximum}, their last branch."
    else:
        return None
    return Finding.of("gpu_driver", result, text, platform.sources["drivers"])


def _driver(platform: Platform, setup: Setup) -> Finding | None:
    cuda, source = running_cuda(setup), platform.sources["toolkit"]
    if not cuda or not (setup.driver or setup.driver_ceiling):
        return None
    if not (toolkit := find_toolkit(cuda)):
        return Finding.of("driver_fit", "unknown", f"CUDA {cuda} is not in the tables.", source)
    driver = f"driver {setup.driver}" if setup.driver else f"the driver (up to CUDA {setup.driver_ceiling})"
    # The lower of the two systems' floors, since a report may name the wrong one or none.
    result = driver_fit(setup, toolkit, min(toolkit.floors.values(), key=numbers))
    if result == "too-old":
        floor, last = toolkit.floors[driver_os(setup)], driver_range(setup.target).maximum
        text = f"{driver} is too old for CUDA {toolkit.cuda}, which needs {floor} or newer."
        if past(floor, last):
            text += f" The last driver for {setup.gpu_name} is {last}, so it needs an older build."
        return Finding.of("driver_fit", result, text, source)
    if result == "ok":
        return Finding.of("driver_fit", result, f"{driver} is new enough for CUDA {toolkit.cuda}.", source)
    needs = f"need {toolkit.drivers[driver_os(setup)] or toolkit.drivers['linux']} or newer"
    text = f"{driver} runs CUDA {toolkit.cuda}, except for PTX and the newest driver calls, which {needs}."
    return Finding.of("driver_fit", "minor", text, platform.sources["minor_compatibility"])


def _libraries(platform: Platform, setup: Setup) -> Finding | None:
    if not (setup.package and setup.version):
        return None
    name, source = f"{PACKAGES[setup.package]} {setup.version}", platform.sources[setup.package]
    published = find_builds(setup.platform, setup.package, setup.version)
    if not published:
        return Finding.of("libraries", "unknown", f"{name} is not in the tables.", source)
    build = (setup.builds or published)[-1]
    if setup.os == "windows" and not any("windows" in other.targets for other in published):
        return Finding.of("libraries", "no-gpu", f"{name} has no GPU support on native Windows, only in WSL 2.", source)
    if not setup.runtime:
        return None
    if setup.package == "torch":  # its wheels bring their own CUDA and cuDNN
        unlisted = f"The tables list no build of {name} for CUDA {setup.runtime}."
        return None if setup.builds else Finding.of("libraries", "unknown", unlisted, source)
    result = _worst(_cuda_fit(setup.runtime, build), _cudnn_fit(setup.platform, setup.cudnn, build))
    installed = f"CUDA {setup.runtime}" + (f" with cuDNN {setup.cudnn}" if setup.cudnn else "")
    if result == "ok":
        fits = f"is the tested {'pair' if setup.cudnn else 'version'} for" if not build.last else "is new enough for"
        return Finding.of("libraries", result, f"{installed} {fits} {name}.", source)
    wanted = f"{'needs at least' if build.last else 'was built for'} CUDA {build.runtime}"
    wanted += f" and cuDNN {build.cudnn}" if build.cudnn else ""
    return Finding.of("libraries", result, f"{name} {wanted}, and this is {installed}.", source)


def _cudnn(platform: Platform, setup: Setup) -> Finding | None:
    pinned = {build.cudnn for build in setup.builds if setup.package == "torch" and setup.runtime}
    cudnn, limit = setup.cudnn or (pinned.pop() if len(pinned) == 1 else None), cudnn_limit(setup.target)
    if not (limit and limit.excludes(cudnn)):
        return None
    text = (
        f"{setup.gpu_name} is {setup.target}, which cuDNN {cudnn} no longer supports. It needs {limit.last} or older."
    )
    return Finding.of("cudnn_fit", "dropped", text, platform.sources["cudnn"])


def _worst(*results: str) -> str:
    return max(results, key=("ok", "untested", "mismatch").index)


def _cuda_fit(cuda: str, build: Build) -> str:
    have, want = numbers(cuda)[:2], release(build.runtime)
    if have == want[: len(have)]:
        return "ok"
    if not find_toolkit(cuda):
        return "untested"
    if have[0] != want[0] or want[0] < 11:  # before CUDA 11, each minor had library names of its own
        return "mismatch"
    if build.last:
        return "ok" if have > want else "mismatch"
    return "untested"


def _cudnn_fit(platform: str, cudnn: str | None, build: Build) -> str:
    have, want = numbers(cudnn)[:2], numbers(build.cudnn)[:2]
    shared = min(len(have), len(want))
    if have[:shared] == want[:shared]:
        return "ok"
    if have[0] > max(release(other.cudnn)[0] for other in builds(platform, build.package)):
        return "untested"
    if have[0] != want[0] or have < want:
        return "mismatch"
    return "ok" if build.last else "untested"


def _compiler(platform: Platform, setup: Setup) -> Finding | None:
    if not (setup.gcc and (toolkit := find_toolkit(setup.toolkit))):
        return None
    if release(setup.gcc)[0] > toolkit.max_gcc:
        text = f"CUDA {toolkit.cuda} accepts GCC up to {toolkit.max_gcc}, and this is GCC {setup.gcc}."
        return Finding.of("compiler", "too-new", text, platform.sources["toolkit"])
    return Finding.of("compiler", "ok", f"CUDA {toolkit.cuda} accepts GCC {setup.gcc}.", platform.sources["toolkit"])


def _nvcc(platform: Platform, setup: Setup) -> Finding | None:
    if setup.package != "torch" or not (setup.runtime and setup.toolkit):
        return None
    if release(setup.runtime)[0] == release(setup.toolkit)[0]:
        return None
    text = f"The CUDA {setup.toolkit} toolkit cannot build extensions for a PyTorch made with CUDA {setup.runtime}."
    return Finding.of("nvcc", "mismatch", text, platform.sources["torch"])


def cuda_fit(target: str | None, cuda: str | None) -> str | None:
    """Whether a CUDA release has the GPU's own target."""
    sm, toolkit = sm_number(target), find_toolkit(cuda)
    if not (sm and toolkit and (able := toolkits_for(sm))):
        return None
    return "ok" if toolkit in able else "too-old" if release(toolkit.cuda) < release(able[0].cuda) else "too-new"


def _toolkit(platform: Platform, setup: Setup) -> Finding | None:
    result = cuda_fit(setup.target, setup.toolkit)
    if not result or result == "ok":
        return None
    able = toolkits_for(sm_number(setup.target) or 0)
    needs = f"CUDA {able[0].cuda} or newer" if result == "too-old" else f"CUDA {able[-1].cuda} or older"
    text = f"{setup.gpu_name} is {setup.target}, which the CUDA {setup.toolkit} toolkit lacks. It needs {needs}."
    return Finding.of("toolkit_fit", result, text, platform.sources["toolkit"])


Rule = Callable[[Platform, Setup], Finding | None]
RULES: tuple[Rule, ...] = (_kernels, _gpu_driver, _driver, _libraries, _cudnn, _compiler, _nvcc, _toolkit)
