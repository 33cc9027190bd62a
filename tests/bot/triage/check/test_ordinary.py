"""What a good maintainer writes passes, and what a model merely gets wrong is told to it in one sentence."""

import pytest

from bot.packages import PackageIndex
from bot.triage.check import language_of
from tests.bot.triage.check.scene import FILE, THREAD

COMMANDS = [
    "tunekit --model org/model-7b --batch-size 1 --no-graphs",
    "CUDA_LAUNCH_BLOCKING=1 TUNEKIT_FUSED=0 python -m tunekit.cli <your arguments> 2>&1 | tee run.log",
    "./build/bin/tk-server --model <model> \\\n  -ngl 20 ...",
    ".\\build\\bin\\tk-server.exe -ngl 20",
    "torchrun --nproc_per_node 2 examples/sft.py --batch-size 2",
    "NCCL_DEBUG=INFO accelerate launch --num_processes 2 train.py",
    "--batch-size 1",
    "--shm-size=16g --ipc=host",
    "rm -rf build && cmake -B build -DTK_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES='86;120' && cmake --build build -j$(nproc)",
    "mkdir -p build && cd build && cmake .. -DCMAKE_BUILD_TYPE=Debug && make -j 8",
    "git pull && git submodule update --init --recursive && pip install -e .",
    "git bisect start && git bisect bad HEAD && git bisect good v0.4.1",
    "git checkout v0.4.1",
    "git clone https://github.com/acme/tunekit.git",
    "export LD_LIBRARY_PATH=/usr/local/cuda-12.8/lib64:$LD_LIBRARY_PATH",
    'export TORCH_CUDA_ARCH_LIST="12.0+PTX" MAX_JOBS=4',
    "export HF_TOKEN=<your token>",
    '$env:CUDA_VISIBLE_DEVICES="0"',
    "set HIP_VISIBLE_DEVICES=1",
    "gdb -batch -ex run -ex 'thread apply all bt' --args ./build/bin/tk-server -ngl 99",
    "compute-sanitizer --tool memcheck python your_script.py",
    "py-spy dump --pid <pid>",
    'pip install -U "transformers>=4.50,<4.52" house-kernels',
    "pip uninstall -y torch && pip install torch==2.7.1 torchvision --index-url https://download.pytorch.org/whl/cu128",
    "MAX_JOBS=4 pip install flash-attn --no-build-isolation",
    "pip install git+https://github.com/huggingface/peft.git",
    "python -m venv .venv && source .venv/bin/activate && pip install -r requirements.txt",
    "conda create -n clean python=3.11 -y",
    "sudo apt-get update && sudo apt-get install -y python3.11-dev linux-headers-$(uname -r)",
    "docker run --rm --gpus all -v ~/.cache/huggingface:/root/.cache/huggingface nvidia/cuda:12.8.0-base nvidia-smi",
    "nvidia-smi --query-gpu=name,memory.used --format=csv; nvidia-smi topo -m; nvcc --version",
    "sudo dmesg -T | grep -iE 'xid|nvrm' | tail -n 50",
    "pip list 2>/dev/null | grep -E 'torch|triton'",
    "env | grep -E 'NCCL|CUDA'",
    'echo "$CUDA_VISIBLE_DEVICES $PATH"; cat /proc/driver/nvidia/version /opt/rocm/.info/version',
    'ldd $(python -c "import torch; print(torch._C.__file__)") | grep cuda',
    'python -c "import torch; print(torch.__version__, torch.version.cuda, torch.cuda.get_arch_list())"',
    "python - <<'EOF'\nimport torch\nx = torch.ones(2, device='cuda')\nprint(f'{(x @ x).item()}')\nEOF",
    "python -m torch.utils.collect_env",
    "curl http://localhost:8000/v1/models",
    "rm -rf ~/.triton/cache ~/.cache/torch_extensions",
    'import os\nos.environ["CUDA_VISIBLE_DEVICES"] = "0"  # before torch is imported',
    "from tunekit import Tuner\ntuner = Tuner(batch_size=1, ...)",
    "model.resize_token_embeddings(len(tokenizer))\nmodel.eval().to('cuda')",
    "batch_size=1, bf16=True",
    '{"zero_optimization": {"stage": 2}}',
    "train:\n  batch_size: 1",
    "sudo sysctl -w vm.max_map_count=262144",  # the docs give it
    "sudo update-initramfs -u",  # one of our fixes does
]
SENTENCES = [
    f"This is the crash of #812; see [that thread]({THREAD}) and {FILE}#L2.",
    "Install a PyTorch build that has kernels for sm_120, and then rebuild the extension.",
    "Install the NVIDIA Container Toolkit and restart Docker.",
    "Reinstall `flash-attn` from source, because `pip install xformers` replaced your torch.",
    "Your install mixes two CUDA versions: cuDNN 9.1.0.70 is for CUDA 12, and `libcudart.so.11.0` is not.",
    "`model.to(device)` is missing in train.py, so `torch.nn.Linear` gets a CPU tensor (see frame #3).",
    "Lower `--batch-size`, or set `TUNEKIT_FUSED=0`.",
    "Your version has no `--paged-adam`.",
    "Upgrade to 0.5.0 and pass `--paged-adam`.",
    "Remove `--trust-remote-code`.",
    "`no kernel image is available` means that the build lacks your GPU.",
    'The message "no kernel image is available for execution" comes from the driver.',
    'The project calls `os.remove("stale.lock")` twice, under `@torch.compile`.',
    "When it stops, type `bt` and paste the output. How many tokens does the prompt have?",
    "Make sure that git and pip are up to date, and run python with one GPU.",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_an_ordinary_command_passes(check, command):
    assert check("Run this.", command) == []


@pytest.mark.parametrize("sentence", SENTENCES)
def test_an_ordinary_sentence_passes(check, sentence):
    assert check(sentence) == []


def test_true_quotes_and_offered_sources_pass(check):
    evidence = ["RuntimeError: CUDA error: ... on the device", "See https://pytorch.org/docs/stable/notes/cuda.html"]
    assert check(evidence=evidence, cites=[THREAD], suspects=[f"{FILE}#L3-L9"], cause="arch-not-built") == []


def test_with_no_source_to_deny_them_harmless_flags_pass(check):
    assert check("Add `--turbo`.", "VLLM_FAST=1 vllm serve org/model --turbo", project=None) == []


@pytest.mark.parametrize(
    ("fields", "failure"),
    [
        ({"evidence": ["CUDA error: out of luck"]}, 'The quote "CUDA error: out of luck" is in nothing that you were'),
        ({"text": "> The driver is too old"}, 'The quote "The driver is too old"'),
        ({"cites": [f"{THREAD}0"]}, "The address"),
        ({"text": "Commit 1a2b3c4d broke it."}, 'The commit "1a2b3c4d"'),
        ({"cause": "gremlins"}, '"gremlins" is not in the list of causes'),
        ({"command": "tunekit --paged-adam"}, 'tunekit 0.4.2 has no flag "--paged-adam", so grep for the right one'),
        ({"text": "Pass `--turbo`."}, 'tunekit 0.4.2 has no flag "--turbo"'),
        ({"command": "export TUNEKIT_TURBO=1"}, 'tunekit 0.4.2 has no variable "TUNEKIT_TURBO"'),
        ({"command": "cmake -B build -DTK_TURBO=ON"}, 'tunekit 0.4.2 has no variable "TK_TURBO"'),
        ({"command": "Tuner(turbo=True)"}, 'tunekit 0.4.2 has no "turbo"'),
        ({"command": "python -m tunekit.doctor"}, 'The project has no module "tunekit.doctor"'),
        ({"command": "pip install tunekit==0.9.0"}, 'No release of tunekit matches "tunekit==0.9.0"'),
        ({"command": "pip install transformers==4.55.0"}, "The reporter's release of tunekit requires transformers"),
        ({"command": "pip install torch==2.6.0"}, "torch==2.6.0 does not run on the reporter's GPU"),
        (
            {"command": "pip install torch==2.5.1 --index-url https://download.pytorch.org/whl/cu128"},
            "There is no build of torch==2.5.1 for cu128",
        ),
    ],
)
def test_a_mistake_is_named_in_one_sentence(check, fields, failure):
    (found,) = check(**fields)
    assert found.startswith(failure)


def test_versions_and_arguments_are_held_against_the_package_index(check, package_index, tmp_path):
    source = "class Trainer:\n    def __init__(self, model): ..."
    package_index.add("transformers", "4.51.3", {"transformers/__init__.py": source})
    index = PackageIndex(package_index.url, tmp_path)
    assert check("", "pip install transformers==4.51.3", index=index) == []
    assert check("", "pip install transformers==4.51.9", index=index)[0].startswith("No release of transformers")
    assert check("", "from transformers import Trainer\nTrainer(model=model)", index=index) == []
    assert "has no" in check("", "from transformers import Trainer\nTrainer(turbo=1)", index=index)[0]


@pytest.mark.parametrize(
    ("command", "language"),
    [("A_B=1", "sh"), ("rm -rf /x", "sh"), ("x = f(1)", "python"), ('"stage": 2', "json"), ("stage: 2", "yaml")],
)
def test_a_block_is_labelled_with_the_language_that_it_was_checked_in(command, language):
    assert language_of(command) == language


def test_a_flags_first_words_stand_for_it_unless_it_lifts_a_safeguard(check):
    assert check(command="tunekit --batch 2") == []
    assert check(command="tunekit --skip") != []


@pytest.mark.parametrize(
    "step",
    [
        {"command": r"bundle\python\python.exe -m pip install numpy"},
        {"command": r"D:\app\embedded\python.exe -m pip list"},
        {"command": "cmake -B build -D TK_CUDA=ON -DBUILD_SHARED_LIBS=OFF"},
        {"command": "coredumpctl info tk-server"},
        {"text": "Does it start with `HSA_OVERRIDE_GFX_VERSION=11.0.0`?"},
        {"command": "git reflog && git log --date=short -20"},
        {"text": "Add `--batch-size=<size> --model=small` to the command."},
        {"text": "Its install.py runs at each start, and the pinned package can't be kept."},
    ],
)
def test_other_spellings_of_ordinary_steps_pass(check, step):
    assert check(**step) == []


def test_a_python_on_another_machine_is_no_bundled_one(check):
    assert check(command=r"\\elsewhere\share\python.exe -m pip list") != []
