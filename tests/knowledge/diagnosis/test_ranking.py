import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.catalogue.fixes import Catalogue
from knowledge.diagnosis import diagnose
from knowledge.reading import read_report
from knowledge.report import Fact
from tests.knowledge.diagnosis.helpers import advice, asked, diagnosed, ids, likely, named

BLAS = (
    "Crash in the first step\nRuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"
)
NCCL = "RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:825, unhandled system error, NCCL version 2.10.3"
ILLEGAL = "Crash while decoding\nRuntimeError: CUDA error: an illegal memory access was encountered"
SOUND = "\nGPU: H100, Driver Version: 570.86.15, torch 2.7.0+cu128"


def test_the_error_that_starts_a_cascade_wins_wherever_it_is_printed():
    diagnosis = diagnosed("""Invalid handle when fitting
        GeForce RTX 5080, TensorFlow 2.19.0
        'cuLaunchKernel(function)' failed with 'CUDA_ERROR_INVALID_HANDLE'
        'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'""")
    cause = diagnosis.causes[0]
    assert likely(diagnosis) == ["arch-not-built"]
    assert "sm_120" in cause.reasons[0]
    assert cause.reasons[-1] == "The `CUDA_ERROR_INVALID_HANDLE` errors follow from the `CUDA_ERROR_INVALID_PTX` one."
    assert "compute_120" in advice(cause)
    assert "INVALID_PTX" in cause.evidence[0]


def test_a_cascade_does_not_show_our_own_name_for_the_message_that_starts_it():
    diagnosis = diagnosed("""Training fails
        RuntimeError: The NVIDIA driver on your system is too old (found version 11040).
        RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm`""")
    assert diagnosis.causes[0].reasons[-1] == "The `CUBLAS_STATUS_EXECUTION_FAILED` errors follow from this failure."


def test_a_random_launch_failure_on_windows_gets_a_command_that_could_decide():
    diagnosis = diagnosed("""Training stops at random
        OS: Windows 10, GPU: RTX 2080, TensorFlow 2.2.0, CUDA 10.1, cuDNN 7.6.5
        failed to synchronize: CUDA_ERROR_LAUNCH_FAILED: unspecified launch failure""")
    assert likely(diagnosis) == []
    assert diagnosis.silence is None
    offered = [*diagnosis.questions, *(step for cause in diagnosis.shown for step in cause.steps)]
    assert any((one.command or "").startswith("where.exe") for one in offered)


def test_a_vague_nccl_error_beside_another_failure_gets_its_own_next_step():
    diagnosis = diagnosed(f"{BLAS}\nWith other GPUs I get this instead:\n{NCCL}")
    assert ids(diagnosis)[0] == "memory-held-elsewhere"
    assert not any(cause.id.startswith("nccl") for cause in diagnosis.causes)
    assert [step.command for step in diagnosis.next_steps] == ["export NCCL_DEBUG=INFO"]
    assert diagnosed(f"Fails\nhost:1:1 [0] NCCL INFO Using network Socket\n{NCCL}").next_steps == ()


def test_an_unsupported_driver_call_is_not_blamed_on_the_gpu():
    diagnosis = diagnosed("Test fails on an H200\nCUDA driver exception: 801 (CUDA_ERROR_NOT_SUPPORTED)")
    assert ids(diagnosis)[0] == "feature-unsupported"
    assert likely(diagnosis) == []
    assert "H200" not in " ".join(reason for cause in diagnosis.causes for reason in cause.reasons)
    assert asked(diagnosis) == ["cuda", "driver"]
    assert all(question.command for question in diagnosis.questions)


@pytest.mark.parametrize(("version", "spelling"), [("1.2.1", "tf.ConfigProto()"), ("2.6.0", "set_memory_growth")])
def test_memory_growth_is_spelled_for_the_version(version, spelling):
    diagnosis = diagnosed(
        f"Matmul fails\nTensorFlow {version}\nfailed to create cublas handle: CUBLAS_STATUS_ALLOC_FAILED"
    )
    assert likely(diagnosis) == ["memory-held-elsewhere"]
    assert spelling in diagnosis.causes[0].steps[0].command


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ("", "memory-held-elsewhere"),
        ("Assertion `srcIndex < srcSelectDimSize` failed.", "index-out-of-range"),
        ("RTX 3090, torch 1.9.0+cu102", "arch-not-built"),
    ],
)
def test_one_error_has_different_causes_in_different_reports(context, cause):
    assert ids(diagnosed(f"{BLAS}\n{context}"))[0] == cause


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("No kernel image\nThe P100 works. The V100 fails.\nno kernel image is available", "arch-not-built"),
        (
            "Import fails\nCUDA 12.2\nImportError: libcudart.so.11.0: cannot open shared object file",
            "library-version-conflict",
        ),
        (
            "Import fails\nCUDA 11.8\nImportError: libcudart.so.11.0: cannot open shared object file",
            "library-not-found",
        ),
        ("Memory leak in the scheduler\nIt ends in RuntimeError: CUDA error: out of memory", "project-bug"),
        ("Link error\nundefined reference to `cublasGemmEx'", "toolchain-mismatch"),
        ("Aborts at start\nfailed to get device attribute 13 for device 0: CUDA_ERROR_UNKNOWN", "driver-too-old"),
        ("cuDNN fails\nMy card is small, only 2 GB.\nCUDNN_STATUS_INTERNAL_ERROR", "out-of-memory"),
        ("Import fails\next.so: undefined symbol: _ZN3c104impl8GPUTrace9haveStateE", "extension-abi-mismatch"),
    ],
)
def test_clues_in_the_prose_decide(report, cause):
    assert ids(diagnosed(report))[0] == cause


def test_the_replacement_build_has_kernels_for_the_gpu():
    error = "\nCUDA error: no kernel image is available for execution on the device"
    assert "/whl/cu128" in advice(diagnosed(f"Fails\nRTX 5090, torch 2.7.0+cu126{error}").causes[0])
    assert "torch==2.9.0+cu126" in advice(diagnosed(f"Fails\nGTX 1080 Ti, torch 2.9.0+cu128{error}").causes[0])


def test_independent_failures_each_get_a_diagnosis():
    diagnosis = diagnosed("""Two problems
        nvcc fatal   : Unsupported gpu architecture 'compute_89'
        With the wheel instead: ncclInvalidUsage: Duplicate GPU detected : rank 0 and rank 1 both on CUDA device 10""")
    assert set(likely(diagnosis)) == set(named(diagnosis)) == {"toolchain-mismatch", "nccl-rank-mismatch"}
    assert [cause.independent for cause in diagnosis.shown] == [False, True]


def test_the_other_ranks_errors_follow_from_one_ranks_crash():
    diagnosis = diagnosed(f"Crash\nAssertion `t >= 0 && t < n_classes` failed.\n{NCCL}")
    assert likely(diagnosis) == ["index-out-of-range"]
    assert not any(cause.independent for cause in diagnosis.causes)
    assert diagnosis.next_steps == ()


def test_a_sound_setup_points_at_the_project_and_says_what_was_checked():
    diagnosis = diagnosed(ILLEGAL + SOUND)
    assert ids(diagnosis)[0] == "project-bug"
    assert diagnosis.ruled_out == (
        "The H100 is sm_90, and PyTorch 2.7.0 for CUDA 12.8 has kernels for it.",
        "Driver 570.86.15 is new enough for CUDA 12.8.",
    )
    assert asked(diagnosis) == ["reproducer"]


def test_the_tables_findings_are_given_even_in_silence_with_conflicts_first():
    diagnosis = diagnosed("Typo\nH100, Driver Version: 470.82.01, torch 2.7.0+cu128")
    assert diagnosis.silence
    assert "470.82.01" in diagnosis.findings[0] and "has kernels for it" in diagnosis.findings[-1]


def test_a_runners_verdict_changes_the_ranking():
    confirmed = diagnosed(BLAS, verdicts={"index-out-of-range": "confirmed"})
    assert likely(confirmed) == ["index-out-of-range"]
    assert confirmed.causes[0].reasons[0] == "A probe on a GPU runner confirmed it."
    refuted = diagnosed(BLAS, verdicts={"memory-held-elsewhere": "refuted"})
    assert "memory-held-elsewhere" not in ids(refuted)
    assert refuted.ruled_out == ("A probe on a GPU runner ruled out that another process is holding the GPU's memory.",)
    assert diagnosed(BLAS, verdicts={"memory-held-elsewhere": "inconclusive"}) == diagnosed(BLAS)


def test_a_reproduced_bug_is_named_even_without_a_gpu_error():
    diagnosis = diagnosed("Wrong sums\nThe totals are off by one.", verdicts={"project-bug": "confirmed"})
    assert likely(diagnosis) == ["project-bug"]


def probed(text, check, outcome):
    report = read_report("Fails", text)
    return diagnose(
        report.model_copy(update={"details": {"probe": (Fact(kind=check, value=outcome, evidence=check),)}})
    )


def test_a_pasted_probe_result_changes_the_ranking():
    assert likely(probed(NCCL, "shm", "warning")) == ["shm-too-small"]
    assert "shm-too-small" not in ids(probed(NCCL, "shm", "passed"))
    assert ids(probed(NCCL, "all-reduce", "timeout"))[0] == "nccl-p2p"
    assert likely(probed(BLAS, "processes", "warning")) == ["memory-held-elsewhere"]
    assert "memory-held-elsewhere" not in ids(probed(BLAS, "processes", "passed"))


EXAMPLE_LINES = [
    line for fix in Catalogue.builtin().fixes for example in fix.examples for line in example.report.split("\n")
]


@given(st.lists(st.sampled_from(EXAMPLE_LINES), min_size=1, max_size=8))
def test_any_mix_of_failures_gives_a_short_diagnosis_without_the_reporters_words(lines):
    report = read_report("Fails", "\n".join(f"{line}@someone<img>" for line in lines))
    diagnosis = diagnose(report)
    assert len(set(ids(diagnosis))) == len(diagnosis.causes) <= 3
    assert len(diagnosis.questions) <= 3
    assert not set(asked(diagnosis)) & set(report.environment)
    assert all(line in report.text for cause in diagnosis.causes for line in cause.evidence)
    prose = diagnosis.model_dump_json(exclude={"causes": {"__all__": {"evidence", "signs"}}, "refuted": True})
    assert "someone" not in prose and "<img" not in prose and "{{" not in prose


def test_a_failure_that_is_only_described_gets_a_reply_but_is_never_likely():
    diagnosis = diagnosed("No GPU after suspend\nWhen the laptop wakes up, CUDA is gone until I reboot.")
    assert diagnosis.silence is None
    assert (diagnosis.causes[0].id, diagnosis.causes[0].confidence) == ("driver-not-loaded", "possible")


@pytest.mark.parametrize(
    "body",
    [
        "2024-05-01 10:00:00 the GPU worker failed after suspend",
        "### When the GPU fails after suspend",
        "The colours in this plot are wrong. " * 40 + "\nOnce my GPU also failed after suspend.",
    ],
    ids=["log", "heading", "aside"],
)
def test_only_the_reporters_opening_sentences_describe_the_failure(body):
    diagnosis = diagnosed(f"Wrong colours\n{body}")
    assert diagnosis.silence == "no-gpu-failure"
    assert not any(cause.signs for cause in diagnosis.causes)


def test_a_wish_is_a_request_unless_it_comes_with_an_error():
    wish = "Clearer messages\nIt would be nice to see the rank after an NCCL timeout."
    assert diagnosed(wish).silence == "request"
    plea = diagnosed("Stuck\nI hit an NCCL timeout. It would be great if someone could help.")
    assert (plea.silence, set(ids(plea)[:2])) == ("nothing-to-add", {"nccl-rank-mismatch", "nccl-p2p"})
    assert named(diagnosed(f"{wish}\nWatchdog caught collective operation timeout")) == ["nccl-rank-mismatch"]
