"""A run contacts only the hosts that its settings name, which here are all on loopback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants as hub

from indexer.features.embedding import DEFAULT_MODEL, load_embedder
from tests.bot.server.reports import BODY, TITLE, found, solved_issue
from tests.examples import ISSUE, ROOT

SWITCHES = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "PYDANTIC_AI_NO_VERSION_CHECK"
AT_LOADING = """
import os, sys
def stop(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(*(os.environ[name] for name in sys.argv[1:]), flush=True)
        os._exit(0)
sys.addaudithook(stop)
import bot, indexer.features.model.export
"""


def test_telemetry_is_off_before_onnx_runtime_loads_whatever_was_inherited():
    env = os.environ | dict.fromkeys(SWITCHES, "0")
    done = subprocess.run([sys.executable, "-c", AT_LOADING, *SWITCHES], env=env, cwd=ROOT, capture_output=True)
    assert done.stdout.split() == [b"1"] * len(SWITCHES), done.stderr


@pytest.mark.extended
def test_indexing_diagnosing_and_serving_aim_at_no_other_host_and_keep_no_device_id(
    github, cli, server, tmp_path, monkeypatch
):
    load_embedder(DEFAULT_MODEL)  # the one download
    log, watch, home = tmp_path / "hosts", tmp_path / "watch.so", tmp_path / "home"
    source = Path(__file__).with_name("watch.c")
    subprocess.run(["cc", "-shared", "-fPIC", f'-DLOG="{log}"', "-o", watch, source, "-ldl"], check=True)
    home.mkdir()
    # Libraries keep quiet by themselves in CI and offline, and a proxy would hide where a request is bound.
    for name in list(os.environ):
        if name in (*SWITCHES, "CI", "DO_NOT_TRACK") or name.upper().endswith(("_PROXY", "_OFFLINE")):
            monkeypatch.delenv(name)
    env = github.env() | {"LD_PRELOAD": str(watch), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    env |= {"HF_HUB_CACHE": hub.HF_HUB_CACHE, "HF_ASSETS_CACHE": hub.HF_ASSETS_CACHE, "GPU_TRIAGE_MODE": "dry-run"}
    solved = solved_issue(github.repo(), "The quantiser crashes on odd shapes")

    cli("index", "example/project", env=env, cold=True)
    cli("diagnose", ISSUE, env=env, cold=True)
    running = server(env, forked=False)
    running.wait_ready()
    github.deliver(github.event("issues", "opened", github.repo().issue(TITLE, BODY)), f"{running.url}/webhook")
    running.wait_idle()
    assert solved.url in found(running, "quantiser odd shapes")
    assert running.stop() == 0

    assert set(log.read_text().split()) == {"127.0.0.1"}
    assert list(home.rglob("*")) == []
