"""What an earlier release stored is redacted and read by today's rules before anything shows it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.settings import Settings
from bot.state.drafts import Drafts
from bot.state.journal import Journal
from bot.state.marker import digest
from bot.state.opening import open_index
from bot.state.scrubbing import STRUCK

SECRET = "ghp_" + "aB3dE5gH7jK9" * 3
LINE = f"export GITHUB_TOKEN={SECRET}"


def plant(settings):
    """As if the rules of the day had missed it, and had read no errors."""
    with closing(sqlite3.connect(settings.database_file)) as old, old:
        old.execute("UPDATE case_contents SET text = ?1, thread = json_set(thread, '$.title', ?1)", [LINE])
        old.execute("UPDATE case_marks SET verdict = ?", [LINE])
        old.execute("UPDATE journal SET title = ?1, reply = ?1", [LINE])
        old.execute("UPDATE drafts SET title = ?1, text = ?1, edited = ?1", [LINE])
        old.execute("UPDATE cases SET errors = '[]'")


@pytest.mark.parametrize("rules", ["of 0.2.0", "of a later version"])
def test_a_secret_that_other_rules_missed_is_gone_after_one_opening(tmp_path, monkeypatch, rules):
    settings = Settings(data=shutil.copytree(Path(__file__).parent / "0.2.0/data", tmp_path / "data"))
    if rules != "of 0.2.0":
        with open_index(settings).engine.begin() as connection:
            connection.exec_driver_sql("UPDATE cases SET recipe = '9.9'")
            connection.exec_driver_sql("UPDATE checkpoints SET name = 'redacted-9' WHERE name LIKE 'redacted-%'")
    plant(settings)

    index = open_index(settings)

    with closing(sqlite3.connect(settings.database_file)) as new:
        assert [line for line in new.iterdump() if SECRET in line] == []
    assert "ncclSystemError" in next(index.store.export()).errors
    assert Journal(index.engine).entries()[0].reply_digest == digest(LINE)
    assert [draft.state for draft in Drafts(index.engine).open()] == ["waiting"]  # it was approved in other words
    monkeypatch.setattr("indexer.storage.rereading.reread", lambda *_: pytest.fail("read again"))
    open_index(settings)


def test_a_quote_of_a_thread_that_was_removed_before_the_upgrade_is_struck(tmp_path):
    settings = Settings(data=shutil.copytree(Path(__file__).parent / "0.2.0/data", tmp_path / "data"))
    quoting = "[Solved before](https://github.com/example/project/issues/{})\n\n> Some words.".format
    with closing(sqlite3.connect(settings.database_file)) as old, old:
        old.execute("UPDATE journal SET reply = ?", [quoting(13)])
        old.execute("UPDATE drafts SET text = ?", [quoting(130)])
    engine = open_index(settings).engine
    assert (Journal(engine).entries()[0].reply, Drafts(engine).open()[0].text) == (STRUCK, quoting(130))
