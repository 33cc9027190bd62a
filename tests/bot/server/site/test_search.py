import pytest

from tests.bot.server.site.corpus import ATTACK, NO_KERNEL, REPORT, thread

LOG = "".join(f"step {step}: loss 0.{step}\n" for step in range(2000)) + REPORT


def numbers(answer, case_ids):
    by_id = {case_id: number for number, case_id in case_ids.items()}
    return [by_id[link.rpartition("/")[2]] for link in answer.page.links("cases/")]


def test_a_result_shows_its_fix_and_why_it_matched(site, case_ids):
    answer = site.get("/", q="no kernel image is available")
    assert numbers(answer, case_ids)[0] == 1
    assert "./fixes/arch-not-built" in answer.page.links()
    for words in ("Install the cu128 wheel", "Fix by maintainer", "Why it matched:"):
        assert words in answer.page.text


@pytest.mark.parametrize("typed", ["801", " error 801 ", "CUDA error: 801", "cudaerrornotsupported"])
def test_a_number_or_code_is_explained_and_finds_reports_that_print_only_the_message(site, case_ids, typed):
    answer = site.get("/", q=typed)
    assert answer.page.links("errors/cuda") == ["./errors/cudaErrorNotSupported"]
    assert bool(answer.page.links("errors/hip")) == ("cuda" not in typed.lower())
    assert numbers(answer, case_ids)[0] == 4
    assert answer.page.links("fixes/")[0] == "./fixes/feature-unsupported"


@pytest.mark.parametrize(("typed", "found"), [("#2", [2]), ("example/other#2", [2]), ("example/project#2", [])])
def test_a_thread_is_found_by_its_number(site, case_ids, typed, found):
    assert numbers(site.get("/", q=typed), case_ids) == found


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"repository": "example/other"}, [2]),
        ({"gpu": "GeForce RTX 5090"}, [1]),
        ({"cuda": "11.8"}, [2]),
        ({"framework": "tensorflow"}, [2]),
        ({"framework": "torch", "solved": "1"}, [1]),
        ({"framework": "tensorflow", "solved": "1"}, []),
    ],
)
@pytest.mark.parametrize("words", ["", "CUDA error cublas kernel"])
def test_filters_work_with_and_without_words(site, case_ids, filters, found, words):
    answer = site.get("/", q=words, **filters)
    assert numbers(answer, case_ids) == found
    selected = [option.get("value") for option in answer.page.all("option") if "selected" in option]
    assert selected == [value for name, value in filters.items() if name != "solved"]
    assert ("Search without them" in answer.page.text) == (not found)


@pytest.mark.parametrize("filters", [{}, {"gpu": "Tesla T4"}, {"repository": "no/such", "solved": "1"}], ids=str)
def test_known_fixes_lead_whatever_the_filters(site, filters):
    links = site.get("/", q="CUDA out of memory", **filters).page.links()
    assert next(link for link in links if "/fixes/" in link or "/cases/" in link) == "./fixes/out-of-memory"
    assert site.get("/api/search", q="CUDA out of memory", **filters).json["fixes"][0]["id"] == "out-of-memory"


def test_an_error_inside_a_sentence_is_explained(site):
    page = site.get("/", q="Error 801: operation not supported").page
    assert page.links("errors/")[0] == "./errors/cudaErrorNotSupported"
    assert site.get("/", q="HIP error 801").page.links("errors/") == ["./errors/hipErrorNotSupported"]
    assert site.get("/", q="error 401: unauthorized").page.links("errors/") == []
    assert "No case is close" not in page.text
    assert "./fixes/feature-unsupported" in page.links() and page.links("fixes/amd-") == []


def test_a_cuda_version_is_one_filter_however_it_is_written(index, serve):
    index.add([thread(1, "It fails", "CUDA 10"), thread(2, "It fails too", "CUDA 10.0.130")])
    site = serve(index)
    assert [option["value"] for option in site.get("/").page.all("option") if "10" in option["value"]] == ["10.0"]
    assert [len(site.get("/", cuda=cuda).page.links("cases/")) for cuda in ("10", "10.0")] == [2, 2]


def test_a_row_names_the_gpu_and_cuda_that_were_filtered_for(index, serve):
    index.add([thread(1, "It fails on both", "GPU 0: GeForce GTX 1060\nGPU 1: Tesla V100\nCUDA 9.2\nCUDA 10.1")])
    for gpu, cuda in [("GTX 1060", "9.2"), ("V100", "10.1")]:
        row = serve(index).get("/", gpu=gpu, cuda=cuda).page.text.partition("Results")[2]
        assert f"{gpu} CUDA {cuda}" in row


def test_pages_follow_each_other_without_gap_or_repeat(site, case_ids):
    first = site.get("/", q="quokka", repository="example/project")
    (onwards,) = first.page.links("page=")
    assert onwards == "./?q=quokka&repository=example%2Fproject&page=2"
    second = site.get(onwards[1:])
    assert len(numbers(first, case_ids)) == 10
    assert sorted(numbers(first, case_ids) + numbers(second, case_ids)[:2]) == list(range(10, 22))
    assert "No more results" in site.get("/", q="quokka", page=50).page.text


def test_a_few_words_become_an_address_to_share(site):
    answer = site.submit("/", q=" a&b\r\n", gpu="", solved="1")
    assert (answer.status, answer.headers["Location"]) == (303, "./?q=a%26b&solved=1")


@pytest.mark.parametrize("log", [LOG, LOG.replace("\n", " "), REPORT], ids=["long", "one line", "short"])
def test_a_log_is_searched_keeps_its_lines_and_stays_out_of_addresses(site, case_ids, log):
    answer = site.submit("/", q=log)
    assert answer.page.box("q") == log.strip()
    assert answer.page.links("fixes/")[0] == "./fixes/arch-not-built"
    assert numbers(answer, case_ids)[0] == 1
    assert answer.page.links("?q=") == ["./?q=cudaErrorNoKernelImageForDevice"]
    assert answer.headers["Cache-Control"] == "private, no-cache"


@pytest.mark.parametrize(
    "typed", ['"', "a AND (b OR", "title:*", "NEAR(a b)", "'; DROP TABLE cases;--", "%_\\", "\0", ATTACK]
)
def test_search_syntax_is_plain_text(site, typed):
    answer = site.get("/", q=typed, gpu=typed.strip("\0"))
    assert answer.status == 200
    assert answer.page.box("q") == typed
    answer.page.assert_inert()
    assert site.get("/api/search", q=typed).status == 200


def test_an_operator_excludes_nothing(site, case_ids):
    assert numbers(site.get("/", q=f"NOT -{NO_KERNEL}"), case_ids)[0] == 1


def test_gibberish_gets_advice(site):
    assert "Try the exact error line" in site.get("/", q="zzqxv wwkjh").page.text


@pytest.mark.parametrize("page", ["0", "two", "999999999999999999999"])
def test_a_bad_page_number_is_named(site, page):
    answer = site.get("/", q="a", page=page)
    assert answer.status == 400
    assert "Pages are numbered 1, 2, 3" in answer.page.text


@pytest.mark.parametrize(
    ("typed", "leading"),
    [
        ("training crashes after laptop wakes from sleep", {"driver-after-suspend"}),
        ("torch.cuda.is_available() returns False", {"cpu-only-build", "driver-not-loaded", "driver-too-old"}),
        (r"Torch not compiled with CUDA enabled in C:\Users\me\venv\Lib\site-packages\torch", {"cpu-only-build"}),
        ("pip gave me the cpu version of pytorch", {"cpu-only-build"}),
        ("pip gave me the cpu version of pytorch for my Radeon", {"amd-cpu-only-build"}),
    ],
)
def test_everyday_words_lead_to_the_fix_for_their_platform(site, typed, leading):
    found = [fix["id"] for fix in site.get("/api/search", q=typed).json["fixes"]]
    assert set(found[: len(leading)]) == leading


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("which pytorch for 5090", "Install PyTorch"),
        ("just bought an rtx 5080 and nothing works", "sm_120"),
        ("what do I install on a 1080ti with driver 470", "Install PyTorch 2.7.1 for CUDA 11.8"),
        ("which jax version for h100", "Install JAX"),
        ("can I run jax on an a100", "Install JAX"),
        ("7900 xtx pytorch", "whl/rocm"),
        ("which tensorflow for rtx 4090 on windows", "WSL"),
        ("what should I install?", "Name them to get the exact command"),
    ],
)
def test_what_to_install_is_answered_by_the_solver(site, typed, expected):
    assert expected in site.get("/", q=typed).page.text.partition("Filters")[2]


@pytest.mark.parametrize(
    "typed",
    [
        "rtx 4090 out of memory",
        "error 3090",
        "install fails with nvcc not found on 3090",
        "rtx 3090 is slow",
        "the quokka run stalls at step 1080",
    ],
)
def test_a_number_or_a_card_beside_another_trouble_gets_no_install_command(site, typed):
    assert site.get("/", q=typed).page.links("compatibility?") == []


def test_a_log_with_no_gpu_failure_is_told_so_and_offered_no_gpu_fix(site):
    log = "I have an RTX 3090.\nModuleNotFoundError: No module named 'yaml'"
    for page in (site.submit("/", q=log).page, site.submit("/diagnose", body=log).page):
        assert "This shows no GPU failure" in page.text
        assert page.links("fixes/") == [] and "nvidia-smi" not in page.text


@pytest.mark.parametrize(
    "words", ["No module named 'yaml' on my RTX 3090", "KeyError 'label' in my loader, on an A100"]
)
def test_words_that_quote_another_kind_of_error_are_told_so_too(site, words):
    for page in (site.get("/", q=words).page, site.submit("/diagnose", body=words).page):
        assert "This shows no GPU failure" in page.text
        assert page.links("fixes/") == [] and "nvidia-smi" not in page.text


@pytest.mark.parametrize("words", ["the model does not fit in my vram", "my program will not use the gpu"])
def test_a_gpu_trouble_in_plain_words_is_not_denied(site, words):
    page = site.submit("/diagnose", body=words).page
    assert "no GPU failure" not in page.text and page.links("fixes/")


def test_distant_cases_are_not_called_the_best_even_under_an_errors_meaning(index, serve):
    index.add([thread(1, "The docs build is not supported on my laptop", "Sphinx says that an operation is slow.")])
    page = serve(index).get("/", q="error 801").page
    assert page.links("errors/") and "best first" not in page.text
    assert "No case is close" in page.text
