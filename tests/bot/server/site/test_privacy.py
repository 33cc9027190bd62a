import pytest

from tests.bot.server.site.corpus import NO_KERNEL, REPORT, SECRETS, threads


def everything_public(site):
    """No request here holds a secret itself, so none may come back."""
    for path in ("/", "/errors/cudaErrorNoKernelImageForDevice", "/errors/CUFFT_INVALID_PLAN", "/fixes/arch-not-built"):
        yield site.get(path)
    for path in ("/", "/api/search"):
        yield from (site.get(path, q=words) for words in (NO_KERNEL, "CUFFT_INVALID_PLAN", "#7"))
        yield site.get(path, solved=1)
    yield site.get("/api/cases", limit=50)
    yield site.submit("/", q=REPORT)
    yield site.submit("/diagnose", body=REPORT)
    yield site.post("/api/diagnose", body=REPORT)


def test_a_private_case_is_in_no_page_result_or_filter(site, case_ids):
    for answer in everything_public(site):
        assert answer.status == 200
        assert [secret for secret in (*SECRETS, case_ids[7]) if secret in answer.body] == []


def test_it_is_in_no_count(site):
    assert f"and {sum(not thread.private for thread in threads())} cases" in site.get("/").page.text


@pytest.mark.parametrize("asked", [{"repository": "hidden/vault"}, {"gpu": "H200"}, {"q": "hidden/vault#7"}])
def test_asking_for_it_by_name_finds_nothing(site, asked):
    assert site.get("/api/search", **asked).json["results"] == []


@pytest.mark.parametrize("path", ["/cases/", "/api/cases/"])
def test_its_address_looks_like_one_that_never_was(site, case_ids, path):
    private, missing = site.get(path + case_ids[7]), site.get(path + "0" * len(case_ids[7]))
    assert (private.status, private.body) == (404, missing.body)


def test_a_repository_that_turns_private_vanishes_at_once(site, case_ids):
    assert "example/other" in site.get("/", q="cublas").body
    site.index.store.set_private("example/other", True)
    try:
        assert "example/other" not in site.get("/", q="cublas").body
        assert site.get(f"/cases/{case_ids[2]}").status == 404
    finally:
        site.index.store.set_private("example/other", False)


def test_a_fresh_server_holds_the_fixes_listens_on_loopback_and_keeps_nothing_pasted(server):
    running, pasted = server(), "aardvark-weights-v7"
    assert running.url.startswith("http://127.0.0.1:")
    running.wait_ready()
    results = running.get(f"/api/search?q=no+kernel+image+is+available+{pasted}").json()["results"]
    assert "arch-not-built" in [result["id"] for result in results]
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert running.request("POST", "/", f"q={pasted}%0A{pasted}", form).status == 200
    assert running.request("POST", "/diagnose", f"body={pasted}", form).status == 200
    assert running.request("POST", "/api/diagnose", f'{{"body": "{pasted}"}}').status == 200
    assert running.get(f"/?q={pasted * 1000}").status == 400  # too long for an address
    assert running.get("/maintainers").status == 404
    assert pasted not in running.get("/metrics").text
    running.stop()
    assert pasted not in "".join(running.lines)
    assert [path for path in running.data.rglob("*") if path.is_file() and pasted.encode() in path.read_bytes()] == []
