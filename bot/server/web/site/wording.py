"""The program's keys and reasons, in a reader's words."""

from indexer.cases import Case
from indexer.features.tags import cuda_tag, gpu_tag
from knowledge.report import EnvironmentKey

_VERSIONS: tuple[EnvironmentKey, ...] = ("cuda", "rocm", "torch", "tensorflow", "jax")
NAMES = {
    "gpu": "GPU",
    "gpu_count": "GPU count",
    "gpu_memory": "GPU memory",
    "driver_cuda": "Driver's CUDA limit",
    "cuda": "CUDA",
    "cudnn": "cuDNN",
    "nccl": "NCCL",
    "torch": "PyTorch",
    "tensorflow": "TensorFlow",
    "jax": "JAX",
    "os": "OS",
    "wsl": "WSL",
    "macos": "macOS",
    "runtime": "CUDA runtime",
    "cublas": "cuBLAS",
    "cufft": "cuFFT",
    "curand": "cuRAND",
    "cusolver": "cuSOLVER",
    "cusparse": "cuSPARSE",
    "nvml": "NVML",
    "nvrtc": "NVRTC",
    "nvcc": "nvcc",
    "xla": "XLA",
    "vllm": "vLLM",
    "sglang": "SGLang",
    "bitsandbytes": "bitsandbytes",
    "messages": "Messages of frameworks and tools",
    "amd": "AMD",
    "nvidia": "NVIDIA",
    "rocm": "ROCm",
    "gfx": "GPU target",
    "hip": "HIP",
    "hsa": "HSA runtime",
    "rocblas": "rocBLAS",
    "hipblas": "hipBLAS",
    "miopen": "MIOpen",
    "hiprtc": "hipRTC",
    "hipcc": "hipcc",
    "amdgpu": "amdgpu driver",
    "ggml": "ggml",
    "rccl": "RCCL",
}
SILENCES = {
    "request": "it asks for a feature or for documentation, and reports no failure",
    "no-gpu-failure": "it shows no current GPU failure, and no earlier case is close",
    "other-platform": "it is not about an NVIDIA GPU",
    "nothing-to-add": "a reply would only repeat what the report says",
    "too-large": "the report is over the size limit",
    "on-command": "the repository is set to reply only when asked",
    "invalid-settings": "the repository's settings file has a mistake",
    "backlog": "the thread is from before automatic replies were switched on",
    "old": "the thread is too old for an unasked reply",
    "hourly-cap": "the repository has reached its hourly cap on automatic replies",
    "skipped-label": "it has a label that the repository's settings skip",
    "maintainers-own": "a maintainer opened it",
    "maintainer-answered": "a maintainer has answered already",
    "answer-accepted": "the Discussion has an accepted answer",
    "closed": "the thread is closed",
    "locked": "the thread is locked",
    "archived": "the repository is archived",
    "muted": "a maintainer muted the bot in this thread",
    "bot": "another bot opened it",
    "pull-request": "it is a pull request",
    "comment-deleted": "someone deleted the bot's reply",
    "comment-corrected": "someone edited the bot's reply, and their version stands",
    "unchanged": "nothing that the reply rests on has changed",
    "diagnosis-requested": "a command asked for the diagnosis, and was answered instead",
    "not-a-maintainer": "the command came from someone without write access",
    "edited-command": "the command's comment was edited",
    "old-command": "the command is too old to run",
    "owner-not-served": "this server does not serve the repository's owner",
    "awaiting-review": "a draft is waiting for a maintainer",
    "rejected": "a maintainer rejected this reply",
    "withdrawn": "a maintainer marked the diagnosis as wrong",
    "log-unread": "a log that the reply may rest on can no longer be read",
    "label-refused": "GitHub refused the label",
    "reporter-solved": "the reporter says that it is fixed",
    "no-access": "the bot has no access to the repository",
}


def display_name(key: str) -> str:
    return NAMES.get(key) or key.replace("_", " ").capitalize()


def setup(case: Case, gpu: str = "", cuda: str = "") -> list[str]:
    """A case's set-up in a few labels. Of several GPUs or CUDA versions, the one that was filtered for is named."""
    stated = dict(case.environment)
    stated["gpu"] = tuple(sorted(stated.get("gpu", ()), key=lambda name: gpu_tag(name) != gpu_tag(gpu)))
    stated["cuda"] = tuple(sorted(stated.get("cuda", ()), key=lambda version: cuda_tag(version) != cuda_tag(cuda)))
    versions = [f"{display_name(key)} {stated[key][0]}" for key in _VERSIONS if stated.get(key)]
    return [*stated["gpu"][:1], *versions]


def explain_silence(reason: str) -> str:
    """A clause. A reason with none is its own best explanation."""
    return SILENCES.get(reason) or reason.replace("-", " ")


def sentence(clause: str) -> str:
    """Capitalise a clause and end it. A first word like cuDNN keeps its spelling."""
    first = clause.partition(" ")[0]
    return f"{clause[:1].upper() if first.islower() else clause[:1]}{clause[1:]}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("x") else "s")
