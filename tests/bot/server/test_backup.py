import asyncio
import stat
from contextlib import closing

import pytest

from bot.server.backup import back_up, restore
from bot.server.jobs.queue import Jobs
from bot.settings import Settings
from bot.state.journal import Entry, Journal
from bot.state.opening import open_index
from indexer.cases import Query, Scope
from indexer.threads import ThreadRef
from knowledge.base import UserError
from tests.examples import example_threads

REF = ThreadRef(repository="example/project", number=163)
ENTRY = Entry(repository="example/project", number=101, action="posted", reply="A reply.")


def contents(settings):
    index = open_index(settings)
    with closing(Jobs(settings)) as jobs:
        return {
            "cases": list(index.store.export()),
            "solved": len(index.store.cases(Scope(), solved_only=True)),
            "found": [match.case.id for match in index.search(Query(title="shared memory in Docker"))],
            "cursor": index.store.cursor("example/project", "issues"),
            "journal": Journal(index.engine).entries(),
            "jobs": asyncio.run(jobs.unfinished()),
        }


@pytest.fixture
def used(tmp_path):
    """The settings of an installation that has something of every kind in it."""
    settings = Settings(data=tmp_path / "data")
    index = open_index(settings)
    index.add(example_threads())
    index.store.attach_verdict(REF, "Inconclusive.")
    index.store.set_cursor("example/project", "issues", "2025-01-01")
    Journal(index.engine).record(ENTRY)
    with closing(Jobs(settings)) as jobs:
        jobs.create_tables()
        asyncio.run(jobs.enqueue_thread(REF, 7, "a-delivery"))
    return settings


def test_the_commands_bring_everything_back(cli, used, tmp_path):
    file, new = tmp_path / "backup.sqlite", tmp_path / "new"
    assert cli("backup", file).stdout == f"Wrote 12 threads to {file}.\n"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert cli("--data", new, "restore", file).stdout == "Restored 12 threads.\n"
    assert contents(Settings(data=new)) == contents(used)
    assert list(contents(used)["jobs"]) == ["a-delivery"]


def test_nothing_is_overwritten(used, tmp_path):
    file = tmp_path / "backup.sqlite"
    back_up(used, file)
    with pytest.raises(UserError, match="already exists"):
        back_up(used, file)
    with pytest.raises(UserError, match="already in use"):
        restore(used, file)


def test_a_file_that_is_no_backup_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database " * 100)
    with pytest.raises(UserError, match="may not be a backup"):
        restore(Settings(data=tmp_path / "new"), tmp_path / "notes.txt")


@pytest.mark.extended
def test_an_installation_moves_to_postgresql_and_back(used, postgres_url, tmp_path):
    postgres, back = Settings(data=tmp_path / "replica", database_url=postgres_url), Settings(data=tmp_path / "back")
    back_up(used, tmp_path / "out.sqlite")
    restore(postgres, tmp_path / "out.sqlite")
    assert contents(postgres) == contents(used)
    Journal(open_index(postgres).engine).record(ENTRY)  # its IDs go on from the restored ones
    back_up(postgres, tmp_path / "back.sqlite")
    restore(back, tmp_path / "back.sqlite")
    assert contents(back) == contents(postgres)
    assert len(contents(back)["journal"]) == 2
