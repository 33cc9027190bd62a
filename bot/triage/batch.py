"""The pipeline over many threads: on every core, or with as many questions to a model at once as it allows."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from bot.triage.gather import Reading, examine, project_name
from bot.triage.options import Options
from bot.triage.pipeline import Triage, triage
from indexer.cases import Query, Scope
from indexer.cores import in_forks, mapper_for, may_fork
from indexer.threads import Thread
from knowledge.text import InputTooLarge

if TYPE_CHECKING:
    from indexer.index import Index

Task = tuple[Thread, Options]
Kept = TypeVar("Kept")


def triage_all(
    tasks: Sequence[Task], index: "Index | None", keep: Callable[[Triage], Kept], *, at_once: int = 1
) -> Iterator[Kept | str]:
    """What `keep` takes of each result, in order. A report that is too large gives a sentence that says so.

    `keep` may run in another process, so it changes nothing, and what it returns can be pickled.
    """

    def finish(task: Task, reading: Reading | str) -> Kept | str:
        if isinstance(reading, str):
            return reading
        return keep(triage(task[0], index=index, options=task[1], reading=reading))

    asks_a_model = any(options.model for _, options in tasks)
    if not asks_a_model and _ready_to_fork(len(tasks), index):
        yield from in_forks(lambda task: finish(task, _examine(_portable(*task))), tasks)
        return
    readings = mapper_for(len(tasks))(_examine, [_portable(*task) for task in tasks])
    if not asks_a_model:
        yield from map(finish, tasks, readings)
        return
    pool = ThreadPoolExecutor(at_once)
    try:
        yield from pool.map(finish, tasks, readings)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _ready_to_fork(reports: int, index: "Index | None") -> bool:
    if index and may_fork(reports):
        if index.store.has_any(Query(scope=Scope(all_private=True))):
            index.warm()  # so that all share one copy; this may load torch, and then none is made
        index.engine.dispose()  # a connection must not be shared
    return may_fork(reports)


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
