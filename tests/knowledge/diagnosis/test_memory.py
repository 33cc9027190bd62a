import pytest

from tests.knowledge.diagnosis.helpers import advice, asked, diagnosed, likely


def old(requested, allocated, free, reserved):
    return (
        f"Out of memory\nRuntimeError: CUDA out of memory. Tried to allocate {requested} (GPU 0; 16.00 GiB total "
        f"capacity; {allocated} already allocated; {free} free; {reserved} reserved in total by PyTorch)"
    )


def new(requested, free, own, allocated, unused):
    return (
        f"Out of memory\ntorch.OutOfMemoryError: CUDA out of memory. Tried to allocate {requested}. GPU 0 has a total "
        f"capacty of 16.00 GiB of which {free} is free. Including non-PyTorch memory, this process has {own} memory "
        f"in use. Of the allocated memory {allocated} is allocated by PyTorch, and {unused} is reserved by PyTorch "
        "but unallocated. If reserved but unallocated memory is large try setting "
        "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True to avoid fragmentation."
    )


FULL = old("512.00 MiB", "14.50 GiB", "100.00 MiB", "14.70 GiB")
HINTED = new("1.00 GiB", "300.00 MiB", "15.60 GiB", "10.00 GiB", "5.00 GiB")
FRAGMENTED = HINTED.partition(" If reserved")[0]


@pytest.mark.parametrize(
    ("report", "cause", "reason"),
    [
        (FULL, "out-of-memory", "holds 14.5 GiB of the GPU's 16.0 GiB and asks for 512 MiB more, with 100 MiB free"),
        (old("74.51 GiB", "1.00 GiB", "14.00 GiB", "1.10 GiB"), "out-of-memory", "74.5 GiB is more than the whole GPU"),
        (old("1.00 GiB", "9.00 GiB", "0 bytes", "15.00 GiB"), "out-of-memory", "6.0 GiB reserved but unused"),
        (FRAGMENTED, "out-of-memory", "5.0 GiB reserved but unused"),
        (old("20.00 MiB", "900.00 MiB", "4.00 MiB", "1.00 GiB"), "memory-held-elsewhere", "the other 15.0 GiB"),
        (new("64.00 MiB", "10.00 MiB", "4.00 GiB", "3.50 GiB", "9.00 MiB"), "memory-held-elsewhere", "other 12.0 GiB"),
        (FULL.replace("; ", ";\n"), "out-of-memory", "holds 14.5 GiB"),
    ],
)
def test_the_figures_decide(report, cause, reason):
    diagnosis = diagnosed(report)
    assert likely(diagnosis) == [cause]
    assert reason in diagnosis.causes[0].reasons[0]
    assert asked(diagnosis) == []


def test_without_figures_it_asks_what_holds_the_memory():
    diagnosis = diagnosed("Crash\nRuntimeError: CUDA error: out of memory")
    assert likely(diagnosis) == []
    assert asked(diagnosis)[0] == "memory"


def test_the_allocator_setting_fits_the_version_and_the_system():
    assert "expandable_segments" in diagnosed(FRAGMENTED).causes[0].steps[0].command
    assert "max_split_size_mb" in diagnosed(FRAGMENTED + "\ntorch 1.13.1").causes[0].steps[0].command
    assert diagnosed(FRAGMENTED + "\nOS: Windows 11").causes[0].steps[0].command.startswith("$env:")
    assert "ALLOC_CONF" not in advice(diagnosed(FULL).causes[0])


def test_the_errors_own_hint_is_not_repeated():
    assert "ALLOC_CONF" not in advice(diagnosed(HINTED).causes[0])


def test_steps_already_tried_are_skipped():
    assert "batch size" in advice(diagnosed(FULL).causes[0])
    assert "batch size" not in advice(diagnosed(FULL + "\nI already use a batch size of 1.").causes[0])
    tried = diagnosed(FRAGMENTED + "\nI tried expandable_segments, in vain.")
    assert "expandable_segments" not in advice(tried.causes[0])


@pytest.mark.parametrize(
    ("software", "flag"),
    [
        ("vllm serve example/model", "--max-model-len"),
        ("python -m sglang.launch_server", "--mem-fraction-static"),
        ("llama-server -m model.gguf", "-ub"),
        ("jax 0.4.30", "XLA_PYTHON_CLIENT_MEM_FRACTION"),
    ],
)
def test_each_stack_gets_its_own_fix(software, flag):
    diagnosis = diagnosed(f"Does not fit\n{software}\nCUDA error: out of memory")
    assert flag in advice(diagnosis.causes[0]).split("\n")[0]
