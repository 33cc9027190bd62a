"""A complete, warm diagnosis over many cases, against a stock query: one embedding and a flat FAISS search.

.venv/bin/python -m benchmarks.search [--cases N] [--queries N] [THREAD_FILE...]

Embedding 100,000 threads takes hours, so a few hundred are indexed and their rows are copied. Each copy gets
noise in its vector and new hashes for a fifth of its keywords, so that the vocabulary grows and no two tie.
Each size is measured in a fresh process, at a tenth of the cases and at all of them.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from sqlalchemy import select

from benchmarks.corpus import raw_text, sample, stock_model
from bot.triage.pipeline import triage
from indexer.features.embedding import DEFAULT_MODEL, load_embedder
from indexer.features.terms import HASH_BITS, WEIGHT_BITS
from indexer.index import Index
from indexer.storage import tables
from indexer.storage.database import open_database
from indexer.storage.entries import checksum
from indexer.threads import Thread

SEEDS = 200


def grow(index: Index, seeds: Sequence[str], copies: range) -> None:
    chance = np.random.default_rng(copies.start)
    with tables.writing(index.engine) as (connection, revision):
        rows = {
            table: connection.execute(select(table).where(table.c[0].in_(seeds))).mappings().all()
            for table in (tables.cases, tables.contents, tables.tags, tables.entries)
        }
        for copy in copies:
            for table, originals in rows.items():
                key = table.c[0].name
                made = [{**row, key: f"{row[key]}-{copy}"} for row in originals]
                for row in made:
                    if table is tables.cases:
                        row.update(name=row["id"], revision=revision)
                    elif table is tables.entries:
                        row.update(_varied(row, chance))
                if made:
                    connection.execute(table.insert(), made)


def _varied(entry: dict[str, Any], chance: np.random.Generator) -> dict[str, Any]:
    vector = np.frombuffer(entry["vector"], "<f4")
    vector = vector + chance.normal(0, 0.01, len(vector))
    terms = np.frombuffer(entry["terms"], "<u4")
    flips = chance.integers(1 << HASH_BITS, size=len(terms)) * (chance.random(len(terms)) < 0.2) << WEIGHT_BITS
    blobs = (vector / np.linalg.norm(vector)).astype("<f4").tobytes(), (terms ^ flips).astype("<u4").tobytes()
    return {"vector": blobs[0], "terms": blobs[1], "checksum": checksum(*blobs)}


def peak_megabytes() -> float:
    status = Path("/proc/self/status")  # on Linux, ru_maxrss starts from the parent's peak
    if sys.platform == "linux":
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def milliseconds(work: Callable[[Thread], object], query: Thread) -> tuple[float, float]:
    clock, cpu = time.perf_counter(), time.process_time()
    work(query)
    return 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - cpu)


def measure(url: str, size: int, queries: Sequence[Thread]) -> tuple[float, float]:
    """Print one size's figures. Returns the CPU seconds and megabytes that building the search index took."""
    index, embedder = Index(open_database(url)), load_embedder(DEFAULT_MODEL)
    embedder.embed([raw_text(queries[0])])
    empty, start = peak_megabytes(), time.process_time()
    index.warm()
    build, added = time.process_time() - start, peak_megabytes() - empty
    for query in queries[:5]:
        triage(query, index=index)
    peak = peak_megabytes()  # before the stock model and its index join this process

    model, flat = stock_model(), faiss.IndexFlatIP(embedder.dimensions)
    flat.add(np.random.default_rng(0).random((size, embedder.dimensions), np.float32))
    sides: list[Callable[[Thread], object]] = [
        lambda query: triage(query, index=index),
        lambda query: flat.search(model.encode([raw_text(query)], normalize_embeddings=True), 10),
    ]
    sides[1](queries[0])
    times = np.array([[milliseconds(side, query) for side in sides] for query in queries[5:]])
    (ours, ours_cpu), (stock, stock_cpu) = np.percentile(times, 95, axis=0)
    print(f"{size:,} cases: built in {build:.1f} CPU s, adding {added:.0f} MB; peak {peak:.0f} MB (target 2,000)")
    print(f"  p95: diagnosis {ours:.0f} ms, stock query {stock:.0f} ms")
    print(f"  diagnosis / stock: {ours / stock:.2f}x by clock, {ours_cpu / stock_cpu:.2f}x by CPU time (target 1.5x)")
    return build, added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--queries", type=int, default=60)
    options = parser.parse_args()
    threads = sample(options.files, SEEDS + 5 + options.queries)
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/cases.sqlite"
        index = Index(open_database(url))
        index.add(threads[:SEEDS])
        seeds, made, costs = [case.id for case in index.store.export()], 1, []
        for size in options.cases // 10, options.cases:
            copies = max(made, size // len(seeds))
            grow(index, seeds, range(made, copies))
            made = copies
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                costs.append(fresh.submit(measure, url, made * len(seeds), threads[SEEDS:]).result())
    build, memory = np.divide(costs[1], np.maximum(costs[0], 1e-3))
    print(f"Ten times the cases: {build:.1f}x the build time, {memory:.1f}x the added memory (target 10x)")


if __name__ == "__main__":
    main()
