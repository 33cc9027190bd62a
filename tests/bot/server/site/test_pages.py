import json
import logging
from urllib.parse import unquote, urldefrag, urljoin

import pytest

from bot.probe.source import script_text
from knowledge.catalogue.fixes import Catalogue
from tests.bot.server.site.corpus import ATTACK, NO_KERNEL, REPORT, thread
from tests.bot.server.site.served import Page


def test_every_link_leads_to_an_inert_page_under_a_strict_policy(site):
    """Under a path of a proxy's choosing, which no link may leave. One page stands for each family of many."""
    base, seen, waiting = "https://example.org/kb/", set(), ["https://example.org/kb/"]
    while waiting:
        url = waiting.pop()
        assert url.startswith(base)
        answer = site.get(url.removeprefix(base[:-1]))
        assert answer.status == (401 if url.endswith("maintainers") else 200), url
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'; style-src 'self';")
        if "html" in answer.headers["Content-Type"]:
            answer.page.assert_inert()
            assert len(answer.page.all("h1")) == 1, url
            links = [link["href"] for link in answer.page.all("link")] + answer.page.links()
            inner = {urldefrag(urljoin(url, link)).url for link in links if link and not link.startswith("http")}
            inner = {link for link in inner if "?q=" not in link or url == base}
            new = sorted(inner - seen)[:: 10 if url.endswith("errors") else 1]
            seen |= inner
            waiting += new
    assert {f"{base}fixes/{fix.name}" for fix in Catalogue.builtin().fixes} <= seen


def test_a_case_shows_problem_environment_fix_and_source(site, case_ids):
    page = site.get(f"/cases/{case_ids[1]}").page
    for words in (NO_KERNEL, "GeForce RTX 5090", "Install the cu128 wheel", "example/project#1"):
        assert words in page.text
    assert "https://github.com/example/project/issues/1" in page.links()
    assert page.links("errors/") == ["../errors/cudaErrorNoKernelImageForDevice"]


def test_a_guessed_fix_is_shown_as_a_guess(index, serve):
    advice = "You need to set `OCELOT_WORKERS=1` before you start it, which should fix the crash."
    comment = {"body": advice, "user": {"login": "maintainer"}, "author_association": "OWNER"}
    index.add([thread(1, "The ocelot loader crashes", "It crashes.", state="closed", comments=[comment])])
    site = serve(index)
    (case,) = site.get("/api/cases").json["cases"]
    assert case["resolution"]["guess"]
    for page in (site.get(f"/cases/{case['id']}").page, site.get("/cases").page):
        assert "Possible fix" in page.text and "This is a guess: neither" in page.text
        assert "Solved example" not in page.text


def test_html_in_a_case_is_shown_as_text(site, case_ids):
    page = site.get(f"/cases/{case_ids[3]}").page
    page.assert_inert()
    assert f"Wombat {ATTACK}" in page.text


def test_unendorsed_advice_to_run_something_is_linked_and_not_repeated(site, case_ids):
    for answer in (site.get(f"/cases/{case_ids[5]}"), site.get("/", q="numbat"), site.get("/api/search", q="numbat")):
        assert "issues/5#issuecomment-1" in answer.body
        assert "x.sh" not in answer.body


@pytest.mark.parametrize("name", ["cudaErrorNoKernelImageForDevice", "CUDA_ERROR_NO_BINARY_FOR_GPU", "209"])
def test_an_error_shows_meaning_causes_and_solved_cases_in_any_spelling(site, case_ids, name):
    page = site.get(f"/errors/{name}").page
    assert "no kernel image is available" in page.text
    assert "../fixes/arch-not-built" in page.links()
    assert page.links("cases/") == [f"../cases/{case_ids[1]}"]


def test_a_number_that_libraries_share_lists_them(site):
    links = set(map(unquote, site.get("/errors/13").page.links("errors/")))
    assert {"../errors/Xid 13", "../errors/CUBLAS_STATUS_EXECUTION_FAILED"} <= links


@pytest.mark.parametrize("path", ["/nope", "/cases/nope", "/cases/%00", "/fixes/nope", "/errors/nope", "/static/"])
def test_a_missing_page_offers_a_way_on(site, path):
    answer = site.get(path)
    assert answer.status == 404
    assert "Browse the known fixes" in answer.page.text


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"gpu": "rtx5090", "driver": "570.86", "build": "torch 2.5"}, ["do not work", "sm_120", "+cu128"]),
        ({"gpu": "A100", "driver": "470.57", "build": "torch 2.5"}, ["do not work", "too old for CUDA 12.4"]),
        ({"gpu": "A100", "driver": " 570.86 ", "build": "torch 2.5"}, ["These work together"]),
        ({"gpu": "A100", "build": "torch 2.5"}, ["No conflict so far"]),
        ({"gpu": ATTACK, "driver": "570.86", "build": "torch 2.5"}, ["cannot settle", "not in the tables"]),
        ({"gpu": "A100", "driver": "latest", "build": "torch 2.5"}, ["driver as a number"]),
        ({"gpu": "A100"}, ["Install PyTorch", "pip install torch==", "Needs driver 580"]),
        ({"gpu": "1080ti", "driver": "470"}, ["Install PyTorch 2.7.1 for CUDA 11.8", "drivers 367 to 580"]),
        ({"gpu": "5090", "driver": "535", "build": "torch 2.7", "cuda": "12.8"}, ["do not work", "needs driver 570"]),
        ({"gpu": "5090", "build": "torch 2.7", "cuda": "12.8", "python": "3.8"}, ["do not work", "a newer Python"]),
        ({"gpu": "A100", "driver": "12.4", "build": "torch 2.5"}, ["These work together", "is a CUDA version"]),
        ({"gpu": "RX 7900 XTX", "build": "torch 2.5"}, ["These work together", "whl/rocm"]),
        ({"gpu": "A100", "cuda": "CUDA 12.4"}, ["Install PyTorch 2.6.0 for CUDA 12.4 pip"]),
        ({"gpu": "A100", "cuda": "11.8", "build": "torch 2.4"}, ["Install PyTorch 2.4.1 for CUDA 11.8 pip"]),
        ({"gpu": "A100", "cuda": "CUDA 12.4", "build": "cupy"}, ["for CUDA 12 pip install", "cupy-cuda12x"]),
        ({"gpu": "RX 7900 XTX", "cuda": "ROCm 6.2"}, ["Install PyTorch 2.6.0 for ROCm 6.2 pip"]),
        ({"gpu": "5090", "cuda": "CUDA 12.4"}, ["No PyTorch build for CUDA 12.4 works", " instead pip"]),
        ({"gpu": "5090", "cuda": "ROCm 6.2"}, ["ROCm 6.2 is for AMD GPUs", " instead pip"]),
        ({"gpu": "1080ti with driver 470", "build": "torch", "os": "linux"}, ["Install PyTorch 2.7.1 for CUDA 11.8"]),
        ({"gpu": "1080ti with driver 470", "driver": "570"}, ["for CUDA 12.6 pip"]),
        ({"os": "mac"}, ["macOS has neither CUDA nor ROCm"]),
        ({"gpu": "A100", "os": "amiga"}, ["is not a system"]),
        ({"driver": "550"}, ["not enough to answer"]),
    ],
)
def test_compatibility_says_whether_and_why(site, choice, expected):
    page = site.get("/compatibility", **choice).page
    page.assert_inert()
    assert [words for words in expected if words not in page.text] == []


def test_the_form_shows_what_was_read_from_the_words_beside_the_gpu(site):
    page = site.get("/compatibility", gpu="jax on a 4090, driver 550.54, python 3.12, cuda 12.4, wsl").page
    assert page.chosen()[:4] == ["jax", "CUDA 12.4", "3.12", "wsl"]
    assert [field["value"] for field in page.all("input")] == ["GeForce RTX 4090", "550.54"]
    assert site.get("/api/recommend", gpu="1080ti with driver 470").json["builds"][0]["variant"] == "cu118"


@pytest.mark.parametrize("address", ["/?q=a&solved=maybe", f"/compatibility?gpu={'x' * 300}"], ids=[1, 2])
def test_a_page_shows_no_validators_words(site, address):
    answer = site.get(address)
    assert answer.status == 400 and "because the value of" in answer.page.text
    assert "should" not in answer.page.text


def test_diagnose_shows_the_reply_and_marks_what_it_read(site):
    answer = site.submit("/diagnose", title="It crashes", body=REPORT.replace("\n", "\r\n"))
    assert "Likely cause" in answer.page.text
    assert f'data-read="cudaErrorNoKernelImageForDevice">{NO_KERNEL}</mark>' in answer.body
    assert 'data-read="GPU">GPU: RTX 5090</mark>' in answer.body
    assert "It stops at once.</mark>" not in answer.body
    assert "No known cause" not in answer.page.text


def test_a_long_log_is_folded_around_its_marks_and_loses_no_line(site):
    steps = [f"step {step};" for step in range(100)]
    answer = site.submit("/diagnose", body="\n".join([*steps, NO_KERNEL]))
    marked = Page(answer.body.partition("card marked")[2].partition("</section>")[0])
    assert "more lines" in marked.text
    assert [step for step in steps if step not in marked.text] == []
    assert len(marked.all("mark")) == 1


def test_with_no_diagnosis_a_visitor_is_told_what_to_do_next(site):
    page = site.submit("/diagnose", title="Feature request: a dark logo", body=ATTACK).page
    page.assert_inert()
    assert [words for words in ("shows no GPU failure", "Search for similar") if words not in page.text] == []
    assert "/diagnose" not in page.text and "GitHub" not in page.text


def test_a_report_too_thin_for_a_cause_gets_the_closest_fixes(site):
    page = site.submit("/diagnose", body="I get nothing but NaN in half precision").page
    assert "./fixes/precision-overflow" in page.links()
    assert "The closest known fixes" in page.text and "No known cause" not in page.text


def test_a_bare_answer_is_read_as_the_fact_that_was_asked_and_kept_for_the_next_round(site):
    answer = site.submit("/diagnose", body=NO_KERNEL, **{"earlier-1": "GPU: RTX 5090", "answer-torch": "2.5.1+cu124"})
    assert "Likely cause" in answer.page.text
    assert 'data-read="CUDA, PyTorch">PyTorch: 2.5.1+cu124</mark>' in answer.body
    assert [box["name"] for box in answer.page.all("textarea")][-2:] == ["earlier-1", "earlier-2"]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("status", ["passed", "timeout"])
def test_pasted_probe_output_is_shown_as_its_checks(site, indent, status):
    checks = [
        {"check": "driver", "status": "passed", "version": "570.86", "cuda": "12.8"},
        {"check": "kernel", "status": status},
        {"check": "all-reduce", "status": "skipped", "detail": "one GPU"},
    ]
    output = {"gpu_triage_probe": 1, "system": {"os": "linux", "python": "3.12.3"}, "checks": checks}
    page = site.submit("/diagnose", body=f"```json\n{json.dumps(output, indent=indent)}\n```").page
    assert "driver Passed version 570.86, CUDA 12.8" in page.text
    assert f"kernel {status.capitalize()}" in page.text
    assert ("All the checks that ran have passed" in page.text) == (status == "passed")
    assert "What it read" not in page.text


def test_a_frameworks_own_message_has_a_name_and_a_meaning(site):
    page = site.get("/errors/cuda-library-not-found").page
    assert "A CUDA library was not found" in page.text
    assert "no folder on the search path" in page.text
    assert "./errors/cuda-library-not-found" in site.get("/errors").page.links()


@pytest.mark.parametrize(
    ("path", "there"),
    [("/fixes/", "/fixes"), ("/errors/209/?a=b%20c", "/errors/209?a=b%20c"), ("//example.com/", "/example.com")],
)
def test_a_trailing_slash_is_dropped_without_leaving_the_site(site, path, there):
    answer = site.get(path)
    assert answer.status == 308
    assert not answer.headers["Location"].startswith(("/", "http"))
    assert answer.headers["Location"] == "../" * (path.count("/") - 1) + there[1:]


def test_cases_lists_the_newest(site):
    assert len(site.get("/cases").page.links("cases/")) == 10


def test_a_blank_report_is_asked_for_again(site):
    assert "There was nothing to read" in site.submit("/diagnose", body=" \n").page.text


def test_an_upload_is_refused_rather_than_spooled_to_disk(site):
    assert (
        site.request("POST", "/diagnose", b"--x--", {"Content-Type": "multipart/form-data; boundary=x"}).status == 415
    )


def test_a_fault_is_logged_without_what_was_pasted(site, monkeypatch, caplog):
    def fail(query, **_):
        raise ValueError(query.body)

    monkeypatch.setattr(site.index, "search", fail)
    pasted = "my unreleased model"
    with caplog.at_level(logging.DEBUG):
        answer = site.post("/api/diagnose", body=pasted)
    assert (answer.status, answer.json["error"]["code"]) == (500, "internal-error")
    assert "ValueError in /api/diagnose" in caplog.text
    assert pasted not in caplog.text + answer.body


def test_the_probe_script_is_served_whole(site):
    answer = site.get("/probe.py")
    assert (answer.body, answer.headers["Content-Disposition"]) == (script_text(), 'attachment; filename="probe.py"')


def test_an_empty_index_says_how_to_fill_it(index, serve):
    assert "gpu-triage index OWNER/REPO" in serve(index).get("/").page.text
