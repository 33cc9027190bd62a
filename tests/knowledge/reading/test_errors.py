import tomllib

import pytest

from knowledge.platforms.error_codes import all_codes, canonical
from knowledge.reading import harmless, read_report
from knowledge.tables import read_data
from tests.knowledge.reading.samples import codes


def test_every_code_is_read_by_its_symbol():
    assert [entry.code for entry in all_codes() if codes(f"failed with {entry.code}") != [entry.code]] == []


def test_every_runtime_message_is_read():
    for entry in all_codes():
        if entry.library == "runtime" and entry.message and entry.code != "cudaErrorInvalidSource":  # a shared message
            assert codes(f"RuntimeError: CUDA error: {entry.message}") == [entry.code]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", "cudaErrorMemoryAllocation"),
        ("Starting CUDA always stops with error 803 here", "cudaErrorSystemDriverMismatch"),
        ("every rank prints NCCL `invalid usage`", "ncclInvalidUsage"),
        ("cudaMalloc failed: out of memory", "cudaErrorMemoryAllocation"),
        ("CUDA failed with error out of memory", "cudaErrorMemoryAllocation"),
        ("CUDA error 2 at ggml-cuda.cu:7036: out of memory", "cudaErrorMemoryAllocation"),
        ("Status: device kernel image is invalid", "cudaErrorInvalidKernelImage"),
        ("CUDA error: no kernel image is available for execution\non the device", "cudaErrorNoKernelImageForDevice"),
        ("NCCL WARN Cuda failure 1 'invalid argument'", "cudaErrorInvalidValue"),
        ("NCCL error in: ProcessGroupNCCL.cpp:82, invalid argument, NCCL version 2.7.8", "ncclInvalidArgument"),
        ("NCCL error: unhandled cuda error", "ncclUnhandledCudaError"),
        ("cublas runtime error : resource allocation failed", "CUBLAS_STATUS_ALLOC_FAILED"),
        ("CUDA error: the function failed to launch on the GPU", "CUBLAS_STATUS_EXECUTION_FAILED"),
        ("Failed to initialize NVML: Unknown Error", "NVML_ERROR_UNKNOWN"),
        ("Failed to initialize NVML: Driver/library version mismatch", "NVML_ERROR_LIB_RM_VERSION_MISMATCH"),
        ("pynvml.NVMLError_DriverNotLoaded", "NVML_ERROR_DRIVER_NOT_LOADED"),
        ("CUDA error 700", "cudaErrorIllegalAddress"),
        ("cuda runtime error (77)", "cudaErrorIllegalAddress"),
        ("cudaGetDeviceCount returned 35", "cudaErrorInsufficientDriver"),
        ("cuda runtime error (8)", "cudaErrorInvalidDeviceFunction"),
        ("CUDA 9.0 gives CUDA error: 4", "cudaErrorLaunchFailure"),
        ("CUDA 12.1 gives CUDA error: 4", "cudaErrorCudartUnloading"),
        ("cuda runtime error (4) : unspecified launch failure", "cudaErrorLaunchFailure"),
        ("failed call to cuInit: UNKNOWN ERROR (303)", "CUDA_ERROR_SHARED_OBJECT_INIT_FAILED"),
        ("cuMemAlloc failed: 2", "CUDA_ERROR_OUT_OF_MEMORY"),
        (
            "LinkerError: [222] Call to cuLinkAddData results in UNKNOWN_CUDA_ERROR",
            "CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        ),
        ("OutOfMemoryError: out of memory to allocate 4096 bytes", "cudaErrorMemoryAllocation"),
        ("OutOfMemoryError: Out of memory allocating 8,000 bytes", "cudaErrorMemoryAllocation"),
        ("cuBLAS API failed with status 15", "CUBLAS_STATUS_NOT_SUPPORTED"),
        ("Check failed: status == CUDNN_STATUS_SUCCESS (4 vs. 0)", "CUDNN_STATUS_INTERNAL_ERROR"),
        ("cuDNN error 5000", "CUDNN_STATUS_EXECUTION_FAILED"),
        ("cuFFT error 5", "CUFFT_INTERNAL_ERROR"),
        ("NCCL Error 2", "ncclSystemError"),
        ("NVRM: Xid (PCI:0000:3b:00): 79, pid=1", "Xid 79"),
        ("dmesg has Xid 163", "Xid 163"),
        ("failed with CUDA_ERROR_BRAND_NEW_THING", "CUDA_ERROR_BRAND_NEW_THING"),
        ("ImportError: libcudnn.so.8: cannot open shared object file", "cuda-library-not-found"),
        ("AssertionError: Torch not compiled with CUDA enabled", "torch-not-compiled-with-cuda"),
    ],
)
def test_errors_by_message_and_number(text, code):
    assert codes(text) == [code]


@pytest.mark.parametrize(
    "text",
    [
        "OSError: [Errno 22] Invalid argument",
        "Killed: out of memory",
        "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE=1 NCCL_ASYNC_ERROR_HANDLING=1 CUDA_DEVICE_WAITS_ON_EXCEPTION=1",
        "if (status == CUDA_ERROR_NOT_READY) return cudaErrorNotReady;",
        "cudaError_t status = CUBLAS_STATUS_SUCCESS; ncclAllReduce(x); CUFFT_R2C",
        "cut off at CUDA_ERROR_OUT_OF_MEM",
        "r8169 eth0: RTL8168h, XID 541, IRQ 130",
        "cuda/driver.cc:318] Invalid argument: shapes differ",
    ],
)
def test_what_is_no_gpu_error(text):
    assert codes(text) == []


def test_repeats_and_spellings_collapse_in_order_of_first_appearance():
    ranks = "".join(f"[rank{n}] 10:0{n} CUDA error: an illegal memory access was encountered\n" for n in range(3))
    body = f"{ranks}ncclSystemError\nCUDA_ERROR_ILLEGAL_ADDRESS: an illegal memory access was encountered"
    errors = read_report("t", body).errors
    assert [(canonical(e.code), e.count) for e in errors] == [("cudaErrorIllegalAddress", 4), ("ncclSystemError", 1)]


def test_harmless_warnings_are_no_errors():
    report = read_report(
        "t",
        "E Unable to register cuDNN factory: Attempting to register factory\n"
        "UserWarning: Plan failed with a cudnnException: cudnnFinalize Descriptor Failed: CUDNN_STATUS_NOT_SUPPORTED\n"
        "NCCL INFO NET/Plugin : Plugin load returned 2 : libnccl-net.so: cannot open shared object file\n"
        "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2GiB. "
        "The caller indicates that this is not a failure",
    )
    assert report.errors == ()
    assert [warning.code for warning in report.warnings] == [
        "factory-already-registered",
        "cudnn-plan-skipped",
        "nccl-plugin-absent",
        "allocator-could-be-faster",
    ]


@pytest.mark.parametrize("field", ["errors", "warnings"])
def test_each_plain_message_of_the_tables_is_found(field):
    table = tomllib.loads(read_data("messages.toml")) if field == "errors" else harmless.warnings()
    for code, entry in table.items():
        for words in [] if "pattern" in entry else entry["words"].split("|"):
            assert code in [found.code for found in getattr(read_report("t", words.upper()), field)]
