"""/mcp and /llms.txt, on loopback behind the site's guard."""

import asyncio
import json
import subprocess
import sys
from contextlib import ExitStack

import pytest
from mcp import Client, MCPError

from bot.server.web import mcp
from bot.server.web.site.context import SITE
from bot.server.web.site.limits import Workers
from bot.triage.projects import open_projects
from indexer.cases import Scope
from knowledge.base import UserError
from tests.bot.mcp.asking import PUBLIC_TOOLS, ask, refusal
from tests.bot.server.site.corpus import NO_KERNEL, REPORT, SECRETS
from tests.bot.server.site.served import Served
from tests.examples import ROOT

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
LISTING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


@pytest.fixture
def serve(cases, tmp_path):
    with ExitStack() as stack:

        def start(index=cases, **settings):
            served = Served(index, tmp_path / "site", engine=index.engine, **settings)
            mcp.setup(served.app, served.settings)
            return stack.enter_context(served)

        yield start


def store(site, checkouts):
    projects = open_projects(site.settings)
    for name, folder in checkouts.items():
        projects.fetch(name, folder.as_uri(), private=name == "hidden/vault")
    return projects


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_clients_of_each_protocol_get_the_read_only_tools_and_no_probe(serve, mode):
    site = serve(public_url="https://triage.example.org")
    async with Client(f"{site.url}/mcp", mode=mode) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == PUBLIC_TOOLS
        assert "Unknown tool" in await refusal(client, "probe")
        diagnosed, found, builds = await asyncio.gather(
            ask(client, "diagnose", report=REPORT),
            ask(client, "search", query="cuBLAS cannot start"),
            ask(client, "recommend", gpu="GTX 1080 Ti", driver="470"),
        )
        assert "[maintainer] Install the `cu128` wheel" in await ask(client, "thread", name="example/project#1")
    assert "https://triage.example.org/fixes/arch-not-built" in diagnosed
    assert "https://github.com/example/other/issues/2" in found
    assert "cu118" in builds


async def test_no_private_case_is_reached(serve, cases):
    [private] = [case for case in cases.store.cases(Scope(all_private=True)) if case.private]
    async with Client(f"{serve().url}/mcp") as client:
        answers = [
            await ask(client, "diagnose", report=NO_KERNEL, repository="hidden/vault"),
            await ask(client, "search", query="zanzibar CUFFT_INVALID_PLAN"),
            await ask(client, "search", query=private.id),
        ]
        for name in (private.url, "hidden/vault#7", "HIDDEN/vault#7", "7"):
            assert await refusal(client, "thread", name=name) == await refusal(client, "thread", name="no/such#7")
    assert [secret for secret in SECRETS if secret in "".join(answers)] == []


async def test_no_private_project_is_reached_nor_its_requirements(serve, checkouts, package_index):
    for name in ("quokka", "zanzibar"):
        package_index.add(name, "3.0")
    site = serve(package_index=package_index.url)
    projects = store(site, checkouts)
    calls = {"grep": {"text": "load"}, "read": {"path": "vault.py"}, "log": {}, "show": {"commit": "2.0"}}
    async with Client(f"{site.url}/mcp") as client:
        assert "tunekit/engine.py" in await ask(client, "grep", text="load")
        assert "3.0" in await ask(client, "package", name="quokka")
        for tool, arguments in calls.items():
            told = {await refusal(client, tool, **arguments, repository=name) for name in ("hidden/vault", "no/such")}
            assert [text.rpartition(": ")[2] for text in told] == ["example/project."]
        assert "3.0" not in await ask(client, "package", name="zanzibar", repository="hidden/vault")
        assert "The project:" not in await ask(client, "diagnose", report=REPORT, repository="hidden/vault")

        projects.set_private("example/project", True)
        assert "No project's source" in await refusal(client, "grep", text="load")
        assert "3.0" not in await ask(client, "package", name="quokka")
    assert not any("zanzibar" in path for path in package_index.requests)


async def test_a_project_that_another_replica_has_hidden_is_not_reached(serve, checkouts, index):
    site = serve(index)
    store(site, checkouts)
    async with Client(f"{site.url}/mcp") as client:
        assert "tunekit/engine.py" in await ask(client, "grep", text="load")
        index.store.set_private("example/project", True)
        assert "No project's source" in await refusal(client, "grep", text="load")


async def test_no_language_model_is_asked(serve, llm):
    site = serve(**llm.settings, llm_for_visitors=True)
    async with Client(f"{site.url}/mcp") as client:
        await ask(client, "diagnose", report="RuntimeError: CUDA error: an illegal memory access was encountered")
    assert llm.requests == []


async def test_a_large_request_is_refused_in_words_that_the_client_shows(serve):
    async with Client(f"{serve(site_max_bytes=2000).url}/mcp") as client:
        with pytest.raises(MCPError, match="limit of 2,000 bytes"):
            await client.call_tool("diagnose", {"report": "x" * 2000})
        assert "arch-not-built" in await ask(client, "diagnose", report=REPORT)


async def test_calls_spend_the_allowance_of_the_pages(serve):
    site = serve(site_rate_limit=8)
    async with Client(f"{site.url}/mcp") as client:
        with pytest.raises(MCPError, match="too much in the last minute"):
            for _ in range(8):
                await client.call_tool("recommend", {"gpu": "T4"})
    assert site.get("/api/fixes").status == 429


async def test_calls_wait_in_the_sites_queue(serve):
    site = serve()
    async with Client(f"{site.url}/mcp") as client:
        site.app[SITE].diagnosers = Workers(1, max_waiting=-1)  # every place is taken
        assert "busy" in await refusal(client, "recommend", gpu="T4")


@pytest.mark.parametrize("fault", [UserError, RuntimeError])
async def test_a_failure_tells_neither_the_client_nor_the_log_its_message(serve, cases, monkeypatch, caplog, fault):
    def fail(query, **_):
        raise fault(f"/srv/models: {query.title}")

    monkeypatch.setattr(cases, "search", fail)
    async with Client(f"{serve().url}/mcp") as client:
        told = await refusal(client, "search", query="my own secret")
    assert "/srv/models:" not in told
    assert "my own secret" not in told + caplog.text


def test_a_request_that_is_not_the_protocols_is_refused(serve):
    site = serve(public_url="https://triage.example.org/bot")
    assert site.request("POST", "/mcp", LISTING, HEADERS | {"Origin": "https://triage.example.org"}).status == 200
    assert site.request("POST", "/mcp", LISTING, HEADERS | {"Origin": "https://example.com"}).status == 403
    assert site.request("POST", "/mcp", LISTING, HEADERS | {"Content-Type": "text/plain"}).status == 400
    for body in ("", "{", "[]", b"\xff"):
        answer = site.request("POST", "/mcp", body, HEADERS)
        assert (answer.status, "error" in answer.json) == (400, True)
    assert site.get("/mcp").status == 405


def test_llms_txt_says_how_to_connect(serve):
    site = serve(site_rate_limit=30)
    answer = site.get("/llms.txt")
    assert answer.headers["Content-Type"].startswith("text/plain")
    configuration = next(line for line in answer.body.splitlines() if "mcpServers" in line)
    assert json.loads(configuration)["mcpServers"]["gpu-triage"]["url"] == f"{site.url}/mcp"
    assert all(f"- `{name}`: " in answer.body for name in PUBLIC_TOOLS)
    assert "524,288 bytes, and one address may make 30 a minute" in answer.body


@pytest.mark.extended
async def test_the_real_server_has_it(server):
    async with Client(f"{server().url}/mcp") as client:
        assert "cu118" in await ask(client, "recommend", gpu="GTX 1080 Ti", driver="470")


@pytest.mark.extended
def test_the_server_starts_without_the_sdk():
    check = "import sys, bot.server.process, bot.server.web.mcp; sys.exit('mcp' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=ROOT, check=True)
