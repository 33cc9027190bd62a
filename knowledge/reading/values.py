"""Each key's values in one spelling, and only those that can be true."""

import re
from collections.abc import Callable

from knowledge.platforms.amd.gpus import find_card
from knowledge.platforms.amd.targets import rocm_release
from knowledge.platforms.nvidia.drivers import driver_version
from knowledge.platforms.nvidia.gpus import find_gpu

# The upper ends leave room for years of releases, and still keep out line numbers, sizes and other packages' versions.
_POSSIBLE = {
    "cuda": r"(?:[5-7]\.[05]|8\.0|9\.[0-2]|10\.[0-2]|11\.[0-8]|1[2-6]\.\d)(?:\.\d+)*|[89]|1[0-6]",
    "driver": r"[3-7]\d\d(?:\.\d{1,3}){0,2}",
    "cudnn": r"(?:[2-9]|1[0-2])(?:\.\d{1,2}(?:\.\d+)*)?",
    "nccl": r"[1-3]\.\d{1,2}(?:\.\d+)*|2",
    "python": r"(?:2\.[67]|3\.(?:[2-9]|[12]\d))(?:\.\d{1,2})?",
    "torch": r"[0-3]\.\d{1,2}(?:\.\d{1,2})?",
    "tensorflow": r"[0-3]\.\d{1,2}(?:\.\d{1,2})?|[12]",
    "jax": r"[01]\.\d{1,2}(?:\.\d{1,2})?",
    "rocm": r"(?:1\.[2-9]|[2-9]\.\d{1,2}|1[0-4]\.\d{1,2})(?:\.\d)?|[3-9]|10",
    "gpu_count": r"[1-9]\d{0,3}",
}
_POSSIBLE["driver_cuda"] = _POSSIBLE["cuda"]
_MEBIBYTES = {"g": 1024, "m": 1, "k": 1 / 1024, "b": 1 / 1024**2}
_NVIDIA = re.compile(r"(?:nvidia|geforce|tesla|quadro|rtx|gtx?|nvs)\b.*\d", re.IGNORECASE)
_AMD = re.compile(r"amd|radeon|instinct|navi", re.IGNORECASE)
_UNLISTED_AMD = re.compile(r"Radeon (?:HD|R[X579]|PRO)[A-Z\d ]+")


def _cuda(value: str) -> str:
    """12080, cu128 and 128 are 12.8, and cuda12 is 12."""
    if tag := re.fullmatch(r"(?:cu(?:da)?|(?=1\d\d$))(1\d|[89])(\d?)", value.lower()):
        return ".".join(filter(None, tag.groups()))
    if re.fullmatch(r"\d{3,4}0", value):
        return f"{int(value) // 1000}.{int(value) % 1000 // 10}"
    return value.replace("-", ".")


def _packed(value: str) -> str:
    """cuDNN's 8902 is 8.9.2 and its 91002 is 9.10.2. NCCL packs its versions the same two ways."""
    if re.fullmatch(r"\d{4,5}", value):
        major, rest = divmod(int(value), 10 ** (len(value) - 1))
        return f"{major}.{rest // 100}.{rest % 100}"
    return value.replace(", ", ".")


def _rocm(value: str) -> str:
    """A package's 6.3.60304 and 6.3.4.60304 are ROCm 6.3.4. HIP's own 6.3.42134 tells only that it is 6.3."""
    numbers = [int(number) for number in re.findall(r"\d+", value)]
    if len(numbers) > 2 and numbers[2] > 9:
        is_packed = numbers[2] // 100 == numbers[0] * 100 + numbers[1]
        numbers[2:] = [numbers[2] % 100] if is_packed else []
    return rocm_release(".".join(map(str, numbers[:3]))) or ""


def _gfx(value: str) -> str:
    """The kernel's 90010 is gfx90a."""
    if value.isdigit():
        return f"gfx{int(value[:-4])}{int(value[-4:-2]):x}{int(value[-2:]):x}"
    return value.lower()


def _python(value: str) -> str:
    return f"{value[0]}.{value[1:]}" if value.isdigit() else ".".join(re.findall(r"\d+", value))


def _mebibytes(value: str) -> str:
    """A bare whole number is in MiB already unless it is huge, and a bare fraction is in GiB."""
    value += "b" * (value.isdigit() and len(value) > 8)
    amount = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([gmkb]?)[a-z]*", value.lower())
    if not amount:
        return ""
    return str(round(float(amount[1]) * _MEBIBYTES[amount[2] or ("g" if "." in amount[1] else "m")]))


def _capability(value: str) -> str:
    digits = re.sub(r"\D", "", value)
    return f"{digits[:-1]}.{digits[-1]}" if len(digits) > 1 else ""


def _targets(value: str) -> str:
    """PyTorch lists sm_86 or gfx90a, and ggml 860."""
    named = re.findall(r"(?:sm|compute)_\d+[af]?|gfx\w+", value.lower())
    return " ".join(named or [f"sm_{number[:-1]}" for number in value.split(",") if number])


def _driver(value: str) -> str:
    """Device Manager's 31.0.15.3623 is 536.23."""
    return (driver_version(value) or "") if value.count(".") == 3 else value


def _gpu(value: str) -> str:
    """The table's name, or the printed one for a card newer than the table."""
    if _AMD.match(value):
        card = find_card(value)
        return card.name if card else value if _UNLISTED_AMD.fullmatch(value) else ""
    if gpu := find_gpu(value):
        return gpu.name
    return value.strip().removeprefix("NVIDIA ") if _NVIDIA.match(value) and "..." not in value else ""


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "cuda": _cuda,
    "driver": _driver,
    "driver_cuda": _cuda,
    "cudnn": _packed,
    "nccl": _packed,
    "rocm": _rocm,
    "gfx": _gfx,
    "python": _python,
    "gpu": _gpu,
    "gpu_memory": _mebibytes,
    "free_memory": _mebibytes,
    "compute_capability": _capability,
    "built_for": _targets,
}


def spell(key: str, value: str) -> str:
    """The value in its key's usual spelling, or "" if the key cannot have it."""
    if key in _SPELLINGS:
        value = _SPELLINGS[key](value)
    return value if key not in _POSSIBLE or re.fullmatch(_POSSIBLE[key], value) else ""
