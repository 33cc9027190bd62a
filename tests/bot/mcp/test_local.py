"""`gpu-triage mcp`, and the tools themselves, through the SDK's client."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from bot.mcp.probe import Probe
from bot.mcp.reach import Reach
from bot.mcp.results import THREADS
from bot.mcp.server import build
from bot.mcp.tools import Tools
from bot.settings import Settings
from indexer.project import Project
from tests.bot.mcp.asking import PUBLIC_TOOLS, ask, refusal
from tests.bot.server.site.corpus import NO_KERNEL, REPORT
from tests.examples import ROOT


@pytest.fixture
def connect(tmp_path):
    @asynccontextmanager
    async def connected(index=None, *, python=sys.executable, settings=(), **reach):
        tools = Tools(Reach(settings=Settings(data=tmp_path, **dict(settings)), index=lambda: index, **reach))
        async with Client(build(tools, asyncio.to_thread, Probe(tools, python))) as client:
            yield client

    return connected


async def test_the_command_serves_a_checkout_and_creates_no_data(tmp_path, checkouts):
    words = ["-m", "bot", "--data", str(tmp_path / "data"), "mcp", "--project", str(checkouts["example/project"])]
    command = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ), cwd=ROOT)
    async with Client(command) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == PUBLIC_TOOLS
        assert tools.keys() - PUBLIC_TOOLS == {"probe"}
        required = {name: tools[name].input_schema["required"] for name in ("diagnose", "search", "recommend")}
        assert required == {"diagnose": ["report"], "search": ["query"], "recommend": ["gpu"]}
        assert "- arch-not-built (likely" in await ask(client, "diagnose", report=REPORT)
        assert "- shm-too-small" in await ask(client, "search", query="not enough shared memory in docker")
        assert "def load(path, strict)" in await ask(client, "grep", text="def load")
    assert not (tmp_path / "data").exists()


@pytest.mark.extended
def test_nothing_but_the_protocol_is_printed_and_the_end_of_input_ends_it(tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    calls = [("search", {"query": "out of memory"}), ("probe", {"checks": ["shm"]}), ("diagnose", {"report": ""})]
    messages = [("initialize", hello), *(("tools/call", {"name": name, "arguments": given}) for name, given in calls)]
    command = [sys.executable, "-m", "bot", "--data", tmp_path, "mcp", "--python", sys.executable]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        for number, (method, params) in enumerate(messages):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert (answer["id"], "result" in answer) == (number, True)
        assert process.communicate(timeout=120) == ("", None)
    assert process.returncode == 0


async def test_a_diagnosis_has_facts_tables_steps_sources_and_cases(connect, cases):
    async with connect(cases) as client:
        text = await ask(client, "diagnose", report=REPORT)
    ours, _, theirs = text.partition(THREADS)
    for part in ("gpu GeForce RTX 5090", "was built only up to sm_90", "pip install torch==", "Sources: https://"):
        assert part in ours
    assert "project-bug" not in ours
    assert "https://github.com/example/project/issues/1#issuecomment-1" in theirs
    assert all(line.startswith("> ") for line in theirs.strip().splitlines())
    assert len(text) < 4000


async def test_where_the_bot_is_silent_an_agent_still_gets_the_closest_cases(connect, cases):
    async with connect(cases) as client:
        text = await ask(client, "diagnose", report="The numbat loader crashes for me as well.")
    assert "Candidate causes" not in text
    assert "https://github.com/example/project/issues/5" in text
    assert "x.sh" not in text  # a stranger's advice to run a download


async def test_a_diagnosis_has_what_the_packages_releases_prove(connect, package_index):
    package_index.add("trl", "0.19.0", {"trl/__init__.py": "class Packer: ..."}, date="2025-01-01")
    package_index.add("trl", "0.20.0", {"trl/__init__.py": "class Other: ..."}, date="2025-02-01")
    report = (
        'trl 0.20.0\n\n```\nTraceback (most recent call last):\n  File "train.py", line 1, in <module>\n'
        "    from trl import Packer\n"
        "ImportError: cannot import name 'Packer' from 'trl' (/usr/lib/python3/site-packages/trl/__init__.py)\n```"
    )
    async with connect(settings={"package_index": package_index.url}) as client:
        text = await ask(client, "diagnose", report=report)
        assert "which 0.20.0 removed" in await ask(client, "package", name="trl", symbol="trl:Packer")
    assert "Proved by" in text
    assert 'pip install "trl' in text


@pytest.mark.parametrize("query", ["801", "error 801", "CUDA_ERROR_NOT_SUPPORTED"])
async def test_an_error_is_found_by_its_number_or_symbol(connect, query):
    async with connect() as client:
        text = await ask(client, "search", query=query)
    assert text.startswith("Error codes:")
    assert "- feature-unsupported" in text


async def test_a_search_lists_a_thread_for_one_rare_word_and_none_that_is_only_the_nearest(connect, cases):
    async with connect(cases) as client:
        assert "example/project/issues/5" in await ask(client, "search", query="numbat")
        assert THREADS not in await ask(client, "search", query="Xid 79")


async def test_a_fix_is_given_whole_for_its_id(connect):
    async with connect() as client:
        text = await ask(client, "search", query="arch-not-built")
    assert "On a Jetson:" in text
    assert "{{" not in text


async def test_private_cases_go_to_an_agent_only_if_its_user_says_so(connect, cases):
    async with connect(cases) as client:
        assert "zanzibar" not in await ask(client, "search", query=NO_KERNEL)
    async with connect(cases, private=True) as client:
        assert "zanzibar" in await ask(client, "search", query=NO_KERNEL)
        assert "TORCH_CUDA_ARCH_LIST" in await ask(client, "thread", name="hidden/vault#7")


async def test_the_source_is_read_at_any_release(connect, checkouts):
    async with connect(checkout=Project.open(checkouts["example/project"], "example/project")) as client:
        old = await ask(client, "read", path="tunekit/engine.py", version="1.0")
        assert "> 1 def load(path):" in old
        assert "Sources: https://github.com/example/project/blob/" in old
        assert "Release 1.1" in await ask(client, "log", path="tunekit/engine.py")
        assert "+def load(path, strict):" in await ask(client, "show", commit="1.1")
        assert "newest releases: 1.1, 1.0." in await refusal(client, "read", path="tunekit/engine.py", version="9")
        assert (await ask(client, "read", path="../../../etc/passwd")).endswith("No such file.")


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("diagnose", {"report": " \n"}, "`report` is empty"),
        ("diagnose", {"report": "x" * 8_000_001}, "the limit is 8,000,000"),
        ("search", {}, "query"),
        ("recommend", {"gpu": "x" * 501}, "at most 500 characters"),
        ("thread", {"name": "12"}, "Only indexed threads"),
        ("grep", {"text": "load"}, "--project DIR"),
        ("probe", {"checks": ["--child"]}, "checks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_mistake_is_told(connect, tool, arguments, says):
    async with connect() as client:
        assert says in await refusal(client, tool, **arguments)


async def test_the_probe_measures_this_machine_and_diagnoses_with_it(connect, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "json.py").write_text("raise SystemExit('the working folder was imported from')")
    async with connect() as client:
        text = await ask(client, "probe", checks=["shm"], report=NO_KERNEL)
    assert f"with {sys.executable} (Python {sys.version.split()[0]})" in text
    assert "\n- shm " in text
    assert "- Error cudaErrorNoKernelImageForDevice" in text


async def test_a_program_that_is_no_python_is_named(connect, tmp_path):
    (program := tmp_path / "python").write_text("not a program")
    async with connect(python=program) as client:
        assert f"{program} did not run the probe" in await refusal(client, "probe")
