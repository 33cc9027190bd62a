import pytest

from knowledge.platforms.error_codes import all_codes
from knowledge.reading import read_report
from tests.knowledge.reading.samples import codes

ROCMINFO = """ROCk module version 6.8.5 is loaded
Runtime Version:         1.14
Agent 1
  Name:                    AMD Ryzen 7 7840HS w/ Radeon 780M Graphics
  Marketing Name:          AMD Ryzen 7 7840HS w/ Radeon 780M Graphics
Agent 2
  Name:                    gfx1102
  Marketing Name:          AMD Radeon RX 7600
      Name:                    amdgcn-amd-amdhsa--gfx1102
      Name:                    amdgcn-amd-amdhsa--gfx11-generic"""
FORM = "### GPU\n\nAMD Instinct MI300X\n\n### ROCm Version\n\nROCm 6.1.0\n\n### ROCm Component\n\n_No response_"


def machine(text, title="t"):
    environment = read_report(title, text).environment
    keys = ("gpu", "gfx", "rocm")
    return {key: ", ".join(fact.value for fact in environment[key]) for key in keys if key in environment}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ROCMINFO, {"gpu": "Radeon RX 7600", "gfx": "gfx1102"}),
        (FORM, {"gpu": "Instinct MI300X", "rocm": "6.1.0"}),
        (
            "GPU[0]\t: Card Series: \tAMD Instinct MI210\nGPU[0]\t: GFX Version: \tgfx90a",
            {"gpu": "Instinct MI210", "gfx": "gfx90a"},
        ),
        ("| AMD-SMI 26.0.0+37d1   amdgpu version: 6.14.14   ROCm version: 7.0.1 |", {"rocm": "7.0.1"}),
        ("gfx_target_version 90010", {"gfx": "gfx90a"}),
        (
            "Device 0: AMD Radeon PRO W7900, gfx1100 (0x1100), VMM: no, Wave Size: 32",
            {"gpu": "Radeon PRO W7900", "gfx": "gfx1100"},
        ),
        (
            "ROCM used to build PyTorch: 6.2.41133-dd7f95766\n"
            "GPU models and configuration: AMD Instinct MI250X (gfx90a:sramecc+:xnack-)\n"
            "HIP runtime version: 6.2.41133",
            {"gpu": "Instinct MI250X", "gfx": "gfx90a", "rocm": "6.2"},
        ),
        ("ROCM Driver Version: 6.8.5", {}),
        ("sudo apt install ./amdgpu-install_6.3.60304-1_all.deb", {"rocm": "6.3.4"}),
        ("rocm-core/noble,now 6.2.2.60202-116~24.04 amd64 [installed]", {"rocm": "6.2.2"}),
        ("torch 2.4.1+rocm6.0", {"rocm": "6.0"}),
        ("torch 2.4.1+rocm6.0 with ROCm 6.2.2", {"rocm": "6.2.2"}),
        ("rocm/pytorch:rocm6.4.1_ubuntu24.04_py3.12_pytorch_release_2.6.0", {"rocm": "6.4.1"}),
        (r"C:\Program Files\AMD\ROCm\6.2\bin\rocblas.dll", {"rocm": "6.2"}),
        ("AMD arch: gfx1036\nROCm version: (7, 1)", {"gfx": "gfx1036", "rocm": "7.1"}),
        ("supported types:[gfx1030 gfx1100 gfx906] gpu_type=gfx1031", {"gfx": "gfx1031"}),
        ("/opt/rocm/lib/rocblas/library/TensileLibrary_lazy_gfx906.dat", {}),
        ("Navi 21 [Radeon RX 6800/6800 XT / 6900 XT]", {}),
        ("my 6700xt on rocm", {"gpu": "Radeon RX 6700 XT"}),
        ("an old Radeon R9 390X", {"gpu": "Radeon R9 390X"}),
        (
            "Device 0: AMD Radeon 780M, gfx1103\nDevice 1: AMD Radeon RX 7700S, gfx1102",
            {"gpu": "Radeon RX 7700S, Radeon 780M", "gfx": "gfx1103, gfx1102"},
        ),
        ("my RX 580", {"gpu": "Radeon RX 580"}),
        ("An RTX 4060 and a Ryzen 7 7840HS w/ Radeon 780M Graphics", {"gpu": "GeForce RTX 4060"}),
        ("It works on my RTX 3090, but fails on the MI210", {"gpu": "Instinct MI210"}),
    ],
)
def test_the_machine_is_read(text, expected):
    assert machine(text) == expected


def test_the_titles_card_beats_the_one_picked_from_the_forms_menu():
    assert machine(FORM, title="[Issue]: RX 6600 hangs")["gpu"] == "Radeon RX 6600"


def test_a_builds_targets_and_the_memory_are_details():
    report = read_report("t", "PYTORCH_ROCM_ARCH=gfx90a;gfx942;gfx1100\nGPU[0] : VRAM Total Memory (B): 17163091968")
    assert (report.detail("built_for"), report.detail("gpu_memory")) == ("gfx90a gfx942 gfx1100", "16368")


@pytest.mark.parametrize(
    ("text", "platform"),
    [
        ("AMD Ryzen 7 5800H with Radeon Graphics\nCUDA error: out of memory", None),
        ("Ryzen 7 7840HS w/ Radeon 780M Graphics\nCUDA error: out of memory", None),
        ("ROCM used to build PyTorch: N/A\nHIP runtime version: N/A\nROCM Version   : Could not collect", None),
        ("Do you wish to build TensorFlow with ROCm support? [y/N]: n", None),
        ("CUDA Archs: Not Set; ROCm: Disabled; Neuron: Disabled", None),
        ("Back ends: CUDA, ROCm, Metal", None),
        ("GPU: RTX 3060\ntorch 2.1.0+rocm5.6\nRuntimeError: No HIP GPUs are available", None),
        ("Found no NVIDIA driver on your system, but my GPU is AMD", "amd"),
        ("RX 6800 XT\nCUDA error: invalid device function", "amd"),
        ("ggml_cuda_init: found 1 ROCm devices:", "amd"),
        ("### GGML backends\n\nVulkan\n\n### Hardware\n\nRTX 3090", "vulkan"),
        ("found 1 CUDA devices\nFound 1 Vulkan devices\nvk::Queue::submit: ErrorDeviceLost", "vulkan"),
        ("macOS 14, GPU: AMD Radeon Pro 560X or RX 580", "apple"),
        ("ggml_sycl_init: found 1 SYCL devices", "intel"),
        ("RuntimeError: MPS backend out of memory", "apple"),
    ],
)
def test_the_platform_is_the_one_that_fails(text, platform):
    assert read_report("t", text).detail("platform") == platform


def test_a_later_comment_that_says_cuda_leaves_the_platform_alone():
    report = read_report("t", "My RX 6800 fails", follow_ups=["CUDA error: out of memory"])
    assert (report.detail("platform"), report.errors[0].code) == ("amd", "hipErrorOutOfMemory")


def test_every_hip_message_is_read():
    for entry in all_codes():
        if entry.library == "hip" and entry.message and not entry.same_as:
            assert codes(f"RuntimeError: HIP error: {entry.message}") == [entry.code]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2 GiB", "hipErrorOutOfMemory"),
        ("ROCm error: invalid device function", "hipErrorInvalidDeviceFunction"),
        ("found 1 ROCm devices\nCUDA error: shared object initialization failed", "hipErrorSharedObjectInitFailed"),
        ("RX 6700 XT\nCUDA error 98 at ggml-cuda.cu:6246", "hipErrorInvalidDeviceFunction"),
        ("failed call to hipInit: HIP_ERROR_NoDevice", "hipErrorNoDevice"),
        ("hipMalloc failed with error 2", "hipErrorOutOfMemory"),
        ("Unable to find code object for all current devices!", "hipErrorNoBinaryForGpu"),
        ("Call returned HSA_STATUS_ERROR: A generic error has occurred.", "HSA_STATUS_ERROR"),
        ("aborting with error : HSA_STATUS_ERROR_OUT_OF_REGISTERS", "HSA_STATUS_ERROR_OUT_OF_REGISTERS"),
        ("HSA error 4104", "HSA_STATUS_ERROR_OUT_OF_RESOURCES"),
        ("CUDA error: HIPBLAS_STATUS_INTERNAL_ERROR when calling hipblasSgemm", "HIPBLAS_STATUS_INTERNAL_ERROR"),
        ("rocBLAS error 6", "rocblas_status_internal_error"),
        ("RuntimeError: miopenStatusUnknownError", "miopenStatusUnknownError"),
        ("RCCL error: unhandled system error", "ncclSystemError"),
    ],
)
def test_errors_by_symbol_message_and_number(text, code):
    assert codes(text) == [code]


@pytest.mark.parametrize(
    "text",
    [
        "hipError_t e = hipSuccess; if (e == hipErrorNotReady) return;",
        "status = HSA_STATUS_SUCCESS",
        "HIP 6",
        ":3:hip_event.cpp: hipEventQuery: Returned hipErrorNotReady",
    ],
)
def test_what_is_no_error(text):
    assert codes(text) == []


def test_hip_numbers_its_releases_apart_from_rocm():
    assert read_report("", "HIP version: 7.16.26385-abc").first("rocm") == "10.1"
