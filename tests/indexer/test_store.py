"""Storing cases, on both databases. None of this needs the model."""

import pytest
from sqlalchemy import select

from indexer.cases import Changes, Facets, Query, Scope
from indexer.index import Index
from indexer.storage import retractions
from indexer.storage.database import open_database
from indexer.storage.tables import metadata
from indexer.threads import Thread
from knowledge.text import MAX_REPORT_CHARS
from tests.indexer.corpus import EVERYTHING, REPOSITORY, case_of, duplicate, everyday, ref, solved, thread

SECRET = "example/secret"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.extended)])
def index(request, tmp_path):
    url = f"sqlite:///{tmp_path}/db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    engine = open_database(url)
    yield Index(engine)
    engine.dispose()


def dump(index):
    with index.engine.connect() as connection:
        return {table.name: connection.execute(select(table)).all() for table in metadata.sorted_tables}


def test_a_case_holds_what_was_read_and_what_fixed_it(index):
    assert index.save(everyday()) == Changes(added=4)
    crash = case_of(index, 2)
    assert (crash.errors, crash.environment["cuda"], crash.resolution) == (
        ("cudaErrorIllegalAddress",),
        ("12.4",),
        None,
    )
    assert "NCCL_P2P_DISABLE=1" in case_of(index, 1).resolution.excerpt
    assert index.store.case(crash.id, Scope()) == crash
    assert list(index.store.threads("Example/Project")) == everyday()


def test_saving_twice_writes_nothing(index):
    index.save(everyday())
    before = dump(index)
    assert index.save(everyday()) == Changes(unchanged=4)
    assert dump(index) == before


def test_an_edit_replaces_the_case_but_an_older_copy_does_not(index):
    index.save([thread(2, updated_at="2025-01-01T00:00:00Z")])
    first = case_of(index, 2)
    edited = thread(2, body="It was my own mistake.", repository="EXAMPLE/project", updated_at="2025-02-01T00:00:00Z")
    assert index.save([edited]) == Changes(updated=1)
    assert index.save([thread(2, updated_at="2025-01-01T00:00:00Z")]) == Changes(unchanged=1)
    assert (case_of(index, 2).id, case_of(index, 2).problem) == (first.id, "It was my own mistake.")
    assert index.store.cases(Scope(), error="cudaErrorIllegalAddress") == []


def test_threads_with_only_a_title_and_body_are_kept_apart(index):
    bare = [Thread(title="Crash", body="at start"), Thread(title="Crash", body="at exit"), Thread(title="A", number=1)]
    sections = [Thread(kind="document", title=title, html_url="FAQ.md") for title in ("Install", "Upgrade")]
    assert index.save([*bare, *sections, bare[0], thread(9, is_pull_request=True)]) == Changes(added=5, unchanged=1)


def test_secrets_are_never_stored(index):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    index.save([solved(1, f"Login with {token}", f"export TOKEN={token}", fix=f"Use `{token}` as the password.")])
    assert token not in repr(dump(index))


@pytest.mark.parametrize("size", [1000, pytest.param(MAX_REPORT_CHARS, marks=pytest.mark.extended)])
def test_odd_and_oversized_text_is_stored(index, size):
    body = "nul \0 half \ud83d\n" + "step done\n" * (size // 9) + "CUDA error: out of memory"
    index.save([thread(5).model_copy(update={"body": body})])
    assert case_of(index, 5).problem.endswith("out of memory")
    assert case_of(index, 5).errors == ("cudaErrorMemoryAllocation",)
    assert index.store.case("\0", Scope()) is None
    assert index.store.cases(Scope(repositories={"\0"}), error="\0", number=10**30, offset=10**30) == []


def test_listing_filters_and_pages(index):
    index.save([solved(1, created_at="2025-01-01"), thread(2, created_at="2025-03-01"), thread(3)])

    def listed(**options):
        return [case.number for case in index.store.cases(Scope(), **options)]

    assert (listed(), listed(limit=1, offset=1), listed(solved_only=True)) == ([2, 1, 3], [1], [1])
    assert listed(error="CUDA_ERROR_ILLEGAL_ADDRESS") == [2]
    assert [match.case.number for match in index.search(Query(framework="tensorflow"))] == [3]


def test_every_facet_value_works_as_a_filter(index):
    index.save(everyday())
    facets = index.store.facets(Scope())
    assert (facets.repositories, facets.cuda) == (((REPOSITORY, 4),), (("11.8", 1), ("12.4", 1)))
    for name, values in {"gpu": facets.gpus, "cuda": facets.cuda, "framework": facets.frameworks}.items():
        assert [len(index.search(Query(**{name: value}))) for value, _ in values] == [1, 1]


def test_private_cases_are_in_no_other_scope(index):
    index.save([thread(2, repository=SECRET, private=True)])
    hidden = case_of(index, 2, SECRET)
    for scope in Scope(), Scope(repositories={SECRET}), Scope(private_of=REPOSITORY):
        assert (index.store.count(scope), index.store.cases(scope), index.store.facets(scope)) == (0, [], Facets())
        assert index.store.case(hidden.id, scope) is None
    assert index.store.cases(Scope(private_of="Example/Secret")) == [hidden]


def test_only_set_private_makes_a_case_public(index):
    index.save([thread(1)])
    assert index.store.count(Scope()) == 1
    index.store.set_private(REPOSITORY, True)
    index.save([thread(1, body="From a file, which does not say that it is private."), thread(2)])
    assert index.store.count(Scope()) == 0
    index.store.set_private(REPOSITORY, False)
    assert index.store.count(Scope()) == 2


def test_a_duplicate_follows_its_original_in_any_order(index):
    index.save([duplicate(7, ref(6)), duplicate(6, ref(1)), duplicate(8, ref(9)), duplicate(9, ref(8))])
    assert case_of(index, 7).resolution is None
    index.save([solved(1)])
    inherited = case_of(index, 7).resolution
    assert (inherited.url, inherited.basis) == (case_of(index, 1).resolution.url, "duplicate")
    assert inherited.comment_index is None
    assert case_of(index, 8).resolution is None
    index.store.remove(ref(1))
    assert index.store.cases(EVERYTHING, solved_only=True) == []


def test_a_private_fix_reaches_no_duplicate_elsewhere(index):
    index.save([solved(1, repository=SECRET), duplicate(5, ref(1, SECRET), repository=SECRET)])
    index.save([duplicate(6, ref(1, SECRET)), duplicate(7, ref(6))])
    assert len(index.store.cases(Scope(), solved_only=True)) == 4
    index.store.set_private(SECRET, True)
    assert index.store.cases(Scope(), solved_only=True) == []
    assert case_of(index, 5, SECRET).resolution.basis == "duplicate"
    index.store.set_private(SECRET, False)
    assert case_of(index, 7).resolution.basis == "duplicate"


def test_marks_survive_indexing_again(index):
    chosen = solved(1).comments[1].html_url
    index.save([solved(1)])
    index.store.mark_solved(ref(1), chosen)
    index.store.attach_verdict(ref(1), "**Confirmed** on the runner.")
    index.save([solved(1, "A new title")])
    case = case_of(index, 1)
    assert (case.resolution.url, case.resolution.basis) == (chosen, "marked")
    assert case.verdict == "**Confirmed** on the runner."


def test_a_forgotten_thread_stays_out_until_it_is_marked_solved(index):
    index.save([solved(1)])
    index.store.forget(ref(1))
    assert index.save([solved(1, "A new title")]) == Changes(unchanged=1)
    assert index.store.count(EVERYTHING) == 0
    index.store.mark_solved(ref(1), solved(1).comments[0].html_url)
    assert index.save([solved(1)]) == Changes(added=1)


def test_renaming_keeps_ids_marks_and_cursors(index):
    new = "example/renamed"
    index.save([*everyday(), thread(4, "Stored after the renaming", repository=new)])
    index.store.forget(ref(3))
    index.store.set_cursor(REPOSITORY, "issues", "page 3")
    old_id = case_of(index, 1).id
    index.store.rename_repository(REPOSITORY, new)
    assert index.store.facets(Scope()).repositories == ((new, 3),)
    assert (case_of(index, 1, new).id, case_of(index, 4, new).title) == (old_id, "Stored after the renaming")
    assert (index.store.cursor(new, "issues"), index.store.cursor(REPOSITORY, "issues")) == ("page 3", None)
    assert index.save([thread(3, repository=new), thread(1)]) == Changes(added=1, unchanged=1)
    assert case_of(index, 1).id != old_id


@pytest.mark.parametrize("hidden", [REPOSITORY, "example/renamed"])
def test_a_renaming_hides_all_that_was_hidden_under_either_name(index, hidden):
    index.save([thread(1), thread(2, repository="example/renamed")])
    index.store.set_private(hidden, True)
    index.store.rename_repository(REPOSITORY, "example/renamed")
    assert (index.store.count(Scope()), index.store.count(EVERYTHING)) == (0, 2)


def test_a_showing_that_was_overtaken_shows_nothing(index):
    index.save([thread(1)])
    index.store.set_private(REPOSITORY, True)
    index.store.set_private(REPOSITORY, False, unless=lambda: index.store.count(EVERYTHING) == 1)
    assert index.store.count(Scope()) == 0


def test_removing_a_repository_leaves_nothing_of_it(index):
    index.save([solved(1, repository=SECRET), thread(2, repository=SECRET), thread(4)])
    index.store.attach_verdict(ref(2, SECRET), "Refuted")
    index.store.set_cursor(SECRET, "issues", "done")
    index.store.remove_repository("Example/Secret")
    with index.engine.begin() as connection:  # as the bot does, once it has struck its quotes of them
        retractions.acknowledge(connection, retractions.waiting(connection, 100))
    assert SECRET not in repr(dump(index))
    assert index.store.count(EVERYTHING) == 1
