import subprocess
import sys

import pytest

from knowledge.catalogue.fixes import Catalogue
from tests.bot.server.site.corpus import NO_KERNEL, REPORT
from tests.bot.server.site.served import PATIENCE


def test_search_gives_the_contracts_keys_by_get_and_by_post(site):
    results = site.get("/api/search", q=NO_KERNEL).json["results"]
    thread = next(result for result in results if result["kind"] == "issue")
    assert (thread["url"], thread["number"]) == ("https://github.com/example/project/issues/1", 1)
    assert thread["title"] == "No kernel image on a new card"
    assert 0 < thread["score"] <= 1
    assert "cu128" in thread["resolution"]["excerpt"]
    assert "/fixes/arch-not-built" in [result["url"] for result in results]
    assert site.post("/api/search", q=NO_KERNEL).json["results"] == results


def test_fixes_and_cases_page_as_one_list(site):
    whole = site.get("/api/search", q=NO_KERNEL, limit=5).json
    assert whole["results"][: len(whole["fixes"])] == whole["fixes"]
    offset, seen = 0, []
    while offset is not None and offset < 5:
        page = site.get("/api/search", q=NO_KERNEL, limit=1, offset=offset).json
        seen, offset = seen + page["results"], page["next_offset"]
    assert seen == whole["results"]


def test_diagnose_gives_the_contracts_json(site):
    answer = site.post("/api/diagnose", title="It crashes", body=REPORT, number=12).json
    assert answer["causes"][0]["id"] == "arch-not-built"
    assert answer["environment"]["gpu"][0]["value"] == "GeForce RTX 5090"
    assert answer["errors"][0]["evidence"] in REPORT
    assert answer["reply"].startswith("**Likely cause")


def test_silence_is_a_null_reply(site):
    assert site.post("/api/diagnose", title="Feature request: a dark logo", body=None).json["reply"] is None


def test_links_in_a_reply_lead_to_pages_here(filled_index, serve):
    site = serve(filled_index, public_url="https://example.org/kb/")
    links = site.submit("/diagnose", title="No kernel image on a new card", body=REPORT).page.links("example.org/kb/")
    assert {link.split("/")[4] for link in links} >= {"fixes", "errors", "cases"}
    assert {site.get(link.removeprefix("https://example.org/kb")).status for link in links} == {200}


def test_cases_page_to_the_end(site, case_ids):
    offset, seen = 0, []
    while offset is not None:
        page = site.get("/api/cases", limit=7, offset=offset).json
        seen += [case["number"] for case in page["cases"]]
        offset = page["next_offset"]
    assert sorted(seen) == sorted(set(case_ids) - {7})


def test_cases_are_filtered_and_read_one_by_one(site, case_ids):
    (found,) = site.get("/api/cases", error="CUDA_ERROR_NO_BINARY_FOR_GPU", solved="true").json["cases"]
    assert found["id"] == case_ids[1]
    assert NO_KERNEL in site.get(f"/api/cases/{found['id']}").json["problem"]


def test_fixes_are_listed_and_read_one_by_one(site):
    fixes = site.get("/api/fixes").json["fixes"]
    assert [fix["id"] for fix in fixes] == [fix.name for fix in Catalogue.builtin().fixes]
    assert site.get(f"/api/fixes/{fixes[0]['id']}").json == fixes[0]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code", "named"),
    [
        ("GET", "/api/search?limit=0", None, 400, "invalid-request", "limit"),
        ("GET", "/api/search?gpu=%00", None, 400, "invalid-request", "gpu"),
        ("POST", "/api/diagnose", b"{", 400, "invalid-request", "JSON"),
        ("POST", "/api/diagnose", b'{"body": "\xff"}', 400, "invalid-request", "JSON"),
        ("POST", "/api/diagnose", b'{"body": "\\ud800"}', 400, "invalid-request", "JSON"),
        ("POST", "/api/diagnose", b"[" * 100_000, 400, "invalid-request", "JSON"),
        ("POST", "/api/diagnose", b'{"body": 3}', 400, "invalid-request", "body"),
        ("POST", "/api/diagnose", b'{"text": "a"}', 400, "invalid-request", "`body`"),
        ("GET", "/api/diagnose", None, 405, "method-not-allowed", "POST"),
        ("GET", "/api/fixes/nope", None, 404, "not-found", "known fix"),
        ("GET", "/api/nope", None, 404, "not-found", "address"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_errors_have_one_shape(site, method, path, body, status, code, named):
    answer = site.request(method, path, body)
    assert answer.status == status
    assert answer.json == {"error": {"code": code, "message": answer.json["error"]["message"]}}
    assert named in answer.json["error"]["message"]


def test_json_saved_with_a_byte_order_mark_is_read(site):
    assert site.request("POST", "/api/diagnose", '{"title": "a"}'.encode("utf-8-sig")).status == 200


def test_the_document_describes_every_api_route(site):
    paths = site.get("/api/openapi.json").json["paths"]
    routes = {(route.method.lower(), route.resource.canonical) for route in site.app.router.routes()}
    served = {(method, path) for method, path in routes if path.startswith("/api/") and method != "head"}
    assert served - {(method, path) for path in paths for method in paths[path]} == {("get", "/api/openapi.json")}


@pytest.mark.extended
def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(site, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--url", site.url, "--checks", checks, "--max-examples", "50", "--seed", "1"]
    options += ["--suppress-health-check", "all", "--request-timeout", "120"]
    done = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/openapi.json", *options],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        timeout=3 * PATIENCE,
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert "Tested: 8" in done.stdout
