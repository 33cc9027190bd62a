"""What may be posted unasked, and what the report holds against it."""

import pytest

from knowledge import Catalogue, diagnose, read_report
from tests.knowledge.diagnosis.helpers import advice, asked, diagnosed, likely, named, posted

NINJA = "RuntimeError: Ninja is required to load C++ extensions"
NO_IMAGE = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
TOO_NEW = f"RTX 5080, torch 2.5.1+cu124\n{NO_IMAGE}"
INSUFFICIENT = "CUDA error: CUDA driver version is insufficient for CUDA runtime version"
OOM = (
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 256.00 MiB. GPU 0 has a total capacity of 23.60 GiB "
    "of which 40.00 MiB is free. Of the allocated memory {} GiB is allocated by PyTorch, and 30.00 MiB is reserved by "
    "PyTorch but unallocated."
)
CACHE = (
    "ValueError: The model's max seq len (32768) is larger than the maximum number of tokens that can be stored in KV "
    "cache (7200). Try increasing `gpu_memory_utilization` or decreasing `max_model_len`."
)
OWN = """
title = "The mesh cache is stale"
summary = "the mesh cache was written by another version"
[[symptoms]]
says = ["bad magic in the mesh cache"]
weight = 8
[[steps]]
text = "Delete the cache."
"""


@pytest.mark.parametrize(
    ("body", "proof"),
    [
        (TOO_NEW, "tables"),
        (NINJA, "message"),
        (OOM.format("2.10"), "memory"),
        (f"vllm serve my/model\n{CACHE}", "memory"),
        ("H100\nRuntimeError: CUDA driver exception: 801 (CUDA_ERROR_NOT_SUPPORTED)", "missing-fact"),
    ],
)
def test_each_proof_is_posted(body, proof):
    diagnosis = diagnosed(f"It stops\n{body}")
    assert (diagnosis.proof, diagnosis.objection, diagnosis.silence) == (proof, None, None)


@pytest.mark.parametrize(
    "body",
    [
        OOM.format("23.10"),
        f"A colleague's job is on the same GPU.\n{OOM.format('2.10')}",
        "Assertion `t >= 0 && t < n_classes` failed.\nRuntimeError: CUDA error: device-side assert triggered",
        "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        f"RTX 3070, CUDA 12.1\n{NO_IMAGE}",
        "When the laptop wakes up, CUDA is gone until I reboot.",
        "I get a CUDA error.\n![image](https://example.com/shot.png)",
    ],
    ids=lambda body: body[:24],
)
def test_a_judgement_is_a_reply_without_proof(body):
    diagnosis = diagnosed(f"It stops\n{body}")
    assert (diagnosis.silence, diagnosis.proof) == (None, None)


@pytest.mark.parametrize(
    "log",
    [
        "OSError: libcudnn.so.8: cannot open shared object file\nTraceback (most recent call last):\n"
        '  File "run.py", line 3, in main\nKeyError: "rope_type"',
        "WARNING 10:02:11 Error: libnccl.so.2: cannot open shared object file: No such file or directory",
    ],
)
def test_a_message_beside_the_matter_proves_nothing(log):
    assert not diagnosed(f"The NVIDIA preset is ignored\n```\n{log}\n```").proof


def test_a_proved_reply_holds_nothing_that_is_not():
    diagnosis = diagnosed(f"It stops\n{NINJA}\nRuntimeError: NCCL error: unhandled system error")
    assert (named(diagnosis), diagnosis.questions, diagnosis.next_steps) == (["toolchain-mismatch"], (), ())


def test_a_question_is_no_proof_once_the_deciding_fact_is_there():
    assert not diagnosed("It stops\nH100, CUDA 12.4\nCUDA driver exception: 801 (CUDA_ERROR_NOT_SUPPORTED)").proof


SAID = {
    "regression": [
        "0.4.1 was fine on this machine.",
        "It ran without problems in the previous release.",
        "This began after I updated to the newest version.",
        "Going back to b4120 fixes things.",
        "No such error with v2.3.",
        "Last week's build still works.",
        "I upgraded from 0.5.5 to 0.6.1 today.",
        "Everything was OK until today's git pull.",
        "The release before this one runs fine.",
        "Version 3.1 has it and 3.0 does not.",
        "更新之后就这样了。",
    ],
    "own-example": [
        "This is the demo script from the README.",
        "I use your Docker image.",
        "I ran the tutorial exactly as written.",
        "It is the bundled example, and I changed nothing.",
        "I only ran examples/train.py, with no changes.",
        "I followed the quickstart step by step.",
        "I copied the command from the docs.",
    ],
    "solved": [
        "Edit: fixed, my mistake.",
        "I solved it by reinstalling.",
        "Never mind, a fresh environment did the trick.",
        "Posting this in case anyone else runs into it.",
        "Update: it works now.",
        "The fix was to install the newer wheel.",
        "Reinstalling got rid of it, so feel free to close.",
    ],
    "traced": [
        "I can open a pull request for it.",
        "The README should mention this.",
        "Could you publish wheels for it?",
        "We might need to change the default install.",
    ],
    "asks-more": [
        "Is there any way to pick the wheel that the installer takes?",
        "How do I switch it to the CPU?",
        "Can we train without the compiled kernels?",
        "Why does the launcher choose this build?",
        "能不能换一个后端？",
    ],
}


@pytest.mark.parametrize(("objection", "sentence"), [(name, one) for name, all_ in SAID.items() for one in all_])
def test_what_the_reporter_says_can_hold_a_proved_reply(objection, sentence):
    diagnosis = diagnosed(f"It stops\n{sentence}\n```\n{TOO_NEW}\n```")
    assert (diagnosis.proof, diagnosis.objection, named(diagnosis)) == ("tables", objection, ["arch-not-built"])


@pytest.mark.parametrize(
    "sentence",
    [
        "I have not solved it.",
        "I fixed it by reinstalling. A day later it came back.",
        "Has anyone found a solution?",
        "It ran until the driver update.",
        "It does not work with 0.4.1 either.",
        "I train a logistic regression.",
        "What should I check?",
        "How can I fix this?",
        "Is there a way to solve it?",
        "Why is this happening?",
        "I have already reinstalled the driver.",
        "Then I tried a sample matrix multiplication.",
    ],
)
def test_a_sentence_that_only_sounds_like_an_objection_is_none(sentence):
    assert posted(diagnosed(f"It stops\n{sentence}\n```\n{TOO_NEW}\n```"))


def test_the_projects_own_image_is_known_by_its_name():
    report = f"It stops\n```\ndocker run --gpus all example/tunekit:latest\n{TOO_NEW}\n```"
    assert diagnosed(report, project="tunekit").objection == "own-example"
    assert posted(diagnosed(report, project="other"))


@pytest.mark.parametrize(
    "body",
    [
        f"{NINJA} (pip install ninja to get it)",
        f"I have installed ninja.\n{NINJA}",
        "TensorFlow 2.6.0. I call set_memory_growth first.\nfailed to create cublas handle: CUBLAS_STATUS_ALLOC_FAILED",
        "export VLLM_WORKER_MULTIPROC_METHOD=spawn\nvllm serve my/model\n"
        "RuntimeError: Cannot re-initialize CUDA in forked subprocess.",
    ],
)
def test_a_step_that_the_report_holds_is_not_posted(body):
    assert diagnosed(f"It stops\n{body}").objection == "no-step"


def test_a_projects_own_fix_is_posted_even_for_its_own_release():
    catalogue = Catalogue.builtin().extended({"mesh-cache.toml": OWN})
    report = "It stops\nThe previous release worked.\nError: bad magic in the mesh cache"
    assert diagnosed(report, catalogue=catalogue).proof == "own-fix"
    assert posted(diagnosed(report, catalogue=catalogue))
    assert diagnosed(f"[Solved] {report}", catalogue=catalogue).objection == "solved"


def test_a_fix_scores_the_same_in_a_projects_folder_and_under_other_ids():
    builtin = Catalogue.builtin()
    fix = builtin.get("memory-held-elsewhere")
    symptoms = tuple(sign.model_copy(update={"id": f"new-{sign.id}"}) for sign in fix.symptoms)
    others = (one for one in builtin.fixes if one is not fix)
    moved = Catalogue((fix.model_copy(update={"symptoms": symptoms}), *others), own=frozenset({fix.name}))
    report = "It stops\nRuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED"
    scores = [[(one.id, one.probability) for one in diagnosed(report, catalogue=at).causes] for at in (builtin, moved)]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    "setup",
    ["Driver Version: 560.35.03, torch 2.4.0+cu121", "The host has driver 535.104.05, and the image has CUDA 12.4."],
)
def test_a_driver_that_is_new_enough_is_not_called_too_old(setup):
    assert "driver-too-old" not in [cause.id for cause in diagnosed(f"It stops\n{setup}\n{INSUFFICIENT}").causes]


@pytest.mark.parametrize("answer", ["bash: nvidia-smi: command not found", "zsh: command not found: nvidia-smi"])
def test_a_missing_nvidia_smi_turns_an_old_driver_into_none(answer):
    assert named(diagnose(read_report("It stops", INSUFFICIENT))) == ["driver-too-old"]
    assert named(diagnose(read_report("It stops", INSUFFICIENT, follow_ups=[answer]))) == ["driver-not-loaded"]


@pytest.mark.parametrize("body", ["torch.cuda.is_available() returns False", "PyTorch does not use my GPU."])
def test_a_cpu_wheel_in_an_answer_settles_it_and_gets_a_build_for_any_gpu(body):
    diagnosis = diagnose(read_report("No CUDA", body, follow_ups=["2.5.1+cpu None"]))
    assert likely(diagnosis) == ["cpu-only-build"]
    assert "cu124" not in advice(diagnosis.causes[0])
    assert asked(diagnosis) == ["gpu"]


def test_a_bare_illegal_access_does_not_clear_the_set_up():
    error = "RuntimeError: CUDA error: an illegal memory access was encountered"
    assert likely(diagnosed(error)) == likely(diagnosed(f"{error}\n{error}")) == []
    requested = diagnosed(error).on_request()
    assert (requested.shown, [step.command for step in requested.next_steps]) == ((), ["export CUDA_LAUNCH_BLOCKING=1"])


KFD = "Unable to open /dev/kfd read-write: Permission denied"
DKMS = "Error! Bad return status for module build on kernel: 6.8.0 (x86_64)\nConsult /var/lib/dkms/amdgpu/make.log"
DATABASE = "MIOpen Error: sqlite_db.cpp:220: unable to open database file\nRuntimeError: miopenStatusInternalError"
BFLOAT = "ValueError: Bfloat16 is only supported on GPUs with compute capability of at least 8.0."
NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
WSL = "### GPU\nRX 9070 XT\n### ROCm Version\nROCm 6.3.0\n### OS\nWSL2\n```\nROCR: unsupported GPU\n```"
SMI = "| NVIDIA-SMI 470.57.02    Driver Version: 470.57.02    CUDA Version: 11.4     |"
UNLISTED = "With an RX 6700 XT under WSL2, it hangs."
FLASH = "RuntimeError: FlashAttention only supports Ampere GPUs or newer."
PROVIDER = "CUDA_PATH is set but CUDA wasn't able to be loaded."
SHM = "RuntimeError: DataLoader worker (pid 41) is killed by signal: Bus error."
ARCH = "nvcc fatal   : Unsupported gpu architecture 'compute_86"
POSTED_AND_HELD = {
    "has tried remedies": (f"It stops\n{NO_CUDA}", f"It stops\nI tried several builds of PyTorch.\n{NO_CUDA}"),
    "wants no GPU": (f"It stops\n{NO_CUDA}", f"It stops\nI want to run it on the CPU.\n{NO_CUDA}"),
    "a launcher undoes pip": (f"It stops\n{NO_CUDA}", f"It stops\n```sh\nuv run app.py\n```\n{NO_CUDA}"),
    "the error's own advice": (
        f"It stops\nIt is a T4.\n{BFLOAT}",
        f"It stops\nIt is a T4.\n{BFLOAT} You can use float16 instead.",
    ),
    "pip does not reach it": (f"It stops\n{NO_CUDA}", f"It stops\nI start it with docker compose.\n{NO_CUDA}"),
    "an unknown program": (f"It stops\nvllm serve my/model\n{FLASH}", f"It stops\n{FLASH}"),
    "an unknown CUDA": (f"It stops\nI have CUDA 12.4.\n{PROVIDER}", f"It stops\n{PROVIDER}"),
    "has the flag": (f"It stops\ndocker run x\n{SHM}", f"It stops\nI use `docker run --ipc=host x`.\n{SHM}"),
    "no architecture at all": (f"It stops\n{ARCH}'", f"It stops\n{ARCH}+PTX'"),
    "another error first": (f"ROCm trouble\n```\n{KFD}\n```", f"ROCm trouble\n```\n{DKMS}\n$ rocminfo\n{KFD}\n```"),
    "never installed": (f"PyTorch on WSL\n{UNLISTED}", f"Unable to install the packages\n{UNLISTED}"),
    "cache emptied": (f"It stops\n```\n{DATABASE}\n```", f"It stops\nI wiped the cache twice.\n```\n{DATABASE}\n```"),
    "another maker": (f"It stops\n{NO_CUDA}", f"It stops\nMy laptop has Intel UHD 620 graphics.\n{NO_CUDA}"),
    "has that release": (f"It stops\n{WSL}", f"It stops\nI installed ROCm 6.4.1 today.\n{WSL}"),
    "has run the command": (f"It stops\n{NO_IMAGE}", f"It stops\n```\n{SMI}\n{NO_IMAGE}\n```"),
    "the error's own flag": (
        f"It stops\nvllm serve my/model on a T4\n{BFLOAT}",
        f"It stops\nvllm serve my/model on a T4\n{BFLOAT} You can pass --dtype=half.",
    ),
    "room that changes": (
        f"It stops\nvllm serve my/model\n{CACHE}\n{CACHE}",
        f"It stops\nvllm serve my/model\n{CACHE}\n{CACHE.replace('7200', '3100').replace('32768', '7000')}",
    ),
}


@pytest.mark.parametrize(("plain", "undone"), POSTED_AND_HELD.values(), ids=POSTED_AND_HELD)
def test_what_else_a_report_holds_can_undo_a_post(plain, undone):
    assert (posted(diagnosed(plain)), posted(diagnosed(undone))) == (True, False)


def test_the_versions_that_pip_offers_are_not_the_machines():
    offer = "ERROR: Could not find a version that satisfies the requirement torch (from versions: {})"
    for versions in ("2.2.0+rocm5.6, 2.2.1+rocm5.6", "2.4.0+cu118, 2.4.1+cu118"):
        report = read_report("pip fails", f"Python 3.12.1\n{offer.format(versions)}")
        assert (list(report.environment), report.detail("platform")) == (["python"], None)


def test_a_packed_application_still_gets_a_step_for_its_host():
    error = 'could not select device driver "nvidia" with capabilities: [[gpu]]'
    assert posted(diagnosed(f"It stops\nI start it with docker compose.\nError response from daemon: {error}"))


@pytest.mark.parametrize("folder", ["python_embeded", "python_embedded"])
def test_a_portable_application_gets_its_own_pip(folder):
    frame = rf'  File "D:\app\{folder}\Lib\site-packages\torch\cuda\__init__.py", line 310, in _lazy_init'
    step = diagnosed(f"It stops\n```\nTraceback (most recent call last):\n{frame}\n{NO_CUDA}\n```").causes[0].steps[0]
    assert step.command.startswith(rf".\{folder}\python.exe -m pip install ")


@pytest.mark.parametrize(
    ("sentence", "system"),
    [
        ("I am not using WSL.", "windows"),
        ("This is native, without WSL.", "windows"),
        ("没有使用WSL。", "windows"),
        ("It does not run in WSL.", "wsl"),
    ],
)
def test_wsl_that_is_denied_is_not_the_system(sentence, system):
    assert read_report("It stops", f"OS: Windows 11\n{sentence}").first("os") == system
