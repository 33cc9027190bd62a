"""Spreads work over this machine's cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

MOST_THREADS = 16
MOST_PROCESSES = 8  # each takes about 100 MB, and the one that collects their results keeps up with no more
MANY = 200  # reports, from which other processes repay the seconds that they take to start
MANY_FOR_FORKS = 40  # which start at once, but each compiles the patterns that it meets
_FEW = 10  # items of one call, which are done sooner than they are handed over

Item = TypeVar("Item")
Result = TypeVar("Result")


class Mapper(Protocol):
    def __call__(self, work: Callable[[Item], Result], items: Sequence[Item], /) -> Iterable[Result]: ...


def cores() -> int:
    """OMP_NUM_THREADS limits this as it does torch and FAISS."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(asked)) if asked.isdecimal() else min(usable, MOST_THREADS)


def mapper_for(reports: int) -> Mapper:
    """A `map` for reading so many reports. Reading is pure Python, so only processes can share it."""
    return _in_processes if reports >= MANY and cores() > 1 else map


def _in_processes(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterable[Result]:
    if len(items) <= _FEW:
        return map(work, items)
    from joblib import Parallel, delayed

    # Ctrl-C reaches every process of the terminal, and is the parent's to act on.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    pool = Parallel(min(cores(), MOST_PROCESSES), return_as="generator", idle_worker_timeout=30, **deaf)
    results: Iterable[Result] = pool(map(delayed(work), items))
    return results


def may_fork(reports: int) -> bool:
    """Whether `in_forks` is safe now, and worth it for so many reports.

    A fork inherits the locks of other threads without the threads. Torch has its own, and so do macOS's libraries.
    """
    alone = sys.platform == "linux" and threading.active_count() == 1 and "torch" not in sys.modules
    return alone and reports >= MANY_FOR_FORKS and cores() > 1


def in_forks(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """A `map` in copies of this process. They have all that it has loaded, and only the results are pickled."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    workers = min(cores(), MOST_PROCESSES)
    pool = ProcessPoolExecutor(workers, get_context("fork"), _start_fork, (lambda place: work(items[place]),))
    try:
        yield from pool.map(_work_on, range(len(items)), chunksize=4)
    finally:
        pool.shutdown(cancel_futures=True)


_work: Callable[[int], Any]  # set only in a fork


def _start_fork(work: Callable[[int], Any]) -> None:
    from threadpoolctl import threadpool_limits

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)  # or FAISS would wait for the parent's OpenMP threads
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work_on(place: int) -> Any:
    return _work(place)
