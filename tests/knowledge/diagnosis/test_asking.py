import pytest

from tests.knowledge.diagnosis.helpers import asked, diagnosed, ids, named, posted

NO_IMAGE = "Fails\nRuntimeError: CUDA error: no kernel image is available for execution on the device"
OOM = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB"
START_UP = "E cuda_driver.cc:328] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected"
IMAGE = "![image](https://example.com/shot.png)"


def test_it_asks_for_what_would_decide_and_never_for_what_was_given():
    assert asked(diagnosed(f"{NO_IMAGE}\nI use PyTorch.")) == ["gpu", "torch"]
    assert asked(diagnosed(f"{NO_IMAGE}\nI use PyTorch on an RTX 3060.")) == ["torch"]
    assert asked(diagnosed(f"{NO_IMAGE}\nRTX 3060, torch 1.9.0+cu102")) == []


@pytest.mark.parametrize(("system", "search"), [("Windows 10", "findstr"), ("Ubuntu 22.04", "grep")])
def test_commands_fit_the_system(system, search):
    report = f"{NO_IMAGE}\nTensorFlow on {system}, RTX 3060"
    assert search in {question.fact: question.command for question in diagnosed(report).questions}["tensorflow"]


def test_a_projects_environment_command_replaces_ours():
    questions = diagnosed(f"{NO_IMAGE}\nI use PyTorch.", environment_command="example env").questions
    assert {question.command for question in questions} == {"example env"}


@pytest.mark.parametrize("title", ["CUDA error when training", "训练时 CUDA 报错"])
def test_an_error_in_a_screenshot_is_asked_for_as_text(title):
    diagnosis = diagnosed(f"{title}\n{IMAGE}")
    assert (asked(diagnosis), diagnosis.silence) == (["traceback"], None)


@pytest.mark.parametrize(
    "report",
    [
        "Crash\nAMD Radeon RX 7900 XTX, torch 2.4.0+rocm6.1\nHIP error: out of memory in mem_get_info",
        "No GPU\nInstinct MI250, ROCm 6.0\nRuntimeError: No HIP GPUs are available",
        "Crash in PyTorch\nRadeon RX 6800\nRuntimeError: HIP error: invalid device function",
    ],
)
def test_an_amd_report_gets_no_nvidia_command(report):
    diagnosis = diagnosed(report)
    offered = (*diagnosis.questions, *diagnosis.causes[0].steps)
    assert diagnosis.shown
    assert any(one.command for one in offered)
    assert not any(tool in f"{one.text} {one.command}" for one in offered for tool in ("nvidia-smi", "nvcc"))


@pytest.mark.parametrize(
    "report",
    [
        "Crash on my MacBook\nApple M2\nRuntimeError: MPS backend out of memory",
        "Crash with Vulkan\nterminate called after throwing an instance of 'vk::DeviceLostError'",
    ],
)
def test_a_failure_on_another_platform_has_that_as_its_reason(report):
    assert diagnosed(report).silence == "other-platform"


@pytest.mark.parametrize(
    "title",
    ["[Feature]: offload the cache", "[Core][RFC] Offloading", "docs: explain memory", "Add an option to offload"],
)
def test_a_request_is_met_with_silence_even_if_it_quotes_an_error(title):
    diagnosis = diagnosed(f"{title}\nToday one gets {OOM}")
    assert diagnosis.silence == "request"
    assert ids(diagnosis)[0] == "out-of-memory"


def test_a_request_is_known_by_its_form():
    assert diagnosed(f"Offloading\n**Is your feature request related to a problem?**\n{OOM}").silence == "request"


@pytest.mark.parametrize(
    "report",
    [
        "Tokenizer drops spaces\nRTX 5090, torch 2.1.0+cu118, Driver Version: 450.80.02\nKeyError: 'x'",
        "Slow start\nUnable to register cuDNN factory: Attempting to register factory for plugin cuDNN",
        "Which optimizer?\nThe CUDA out of memory error is fixed now. Which optimizer do you suggest?",
        "Style\n```python\ntry:\n    step()\nexcept torch.cuda.OutOfMemoryError:\n    pass\n```\nIs this idiomatic?",
        "Sizing\nWill I get CUDA out of memory with a 12 GB card?",
        "Gibberish\nEarlier I had a CUDA out of memory error. Now the output is gibberish.",
        f"Conversion loses a layer\n{START_UP}\nValueError: unknown layer",
        f"Button is misaligned\n{IMAGE}",
    ],
)
def test_no_current_gpu_failure_is_no_reason_to_speak(report):
    assert diagnosed(report).silence == "no-gpu-failure"


def test_a_start_up_complaint_counts_when_the_trouble_is_with_the_gpu():
    diagnosis = diagnosed(f"Training ignores the GPU\n{START_UP}")
    assert diagnosis.silence is None
    assert "device-not-visible" in [cause.id for cause in diagnosis.causes if cause.signs]


@pytest.mark.parametrize(
    "sentence",
    ["I thought it was fixed, but CUDA out of memory is back.", "The seed is fixed and I get CUDA out of memory."],
)
def test_a_failure_that_is_not_over_is_current(sentence):
    assert diagnosed(f"Crash\n{sentence}").silence is None


def test_it_does_not_merely_restate_an_error():
    diagnosis = diagnosed("Profiler fails\nThe call returns cudaErrorProfilerDisabled")
    assert diagnosis.silence == "nothing-to-add"


def test_the_machines_ram_gets_no_advice_on_the_gpus_memory():
    diagnosis = diagnosed("Process is killed\nRTX 4090\nMemoryError: the machine ran out of RAM")
    assert diagnosis.silence
    assert ids(diagnosis)[0] == "host-out-of-memory"


def test_a_missing_version_is_asked_for_even_when_the_project_may_be_at_fault():
    error = "CUDA driver exception: CUDA_ERROR_NOT_SUPPORTED"
    diagnosis = diagnosed(f"[CI] test_gather fails on an H200\nI think it is a bug in the kernel.\n{error}")
    assert (named(diagnosis), asked(diagnosis), posted(diagnosis)) == ([], ["cuda", "driver"], True)


def test_a_cause_with_no_serious_rival_is_asked_about_no_further():
    diagnosis = diagnosed(f"Training stops at the second epoch\nIt works with a smaller batch.\n{OOM}")
    assert (named(diagnosis), asked(diagnosis)) == (["out-of-memory"], [])
