"""The whole of indexing, from a file to searchable cases, against stock sentence-transformers' embedding alone.

.venv/bin/python -m benchmarks.indexing [--threads N] [THREAD_FILE...]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

from benchmarks.corpus import raw_text, sample, stock_model
from indexer.cores import mapper_for
from indexer.files import read_threads
from indexer.index import Index
from indexer.storage.database import open_database
from knowledge import read_report


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time, which other programs on the machine disturb less.

    Both include the processes that the work starts.
    """
    clock, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    get_reusable_executor(reuse=True).shutdown()
    return time.perf_counter() - clock, sum(os.times()[:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--threads", type=int, default=384)
    options = parser.parse_args()
    threads = sample(options.files, options.threads)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "threads.jsonl")
        file.write_text("".join(f"{thread.model_dump_json()}\n" for thread in threads), encoding="utf-8")
        index, model = Index(open_database(f"sqlite:///{folder}/cases.sqlite")), stock_model()
        index.warm()  # loading the model is left out on both sides
        read_report(threads[0].title, threads[0].body)  # and so is loading the tables
        model.encode("warm-up")
        ours = timed(lambda: index.add(read_threads(file, print), mapper=mapper_for(len(threads))))
        again = timed(lambda: index.add(read_threads(file, print), mapper=mapper_for(len(threads))))
        stock = timed(lambda: model.encode([raw_text(thread) for thread in threads]))
    print(f"{len(threads)} {'sampled' if options.files else 'generated'} threads")
    for name, (clock, _) in {"stock embedding": stock, "index": ours, "index again": again}.items():
        print(f"{name:16} {len(threads) / clock:7.1f} threads/s")
    print(f"index / stock: {stock[0] / ours[0]:.2f}x by the clock, {stock[1] / ours[1]:.2f}x by CPU time (target 6x)")


if __name__ == "__main__":
    main()
