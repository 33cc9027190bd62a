"""From a report to all that its author reads outside the folded part."""

from bot.triage.pipeline import triage
from indexer.threads import Thread


def reply(title, *lines):
    text = triage(Thread(title=title, body="\n".join(lines))).reply
    return text and text.partition("<details")[0].strip().split("\n")


def test_a_new_card_gets_the_pinned_build_and_no_question():
    assert reply(
        "No kernels after a new card",
        "RTX 5090, torch 2.5.1+cu124, Driver Version: 575.57.08",
        "RuntimeError: CUDA error: no kernel image is available for execution on the device",
    ) == [
        "**Likely cause: this build has no working kernels for your GPU.**",
        "The GeForce RTX 5090 is sm_120, and PyTorch 2.5.1 for CUDA 12.4 was built only up to sm_90. "
        "`cudaErrorNoKernelImageForDevice` means that the code was not compiled for this GPU's architecture.",
        "",
        "**Try:** Install PyTorch 2.7.1 for CUDA 12.8, which has kernels for sm_120, and the matching release of any "
        "package built on it.",
        "```sh",
        "pip install torch==2.7.1+cu128 --index-url https://download.pytorch.org/whl/cu128",
        "```",
    ]


def test_a_server_gets_its_own_flags_with_the_length_that_fits():
    assert reply(
        "vLLM does not start",
        "vllm serve example/model --max-model-len 32768 --gpu-memory-utilization 0.97",
        "ValueError: The model's max seq len (32768) is larger than the maximum number of tokens that can be stored "
        "in KV cache (9120).",
    ) == [
        "**Likely cause: the job needs more memory than the GPU has.**",
        "After the weights are loaded, too little memory is left for the KV cache.",
        "",
        "**Try:** Limit the context to what the server says it has room for.",
        "```sh",
        "--max-model-len 9120",
        "```",
    ]


def test_tensorflow_gets_memory_growth_as_its_version_spells_it():
    assert reply(
        "Matmul fails at start",
        "TensorFlow 2.6.0 on Windows 10",
        "failed to create cublas handle: CUBLAS_STATUS_ALLOC_FAILED",
    ) == [
        "**Likely cause: TensorFlow reserves nearly all GPU memory when it starts, which leaves too little for "
        "anything else.**",
        "`CUBLAS_STATUS_ALLOC_FAILED` means that the library, which allocates outside TensorFlow's pool, found no free "
        "memory to start in.",
        "",
        "**Try:**",
        "1. Turn on memory growth before anything uses the GPU, or set `TF_FORCE_GPU_ALLOW_GROWTH=true`.",
        "   ```python",
        '   for gpu in tf.config.experimental.list_physical_devices("GPU"):',
        "       tf.config.experimental.set_memory_growth(gpu, True)",
        "   ```",
        "2. Close other programs that use the GPU, such as another Python session or notebook. "
        "`nvidia-smi` lists them.",
    ]


def test_a_projects_bug_gets_a_reply_only_with_a_workaround():
    error = "RuntimeError: CUDA error: operation not permitted when stream is capturing"
    frame = '  File "vllm/worker/model_runner.py", line 9, in capture_model'
    assert reply("Server dies while starting", "On an H100:", "vllm serve example/model", frame, error) == [
        "**Possible cause: the fault is in the project or a dependency, not in your set-up.**",
        "`cudaErrorStreamCaptureUnsupported` means that the code used a stream, graph or context in a state that does "
        "not allow it.",
        "",
        "**Try:** The crash is in the capture of CUDA graphs. Until it is fixed, run without them, "
        "a little more slowly.",
        "```sh",
        "--enforce-eager",
        "```",
    ]
    assert reply("Server dies", "On an H100:", "vllm serve example/model --enforce-eager", frame, error) is None
