"""From distrust to `auto`: a real server, the fake GitHub, and a maintainer in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from bot.conversation import wording
from tests.bot.conversation.reports import CLEAR, DECISIVE, VAGUE, configure, reply_to, said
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

    def draft_of(issue):
        page.get_by_role("link", name="Drafts").first.click()
        return page.get_by_role("listitem").filter(has=page.get_by_role("heading", name=issue.title))

    names = ("First stop", "Second stop", "Third stop", "Fourth stop")
    approved, edited, rejected, changed = (deliver("issues", "opened", project.issue(name, VAGUE)) for name in names)
    assert github.writes == []

    page = visit(running, "/maintainers/drafts", java_script_enabled=False, viewport={"width": 360, "height": 700})
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Approve")).to_have_count(4)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    github.fail(502, on="POST /comments", stored=True)
    draft_of(approved).get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_have_text("Posted.")

    draft = draft_of(edited)
    draft.get_by_text("Edit before posting").click()
    draft.get_by_label("in Markdown").fill("Please run:\n\n    make kernels")
    draft.get_by_role("button", name="Post my version").click()
    expect(page.get_by_role("status")).to_have_text("Posted.")

    draft_of(rejected).get_by_role("button", name="Reject").click()
    expect(page.get_by_role("status")).to_contain_text("Rejected.")

    draft = draft_of(changed)
    changed.comment(DECISIVE, "reporter")  # and its delivery is lost
    draft.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("The thread has changed")
    expect(page.locator(".prose")).to_contain_text("Likely cause")
    assert said(changed) == []
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_have_text("Posted.")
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
    expect(row.get_by_role("cell")).to_have_text(["3", "1", "1", "3", "1"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download 1 correction").click()
    assert json.loads(download.value.path().read_text())["causes"] == ["driver-too-old"]
    row.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Stale fused kernels")

    configure(project, mode="auto", min_confidence="likely", cutoff=1)
    sure, unsure = (deliver("issues", "opened", project.issue("Fifth stop", body)) for body in (CLEAR, VAGUE))
    assert (said(sure), said(unsure)) == ([reply_to(CLEAR, title=sure.title)], [])
    page.goto("/maintainers/drafts")
    expect(page.get_by_text("Below min_confidence")).to_be_visible()
