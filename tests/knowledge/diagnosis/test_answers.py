"""Each command that the bot asks for, with the form of its output, must settle the question that it came with."""

from typing import get_args

import pytest

from knowledge import read_report
from knowledge.catalogue.fixes import Topic
from knowledge.catalogue.scene import Scene
from knowledge.diagnosis.questions import choose
from tests.knowledge.reading.samples import NVIDIA_SMI, environment

NVCC = "nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release 12.4, V12.4.131"
HIPCC = "HIP version: 6.2.41134-65d174c3e\nAMD clang version 18.0.0git"
CIM = "Get-CimInstance Win32_VideoController | Format-List Name,DriverVersion"
CONTROLLER = "Name          : AMD Radeon RX 7800 XT\nDriverVersion : 32.0.12033.1030"
OUTPUTS = {
    "nvidia-smi": NVIDIA_SMI,
    "nvcc --version": NVCC,
    'python -c "import torch; print(torch.__version__, torch.version.cuda)"': "2.8.0+cu128 12.8",
    'python -c "import torch; print(torch.__version__, torch.version.hip)"': "2.5.1+rocm6.2 6.2.41133-dd7f95766",
    'python -c "import torch; print(torch.cuda.nccl.version())"': "(2, 21, 5)",
    'python -c "import platform; print(platform.platform())"': "Linux-6.8.0-45-generic-x86_64-with-glibc2.39",
    "pip list | grep -i cudnn; ldconfig -p | grep libcudnn": "\tlibcudnn.so.9 (libc6,x86-64) => /usr/lib/libcudnn.so.9",
    "pip list | findstr /i cudnn; where.exe cudnn*.dll": r"C:\tools\cuda\bin\cudnn64_8.dll",
    "pip list | grep -i nccl": "nvidia-nccl-cu12          2.21.5",
    "pip list | findstr /i nccl": "nvidia-nccl-cu12          2.21.5",
    "pip list | grep -i tensorflow": "tensorflow                2.17.0\ntensorflow-io-gcs-filesystem 0.37.1",
    "pip list | findstr /i tensorflow": "tensorflow                2.10.1",
    "pip list | grep -i jax": "jax                       0.4.35\njaxlib                    0.4.35",
    "pip list | findstr /i jax": "jax                       0.4.35",
    "rocminfo | grep -E 'Marketing Name|gfx'": "  Name:                    gfx1101\n"
    "  Marketing Name:          AMD Radeon RX 7800 XT",
    "uname -r; dkms status; amd-smi version": "6.8.0-45-generic\namdgpu/6.8.5-2041575.24.04, 6.8.0-45-generic, x86_64: "
    "installed\nAMDSMI Tool: 24.6.3+9578815 | AMDSMI Library version: 24.6.3.0 | ROCm version: 6.2.2",
    "amd-smi metric --mem-usage": "GPU: 0\n    MEM_USAGE:\n        TOTAL_VRAM: 16368 MB\n        USED_VRAM: 14460 MB\n"
    "        FREE_VRAM: 1908 MB",
    "ls -d /opt/rocm-*; hipcc --version": f"/opt/rocm-6.2.2\n{HIPCC}",
    "hipcc --version": HIPCC,
    "hipInfo": "device#                           0\nName:                             AMD Radeon RX 7800 XT\n"
    "gcnArchName:                      gfx1101\nmemInfo.total:                    15.98 GB\n"
    "memInfo.free:                     15.85 GB (99%)",
    CIM: CONTROLLER,
    f"powershell.exe '{CIM}'": CONTROLLER,
}


def open_question(topic, body, *answers):
    return choose([topic], Scene.of(read_report("It fails", body, follow_ups=answers)), None)


@pytest.mark.parametrize("error", ["cuDNN error: CUDNN_STATUS_EXECUTION_FAILED", "HIP error: invalid device function"])
@pytest.mark.parametrize("system", ["", "OS: Ubuntu", "OS: Windows 11", "OS: WSL2"])
@pytest.mark.parametrize("framework", ["PyTorch", "TensorFlow", "JAX"])
def test_the_output_of_a_command_settles_its_question(framework, system, error):
    body = f"I use {framework}.\n{system}\n{error}"
    asked = [(topic, one) for topic in get_args(Topic) for one in open_question(topic, body) if one.command]
    assert len(asked) >= 4
    assert [one.command for topic, one in asked if open_question(topic, body, OUTPUTS[one.command])] == []


@pytest.mark.parametrize(
    ("answer", "read"),
    [
        ("2.8.0+cu128 12.8", {"torch": "cu128=2.8.0", "cuda": "build=12.8"}),
        ("2.5.1 None", {"torch": "cpu=2.5.1"}),
        ("5090", {"gpu": "GeForce RTX 5090"}),
        ("`550.54.15`", {"driver": "550.54.15"}),
    ],
)
def test_a_bare_answer_is_understood(answer, read):
    assert environment("", follow_ups=[answer]) == read
