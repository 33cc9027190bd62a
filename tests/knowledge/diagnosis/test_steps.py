"""Steps fit the program that ran and the phase that failed."""

import re

import pytest

from tests.knowledge.diagnosis.helpers import advice, diagnosed

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 448.00 MiB."
FLAGS = r"ollama ps|num_ctx|--max-|--gpu-memory|--tensor-par|--mem-fraction|-ngl|--lowvram"
LIB = "/env/lib/python3.11/site-packages"


def traceback(*frames):
    lines = (f'  File "{file}", line 9, in {function}\n    step()' for file, function in map(str.split, frames))
    return "```\nTraceback (most recent call last):\n{}\n{}\n```".format("\n".join(lines), OOM)


def steps(report, project="tunekit"):
    return advice(diagnosed(report, project=project).shown[0])


@pytest.mark.parametrize("project", ["tunekit", None])
@pytest.mark.parametrize("log", [traceback("merge.py <module>", f"{LIB}/tunekit/save.py merge"), f"```\n{OOM}\n```"])
@pytest.mark.parametrize(
    "mention",
    [
        "It is meant for Ollama.",
        "Later I serve it with vLLM or SGLang.",
        "Next I convert it with llama.cpp for ComfyUI.",
    ],
)
def test_a_program_that_is_only_named_gets_no_steps(mention, log, project):
    assert not re.search(FLAGS, steps(f"Merging fails\n{mention}\n{log}", project))


@pytest.mark.parametrize("plan", ["Afterwards I want to `ollama run` it.", "The plan is to use `vllm serve` for it."])
def test_nor_does_a_command_that_is_still_to_come(plan):
    assert not re.search(FLAGS, steps(f"Merging fails\n{plan}\n{traceback('merge.py <module>')}"))
    assert not re.search(FLAGS, steps(f"Merging fails\n{plan}\n```\n{OOM}\n```"))


def test_an_environment_that_is_named_after_a_program_is_not_that_program():
    log = traceback("/conda/envs/vllm/lib/python3.11/site-packages/peft/model.py forward")
    assert "batch size" in steps(f"Training fails\n{log}")


@pytest.mark.parametrize("project", ["tunekit", "vllm", None])
@pytest.mark.parametrize("caller", ["<ipython-input-4> <module>", "/home/me/rollout.py main"])
def test_a_librarys_user_gets_arguments_and_not_flags(caller, project):
    told = steps(f"It fails\n{traceback(caller, f'{LIB}/vllm/worker/worker.py execute_model')}", project)
    assert "`max_num_seqs`" in told and not re.search(FLAGS, told)


@pytest.mark.parametrize(("project", "command"), [("vllm", ""), ("tunekit", "$ vllm serve my/model\n")])
def test_a_servers_user_gets_its_flags(project, command):
    log = traceback(f"{LIB}/vllm/worker/worker.py execute_model")
    assert "--max-num-seqs" in steps(f"It fails\n{command}{log}", project)


def test_a_program_built_on_ggml_does_not_get_the_flags_of_llama_cpp():
    log = "ggml_backend_cuda_alloc_buffer: allocating 900.00 MiB on device 0: cudaMalloc failed: out of memory"
    assert "-ngl" in steps(f"It fails\n{log}", "llama.cpp")
    assert "-ngl" not in steps(f"It fails\n{log}", "whisper.cpp")


@pytest.mark.parametrize(
    "report",
    [
        f"It fails\n{traceback('train.py <module>', f'{LIB}/transformers/modeling_utils.py from_pretrained')}",
        f"It fails\n{traceback('train.py main', f'{LIB}/torch/nn/modules/module.py _apply')}",
        f"It fails\n{traceback('train.py main', f'{LIB}/torch/serialization.py load_tensor')}",
        f"It fails\n{traceback('train.py main', f'{LIB}/diffusers/pipelines/utils.py from_pretrained')}",
        f"It fails\n```\nLoading checkpoint shards:  40%|####      | 2/5\n{OOM}\n```",
        f"Out of memory while loading the model for training\n{OOM}",
        f"It fails\nIt dies while loading the weights, before training starts.\n{OOM}",
    ],
    ids=range(7),
)
def test_a_failure_while_loading_gets_nothing_about_the_batch(report):
    told = steps(report)
    assert "quantized" in told and not re.search("batch size|checkpointing|no_grad", told)


def test_a_load_that_finished_is_not_the_phase_that_failed():
    trial = traceback("app.py load_model", f"{LIB}/vllm/worker/model_runner.py profile_run")
    assert "`max_num_seqs`" in steps(f"It fails\n{trial}", "vllm")
    assert "batch size" in steps(f"It fails\n```\nLoading checkpoint shards: 100%|##########| 5/5\n{OOM}\n```")
