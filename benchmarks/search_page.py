"""A search page over HTTP on loopback, against the bare searches, of fixes and of cases, that it makes.

.venv/bin/python -m benchmarks.search_page [--threads N] [--queries N] [THREAD_FILE...]

Each query is new to the page, and is timed both ways, taking turns at going first. The page's time includes the
client's. A small index is the hard case, since the search grows with the index and the rest of the page does not.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from benchmarks.corpus import sample
from bot.server.jobs import Jobs
from bot.server.web import site
from bot.server.web.site.pages.search import PAGE_SIZE
from bot.settings import Settings
from bot.state.journal import Journal
from bot.state.opening import open_index
from indexer.cases import Query
from indexer.index import Index
from indexer.threads import Thread
from knowledge import read_report

WARM_UPS = 5


async def measure(
    client: TestClient, index: Index, texts: Sequence[str], field: str
) -> tuple[list[float], list[float]]:
    async def bare(text: str) -> None:
        words = {"title": text} if field == "q" else {"body": text}
        report = read_report(words.get("title", ""), words.get("body", ""))
        index.known_fixes().search(report)
        index.search(Query(**words, related_only=True, limit=PAGE_SIZE), report=report)

    async def page(text: str) -> None:
        request = client.get("/", params={"q": text}) if field == "q" else client.post("/", data={"q": text})
        async with request as response:
            response.raise_for_status()
            await response.read()

    times: dict[object, list[float]] = {bare: [], page: []}
    for turn, text in enumerate(texts):
        for way in (bare, page) if turn % 2 else (page, bare):
            start = time.perf_counter()
            await way(text)
            times[way].append(1000 * (time.perf_counter() - start))
    return times[bare][WARM_UPS:], times[page][WARM_UPS:]


async def compare(settings: Settings, index: Index, queries: Sequence[Thread]) -> None:
    app = web.Application()
    site.setup(app, index=index, journal=Journal(index.engine), jobs=Jobs(settings), probes=None, settings=settings)
    kinds = {
        "words": ("q", [t.title for t in queries]),
        "whole log": ("log", [f"{t.title}\n{t.body[:30_000]}" for t in queries]),
    }
    async with TestClient(TestServer(app)) as client:
        for name, (field, texts) in kinds.items():
            bare, page = await measure(client, index, texts, field)
            for label, place in (("median", 9), ("p95", 18)):
                theirs, ours = (statistics.quantiles(times, n=20)[place] for times in (bare, page))
                print(f"{name:9} {label:6}  bare {theirs:6.1f} ms  page {ours:6.1f} ms  ratio {ours / theirs:.2f}")
    print("target: a ratio of at most 1.5")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="thread files; without any, threads are generated")
    parser.add_argument("--threads", type=int, default=200)
    parser.add_argument("--queries", type=int, default=60)
    args = parser.parse_args()
    threads = sample(args.files, args.threads + args.queries + WARM_UPS)
    queries, indexed = threads[: args.queries + WARM_UPS], threads[args.queries + WARM_UPS :]
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data=Path(folder), database_url=None, site_rate_limit=0)
        index = open_index(settings)
        index.add(indexed)
        print(f"{len(indexed)} threads, {len(queries) - WARM_UPS} queries of each kind")
        asyncio.run(compare(settings, index, queries))


if __name__ == "__main__":
    main()
