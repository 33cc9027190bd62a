"""The pipeline over many threads: reading on every core, and as many questions to a model at once as it allows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.triage.gather import Reading, examine, project_name
from bot.triage.options import Options
from bot.triage.pipeline import Triage, triage
from indexer.cores import mapper_for
from indexer.threads import Thread
from knowledge.text import InputTooLarge

if TYPE_CHECKING:
    from indexer.index import Index

Task = tuple[Thread, Options]


def triage_all(tasks: Sequence[Task], index: "Index | None", *, at_once: int = 1) -> Iterator[Triage | str]:
    """In order. A report that is too large gives a sentence that says so."""

    def finish(task: Task, reading: Reading | str) -> Triage | str:
        return reading if isinstance(reading, str) else triage(task[0], index=index, options=task[1], reading=reading)

    readings = mapper_for(len(tasks))(_examine, [_portable(*task) for task in tasks])
    if not any(options.model for _, options in tasks):
        yield from map(finish, tasks, readings)
        return
    pool = ThreadPoolExecutor(at_once)
    try:
        yield from pool.map(finish, tasks, readings)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _portable(thread: Thread, options: Options) -> tuple[Thread, Options, str | None]:
    """No more than another process needs."""
    text = Thread(title=thread.title, body=thread.body)
    return text, replace(options, project=None, package_index=None, model=None), project_name(thread, options)


def _examine(task: tuple[Thread, Options, str | None]) -> Reading | str:
    thread, options, name = task
    try:
        return examine(thread, options, name=name)
    except InputTooLarge as error:
        return str(error)
