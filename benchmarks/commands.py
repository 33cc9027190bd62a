"""Times every command and route on small and large inputs, here and in a baseline checkout, and prints a table.

.venv/bin/python -m benchmarks.commands THREAD_FILE BASELINE_FOLDER

The file holds real threads of one repository. Each command is a new process, timed by the clock with its bytecode
cached, and the two checkouts take turns. GitHub is the tests' fake, and no package index is asked. The journal is
empty, so the routes of one draft, one answered thread and one project's fix are left out, as are retrying jobs and
signing out. `benchmarks.acknowledge` times deliveries under load. It needs Linux.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from bot.cli import COMMANDS
from indexer.files import read_threads
from indexer.threads import Thread
from tests.examples import ISSUE, ROOT, THREADS
from tests.fake_github.fake import FakeGitHub
from tests.server import Server, signed_headers

REPLAYED = 300  # threads
RUNS = 5  # of a route, and of a command that has a target, apart from `index`; the median counts
SECRET = "a token that opens nothing"
WORDS = "CUDA error: out of memory"
FIX = """title = "The model file cannot be loaded"
summary = "the model file is damaged"
symptoms = [{ says = ["{failed|unable} to load model", "error loading model"], weight = 8 }]
steps = [{ text = "Download the model again." }]
examples = [{ report = "Crash\\nerror: failed to load model" }]
"""
FORM, JSON = {"Content-Type": "application/x-www-form-urlencoded"}, {"Content-Type": "application/json"}


class Failed(Exception):
    """An error here, and in the baseline a command, a route or a field that it lacks."""


class Checkout:
    def __init__(self, root: Path, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.env = {name: "" for name in os.environ if name.startswith("GPU_TRIAGE_")}
        self.env |= {"PYTHONPATH": str(root), "PYTHONSAFEPATH": "1", "PYTHONDONTWRITEBYTECODE": ""}
        self.env |= {"GPU_TRIAGE_PACKAGE_INDEX": "off"} if (root / "bot/packages").exists() else {}
        subprocess.run([sys.executable, "-m", "compileall", "-q", "bot", "indexer", "knowledge"], cwd=root, check=True)
        self.run("none", ["prepare"], {})

    def run(self, data: str, words: Sequence[object], env: dict[str, str]) -> None:
        command = [sys.executable, "-m", "bot", "--data", data, *map(str, words)]
        done = subprocess.run(command, env=os.environ | self.env | env, cwd=self.folder, input=b"", capture_output=True)
        if done.returncode:
            raise Failed(f"{words}: {(done.stderr or done.stdout).decode()[-1000:]}")

    def serve(self, servers: ExitStack) -> None:
        env = self.env | {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "")}
        settings = {"maintainer_token": SECRET, "webhook_secret": SECRET, "site_rate_limit": 0}
        self.server, self.session = Server(self.folder / "all", env, forked=False, **settings), {}
        self.server.start()
        servers.callback(self.server.kill)
        self.server.wait_ready()

    def request(self, path: str, body: str | None = None, headers: dict[str, str] | None = None) -> bytes:
        connection = HTTPConnection("127.0.0.1", self.server.port)
        connection.request("GET" if body is None else "POST", path, body, self.session | (headers or {}))
        with connection.getresponse() as response:
            if cookie := response.getheader("Set-Cookie"):
                self.session = {"Cookie": cookie.partition(";")[0]}
            elif response.status >= 300:
                raise Failed(f"{path}: {response.status}")
            return response.read()

    def megabytes(self) -> float:
        pages = Path(f"/proc/{self.server.process.pid}/statm").read_text().split()[1]
        return int(pages) * resource.getpagesize() / 2**20


class Table:
    def __init__(self, baseline: Checkout, ours: Checkout) -> None:
        self.checkouts = baseline, ours
        self.untimed = set(COMMANDS)

    def head(self, what: str, unit: str) -> None:
        print()
        self.row(what, "Input", f"Baseline, {unit}", f"Now, {unit}", "Times faster", "Target")
        print("|---|---|--:|--:|--:|--:|")

    def row(self, *cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    def time(
        self, name: str, given: str, work: Callable[[Checkout], object], runs: int, *, scale: int = 1, target: str = ""
    ) -> tuple[float, float]:
        """The baseline's seconds, which are NaN where it fails, and ours."""

        def seconds(checkout: Checkout) -> float:
            start = time.perf_counter()
            try:
                work(checkout)
            except Failed:
                if checkout is self.checkouts[1]:
                    raise
                return float("nan")
            return time.perf_counter() - start

        before, now = map(median, zip(*(map(seconds, self.checkouts) for _ in range(runs)), strict=True))
        figures = f"{before * scale:.2f}", f"{now * scale:.2f}", f"{before / now:.1f}"
        self.row(f"`{name}`", given, *(figure.replace("nan", "-") for figure in figures), target)
        return before, now

    def command(
        self, name: str, given: str, data: str, *words: object, runs: int = 1, target: str = "", **env: str
    ) -> tuple[float, float]:
        self.untimed.discard(name.split()[0])
        return self.time(name, given, lambda one: one.run(data, [*name.split(), *words], env), runs, target=target)

    def route(self, path: str, given: str = "", *sent: object, shown: str = "") -> None:
        name = f"{'POST' if sent else 'GET'} {shown or path.partition('?')[0]}"
        self.time(name, given, lambda one: one.request(path, *sent), RUNS, scale=1000)


def size(thread: Thread) -> str:
    return f"{len(thread.body) / 1000:.0f} kB"


def time_commands(table: Table, file: Path, threads: list[Thread], folder: Path) -> None:
    longest, fixes = max(threads, key=lambda thread: len(thread.body)), folder / "fixes"
    (long := folder / "long.md").write_text(f"# {longest.title}\n{longest.body}", encoding="utf-8")
    for name, some in {"some": threads[:REPLAYED], "solved": [next(read_threads(THREADS, print))]}.items():
        (folder / f"{name}.jsonl").write_text("".join(f"{one.model_dump_json()}\n" for one in some), encoding="utf-8")
    fixes.mkdir()
    (fixes / "damaged-model.toml").write_text(FIX)
    every, some, command = f"{len(threads)} threads", f"{len(threads[:REPLAYED])} threads", table.command
    table.head("Command", "s")
    command("--help", "", "none", runs=RUNS, target="4")
    command("diagnose", "a short report, no index", "none", ISSUE, runs=RUNS, target="2")
    command("diagnose", f"a report of {size(longest)}, no index", "none", long)
    command("diagnose --json", f"{every}, no index", "none", file, runs=RUNS, target="4")
    command("prepare", "", "none")
    command("index", "the example threads", "few", THREADS)
    command("evaluate", "the example threads", "few")
    indexing = command("index", some, "some", folder / "some.jsonl")
    replay = command("evaluate", some, "some", runs=RUNS)
    ratios = (f"{one / other:.2f}" for one, other in zip(replay, indexing, strict=True))
    table.row("`evaluate` over `index`", f"{some}, as a ratio", *ratios, "", "0.5")
    command("index", every, "all", file)
    command("index", f"{every} again", "all", file)
    command("diagnose", f"a short report, {every} indexed", "all", ISSUE)
    command("diagnose", f"a report of {size(longest)}, {every} indexed", "all", long)
    command("search", f"five words, {every}", "all", WORDS)
    command("export", every, "all")
    command("fixes test", "one fix", "none", fixes)
    command("fixes test --history", f"one fix, {every}", "all", fixes, runs=RUNS, target="8")
    command("fixes new", "one thread", "none", folder / "solved.jsonl")
    command("recommend", "one GPU", "none", "--gpu", "GTX 1080 Ti", "--driver", "470")
    command("probe --script", "", "none")
    command("setup --help", "the command itself waits for a person", "none")
    command("mcp", "start and end", "all")
    command("backup", every, "all", "copy.sqlite")
    command("restore", every, "restored", "copy.sqlite")
    with FakeGitHub(folder).running() as github:
        event = github.event("issues", "opened", github.repo("example/live").issue("A crash", ISSUE.read_text()))
        (folder / "event.json").write_bytes(event.body)
        command("check", "one repository", "none", "example/live", **github.env())
        payload = "--event", "issues", "--payload", folder / "event.json"
        command("action", "a new issue", "action", *payload, **github.env(), GPU_TRIAGE_MODE="review")


def pages(checkout: Checkout) -> Iterator[tuple[str, str]]:
    """Each address that is only read, and its route where that has a variable."""
    case = json.loads(checkout.request("/api/cases"))["cases"][0]["id"]
    site = "/ /cases /fixes /errors /diagnose /probe.py /llms.txt /static/site.css /healthz /readyz /metrics"
    desk = "causes?fix=arch-not-built replies silences drafts feedback feedback/threads corrections.jsonl"
    desk += " crashes crashes/reports?crash=0123456789ab probes jobs"
    for path in (*site.split(), "/api/cases", "/api/fixes", "/api/openapi.json", "/maintainers"):
        yield path, ""
    yield from ((f"/maintainers/{name}", "") for name in desk.split())
    for prefix in "", "/api":
        yield f"{prefix}/cases/{case}", f"{prefix}/cases/ID"
        yield f"{prefix}/fixes/arch-not-built", f"{prefix}/fixes/NAME"
    yield "/errors/cudaErrorMemoryAllocation", "/errors/CODE"


def time_routes(table: Table, threads: list[Thread]) -> None:
    by_size = sorted((one for one in threads if len(one.body) >= 1000), key=lambda thread: len(thread.body))
    table.head("Route", "ms")
    for path in "/", "/api/search":
        table.route(f"{path}?{urlencode({'q': WORDS})}", "five words")
    for path in "/compatibility", "/api/recommend":
        table.route(f"{path}?gpu=RTX+4090", "one GPU")
    for thread in by_size[0], by_size[-1]:
        report, route = {"title": thread.title, "body": thread.body}, table.route
        call = {"name": "diagnose", "arguments": {"report": thread.body}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        route("/", size(thread), urlencode({"q": thread.body}), FORM)
        route("/api/search", size(thread), json.dumps({"q": thread.body}), JSON)
        route("/diagnose", size(thread), urlencode(report), FORM)
        route("/api/diagnose", size(thread), json.dumps(report), JSON)
        route("/mcp", size(thread), json.dumps(message), JSON | {"Accept": "application/json, text/event-stream"})
    table.route("/webhook", "a ping", "{}", signed_headers(SECRET, "ping", b"{}"))
    table.route("/maintainers/sign-in", "", urlencode({"token": SECRET}), FORM)
    for path, shown in pages(table.checkouts[1]):
        table.route(path, shown=shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("baseline", type=Path)
    options = parser.parse_args()
    threads = list(read_threads(options.file, print))
    with tempfile.TemporaryDirectory() as name, ExitStack() as servers:
        folder = Path(name)
        table = Table(Checkout(options.baseline.resolve(), folder / "baseline"), Checkout(ROOT, folder / "ours"))
        time_commands(table, options.file.resolve(), threads, folder)
        table.time("serve", f"until ready, {len(threads)} threads", lambda one: one.serve(servers), 1)
        table.command("jobs", "", "all")
        assert table.untimed == {"serve"}, f"not timed: {table.untimed}"
        idle = [f"{one.megabytes():.0f}" for one in table.checkouts]
        time_routes(table, threads)
        used = [f"{one.megabytes():.0f}" for one in table.checkouts]
        print("\n| Server | Baseline, MB | Now, MB | Target |\n|---|--:|--:|--:|")
        table.row("Idle", *idle, "under 500")
        table.row("After these requests", *used, "")


if __name__ == "__main__":
    main()
