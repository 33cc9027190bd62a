from datetime import UTC, datetime

import pytest

from indexer.cases import Query, Scope
from indexer.index import DEFAULT_CUTOFF, Index
from indexer.search.ranking import SURE
from indexer.storage.database import open_database
from indexer.threads import Thread
from knowledge.catalogue.fixes import Catalogue
from tests.indexer.corpus import PROBLEMS, REPOSITORY, everyday, numbers, solved, thread

SECRET = "example/secret"
LATER = datetime(2025, 1, 1, tzinfo=UTC)
TF32 = "Results differ after upgrading\nEvery matmul now gives slightly different numbers than it did last month."


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    index = Index(open_database(f"sqlite:///{tmp_path_factory.mktemp('filled')}/db"))
    fallen = thread(5, "Card vanishes under load", "NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.")
    index.add([*everyday(), fallen, thread(9, *PROBLEMS[3], repository=SECRET, private=True)])
    return index


def test_a_report_in_other_words_finds_its_case_and_says_why(filled):
    query = Query(
        title="Server dies on a long prompt",
        body="RTX 4090, CUDA 12.4. The attention kernel fails with\ncuLaunchKernel: CUDA_ERROR_ILLEGAL_ADDRESS",
    )
    best, *others = filled.search(query)
    assert best.case.number == 2
    assert best.reasons[0] == "same error: cudaErrorIllegalAddress"
    assert "same GPU: GeForce RTX 4090" in best.reasons
    assert any(reason.startswith("shared words: ") and "attention" in reason for reason in best.reasons)
    assert best.score > 10 * others[0].score
    assert all(match.reasons for match in others)


def test_meaning_alone_finds_a_case(filled):
    assert numbers(filled, "multi-device deadlock during distributed learning")[0] == 1


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("700", 2),
        ("error 700", 2),
        ("CUDA error 700", 2),
        ("cuda_error_illegal_address", 2),
        ("CUBLAS_STATUS_ALLOC_FAILED", 3),
        ("xid 79", 5),
        ("79", 5),
        ("hangs", 1),
        ("NCCL_P2P_DISABLE", 1),  # only a comment has it
        ('"wheels" AND (link* OR \0 \ud83d -page', 4),
    ],
)
def test_words_codes_and_numbers_typed_into_a_search_box(filled, typed, number):
    query = Query().model_copy(update={"body": typed, "related_only": True})
    assert filled.search(query)[0].case.number == number


def test_unrelated_cases_are_left_out_only_on_request(filled):
    assert numbers(filled, "zebra marmalade", related_only=True) == []
    assert len(numbers(filled, "zebra marmalade")) == 5


def test_an_unrelated_report_stays_below_the_cutoff(filled):
    assert max(match.score for match in filled.search(Query(body=TF32))) < DEFAULT_CUTOFF


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"gpu": "rtx 4090"}, {2}),
        ({"cuda": "11.8.0"}, {3}),
        ({"framework": "PyTorch"}, {2}),
        ({"gpu": "T4", "cuda": "12.4"}, set()),
        ({"solved_only": True}, {1}),
        ({"before": 3}, {1, 2}),
        ({"before": 10**400}, {1, 2, 3, 4, 5}),
        ({"exclude_url": f"https://github.com/{REPOSITORY}/issues/3"}, {1, 2, 4, 5}),
        ({"scope": Scope(repositories={SECRET})}, set()),
        ({"scope": Scope(private_of=REPOSITORY)}, {1, 2, 3, 4, 5}),
        ({"scope": Scope(private_of="Example/Secret")}, {1, 2, 3, 4, 5, 9}),
        ({"scope": Scope(repositories={SECRET}, all_private=True)}, {9}),
    ],
)
def test_filters_and_scopes(filled, filters, expected):
    assert set(numbers(filled, "cublas handle", **filters)) == expected


def test_pages_continue_one_another(filled):
    pages = [numbers(filled, "crash", limit=2, offset=offset) for offset in (0, 2, 4, 10**12)]
    assert [number for page in pages for number in page] == numbers(filled, "crash")


def test_the_same_error_in_a_conflicting_environment_ranks_lower(index):
    body = "Every run stops at once.\nCUDA error: no kernel image is available for execution on the device\n"
    set_ups = {1: "GPU: Tesla K80\nCUDA version: 10.2", 2: "", 3: "GPU: GeForce RTX 5080\nCUDA version: 12.6"}
    index.add(thread(number, "No kernel image", body + set_up) for number, set_up in set_ups.items())
    matches = index.search(Query(title="No kernel image", body=body + "GPU: GeForce RTX 5090\nCUDA version: 12.4"))
    assert [match.case.number for match in matches] == [3, 2, 1]
    assert "but another GPU: Tesla K80" in matches[2].reasons


def test_of_two_equal_cases_the_recently_active_one_is_first(index):
    revived = {"created_at": "2023-01-01", "comments": [{"body": "+1", "created_at": "2025-05-30"}]}
    index.add([thread(1, *PROBLEMS[1], **revived), thread(2, *PROBLEMS[1], created_at="2024-01-01")])
    text = "\n".join(PROBLEMS[1])
    assert numbers(index, text, created_at="2025-06-01T00:00:00Z") == [1, 2]
    assert numbers(index, text, created_at="2024-01-05T00:00:00Z") == [2, 1]


def test_an_old_solved_case_of_the_same_problem_passes_the_cutoff(index):
    index.add([solved(1, created_at="2019-01-01", closed_at="2019-01-02"), thread(4)])
    query = Query(
        title="Training hangs with two GPUs",
        body="The first all-reduce never returns and both cards sit at full load.",
        created_at="2025-01-01T00:00:00Z",
    )
    assert index.search(query)[0].score >= DEFAULT_CUTOFF


def test_a_shared_form_does_not_make_reports_alike(index):
    form = "Please describe the problem that you met with our distributed training library in a few sentences.\n" * 2
    topics = ["docs", "logo", "license", "tests", "wheels", "typing", "website", "release"]
    index.add(thread(10 + n, f"Update the {topic}", f"{form}The {topic} is old.") for n, topic in enumerate(topics))
    index.add([thread(1)])
    for repository in REPOSITORY, None:
        matches = index.search(Query(title="Hang", body=f"{form}All-reduce is stuck.", repository=repository))
        assert matches[0].case.number == 1
        assert not any("sentences" in reason for match in matches for reason in match.reasons)


def test_threads_without_a_number_or_address_are_found(index):
    index.add([Thread(title=title, body=body) for title, body in PROBLEMS.values()])
    assert index.search(Query(body="cublas handle"))[0].case.title == PROBLEMS[3][0]


def test_known_fixes_are_found_on_request_and_are_no_threads(index):
    builtin = Catalogue.builtin()
    missing_kernels, other = builtin.get("arch-not-built"), next(f for f in builtin.fixes if "Xid 79" in f.error_codes)
    index.add_fixes(Catalogue((missing_kernels, other)))
    query = Query(body="no kernel image is available", include_fixes=True)
    best = index.search(query)[0].case
    assert (best.kind, best.id) == ("fix", "arch-not-built")
    assert (numbers(index, query.body), index.store.count(Scope()), list(index.store.export())) == ([], 0, [])
    index.add_fixes(Catalogue((other,)))
    assert [match.case.id for match in index.search(query)] == [other.name]


ABORT = "/home/{}/mill/src/attention.cpp:{}: GGML_ASSERT(row_sum[j] > 0) failed"


def test_the_same_crash_comes_first_however_it_is_told(index):
    told = "The server stops as soon as a long prompt arrives"
    index.add([thread(1, "Odd batch sizes", ABORT.format("ann", 61)), thread(2, told, "It just stops."), thread(3)])
    first, second, _ = index.search(Query(title=told, body=f"It just stops.\n{ABORT.format('bo', 1146)}"))
    assert (first.case.number, first.same_crash, first.reasons[0]) == (1, True, "same crash")
    assert (second.case.number, second.same_crash) == (2, False)
    assert first.score >= max(second.score, DEFAULT_CUTOFF)


def test_a_private_case_with_the_same_crash_stays_private(index):
    index.add([thread(9, "Stops", ABORT.format("ann", 61), repository=SECRET, private=True), thread(3)])
    assert numbers(index, ABORT.format("bo", 61)) == [3]


def test_names_and_a_tracker_s_common_words_are_no_reason(index):
    body = "Thanks @zebulon, the project hangs in /home/quentin/run with the tokenizer."
    index.add([thread(1, "Bug: tokenizer", body)])
    (match,) = index.search(Query(title="Bug: stuck", body=body))
    assert match.reasons[-1] == "shared words: hangs, tokenizer"


def test_an_exception_is_sure_only_where_the_reports_are_alike_too(index):
    log = 'Traceback (most recent call last):\n  File "/srv/feed.py", line 9, in pack\n    len(rows)\nTypeError: {}'
    title, told = "Packing an empty shard fails", "The last shard of my dataset has no rows, and packing it stops."
    index.add([thread(1, title, f"{told}\n{log.format('no len() of 3')}", created_at="2021-01-01"), thread(3)])
    other = Query(
        title="Dark theme", body=f"The sidebar of the dashboard overlaps its footer.\n{log.format('no len() of 5')}"
    )
    alike = Query(title=title, body=f"{told}\n{log.format('no len() of 4')}")
    (doubtful, _), (sure, _) = (index.search(each.model_copy(update={"created_at": LATER})) for each in (other, alike))
    assert (doubtful.same_crash, sure.same_crash) == (True, True)
    assert DEFAULT_CUTOFF <= doubtful.score < SURE <= sure.score
