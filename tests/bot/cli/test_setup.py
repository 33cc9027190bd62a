"""The real command, with a test in the place of the browser."""

import json
import os
import signal
import subprocess
import sys
from html.parser import HTMLParser

import aiohttp
import pytest
from yarl import URL

from tests.fake_github.git import commit


class Form(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = {}
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)


@pytest.fixture
def setup(github, tmp_path):
    """Starts the command, and returns it with the address that it shows."""
    started = []

    def start(*options):
        words = ["setup", f"{github.storage_url}/", "--port", "0", "--no-browser", *options]
        process = subprocess.Popen(
            [sys.executable, "-m", "bot", *words],
            cwd=tmp_path,
            env=os.environ | github.env(token="token-of-an-earlier-life"),
            stderr=subprocess.PIPE,
            text=True,
            umask=0,
        )
        started.append(process)
        return process, process.stderr.readline().removeprefix("Open ").strip()

    yield start
    for process in started:
        process.kill()
        process.communicate()


async def accept(browser, address):
    """Submit the form, and return where GitHub sends the browser."""
    form = Form(await (await browser.get(address)).text()).tags
    fields = {form["input"]["name"]: form["input"]["value"]}
    return URL((await browser.post(form["form"]["action"], data=fields, allow_redirects=False)).headers["Location"])


async def register(address):
    async with aiohttp.ClientSession() as browser:
        return (await browser.get(await accept(browser, address), allow_redirects=False)).headers["Location"]


def sourced(path):
    script = 'set -a; . "$1"; exec "$2" -c "import json, os; print(json.dumps(dict(os.environ)))"'
    variables = json.loads(subprocess.check_output(["sh", "-c", script, "sh", path, sys.executable], env={}))
    return {name: value for name, value in variables.items() if name.startswith("GPU_TRIAGE_")}


async def test_the_app_gets_the_least_permissions_and_its_file_passes_check(github, setup, cli, tmp_path):
    github.api_url += "/api/v3"
    commit(github.repo(checkout=tmp_path / "source"), {"main.py": ""})
    process, address = setup("--org", "example", "--name", 'A "quoted" <name>')

    assert await register(address) == f"{github.url}/apps/gpu-triage/installations/new"

    said, file = process.communicate(timeout=120)[1], tmp_path / "gpu-triage.env"
    assert (process.returncode, file.stat().st_mode & 0o777) == (0, 0o600)
    assert github.requests[0].path == "/organizations/example/settings/apps/new"
    assert (github.manifest["name"], github.manifest["public"]) == ('A "quoted" <name>', False)
    assert github.permissions == dict.fromkeys(["metadata", "contents", "pull_requests"], "read") | dict.fromkeys(
        ["issues", "discussions"], "write"
    )
    assert github.webhook_url == f"{github.storage_url}/webhook"
    variables = sourced(file)
    assert variables == dict(line.split("=", 1) for line in file.read_text().splitlines())  # as Docker reads it
    assert variables["GPU_TRIAGE_GITHUB_API_URL"] == github.api_url
    assert variables["GPU_TRIAGE_WEBHOOK_SECRET"] not in said
    assert variables["GPU_TRIAGE_PRIVATE_KEY"] not in said
    assert {line.split()[0] for line in cli("check", env=variables).stdout.splitlines()} == {"ok"}


async def test_probes_add_actions_and_a_missing_webhook_secret_is_made(github, setup, tmp_path):
    github.webhook_secret = None
    process, address = setup("--probes", "--env-file", "app.env")
    await register(address)
    assert process.wait(120) == 0
    assert (github.permissions["actions"], "workflow_run" in github.events) == ("write", True)
    assert sourced(tmp_path / "app.env")["GPU_TRIAGE_WEBHOOK_SECRET"] == github.webhook_secret


async def test_a_wrong_state_is_refused_and_a_failed_exchange_can_be_repeated(github, setup):
    process, address = setup()
    async with aiohttp.ClientSession() as browser:
        back = await accept(browser, address)
        assert (await browser.get(back.with_path("/"))).status == 404
        assert (await browser.get(back.update_query(state="ö"))).status == 400
        github.fail(503, rate=1)
        assert "Reload this page" in await (await browser.get(back)).text()
        github.faults.clear()
        assert (await browser.get(back, allow_redirects=False)).status == 303
    assert process.wait(120) == 0


def test_giving_up_leaves_no_file(setup, tmp_path):
    # Tests run in the background ignore Ctrl-C, and so would the command.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process, _ = setup()
    signal.signal(signal.SIGINT, before)
    process.send_signal(signal.SIGINT)
    assert process.wait(120) != 0
    assert list(tmp_path.glob("*.env")) == []


def test_mistakes_are_named_before_anything_is_registered(github, cli, tmp_path):
    taken = tmp_path / "taken.env"
    taken.write_text("GPU_TRIAGE_APP_ID=1\n")
    for words, message in [
        ([github.url, "--env-file", taken], "taken.env exists"),
        ([github.url, "--env-file", tmp_path / "missing" / "app.env"], "Cannot write"),
        ([github.url, "--env-file", tmp_path / "app.env", "--port", URL(github.url).port], "Cannot listen on port"),
        (["127.0.0.1:8000", "--env-file", tmp_path / "app.env"], "is not an address like"),
    ]:
        assert message in cli("setup", "--no-browser", *words, env=github.env(), ok=False).stderr
    assert (taken.read_text(), github.requests) == ("GPU_TRIAGE_APP_ID=1\n", [])
