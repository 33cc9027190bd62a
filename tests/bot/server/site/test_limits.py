import asyncio
import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest
from aiohttp.test_utils import make_mocked_request

from bot.server.web.site import limits
from bot.server.web.site.context import SITE
from bot.server.web.site.limits import RateLimit, Workers, visitor
from bot.server.web.site.refusal import Refusal
from bot.settings import load_settings
from knowledge.base import UserError
from tests.bot.server.site.served import FORM, PATIENCE
from tests.server import wait_for


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("203.0.113.9", "198.51.100.1", "203.0.113.9"),
        ("10.0.0.1", "198.51.100.1", "198.51.100.1"),
        ("10.0.0.1", "192.0.2.66, 198.51.100.1, 10.0.0.2", "198.51.100.1"),
        ("::ffff:10.0.0.1", "198.51.100.1", "198.51.100.1"),
        ("10.0.0.1", "nonsense", "10.0.0.1"),
        ("10.0.0.1", "", "10.0.0.1"),
        ("2001:db8::1:2:3:4", "", "2001:db8::/64"),
    ],
)
def test_only_trusted_proxies_can_name_the_visitor(peer, forwarded, expected):
    request = make_mocked_request("GET", "/", headers={"X-Forwarded-For": forwarded}).clone(remote=peer)
    assert visitor(request, [ip_network("10.0.0.0/8")]) == expected


def test_an_allowance_runs_out_and_refills(monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    limit = RateLimit(2)
    limit.spend("a"), limit.spend("a"), limit.spend("b")
    now += 30
    with pytest.raises(Refusal) as refused:
        limit.spend("a")
    assert (refused.value.status, refused.value.headers) == (429, {"Retry-After": "30"})
    now += 30
    limit.spend("a")


def test_a_refused_paste_leaves_the_rest_of_the_allowance():
    limit = RateLimit(3)
    limit.spend("a")
    with pytest.raises(Refusal):
        limit.spend("a", 3)
    limit.spend("a", 2)


async def test_work_that_waited_too_long_is_refused_and_never_runs():
    workers, release, ran = Workers(1, wait_seconds=0.01), threading.Event(), []
    results = await asyncio.gather(
        workers.run(release.wait), workers.run(lambda: ran.append(1)), return_exceptions=True
    )
    release.set()
    workers.close()
    assert [refusal.status for refusal in results] == [503, 503]
    assert ran == []


def test_a_visitor_over_the_rate_is_refused_but_the_webhook_and_others_are_not(index, serve):
    site = serve(index, site_rate_limit=1, trusted_proxies="127.0.0.1")
    first, second = {"X-Forwarded-For": "198.51.100.1"}, {"X-Forwarded-For": "198.51.100.2"}
    assert site.get("/fixes", first).status == 200
    page, api = site.get("/fixes", first), site.get("/api/fixes", first)
    assert (page.status, api.status, api.json["error"]["code"]) == (429, 429, "rate-limited")
    assert "Try again in" in page.page.text
    assert int(api.headers["Retry-After"]) > 0
    assert site.get("/static/site.css", first).status == 200
    assert site.get("/fixes", second).status == 200
    assert site.request("POST", "/webhook", b"{}", first).status == 202


def test_a_long_paste_costs_more_of_the_allowance_but_always_fits_a_fresh_one(index, serve):
    site, padded = serve(index, site_rate_limit=4), b'{"body": "a"}' + b" " * 200_000
    assert [site.request("POST", "/api/diagnose", padded).status for _ in range(2)] == [200, 429]


def test_with_every_thread_taken_visitors_are_turned_away_and_the_webhook_answers(index, serve):
    site, release = serve(index), threading.Event()
    workers = site.app[SITE].workers
    places = site.settings.site_workers + limits.MAX_WAITING
    held = [asyncio.run_coroutine_threadsafe(workers.run(release.wait), site.loop) for _ in range(places)]
    try:
        assert site.get("/api/fixes").json["error"]["code"] == "busy"
        assert site.request("POST", "/webhook", b"{}").status == 202
    finally:
        release.set()
    assert all(future.result(PATIENCE) for future in held)
    assert site.get("/api/fixes").status == 200


def test_the_size_limit_holds_however_the_body_is_sent_and_spares_the_webhook(index, serve):
    site, body = serve(index, site_max_bytes=1000), b"body=" + b"x" * 5000
    for sent, headers in [(body, {}), (iter([body]), {}), (gzip.compress(body), {"Content-Encoding": "gzip"})]:
        answer = site.request("POST", "/diagnose", sent, FORM | headers)
        assert answer.status == 413
        assert "limit of 1,000 bytes" in answer.page.text
    assert site.request("POST", "/api/diagnose", body).json["error"]["code"] == "too-large"
    assert site.request("POST", "/webhook", body).body == "5005"


@pytest.mark.parametrize(
    ("text", "status"), [("[{/}]\r\n" * 166, 200), ("é" * 500, 200), ("é" * 501, 413)], ids=[1, 2, 3]
)
def test_a_forms_limit_counts_the_text_and_not_its_encoding(index, serve, text, status):
    assert serve(index, site_max_bytes=1000).submit("/diagnose", body=text).status == status


def test_a_search_waits_for_start_up_and_other_pages_do_not(index, serve):
    started = asyncio.Event()
    site = serve(index, started=started)
    with ThreadPoolExecutor() as pool:
        search = pool.submit(site.get, "/api/search", q="anything")
        wait_for(lambda: started._waiters, "the search to wait")
        assert site.get("/fixes").status == 200
        assert not search.done()
        site.loop.call_soon_threadsafe(started.set)
        assert search.result(PATIENCE).status == 200


def test_proxies_are_read_as_people_type_them(monkeypatch):
    monkeypatch.setenv("GPU_TRIAGE_TRUSTED_PROXIES", "127.0.0.1, 10.0.0.0/8 ::1")
    assert list(map(str, load_settings().trusted_proxies)) == ["127.0.0.1/32", "10.0.0.0/8", "::1/128"]


def test_a_short_token_is_refused_without_being_repeated(monkeypatch):
    monkeypatch.setenv("GPU_TRIAGE_MAINTAINER_TOKEN", "hunter2")
    with pytest.raises(UserError, match="GPU_TRIAGE_MAINTAINER_TOKEN: use at least 16") as error:
        load_settings()
    assert "hunter2" not in str(error.value)
