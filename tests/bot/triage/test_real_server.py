"""A real OpenAI-compatible server with a very small model. It shows the protocol and nonsense, and no quality."""

import json
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from tests.examples import ROOT
from tests.ports import free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def served(tmp_path):
    """A copy that stops after a few words, since such a model may never stop by itself."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder, port = tmp_path / "model", free_port()
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    model.generation_config.eos_token_id = [2, *AutoTokenizer.from_pretrained(MODEL)(".\n").input_ids]
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(folder)
    words = [Path(sys.executable).with_name("transformers"), "serve", folder, "--host", "127.0.0.1", "--port", port]
    with subprocess.Popen([*map(str, words), "--device", "cpu"]) as process:
        try:
            while process.poll() is None and not answers(f"http://127.0.0.1:{port}/health"):
                time.sleep(0.5)
            yield {"GPU_TRIAGE_LLM": str(folder), "GPU_TRIAGE_LLM_URL": f"http://127.0.0.1:{port}/v1"}
        finally:
            process.kill()


def answers(url):
    try:
        return urlopen(url, timeout=5).status == 200
    except (URLError, OSError):
        return False


@pytest.mark.extended
def test_a_model_that_cannot_call_tools_is_named_by_check_and_leaves_the_rules_reply(cli, served):
    assert "gave no valid call of the tool `answer`" in cli("check", env=served, ok=False).stdout
    done = cli("diagnose", ROOT / "examples/issue.md", "--json", env=served | {"GPU_TRIAGE_LLM_TIMEOUT": "500"})
    line = json.loads(done.stdout)
    assert (line["decision"], line["written_by"], line["causes"][0]["id"]) == ("post", "rules", "arch-not-built")
    assert "gave no valid call" in done.stderr
