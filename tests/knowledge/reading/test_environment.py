import pytest

from knowledge.reading import read_report
from tests.knowledge.reading.samples import COLLECT_ENV, NVIDIA_SMI, details, environment


@pytest.mark.parametrize("table", [NVIDIA_SMI, NVIDIA_SMI.replace("\n", " ")], ids=["lines", "flattened"])
def test_nvidia_smi_gives_the_drivers_ceiling_and_no_cuda_version(table):
    assert environment(table) == {"gpu": "A100-SXM4-80GB", "driver": "550.54.15", "driver_cuda": "12.4"}
    assert details(table) == {"gpu_count": "2", "gpu_memory": "81920", "free_memory": "2920 81916"}


def test_collect_env_keeps_the_build_and_the_toolkit_apart():
    assert environment(COLLECT_ENV) == {
        "gpu": "L4",
        "driver": "535.104.05",
        "cuda": "build=12.1 toolkit=11.8.89",
        "cudnn": "9.1.0.70",
        "nccl": "2.20.5",
        "python": "3.10.12",
        "torch": "cu121=2.4.0",
        "os": "linux",
    }
    found = details(COLLECT_ENV, project="example/vllm")
    assert (found["compiler"], found["gpu_count"], found["project_version"]) == ("gcc=11.4.0", "2", "0.6.1")
    assert "platform" not in found


def test_evidence_is_the_line_or_a_window_of_a_long_one():
    report = read_report("t", "first\n- Driver: 535.54 (from apt)\n" + "word " * 500 + "cuDNN 8.9.2 " + "word " * 500)
    assert report.environment["driver"][0].evidence == "- Driver: 535.54 (from apt)"
    assert "cuDNN 8.9.2" in report.environment["cudnn"][0].evidence
    assert len(report.environment["cudnn"][0].evidence) <= 240


PRINTED = {
    "### Hardware\n\nRyzen 9 + RTX 4080 + RTX 3060": {"gpu": "GeForce RTX 4080 GeForce RTX 3060"},
    "7950x+3090": {"gpu": "GeForce RTX 3090"},
    "Found GPU0 GeForce GTX 580M which is old": {"gpu": "GeForce GTX 580M"},
    "OpenGL version string: 4.6.0 NVIDIA 545.29.06": {"driver": "545.29.06"},
    "NVRM: API mismatch: the client has the version 550.90.07, but\nNVRM: this kernel module has the version 550.78.": {
        "driver": "550.90.07 550.78"
    },
    "module load cuda/11.8 cudnn/8.6.0 PyTorch/2.1.2": {"cuda": "toolkit=11.8", "cudnn": "8.6.0", "torch": "2.1.2"},
    "| NVIDIA-SMI 352.39     Driver Version: 352.39         |": {"driver": "352.39"},
    "| NVIDIA-SMI 610.10   KMD Version: 610.10   CUDA UMD Version: 13.3 |": {"driver": "610.10", "driver_cuda": "13.3"},
    "| NVIDIA-SMI 535.54.04    Driver Version: 536.23    CUDA Version: 12.2 |": {
        "driver": "536.23",
        "driver_cuda": "12.2",
    },
    "NVIDIA-SMI version  : 560.35.03\nDRIVER version      : 560.35.03\nCUDA Version        : 12.6": {
        "driver": "560.35.03",
        "driver_cuda": "12.6",
    },
    "CUDA Version: 11.4\nDriver Version: 470.57": {"driver": "470.57", "driver_cuda": "11.4"},
    "|   0  NVIDIA GeForce RTX 4070 Ti   WDDM  | 00000000:01:00.0  On |": {
        "gpu": "GeForce RTX 4070 Ti",
        "os": "windows",
    },
    "|   0  NVIDIA Z900 PCIe     On  | 00000000:01:00.0 Off |": {"gpu": "Z900 PCIe"},
    "|   0  GeForce RTX 2080...  Off  | 00000000:01:00.0 Off |\nIt is a 2080 Ti.": {"gpu": "GeForce RTX 2080 Ti"},
    "name, driver_version, memory.total [MiB]\nNVIDIA A10G, 535.183.01, 23028 MiB": {
        "gpu": "A10G",
        "driver": "535.183.01",
    },
    "Cuda compilation tools, release 12.1, V12.1.105\nBuild cuda_12.1.r12.1/compiler.326": {"cuda": "toolkit=12.1.105"},
    "-- The CUDA compiler identification is NVIDIA 12.4.131": {"cuda": "toolkit=12.4.131"},
    "CUDA Driver Version / Runtime Version     12.2 / 11.8": {"driver_cuda": "12.2", "cuda": "runtime=11.8"},
    "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 9\n#define CUDNN_PATCHLEVEL 7": {"cudnn": "8.9.7"},
    "* CUDA:\n\t- GPU:\n\t\t- Tesla T4\n\t- available: True\n\t- version: 10.2": {
        "gpu": "Tesla T4",
        "cuda": "build=10.2",
    },
    "torch        2.1.2+cu118\ntorchvision  0.16.2+cu118": {"torch": "cu118=2.1.2", "cuda": "build=11.8"},
    "torch==2.2.0+cpu": {"torch": "cpu=2.2.0"},
    "PCI bridge: Intel Corporation Thunderbolt 3 Bridge [Titan Ridge 4C]": {},
    "The minimum required Nvidia driver for nvenc is 550.54.14 or newer": {},
    "cudatoolkit    11.3.1    h2bc3f7f_2\npytorch    1.12.1    py3.9_cuda11.3_cudnn8.3.2_0": {
        "cuda": "runtime=11.3.1 build=11.3",
        "cudnn": "8.3.2",
        "torch": "cu113=1.12.1",
    },
    "nvidia-cuda-runtime-cu12 12.9.79 pypi_0 pypi\nnvidia-cuda-nvcc-cu12 12.9.86 pypi_0 pypi": {
        "cuda": "runtime=12.9.79"
    },
    "Name: tensorflow-gpu\nVersion: 2.4.1": {"tensorflow": "2.4.1"},
    "jax:    0.4.30\njaxlib: 0.4.28\npython: 3.11.9 (main)": {"jax": "0.4.30", "python": "3.11.9"},
    "Successfully installed torch-2.3.0 nvidia-cudnn-cu12-8.9.2.26": {"torch": "2.3.0", "cudnn": "8.9.2.26"},
    "Requirement already satisfied: torch>=1.8 in ./env (from timm) (2.1.0)": {"torch": "2.1.0"},
    'library=cuda compute=8.6 driver=12.4 name="NVIDIA A10"': {"gpu": "A10", "driver_cuda": "12.4"},
    "Driver API Version: 12.0, Runtime API Version: 11.7": {"driver_cuda": "12.0", "cuda": "runtime=11.7"},
    "CUDA = 7.5. CUDA Toolkit = 12.1.": {"cuda": "toolkit=12.1"},
    "CUDA SETUP: Detected CUDA version 118": {"cuda": "runtime=11.8"},
    "Using CPython 3.12.4": {"python": "3.12.4"},
    "tensorflow_gpu-1.4.0rc1-cp36-cp36m-win_amd64.whl": {"tensorflow": "1.4.0", "python": "3.6", "os": "windows"},
    "I unpacked cudnn-10.1-windows10-x64-v7.6.5.32.zip": {"cudnn": "7.6.5.32"},
    "ii  nvidia-driver-535:amd64  535.183.01-0ubuntu1": {"driver": "535.183.01"},
    "FROM nvidia/cuda:12.1.1-cudnn8-devel-ubuntu22.04": {"cuda": "runtime=12.1.1", "cudnn": "8", "os": "linux"},
    "image pytorch/pytorch:2.1.0-cuda11.8-cudnn8-runtime": {"torch": "2.1.0", "cuda": "runtime=11.8", "cudnn": "8"},
    "Nvidia driver version: 535.54.03\nCUDA_DRIVER_VERSION=560.35.03": {"driver": "535.54.03"},
    "-> device: 0, name: Tesla K80, pci bus id: 0000:00:04.0, compute capability: 3.7": {"gpu": "Tesla K80"},
    "  Device 0: NVIDIA GeForce RTX 3060, compute capability 8.6, VMM: yes": {"gpu": "GeForce RTX 3060"},
    "Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0.": {"cudnn": "8.0.5"},
    "Loaded cuDNN version 8902": {"cudnn": "8.9.2"},
    ">>> torch.backends.cudnn.version()\n91002\n>>> torch.version.cuda\n'12.8'": {
        "cudnn": "9.10.2",
        "cuda": "build=12.8",
    },
    ">>> torch.__version__\n'2.0.1+cu117'": {"torch": "cu117=2.0.1", "cuda": "build=11.7"},
    ">>> torch.cuda.nccl.version()\n(2, 18, 1)": {"nccl": "2.18.1"},
    "NCCL version 2.18.1+cuda12.1\nNCCL INFO cudaDriverVersion 12020": {"nccl": "2.18.1", "driver_cuda": "12.2"},
    "NCCL version: 22705": {"nccl": "2.27.5"},
    "The NVIDIA driver on your system is too old (found version 11040).": {"driver_cuda": "11.4"},
    "The detected CUDA version (12.1) mismatches the version that was used to compile\nPyTorch (11.7).": {
        "cuda": "toolkit=12.1 build=11.7"
    },
    "TF: 2.19.0\nCUDA: 12.5.1\ncuDNN: 9": {"tensorflow": "2.19.0", "cuda": "build=12.5.1", "cudnn": "9"},
    "Successfully opened dynamic library cudart64_101.dll": {"cuda": "runtime=10.1", "os": "windows"},
    "Could not load dynamic library 'libcudnn.so.8'": {"os": "linux"},
    'File "/home/me/env/lib/python3.11/site-packages/a.py", line 1': {"python": "3.11", "os": "linux"},
    r'File "C:\Users\me\Python310\lib\a.py", line 1': {"python": "3.10", "os": "windows"},
    "Python platform: Linux-5.15.90.1-microsoft-standard-WSL2-x86_64": {"os": "wsl"},
}

WRITTEN = {
    "CUDA/cuDNN: 10.1 / 7.6": {"cuda": "10.1", "cudnn": "7.6"},
    "CUDA/cuDNN version: 10.1": {"cuda": "10.1"},
    "CUDA/cuDNN version: 7.6.5, 10.2": {"cuda": "10.2", "cudnn": "7.6.5"},
    "CUDA/cuDNN version: 10.1.243-1 / 7.6.4.38-1": {"cuda": "10.1.243", "cudnn": "7.6.4.38"},
    "**CUDA/cuDNN version**: CUDA 9.0, cuDNN v7": {"cuda": "9.0", "cudnn": "7"},
    "CUDA version/driver: 11.6 / 510.47": {"cuda": "11.6", "driver": "510.47"},
    "TensorFlow version (use command below): v1.12.1-34938-g99fea8da0d 2.3.0-rc0": {"tensorflow": "2.3.0"},
    "TensorFlow version: ('v1.3.0-rc2-20-g0787eee', '1.3.0')": {"tensorflow": "1.3.0"},
    "TensorFlow version: tested on 1.12 and 1.13": {"tensorflow": "1.12 1.13"},
    "Python version: 3.7.5+": {"python": "3.7.5"},
    "### CUDA version\n\n12.4\n\n### GPU\n\nT4\n\n### Operating system\n\nWindows": {
        "cuda": "12.4",
        "gpu": "Tesla T4",
        "os": "windows",
    },
    "| CUDA | 11.8 |\n| Driver | 520.61.05 |": {"cuda": "11.8", "driver": "520.61.05"},
    "| GPU | CUDA | Driver |\n|---|---|---|\n| A10 | 12.2 | 535.54 |": {
        "gpu": "A10",
        "cuda": "12.2",
        "driver": "535.54",
    },
    "OS: Google Colab": {"os": "linux"},
    "I run torch 2.1 with CUDA 12.1 on a 4090, with the 535 driver.": {
        "torch": "2.1",
        "cuda": "12.1",
        "gpu": "GeForce RTX 4090",
        "driver": "535",
    },
    "nvidia-smi shows CUDA 12.2 and nvcc says 11.8": {"driver_cuda": "12.2", "cuda": "toolkit=11.8"},
    "nvidia-smi: Driver 470.57.02, CUDA 11.4": {"driver": "470.57.02", "driver_cuda": "11.4"},
    "After updating the driver to 560.35.03 it stopped": {"driver": "560.35.03"},
    "It doesn't support my GTX 780": {"gpu": "GeForce GTX 780"},
    "nvidia-smi says 12.2": {"driver_cuda": "12.2"},
    "PyTorch was built with CUDA 11.7": {"cuda": "build=11.7"},
    "my build uses cuda9/cudnn7 on Linux/WSL": {"cuda": "9", "cudnn": "7", "os": "wsl"},
    "Windows 11, Ubuntu 22.04 under WSL2": {"os": "wsl"},
    "8xH100 and one RTX3080ti": {"gpu": "H100 GeForce RTX 3080 Ti"},
    "4x2080RTX": {"gpu": "GeForce RTX 2080"},
    "My RTX 6090 is too new": {"gpu": "RTX 6090"},
    "显卡是3090，驱动版本为535.54，CUDA版本：12.1，系统是ubuntu20": {
        "gpu": "GeForce RTX 3090",
        "driver": "535.54",
        "cuda": "12.1",
        "os": "linux",
    },
    "ＣＵＤＡのバージョンは１１．８で、ドライバーは522.06です": {"cuda": "11.8", "driver": "522.06"},
}


@pytest.mark.parametrize(("text", "expected"), (PRINTED | WRITTEN).items())
def test_formats(text, expected):
    assert environment(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "OS Platform and Distribution (e.g., Linux Ubuntu 16.04):\nPython version:\nCUDA/cuDNN version:",
        "OS Platform and Distribution (e.g.,\nLinux Ubuntu 16.04):",
        "- OS: [e.g. Windows 10]\n- GPU: e.g. RTX 3090",
        'TF 1.0: python -c "import tensorflow"',
        "<!-- For example:\nCUDA 11.8 on Ubuntu\n\n```\ntorch 2.0\n```\n-->",
        "- [ ] Windows\n- [ ] CUDA 12.1",
        "### CUDA version\n\n_No response_\n\n### Python version\n\n1. Start it",
        "The L2 norm of a 1920x1080 image over 3090 steps, on k8s",
        "tensor on cuda:0 and cuda:10, at cuda_driver.cc:318",
        "pytorch-lightning 1.2.3, opencv-python 3.4.2, gpytorch 1.4",
        "This needs CUDA 12.8, requires torch>=2.7 and works on Python 3.9 or later",
        "Could it be that it only exists in CUDA 12.9?",
        "I use sliding windows here",
    ],
)
def test_what_is_no_fact(text):
    assert environment(text) == {}


def test_a_filled_template_keeps_the_answer_and_loses_the_example():
    report = read_report("t", "OS (e.g., Linux): Windows 10 <!-- or macOS -->")
    assert report.first("os") == "windows"
    assert "Linux" not in report.text
    assert "macOS" not in report.text


@pytest.mark.parametrize("text", ["```\n<!--\nCUDA 11.8\n-->\n```", "<!-- never closed\nCUDA 11.8"])
def test_a_comment_mark_in_code_or_left_open_hides_nothing(text):
    assert environment(text) == {"cuda": "11.8"}


@pytest.mark.parametrize(
    ("text", "key", "works", "fails"),
    [
        ("It works with torch 2.1, but fails with torch 2.2.", "torch", "2.1", "2.2"),
        ("Works with torch 2.1, fails with 2.2", "torch", "2.1", "2.2"),
        ("It works with torch 2.1 but not with 2.2.", "torch", "2.1", "2.2"),
        ("CUDA 11.8 is fine and CUDA 12.1 crashes", "cuda", "11.8", "12.1"),
        ("It crashes since I upgraded from driver 535.54 to 550.78.", "driver", "535.54", "550.78"),
        ("The error occurs on an H100 (no problem on an A100).", "gpu", "A100", "H100"),
        ("It doesn't work on Windows, while on Ubuntu it runs fine.", "os", "linux", "windows"),
        ("A100上正常，但是H20上报错", "gpu", "A100", "H20"),
    ],
)
def test_what_works_is_a_contrast_and_not_the_environment(text, key, works, fails):
    report = read_report("t", text)
    assert {(c.works, c.key, c.value) for c in report.contrasts} == {(True, key, works), (False, key, fails)}
    assert [fact.value for fact in report.environment[key]] == [fails]


def test_what_works_on_this_machine_is_still_its_environment():
    assert environment("Other programs work with CUDA 11.8.") == {"cuda": "11.8"}
    assert read_report("t", "nvidia-smi works fine and shows driver 572.16").contrasts == ()
    assert environment("The same script works on a T4.") == {}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4 x RTX 3090 (24GB)", {"gpu_count": "4", "gpu_memory": "24576"}),
        (
            "GPU 0 has a total capacity of 23.50 GiB of which 20.00 MiB is free.",
            {"gpu_memory": "24064", "free_memory": "20"},
        ),
        ("supports CUDA capabilities sm_50 sm_90.", {"built_for": "sm_50 sm_90"}),
        ("with CUDA capability sm_120 is not", {"compute_capability": "12.0"}),
        ("CUDA : ARCHS = 520,860 | USE_GRAPHS = 1", {"built_for": "sm_52 sm_86"}),
        ("using nvcr.io/nvidia/pytorch:24.01-py3.", {"container": "nvcr.io/nvidia/pytorch:24.01-py3"}),
        ("The GPU is not found in Docker.", {"container": "docker"}),
        ("I am not using Docker.", {}),
        ("It runs inside Docker.", {"container": "docker"}),
        ("It runs without Docker.\nDocker: no", {}),
        ('export CUDA_VISIBLE_DEVICES=""', {"variable": "CUDA_VISIBLE_DEVICES="}),
        ("os.environ['NCCL_P2P_DISABLE'] = '1'", {"variable": "NCCL_P2P_DISABLE=1"}),
        ("serve --enforce-eager --max_model_len=4096", {"flag": "--enforce-eager= --max-model-len=4096"}),
        ("pip install --upgrade flash_attn==2.5.8", {}),
        ("version: 4589 (eb7cf15a)", {"project_version": "4589 (eb7cf15a)"}),
        ("My Radeon RX 7900 hangs", {"platform": "amd"}),
        ("An RTX 3060 beside the laptop's Radeon", {}),
        ("HIP error on the card beside my RTX 3060", {"platform": "amd"}),
        ("It works on a TPU but not here", {}),
        ("vllm/vllm-openai:v0.8.2", {"container": "vllm/vllm-openai:v0.8.2"}),
        ("on a MacBook with an M2 Max", {"platform": "apple"}),
        ("This is a CPU-only machine", {"platform": "cpu"}),
        ("I am using only the CPU", {"platform": "cpu"}),
        ("It crashes only on CPU", {"platform": "cpu"}),
        ("Only CPU once the laptop has slept", {}),
        ("The server runs only on the CPU now", {}),
        ("See ![error](https://example.com/a.png)", {"screenshot": "yes"}),
        ('<img width="90" src="https://example.com/a.png">', {"screenshot": "yes"}),
        ("vec![1, 2]", {}),
        ("Traceback (most recent call last):\n    import torch", {"traceback": "yes"}),
        ("```python\nimport torch\n```", {"reproducer": "code"}),
    ],
)
def test_details(text, expected):
    assert details(text) == expected
