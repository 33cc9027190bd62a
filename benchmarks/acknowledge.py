"""Time to acknowledge a burst of deliveries, while a backfill is indexing and the deliveries' own jobs run.

The server is the real process, on SQLite, against the tests' fake GitHub. The baseline is the same burst of an event
that the server checks and parses but stores no job for.
"""

import argparse
import asyncio
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import aiohttp

from bot.settings import Settings
from bot.state.opening import open_index
from indexer.cases import Scope
from tests.bot.server.reports import BODY, TITLE
from tests.fake_github.fake import FakeGitHub
from tests.server import Server

DEADLINE = 10  # GitHub's, in seconds
HISTORY = 5000  # threads to backfill: more than are indexed before the bursts end


async def _send(url, requests, at_once):
    waiting, seconds = iter(requests), []

    async def sender(session):
        for body, headers in waiting:
            start = time.perf_counter()
            async with session.post(url, data=body, headers=headers) as response:
                assert response.status == 202, await response.text()
            seconds.append(time.perf_counter() - start)

    # GitHub opens a connection for each delivery.
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, force_close=True)) as session:
        await asyncio.gather(*(sender(session) for _ in range(at_once)))
    return seconds


def burst(url, requests, at_once):
    """Runs in a process of its own, so that the fake GitHub's work is not timed as the server's."""
    start = time.perf_counter()
    seconds = asyncio.run(_send(url, requests, at_once))
    percentiles = statistics.quantiles(seconds, n=100)
    return percentiles[49], percentiles[98], len(seconds) / (time.perf_counter() - start)


def measure(github, running, deliveries):
    url = github.webhook_url = f"{running.url}/webhook"
    running.wait_ready()
    running.wait_idle()
    live = github.repo("example/live")
    events = [github.event("issues", "opened", live.issue(f"{TITLE} ({n})", BODY)) for n in range(deliveries)]

    history = github.repo("example/history")
    for number in range(HISTORY):
        issue = history.issue(f"Report {number}", f"Step {number} failed.\n\n{BODY * 4}")
        issue.edit(at=issue.created_at.replace(year=2020, minute=number // 60 % 60, second=number % 60))
    github.deliver(github.event("installation", "created", history))
    store, scope = open_index(Settings(data=running.data)).store, Scope(repositories=frozenset({history.name}))
    running.wait_for(lambda: store.count(scope), "the backfill's first threads")

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as senders:
        for at_once in (16, 64):
            results = {}
            for name in ("issues", "star"):
                renamed = [{"X-GitHub-Event": name, "X-GitHub-Delivery": f"{at_once}-{each.guid}"} for each in events]
                requests = [(each.body, each.headers | more) for each, more in zip(events, renamed, strict=True)]
                results[name] = senders.submit(burst, url, requests, at_once).result()
            (median, p99, rate), (_, baseline, _) = results["issues"], results["star"]
            print(
                f"{deliveries} deliveries, {at_once} at once: {rate:.0f}/s, p50 {median * 1000:.0f} ms, "
                f"p99 {p99 * 1000:.0f} ms = {p99 / DEADLINE:.3f} of the deadline (target: under 0.1), "
                f"{p99 / baseline:.1f} times the {baseline * 1000:.0f} ms of storing nothing",
                flush=True,
            )
    assert not running.logged("backfill finished"), "the backfill ended before the bursts did"
    replies = running.metric("gpu_triage_replies_total")
    print(f"By the end, {store.count(scope)} threads were backfilled and {replies:.0f} issues answered.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deliveries", type=int, default=1000)
    deliveries = parser.parse_args().deliveries
    with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder)).running() as github:
        running = Server(Path(folder, "data"), github.env(app=True), mode="auto", hourly_cap=deliveries)
        running.start()
        try:
            measure(github, running, deliveries)
        finally:
            running.kill()


if __name__ == "__main__":
    main()
