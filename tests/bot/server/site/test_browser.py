"""The pages in a real Chromium. The content security policy is switched off where escaping alone is under test."""

import pytest
from playwright.sync_api import expect

from bot.state.journal import Entry
from tests.bot.server.site.corpus import ATTACK, NO_KERNEL, REPORT
from tests.bot.server.site.served import TOKEN

pytestmark = pytest.mark.extended
expect.set_options(timeout=60_000)


def assert_shown_as_text(page):
    expect(page.locator("main")).to_contain_text(ATTACK)
    expect(page.locator("body script, main img")).to_have_count(0)
    assert page.title() != "owned"


def test_search_by_keyboard_without_javascript(site, visit):
    page = visit(site, "/", java_script_enabled=False)
    for key in ("Tab", "Enter", "Tab"):  # the skip link, and on to the first control
        page.keyboard.press(key)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("no kernel image")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(f"{site.url}/?q=no+kernel+image")

    page.get_by_text("Filters").press("Enter")
    page.get_by_label("Framework").select_option("torch")
    page.get_by_label("Solved only").press("Space")
    page.get_by_role("button", name="Apply").press("Enter")
    expect(page).to_have_url(f"{site.url}/?q=no+kernel+image&framework=torch&solved=1")
    page.get_by_role("link", name="No kernel image on a new card").press("Enter")
    expect(page.get_by_role("blockquote")).to_contain_text("cu128")


def test_a_pasted_log_is_paged_and_diagnosed_without_entering_the_address(site, visit):
    page, log = visit(site, "/", java_script_enabled=False), "The quokka benchmark stalls on a shard.\n" * 400
    page.get_by_role("searchbox").fill(log)
    page.get_by_role("button", name="Search").click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("Page 2")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value(log.strip())
    expect(page).to_have_url(f"{site.url}/")
    page.get_by_role("button", name="Diagnose the whole report").click()
    expect(page.locator(".marked")).to_contain_text("quokka")


def test_html_in_queries_titles_and_bodies_stays_text(site, visit):
    page = visit(site, "/", bypass_csp=True)
    page.get_by_role("searchbox").fill(f"Wombat {ATTACK}")
    page.get_by_role("button", name="Search", exact=True).click()
    expect(page.get_by_role("heading", name="Results")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value(f"Wombat {ATTACK}")
    assert_shown_as_text(page)
    page.get_by_role("link", name="Wombat").first.click()
    expect(page.get_by_role("heading", name="Problem")).to_be_visible()
    assert_shown_as_text(page)


@pytest.mark.parametrize("options", [{"java_script_enabled": False}, {"bypass_csp": True}], ids=str)
def test_diagnose(site, visit, options):
    page = visit(site, "/diagnose", **options)
    page.get_by_label("Title").fill(ATTACK)
    page.get_by_label("Report or log").fill(f"{ATTACK}\n{REPORT}")
    page.get_by_role("button", name="Diagnose").click()
    expect(page.get_by_role("region", name="The bot's reply")).to_contain_text("Likely cause")
    expect(page.locator("mark")).to_have_text([NO_KERNEL, "GPU: RTX 5090", "PyTorch: 2.5.1+cu124"])
    expect(page.get_by_label("Report or log")).to_have_value(f"{ATTACK}\n{REPORT}")
    assert_shown_as_text(page)


def test_back_returns_to_each_paste_with_its_text_even_from_a_refusal(filled_index, serve, visit):
    site = serve(filled_index, site_max_bytes=5000)
    page = visit(site, "/diagnose")
    for text, heading in [("x" * 30_000, "too much text"), ("x" * 6000, "too much text"), (REPORT, "Diagnosis")]:
        page.get_by_label("Report or log").fill(text)
        page.get_by_role("button", name="Diagnose").click()
        expect(page.locator("h1")).to_contain_text(heading)
        page.go_back()
        expect(page.get_by_label("Report or log")).to_have_value(text)
    page.go_forward()
    page.get_by_role("region", name="More on").get_by_role("link").first.click()
    expect(page.get_by_text("Known fix", exact=True)).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Likely cause")).to_be_visible()
    expect(page).to_have_url(f"{site.url}/diagnose")


def test_a_log_search_survives_back_and_gives_way_to_new_words(site, visit):
    page = visit(site, "/", permissions=["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", REPORT)
    page.get_by_role("searchbox").press("Control+v")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="No kernel image on a new card").click()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value(REPORT.strip())
    page.get_by_role("searchbox").fill("quokka")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.url}/?q=quokka")
    page.go_back()
    page.get_by_role("link", name="Clear the log").click()
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_words_that_find_nothing_are_carried_to_the_diagnosis(site, visit):
    page = visit(site, "/?q=zzqxv+wwkjh")
    page.get_by_role("button", name="Diagnose the whole report").click()
    expect(page.get_by_label("Title")).to_have_value("zzqxv wwkjh")
    expect(page.get_by_text("shows no GPU failure")).to_be_visible()


def test_a_fix_page_leads_with_its_remedy_and_on_to_the_command_for_a_gpu(site, visit):
    page = visit(site, "/?q=RTX+5090+not+supported&gpu=T4")
    page.get_by_role("region", name="Known fixes").get_by_role("link").first.click()
    expect(page.locator(".steps").first).to_contain_text("CUDA 12.8 or later for an RTX 50 card")
    page.get_by_label("GPU", exact=True).fill("RTX 5090")
    page.get_by_role("button", name="What should I install?").click()
    expect(page.locator(".copyable").first).to_contain_text("pip install torch==")


def test_a_question_is_answered_in_its_own_box(site, visit):
    page = visit(site, "/diagnose", java_script_enabled=False)
    page.get_by_label("Report or log").fill(f"{NO_KERNEL}\nPyTorch: 2.5.1+cu124")
    page.get_by_role("button", name="Diagnose").click()
    page.get_by_label("Which GPU").fill("5090")
    page.get_by_role("button", name="Answer and diagnose again").click()
    expect(page.get_by_role("region", name="The bot's reply")).to_contain_text("sm_120")
    expect(page.get_by_label("Which GPU")).to_have_count(0)


def test_a_command_wraps_between_words_and_one_click_copies_it(site, visit):
    options = {"viewport": {"width": 400, "height": 800}, "permissions": ["clipboard-read", "clipboard-write"]}
    page = visit(site, "/diagnose?example", **options)
    block = page.locator(".copyable", has_text="--index-url").first
    line = block.locator("span", has_text="--index-url")
    assert line.evaluate("word => word.offsetHeight < 2 * parseFloat(getComputedStyle(word).lineHeight)")
    block.get_by_role("button", name="Copy").click()
    expect(block.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == block.locator("code").text_content().strip()
    with page.expect_download() as download:
        page.get_by_role("link", name="Probe script", exact=True).click()
    assert download.value.suggested_filename == "probe.py"


def test_a_maintainer_signs_in_reads_retries_and_signs_out(back_office, visit):
    about = {"repository": "example/project", "number": 1, "title": ATTACK, "cause": "arch-not-built"}
    back_office.journal.record(Entry(**about, action="dry-run", reply=f"**Likely cause.** {ATTACK}"))
    back_office.fail_job("delivery-1", 1)
    page = visit(back_office, "/maintainers", bypass_csp=True)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{back_office.url}/maintainers")
    expect(page.get_by_role("img", name="causes by week").locator("rect")).to_be_visible()
    assert [cookie["path"] for cookie in page.context.cookies()] == ["/maintainers"]

    page.get_by_role("link", name="Replies").click()
    page.get_by_text("The reply").click()
    expect(page.get_by_text("Likely cause.")).to_be_visible()
    assert_shown_as_text(page)

    page.get_by_role("link", name="Failed jobs").click()
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("status")).to_contain_text("queued again")
    assert back_office.run(back_office.jobs.counts())["waiting"] == 1

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.context.cookies() == []


def test_every_page_fits_a_small_phone_and_turns_dark(site, case_ids, visit):
    page = visit(site, "/", viewport={"width": 340, "height": 640}, color_scheme="dark")
    for path in [
        *("/", "/?q=no+kernel+image&solved=1", f"/cases/{case_ids[1]}", "/diagnose", "/diagnose?example", "/fixes"),
        *("/fixes/arch-not-built", "/errors", "/errors/209", "/compatibility?gpu=A100&build=torch+2.5", "/nope"),
    ]:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 19)")
