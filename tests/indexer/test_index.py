"""The index over time: other processes, kills, damage and changes of model."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import select

from indexer.cases import Changes, Query, Scope
from indexer.features.embedding import DEFAULT_MODEL, load_embedder
from indexer.features.model.exported import Exported
from indexer.index import Index
from indexer.search.cache import Cache
from indexer.storage.database import open_database
from indexer.storage.tables import counter, entries
from knowledge.base import UserError
from tests.indexer.corpus import PROBLEMS, REPOSITORY, everyday, numbers, ref, solved, thread

KILLED_WHILE_WRITING = """
import os, signal, sys
from sqlalchemy import event
from indexer.storage.database import open_database
from indexer.index import Index
from tests.indexer.corpus import thread

index = Index(open_database(sys.argv[1]))
statement, left = sys.argv[2], [int(sys.argv[3])]

@event.listens_for(index.engine, "after_cursor_execute")
def die(_connection, _cursor, sql, *_):
    left[0] -= sql.startswith(statement)
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)

index.add(thread(number) for number in range(1, 141))
"""


def stored_entries(index):
    with index.engine.connect() as connection:
        return connection.execute(select(entries).order_by(entries.c.case_id)).all()


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the real model is given."""
    load_embedder(DEFAULT_MODEL).likeness(0)
    texts, encode = [], Exported.encode
    monkeypatch.setattr(Exported, "encode", lambda model, batch: texts.extend(batch) or encode(model, batch))
    return texts


def test_indexing_twice_writes_and_embeds_nothing(index, embedded):
    steps = []
    assert index.add(everyday(), progress=steps.append) == Changes(added=4)
    with index.engine.connect() as connection:
        before = connection.execute(select(counter)).all()
        assert index.add(everyday(), progress=steps.append) == Changes(unchanged=4)
        assert connection.execute(select(counter)).all() == before
    assert (len(embedded), sum(steps)) == (4, 8)


def test_learning_one_thread_embeds_no_other(index, embedded):
    *earlier, latest = everyday()
    index.save(earlier)
    index.learn(latest)
    index.learn(latest)
    assert len(embedded) == len(stored_entries(index)) == 1
    assert numbers(index, latest.title) == [latest.number]


def test_a_thread_that_was_read_before_a_renaming_is_not_shown_under_the_old_name(index):
    index.store.identify(REPOSITORY, 7)
    index.learn(thread(1), github_id=7)
    index.store.rename_repository(REPOSITORY, "example/renamed")
    index.learn(thread(2), github_id=7)
    assert [case.number for case in index.store.cases(Scope())] == [1]
    index.store.rename_repository(REPOSITORY, "example/renamed")
    index.store.set_private("example/renamed", False)
    assert (index.store.count(Scope()), index.store.github_id("example/renamed")) == (2, 7)


def test_a_stored_thread_is_searched_for_with_its_stored_vector_unless_it_has_changed(index, embedded):
    index.add(everyday())
    asker = everyday()[0]
    query = Query(title=asker.title, body=asker.body, repository=asker.repository)
    expected = index.search(query)
    embedded.clear()
    assert index.search(query, thread=asker) == expected
    assert embedded == []
    index.search(query.model_copy(update={"title": "Another title"}), thread=asker)
    assert len(embedded) == 1


def test_a_new_comment_is_searchable_without_embedding_again(index, embedded):
    index.add([thread(1), thread(2)])
    index.add([solved(2, fix="Upgrade flashinfer.")])
    assert len(embedded) == 2
    assert numbers(index, "flashinfer", solved_only=True) == [2]


def test_vectors_do_not_depend_on_the_order_of_indexing(index, tmp_path):
    topics = ["docs", "logo", "license", "tests", "wheels", "typing", "website", "release"]
    threads = [
        thread(n, topic, f"Tell us what you think is wrong.\nMend the {topic}.") for n, topic in enumerate(topics)
    ]
    index.add(threads)
    other = Index(open_database(f"sqlite:///{tmp_path}/other"))
    for each in reversed(threads):
        other.add([each])
    for one, two in zip(stored_entries(index), stored_entries(other), strict=True):
        assert one.terms == two.terms
        assert np.frombuffer(one.vector, "<f4") @ np.frombuffer(two.vector, "<f4") > 0.999


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.extended)])
def test_a_running_reader_sees_every_change_by_another_writer(database, request, tmp_path):
    url = f"sqlite:///{tmp_path}/db" if database == "sqlite" else request.getfixturevalue("postgres_url")
    reader, writer = Index(open_database(url)), Index(open_database(url))
    writer.add(thread(number) for number in range(10, 60))  # enough that later changes are loaded on their own
    reader.warm()
    writer.add([thread(3)])
    assert numbers(reader, "cublas handle")[0] == 3
    writer.add([thread(10, *PROBLEMS[1])])
    found = numbers(reader, "all-reduce hangs", limit=100)
    assert (found[0], len(found)) == (10, 51)
    writer.store.remove(ref(10))
    assert len(numbers(reader, "all-reduce hangs", limit=50)) == 50
    writer.store.rename_repository(REPOSITORY, "example/renamed")
    assert numbers(reader, "cublas handle", scope=Scope(repositories={"example/renamed"}))[0] == 3
    writer.store.set_private("example/renamed", True)
    assert numbers(reader, "cublas handle") == []


def test_a_removal_does_not_reload_the_other_cases(index):
    index.add(thread(number, *PROBLEMS[1]) for number in range(1, 61))
    cache, embedder = Cache(index.engine), load_embedder(DEFAULT_MODEL)
    loaded = cache.current(embedder).parts[0].segment
    for number, left in (7, 59), (8, 58):
        index.store.remove(ref(number))
        base, _ = cache.current(embedder).parts
        assert (base.segment, base.live.sum()) == (loaded, left)
    index.add([thread(7)])
    assert [part.live.sum() for part in cache.current(embedder).parts] == [58, 1]


def test_threads_may_add_and_search_at_once(index):
    def add_and_find(number):
        index.add([thread(number)])
        return numbers(index, PROBLEMS[number][0])[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, PROBLEMS)) == list(PROBLEMS)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("statement", "count", "committed"), [("INSERT INTO case_contents", 120, 100), ("INSERT INTO case_entries", 2, 140)]
)
def test_a_kill_loses_nothing_committed_and_a_rerun_finishes(index, statement, count, committed):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, str(index.engine.url), statement, str(count)])
    assert killed.returncode == -signal.SIGKILL
    assert index.store.count(Scope()) == committed
    assert index.add(thread(number) for number in range(1, 141)) == Changes(added=140 - committed, unchanged=committed)
    assert sorted(numbers(index, "report", limit=200)) == list(range(1, 141))


@pytest.mark.parametrize("damage", [{"vector": b"cut short"}, {"terms": b"\xff" * 7}, {"checksum": 0}])
def test_damaged_entries_are_rebuilt_from_the_threads(index, damage, caplog):
    index.add(everyday())
    with index.engine.begin() as connection:
        connection.execute(entries.update().values(damage))
    assert numbers(Index(index.engine), "cublas handle")[0] == 3
    assert numbers(Index(index.engine), "hangs")[0] == 1
    assert caplog.text.count("Rebuilding 4 damaged search entries") == 1


@pytest.mark.extended
def test_another_models_vectors_are_never_used_and_are_replaced(index, small_model, exports, caplog):
    index.add(everyday())
    changed = Index(index.engine, model=small_model)
    [match] = changed.search(Query(body="cublas handle", related_only=True))
    assert (match.case.number, "similar description" in match.reasons) == (3, False)
    assert "4 cases have another model's vectors" in caplog.text
    changed.refresh()
    assert {entry.model for entry in stored_entries(index)} == {load_embedder(small_model).fingerprint}
    assert "similar description" in changed.search(Query(title=PROBLEMS[3][0], body=PROBLEMS[3][1]))[0].reasons


def test_the_model_is_not_needed_while_nothing_is_in_scope(index, tmp_path):
    without = Index(index.engine, model=str(tmp_path / "missing"))
    without.save([thread(1, private=True)])
    assert numbers(without, "hangs") == []
    with pytest.raises(UserError, match="missing is not a folder with a sentence-transformers model"):
        without.refresh()


@pytest.mark.extended
def test_with_no_network_a_cached_model_loads_and_a_missing_one_says_what_to_do():
    load_embedder(DEFAULT_MODEL)
    script = (
        "from indexer.features.embedding import *\n"
        "print(load_embedder(DEFAULT_MODEL).dimensions, flush=True)\n"
        "import os\n"
        "os.environ['HF_HUB_OFFLINE'] = '1'\n"
        "load_embedder('example/not-cached')"
    )
    with socket.create_server(("127.0.0.1", 0)) as hub:
        env = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, timeout=600)
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody called
            hub.accept()
    assert done.stdout == "384\n"
    assert "example/not-cached is not cached" in done.stderr
    assert "set GPU_TRIAGE_MODEL to a folder" in done.stderr
