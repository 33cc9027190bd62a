"""What must not count as evidence, and what the report itself rules out."""

import pytest

from tests.knowledge.diagnosis.helpers import advice, diagnosed, ids

OOM = "RuntimeError: CUDA error: out of memory"
ILLEGAL = "RuntimeError: CUDA error: an illegal memory access was encountered"
DUMP = "Python version: 3.11.9\n/bin/sh: 1: nvcc: not found\nPyTorch version: 2.5.1+cu124\nCUDA available: True"


def signs(diagnosis):
    return {f"{fired.fix}/{fired.sign}" for cause in diagnosis.causes for fired in cause.signs}


@pytest.mark.parametrize(
    "report",
    [
        f"A key is missing\n{DUMP}\n\nKeyError: 'rope_type'",
        "The loss is not logged\nInstalled CUDA version 12.2 does not match the version torch was compiled with 12.1 "
        "but since the APIs are compatible, accepting this combination\nKeyError: 'loss'",
        "Import fails on a GPU node\nModuleNotFoundError: No module named 'psutil'",
        "Hungarian matching differs on two GPUs\nThe order of the pairs is not the same with DDP.",
        "Freezing the backbone with DDP\nHow is it done on two GPUs?",
        "The build fails with CUDA on\nsrc/server.cpp:88:5: error: 'slot' was not declared in this scope\n"
        "make: *** [Makefile:12: server] Error 1",
        f"Guide: running on small cards\nThese settings keep you clear of the following.\n{OOM}",
        f"Wrong link in the install page\nIt is meant to explain this:\n{OOM}",
    ],
    ids=lambda report: report[:20],
)
def test_boilerplate_parts_of_words_and_write_ups_get_no_reply(report):
    assert diagnosed(report).silence


def test_a_checklist_is_no_evidence():
    checklist = "- [x] I checked that this is a regression and that I can open a pull request"
    assert signs(diagnosed(f"Crash\n{checklist}\n{ILLEGAL}")) == signs(diagnosed(f"Crash\n{ILLEGAL}"))


def test_a_frame_in_container_py_is_no_container():
    frame = '  File "torch/nn/modules/container.py", line 250, in forward'
    found = signs(diagnosed(f"No GPU\n{frame}\nRuntimeError: No CUDA GPUs are available"))
    assert found and not any(sign.startswith("container") for sign in found)


@pytest.mark.parametrize(
    ("error", "claim", "denial", "sign"),
    [
        (
            OOM,
            "Another process is using the GPU.",
            "No other process is using the GPU.",
            "memory-held-elsewhere/shared",
        ),
        (ILLEGAL, "This is a regression.", "This is not a regression.", "project-bug/regression"),
        (
            "RuntimeError: No CUDA GPUs are available",
            "I am using docker.",
            "I am not using docker.",
            "container-no-gpu/sees-no-gpu",
        ),
    ],
)
def test_a_denial_is_no_claim(error, claim, denial, sign):
    assert sign in signs(diagnosed(f"It fails\n{claim}\n{error}"))
    assert sign not in signs(diagnosed(f"It fails\n{denial}\n{error}"))


def test_one_gpu_rules_out_peer_to_peer():
    report = "The server hangs\nI start it with tensor parallelism as --tp {}"
    assert ids(diagnosed(report.format(2)))[0] == "nccl-p2p"
    alone = diagnosed(report.format(1))
    assert "nccl-p2p" not in ids(alone)
    assert [(fired.fix, fired.sign) for fired in alone.refuted] == [("nccl-p2p", "one-gpu")]


def test_a_loaded_back_end_rules_out_a_cpu_build():
    report = "llama.cpp is not using the GPU\nI built it from source.\nggml_cuda_init: found 1 CUDA devices:"
    assert "cpu-only-build" not in ids(diagnosed(report))


def test_a_job_that_ran_on_the_gpu_is_not_told_that_it_sees_none():
    diagnosis = diagnosed(
        "Slow in Docker\n[12:00:01] Prefill batch. #new-seq: 1\nWARNING: no GPU detected by the exporter"
    )
    assert not diagnosis.shown


def test_a_setting_that_the_command_has_is_not_advised():
    report = "NCCL hangs on two GPUs\nBoth cards sit at 100% utilisation, and one GPU works fine.\n{}torchrun train.py"
    assert "NCCL_P2P_DISABLE=1" in advice(diagnosed(report.format("")).causes[0])
    assert "NCCL_P2P_DISABLE=1" not in advice(diagnosed(report.format("export NCCL_P2P_DISABLE=1\n")).causes[0])


def test_a_radeon_inside_the_processor_does_not_hide_a_cuda_error():
    diagnosis = diagnosed("Crash\nCPU: AMD Ryzen 7 5800H with Radeon Graphics\nCUDA error: invalid device ordinal")
    assert [cause.fix for cause in diagnosis.shown] == ["device-not-visible"]


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("All I get are plain dark pictures\nHalf precision leaves each image entirely dark.", "precision-overflow"),
        (
            "My account may not open the card\nOnly the root user has permission for the nvidia device files.",
            "device-permissions",
        ),
    ],
)
def test_a_wording_that_no_sign_knows_still_ranks_its_cause_but_is_never_likely(report, cause):
    first = diagnosed(report).causes[0]
    assert (first.id, first.signs, first.confidence) == (cause, (), "possible")


def test_a_server_that_fails_while_it_loads_is_not_told_to_shorten_its_context():
    frame = '  File "/venv/lib/python3.12/site-packages/vllm/worker/worker.py", line 152, in load_model'
    steps = advice(diagnosed(f"It does not start\n{frame}\n{OOM}").causes[0])
    assert "--tensor-parallel-size" in steps and "--max-model-len" not in steps
