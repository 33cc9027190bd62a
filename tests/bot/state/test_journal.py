from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.state.fix_files import FixFile, FixFiles
from bot.state.journal import Entry, Journal
from bot.state.tables import metadata
from bot.state.watchlist import Watchlist
from indexer.storage.database import open_database
from indexer.threads import ThreadRef
from tests.bot.conversation.reports import FIX

NOW = datetime.now(UTC)
HOUR, WEEK = timedelta(hours=1), timedelta(weeks=1)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.extended)])
def journal(request, tmp_path):
    sqlite = request.param == "sqlite"
    engine = open_database(f"sqlite:///{tmp_path}/state.sqlite" if sqlite else request.getfixturevalue("postgres_url"))
    yield Journal(engine)
    engine.dispose()


def entry(**fields):
    return Entry(**{"at": NOW, "repository": "Example/Project", "number": 1, "action": "posted", **fields})


def test_migrations_build_the_tables_that_the_code_uses(journal):
    with journal.engine.connect() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), metadata)
    assert [difference for difference in differences if difference[0] not in ("remove_table", "remove_index")] == []


def test_entries_come_back_newest_first_and_filtered(journal):
    old = entry(at=(NOW - HOUR).astimezone(timezone(timedelta(hours=9))), reply="Try this.")
    quiet, other = entry(number=2, action="silent", reason="closed"), entry(repository="example/other")
    for each in (quiet, old, other):
        journal.record(each)
    assert journal.entries() == [other, quiet, old]
    assert journal.entries(repository="example/PROJECT", actions=["posted"]) == [old]
    assert journal.entries(number=2) == journal.entries(limit=1, offset=1) == [quiet]


def test_a_title_is_stored_without_secrets_or_nul(journal):
    journal.record(entry(title="fails\0 with ghp_" + "a1B2" * 9))
    [stored] = journal.entries()
    assert stored.title.startswith("fails with ")
    assert "a1B2" not in stored.title


def test_only_new_unasked_comments_count_towards_the_cap(journal):
    for action in ("posted", "follow-up", "edited", "dry-run", "silent"):
        journal.record(entry(action=action, automatic=True))
    journal.record(entry(automatic=False))
    journal.record(entry(automatic=True, at=NOW - 2 * HOUR))
    assert journal.automatic_replies_since("example/project", NOW - HOUR) == 2


def test_first_seen_restarts_when_the_value_changes(journal):
    first = journal.first_seen("example/project", "mode", "auto")
    assert journal.first_seen("Example/Project", "mode", "auto") == first
    journal.first_seen("example/project", "mode", "dry-run")
    assert journal.first_seen("example/project", "mode", "auto") > first


def test_a_rename_keeps_entries_and_the_earlier_observation(journal):
    journal.record(entry())
    first = journal.first_seen("example/project", "mode", "auto")
    journal.first_seen("example/new", "mode", "auto")
    journal.rename_repository("example/project", "example/new")
    assert [each.repository for each in journal.entries(repository="example/new")] == ["example/new"]
    assert journal.first_seen("example/new", "mode", "auto") == first


def test_removal_spares_the_rest(journal):
    for each in (entry(), entry(number=2), entry(repository="example/other")):
        journal.record(each)
    journal.remove_thread(ThreadRef(repository="example/project", number=1))
    journal.remove_repository("EXAMPLE/other")
    assert journal.entries() == [entry(number=2)]


def test_only_old_silences_without_a_cause_are_pruned(journal):
    kept = [entry(action="silent"), entry(action="silent", cause="a", at=NOW - WEEK), entry(at=NOW - 2 * WEEK)]
    for each in (*kept, entry(action="silent", at=NOW - WEEK)):
        journal.record(each)
    journal.prune_silences(NOW - HOUR)
    assert journal.entries() == kept


def test_a_watched_repository_keeps_its_place_through_a_new_installation_and_a_rename(journal):
    watchlist = Watchlist(journal.engine)
    watchlist.watch("example/project", 1, NOW - WEEK)
    watchlist.advance("example/project", NOW - HOUR)
    watchlist.watch("Example/Project", 2, NOW)
    watchlist.watch("example/project", None, NOW)
    watchlist.watch("example/new", 2, NOW)
    watchlist.rename_repository("example/project", "example/new")
    [watched] = watchlist.all()
    assert (watched.repository, watched.installation_id, watched.caught_up_to) == ("example/new", 2, NOW - HOUR)


def test_replicas_that_claim_at_once_get_the_cap_and_no_more(journal):
    def claim(number):
        return Journal(journal.engine).claim_reply(ThreadRef(repository="example/project", number=number), 4)

    journal.record(entry(number=100, automatic=True))
    with ThreadPoolExecutor(8) as pool:
        granted = [number for number, got in enumerate(pool.map(claim, range(16))) if got]
    assert len(granted) == 3
    assert claim(granted[0])  # a second try at the same comment
    journal.record(entry(number=granted[0], automatic=True))
    assert (claim(granted[1]), claim(50)) == (True, False)


def test_fix_files_follow_their_repository_and_only_sound_public_ones_are_shown(journal):
    stored, files = FixFiles(journal.engine), {"sound.toml": FixFile("1", FIX), "broken.toml": FixFile("2", "=")}
    stored.keep("Example/Project", files | {"gone.toml": FixFile("3", FIX)}, private=False)
    stored.keep("example/project", files, private=False)
    stored.keep("example/new", {"sound.toml": FixFile("4", FIX)}, private=False)
    journal.rename_repository("example/project", "example/new")
    assert stored.of("example/new") == files
    assert {name: list(fixes) for name, fixes in stored.fixes().items()} == {"example/new": ["sound"]}
    assert stored.public("Example/New", "sound").title == "Stale fused kernels"
    journal.set_private("example/new", True)
    assert (stored.fixes(), stored.public("example/new", "sound")) == ({}, None)
    journal.remove_repository("example/new")
    assert stored.of("example/new") == {}
