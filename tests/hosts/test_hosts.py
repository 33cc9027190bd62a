"""A run contacts only the hosts that its settings name, which here are all on loopback."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants as hub
from mcp import Client, StdioServerParameters

from indexer.features.embedding import DEFAULT_MODEL, load_embedder
from tests.bot.mcp.asking import ask
from tests.bot.server.reports import BODY, TITLE, found, solved_issue
from tests.examples import ISSUE, ROOT
from tests.scripted_model import call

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


async def use_tools(target):
    async with Client(target) as client:
        assert "arch-not-built" in await ask(client, "diagnose", report=BODY)
        assert "quantiser" in await ask(client, "search", query="quantiser odd shapes")


@pytest.mark.extended
def test_no_command_aims_at_another_host_or_keeps_a_device_id(github, cli, server, llm, tmp_path, monkeypatch):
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
    env |= {"HF_HUB_CACHE": hub.HF_HUB_CACHE, "HF_ASSETS_CACHE": hub.HF_ASSETS_CACHE, "GPU_TRIAGE_MODE": "auto"}
    solved = solved_issue(github.repo(), "The quantiser crashes on odd shapes")

    cli("index", "example/project", env=env, cold=True)
    cli("diagnose", ISSUE, env=env, cold=True)
    llm.script = [call("search", query="quantiser")]
    assert "Written by a language model" in cli("diagnose", ISSUE, env=env | llm.env, cold=True).stdout
    anthropic = {"GPU_TRIAGE_LLM": "anthropic:scripted", "GPU_TRIAGE_LLM_KEY": "key", "ANTHROPIC_BASE_URL": llm.origin}
    assert "Written by a language model" in cli("diagnose", ISSUE, env=env | anthropic, cold=True).stdout
    words = ["-m", "bot", "--data", str(tmp_path / "data"), "mcp"]
    asyncio.run(use_tools(StdioServerParameters(command=sys.executable, args=words, env=os.environ | env, cwd=ROOT)))
    running = server(env | llm.env, forked=False)
    running.wait_ready()
    issue = github.repo().issue(TITLE, BODY)
    github.deliver(github.event("issues", "opened", issue), f"{running.url}/webhook")
    running.wait_idle()
    assert "Written by a language model" in issue.bot_comments[0].body
    asyncio.run(use_tools(f"{running.url}/mcp"))
    assert solved.url in found(running, "quantiser odd shapes")
    assert running.stop() == 0

    assert set(log.read_text().split()) == {"127.0.0.1"}
    assert list(home.rglob("*")) == []
