"""Which CUDA library a loader message names, and which release and package it belongs to."""

import re
from collections.abc import Mapping

from knowledge.catalogue.phrases import Texts
from knowledge.platforms.builds import numbers

NAMES: dict[str, tuple[str, ...]] = {
    "library": (),
    "library_cuda": (),
    "library_package": (),
    "library_fit": ("other",),
}
KNOWN = "cudart|cublaslt|cublas|cudnn|cufft|curand|cusolver|cusparselt|cusparse|nvrtc|nvjitlink|nccl|cupti|nvshmem"
LIBRARY = re.compile(
    rf"lib({KNOWN})(?:_[a-z_]{{1,30}})?\.so\.([0-9]{{1,2}}(?:\.[0-9])?)"
    rf"|({KNOWN})(?:_[a-z_]{{1,30}})?64_([0-9]{{1,3}})(?:_0)?\.dll",
    re.IGNORECASE | re.ASCII,
)
LOADER_FAILURES = (
    "lib~*{cannot open shared object|not found|no such file}",
    "{could not|cannot|couldn't|unable to|failed to} {load|find|open|locate|dlopen}*{.so|.dll}",
    "dll*{not found|missing|could not be found}",
)
PACKAGES = {"cudart": "cuda-runtime", "cublaslt": "cublas", "nvrtc": "cuda-nvrtc", "cupti": "cuda-cupti"}
NUMBERED_AS_CUDA = frozenset({"cudart", "cublas", "cublaslt", "nvrtc", "nvjitlink", "cupti"})


def _release(match: re.Match[str]) -> tuple[str, str]:
    """A file's library, and the part of its number that has to agree."""
    name, number = (match[1] or match[3]).lower(), match[2] or match[4]
    if match[4] and name in NUMBERED_AS_CUDA and (len(number) == 3 or number[0] in "789"):  # cudart64_101.dll
        number = f"{number[:-1]}.{number[-1]}"
    major = number.partition(".")[0]
    return name, number if name in NUMBERED_AS_CUDA and int(major) < 11 else major


def library_facts(text: Texts, installed: Mapping[str, str]) -> dict[str, str]:
    """What the name of the library that failed to load tells, and whether another release of it is installed."""
    if not (match := LIBRARY.search(text.find(LOADER_FAILURES) or "")):
        return {}
    name, wanted = _release(match)
    facts = {"library": match[0]}
    have: str | None = installed.get("cudnn") if name == "cudnn" else None
    if name in NUMBERED_AS_CUDA:
        facts["library_cuda"] = wanted
        have = installed.get("toolkit") or installed.get("cuda")
        if wanted == "12" or (wanted == "11" and name != "nvjitlink"):  # the wheels that are named this way
            facts["library_package"] = f"nvidia-{PACKAGES.get(name, name)}-cu{wanted}"
    seen = [number for other, number in map(_release, LIBRARY.finditer(text.folded)) if other == name]
    if any(
        a != b for number in filter(None, (have, *seen)) for a, b in zip(numbers(number), numbers(wanted), strict=False)
    ):
        facts["library_fit"] = "other"
    return facts
