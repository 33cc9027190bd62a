"""The program's keys and reasons, in a reader's words."""

from bot.triage.reasons import REASONS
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


def display_name(key: str) -> str:
    return NAMES.get(key) or key.replace("_", " ").capitalize()


def setup(case: Case, gpu: str = "", cuda: str = "") -> list[str]:
    """A case's set-up in a few labels. Of several GPUs or CUDA versions, the one that was filtered for is named."""
    stated = dict(case.environment)
    stated["gpu"] = tuple(sorted(stated.get("gpu", ()), key=lambda name: gpu_tag(name) != gpu_tag(gpu)))
    stated["cuda"] = tuple(sorted(stated.get("cuda", ()), key=lambda version: cuda_tag(version) != cuda_tag(cuda)))
    versions = [f"{display_name(key)} {stated[key][0]}" for key in _VERSIONS if stated.get(key)]
    return [*stated["gpu"][:1], *versions]


def explain(reason: str | None) -> str:
    """A sentence. A reason that only an earlier release gave is its own best explanation."""
    return REASONS.get(reason or "") or sentence((reason or "no reason was recorded").replace("-", " "))


def sentence(clause: str) -> str:
    """Capitalise a clause and end it. A first word like cuDNN keeps its spelling."""
    first = clause.partition(" ")[0]
    return f"{clause[:1].upper() if first.islower() else clause[:1]}{clause[1:]}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("x") else "s")
