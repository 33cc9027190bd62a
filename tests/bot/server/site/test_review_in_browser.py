"""From distrust to `auto`: a real server, the fake GitHub, and a maintainer in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from bot.conversation import wording
from bot.state.drafts import Drafts, Workings
from bot.state.feedback import FeedbackStore
from tests.bot.conversation.reports import CLEAR, DECISIVE, VAGUE, configure, reply_to, said
from tests.bot.server.site.desk import hold, judged
from tests.bot.server.site.served import TOKEN

pytestmark = pytest.mark.extended
expect.set_options(timeout=60_000)


def test_a_maintainer_reviews_reads_the_feedback_and_switches_to_auto(github, project, server, visit):
    configure(project, mode="review", cutoff=1)
    running = server(github.env(app=True), backfill=False, maintainer_token=TOKEN, job_retry_seconds=0.1)
    github.webhook_url = f"{running.url}/webhook"
    running.wait_ready()

    def deliver(event, action, subject):
        assert github.deliver(github.event(event, action, subject)) == 202
        running.wait_idle()
        return subject

    def open_draft(issue):
        page.get_by_role("link", name="Drafts").first.click()
        page.locator("#queue").get_by_role("link", name=issue.title).click()

    def outcome():
        running.wait_idle()
        page.reload()
        return page.get_by_role("status")

    names = ("First stop", "Second stop", "Third stop", "Fourth stop")
    approved, edited, rejected, changed = (deliver("issues", "opened", project.issue(name, VAGUE)) for name in names)
    assert github.writes == []

    page = visit(running, "/maintainers/drafts", java_script_enabled=False, viewport={"width": 360, "height": 700})
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#queue li")).to_have_count(4)
    expect(page.get_by_role("button", name="Approve")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    github.fail(502, on="POST /comments", stored=True)
    open_draft(approved)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", name=changed.title)).to_be_visible()
    expect(outcome()).to_have_text("example/project#1: Posted.")

    open_draft(edited)
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("in Markdown").fill("half typed note")
    page.get_by_role("link", name="Cancel").click()
    page.get_by_text("Edit", exact=True).click()
    expect(page.get_by_role("button", name="Approve")).to_be_hidden()
    page.get_by_label("in Markdown").fill("Please run:\n\n    make kernels")
    page.get_by_role("button", name="Post my version").click()
    expect(outcome()).to_have_text("example/project#2: Posted.")

    open_draft(rejected)
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("status")).to_contain_text("Rejected.")

    changed.comment(DECISIVE, "reporter")  # and its delivery is lost
    page.get_by_role("button", name="Approve").click()
    expect(outcome()).to_contain_text("The thread has changed")
    expect(page.locator(".prose")).to_contain_text("Likely cause")
    assert said(changed) == []
    page.get_by_role("button", name="Approve").click()
    expect(outcome()).to_have_text("example/project#4: Posted.")
    running.wait_idle()
    assert [said(issue) for issue in (approved, edited, rejected, changed)] == [
        [reply_to(VAGUE, title=approved.title)],
        ["Please run:\n\n    make kernels"],
        [],
        [reply_to(VAGUE, DECISIVE, title=changed.title)],
    ]

    deliver("issue_comment", "created", changed.comment("That fixed it, thanks!", "reporter"))
    deliver("issue_comment", "created", approved.comment("/diagnose wrong driver-too-old"))
    assert said(approved) == [wording.CALLED_WRONG]
    page.get_by_role("link", name="Feedback").click()
    row = page.get_by_role("row", name="Stale fused kernels")
    expect(row.get_by_role("cell")).to_have_text(["2", "1", "1", "3", "1", "1"])
    assert row.get_by_role("cell").last.evaluate("cell => cell.getBoundingClientRect().right") <= 360
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 1 correction").click()
    assert json.loads(download.value.path().read_text())["causes"] == ["driver-too-old"]
    row.get_by_role("link").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Stale fused kernels")

    configure(project, mode="auto", min_confidence="likely", cutoff=1)
    sure, unsure = (deliver("issues", "opened", project.issue("Fifth stop", body)) for body in (CLEAR, VAGUE))
    assert (said(sure), said(unsure)) == ([reply_to(CLEAR, title=sure.title)], [])
    page.goto("/maintainers/drafts")
    expect(page.get_by_text("less sure than the policy demands")).to_be_visible()


def signed_in(site, visit):
    page = visit(site, "/maintainers/drafts")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    return page


def shows(page, number):
    expect(page.get_by_role("heading", name=f"Thread {number}.")).to_be_visible()
    page.wait_for_load_state()


def test_a_queue_is_cleared_by_keys_alone(back_office, visit):
    log = "\n".join([*(f"step {step}" for step in range(99)), "the first sign", *["x"] * 11, "the second sign"])
    for number in (1, 2, 3, 4):
        hold(back_office.journal, number, workings=Workings(report=log, evidence=("the first sign",)))
    page = signed_in(back_office, visit)
    shows(page, 1)
    expect(page.locator("mark")).to_be_in_viewport()
    for key, then in [("s", 2), ("r", 3), ("u", 2)]:
        page.keyboard.press(key)
        shows(page, then)

    page.keyboard.press("e")
    page.keyboard.type("a rather hasty note")
    page.keyboard.press("Escape")
    page.keyboard.down("a")
    shows(page, 3)
    page.keyboard.down("a")  # it is still held
    page.keyboard.up("a")

    page.keyboard.press("e")
    page.get_by_label("in Markdown").fill("Mine.")
    page.keyboard.press("Control+Enter")
    shows(page, 4)
    decided = {draft.number: (draft.state, draft.edited) for draft in Drafts(back_office.journal.engine).open()}
    assert decided == {1: ("waiting", None), 2: ("approved", None), 3: ("approved", "Mine."), 4: ("waiting", None)}


def test_the_second_half_of_a_double_click_decides_nothing(back_office, visit):
    for number in (1, 2):
        hold(back_office.journal, number)
    page = signed_in(back_office, visit)
    page.get_by_role("button", name="Approve").click()
    shows(page, 2)
    page.get_by_role("button", name="Approve").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_role("link", name="Feedback").click()
    assert [draft.state for draft in Drafts(back_office.journal.engine).open()] == ["approved", "waiting"]


def test_the_maintainers_pages_fit_a_small_phone(back_office, visit):
    hold(back_office.journal, 1, text="word" * 60, workings=Workings(report="x" * 300, failures=("y" * 200,)))
    for row in judged(range(3), proof="missing-fact", approved=True):
        FeedbackStore(back_office.journal.engine).note(row)
    page = signed_in(back_office, visit)
    shows(page, 1)
    page.set_viewport_size({"width": 340, "height": 640})
    for path in ("", "/drafts", "/feedback", "/replies", "/silences", "/crashes", "/threads/example/project/1"):
        page.goto(f"/maintainers{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, path


def test_an_edit_outlasts_the_end_of_a_sign_in(back_office, visit):
    hold(back_office.journal, 1)
    page = signed_in(back_office, visit)
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("in Markdown").fill("Mine,\n\nat length.")
    page.context.clear_cookies()
    page.get_by_role("button", name="Post my version").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_label("in Markdown")).to_have_value("Mine,\n\nat length.")
    page.get_by_role("button", name="Post my version").click()
    expect(page.get_by_role("status")).to_contain_text("Approved in a maintainer's wording")
