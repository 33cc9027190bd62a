import time

import pytest
from pydantic import SecretStr

from bot.probe.machines import Machine
from bot.probe.plan import Plan
from bot.server.web.site import session
from bot.server.web.site.session import COOKIE, Sessions
from bot.settings.probe import Runner
from bot.state.fix_files import FixFile, FixFiles
from bot.state.journal import Entry
from bot.state.sign_outs import SignOuts
from indexer.threads import ThreadRef
from knowledge.catalogue.fixes import Catalogue
from tests.bot.conversation.reports import FIX
from tests.bot.server.site.corpus import ATTACK
from tests.bot.server.site.served import TOKEN

PAGES = ["/maintainers", *(f"/maintainers/{name}" for name in ("replies", "silences", "probes", "jobs"))]
PAGES += ["/maintainers/drafts", "/maintainers/feedback"]


def entry(number, action, **more):
    return Entry(
        **{"repository": "example/project", "number": number, "title": f"Thread {number}."} | more, action=action
    )


def form_key(site, cookie):
    return site.get("/maintainers/jobs", cookie).page.all("input")[0]["value"]


def test_without_a_token_there_is_no_such_page(index, serve):
    site = serve(index, maintainer_token=None)
    assert {site.get(path).status for path in PAGES} == {404}
    assert site.submit("/maintainers/sign-in", token="").status == 404
    assert site.get("/").page.links("maintainers") == []


@pytest.mark.parametrize("cookie", ["", TOKEN, "9999999999.0.0", "é.."])
def test_every_page_asks_for_the_token(site, cookie):
    paths = [*PAGES, "/maintainers/corrections.jsonl", "/maintainers/drafts/example/project/1"]
    paths += [f"/maintainers/{name}" for name in ("threads", "threads/a/b/1", "causes", "feedback/threads")]
    paths += ["/maintainers/crashes/reports"]
    assert {site.get(path, {"Cookie": f"{COOKIE}={cookie}"}, token=TOKEN).status for path in paths} == {401}


def test_the_cookie_is_not_the_token_and_is_kept_from_scripts_and_other_sites(site):
    answer = site.submit("/maintainers/sign-in", {"Origin": "https://example.org"}, token=f" {TOKEN}\n")
    assert (answer.status, answer.headers["Location"]) == (303, "../maintainers")
    assert TOKEN not in str(answer)
    assert {"HttpOnly", "SameSite=Strict", "Secure"} <= set(answer.headers["Set-Cookie"].split("; "))


def test_guessing_is_slowed_down(index, serve):
    site = serve(index)
    statuses = [site.submit("/maintainers/sign-in", token=f"guess é {n}").status for n in range(20)]
    assert statuses[:10] == [401] * 10
    assert 429 in statuses[10:]


def test_a_session_ends_with_time_or_a_new_token(monkeypatch, journal):
    ended = SignOuts(journal.engine)
    sessions = Sessions(SecretStr(TOKEN), ended)
    opened, later = sessions.open(TOKEN), time.time() + session.LIFETIME_SECONDS + 1
    assert Sessions(SecretStr(TOKEN), ended).is_open(opened)
    assert not Sessions(SecretStr(TOKEN + "2"), ended).is_open(opened)
    assert not sessions.is_open("9" + opened)
    monkeypatch.setattr(time, "time", lambda: later)
    assert not sessions.is_open(opened)


def test_signing_out_ends_every_copy_of_that_cookie_and_no_other_session(back_office, serve):
    site, replica = back_office, serve(back_office.index)
    cookie, colleague = site.sign_in(), site.sign_in()
    assert replica.get("/maintainers", cookie).status == 200
    assert site.submit("/maintainers/sign-out", cookie, key=form_key(site, cookie)).status == 303
    assert [each.get("/maintainers", cookie).status for each in (site, replica)] == [401, 401]
    assert site.get("/maintainers", colleague).status == 200


def test_signing_in_returns_to_the_page_that_was_asked_for(back_office):
    def hidden(answer):
        return answer.page.all("input")[0]["value"]

    asked = back_office.get("/maintainers/replies", repository="example/project", page=2)
    slip = back_office.submit("/maintainers/sign-in", token="wrong", next=hidden(asked))
    done = back_office.submit("/maintainers/sign-in", token=TOKEN, next=hidden(slip))
    assert done.headers["Location"] == "../maintainers/replies?repository=example%2Fproject&page=2"


def test_signing_in_leads_nowhere_else(back_office):
    for place in ("//example.org", "https://example.org", "maintainers/../fixes", "maintainers\r\nX: y", "cases"):
        answer = back_office.submit("/maintainers/sign-in", token=TOKEN, next=place)
        assert answer.headers["Location"] == "../maintainers"


def test_the_address_of_the_sign_in_form_shows_it_or_leads_on(back_office):
    form = back_office.get("/maintainers/sign-in")
    assert (form.status, form.page.all("input")[1]["name"]) == (200, "token")
    assert back_office.get("/maintainers/sign-in", back_office.sign_in()).headers["Location"] == "../maintainers"


def test_causes_go_by_their_own_fix_and_guesses_are_kept_apart(back_office):
    site, cookie = back_office, back_office.sign_in()
    FixFiles(site.journal.engine).keep("example/project", {"stale-kernels.toml": FixFile("1", FIX)}, private=False)
    site.journal.record(
        entry(1, "posted", cause="memory-held-elsewhere", fix="tensorflow-preallocation"),
        entry(2, "posted", cause="stale-kernels", fix="stale-kernels"),
        entry(3, "posted", cause="out-of-memory", fix="out-of-memory", guess=True),
    )
    firm, guessed = site.get("/maintainers", cookie).page, site.get("/maintainers?guesses", cookie).page
    assert firm.links("fixes/") == ["./fixes/example/project/stale-kernels", "./fixes/tensorflow-preallocation"]
    assert Catalogue.builtin().get("tensorflow-preallocation").title in firm.text
    assert guessed.links("fixes/") == ["./fixes/out-of-memory"]


def test_a_mistake_in_the_settings_is_shown_unfolded(back_office):
    back_office.journal.record(entry(1, "silent", reason="invalid-settings", reply="a.toml: __x__: not a setting"))
    page = back_office.get("/maintainers/silences", back_office.sign_in()).page
    assert ("a.toml: __x__: not a setting" in page.text, page.all("details")) == (True, [])


def test_each_page_has_an_empty_state_and_is_never_cached(back_office):
    cookie = back_office.sign_in()
    for path in PAGES:
        answer = back_office.get(path, cookie)
        assert {"class": "empty"} in answer.page.all("div")
        assert answer.headers["Cache-Control"] == "no-store"


def test_replies_silences_and_causes_are_shown(back_office):
    site, cookie = back_office, back_office.sign_in()
    site.journal.record(entry(1, "posted", cause="arch-not-built", reply="**Posted text**"))
    site.journal.record(entry(2, "dry-run", cause="arch-not-built", reply=ATTACK, title=ATTACK, url="javascript:x"))
    site.journal.record(entry(3, "silent", reason="maintainer-answered", cause="our-own-fix"))
    causes, replies, silences = (site.get(path, cookie).page for path in PAGES[:3])
    replies.assert_inert()
    assert all(words in replies.text for words in ("Posted text", "Would have posted", ATTACK))
    assert "Thread 3." not in replies.text
    assert "Thread 3. maintainer-answered A maintainer has answered already." in silences.text
    assert len(causes.all("rect")) == 2
    assert "arch-not-built 2 " in causes.text
    assert causes.links("fixes/") == ["./fixes/arch-not-built"]


def test_the_journal_is_paged_and_filtered(back_office):
    site, cookie = back_office, back_office.sign_in()
    site.journal.record(entry(100, "posted", repository="example/other"))
    for number in range(25):
        site.journal.record(entry(number, "posted"))
    assert site.get("/maintainers/replies", cookie).page.links("page=") == ["?page=2"]
    for asked in ({"page": 2}, {"repository": "Example/Other"}):
        page = site.get("/maintainers/replies", cookie, **asked).page
        assert (len(page.all("h3")), "Thread 100." in page.text) == (1, True)


def test_probes_are_shown_with_their_verdicts(back_office):
    plan = Plan(
        cause="arch-not-built",
        claim="the build lacks kernels",
        checks=("kernel",),
        environments=(),
        runner=Runner(labels=("gpu",), gpu="RTX 5090"),
        reporter=Machine(),
        to_confirm=(),
        to_refute=None,
    )
    records = [back_office.probes.add(ThreadRef(repository="a/b", number=n), None, f"c{n}", plan, 9) for n in (1, 2)]
    back_office.probes.change(records[0], outcome="confirmed", verdict="It **failed** there too.")
    text = back_office.get("/maintainers/probes", back_office.sign_in()).page.text
    assert all(words in text for words in ("Running", "a/b#2", "Confirmed", "It failed there too."))


def test_a_retry_needs_the_session_and_its_own_form(back_office):
    site, cookie = back_office, back_office.sign_in()
    site.fail_job("delivery/1", 1)
    key, retry = form_key(site, cookie), "/maintainers/jobs/retry"
    assert site.submit(retry, job="delivery/1", key=key).status == 401
    assert site.submit(retry, cookie, job="delivery/1").status == 403
    assert site.submit(retry, cookie, job="delivery/1", key=form_key(site, site.sign_in())).status == 403
    assert site.get(retry, cookie, job="delivery/1", key=key).status == 405
    assert site.run(site.jobs.counts())["failed"] == 1

    assert site.submit(retry, cookie, job="delivery/1", key=key).status == 303
    assert site.run(site.jobs.counts())["waiting"] == 1
    assert site.submit(retry, cookie, job="delivery/1", key=key).status == 409
