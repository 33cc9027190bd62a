"""The pages for drafts and feedback, over the database of a reconciler that talks to the fake GitHub."""

import json

import pytest

from bot.conversation import wording
from tests.bot.conversation.reports import CLEAR, DECISIVE, TITLE, VAGUE, configure, reply_to, said
from tests.bot.server.site.corpus import ATTACK
from tests.bot.server.site.desk import ONE, Maintainer
from tests.bot.server.site.served import TOKEN


@pytest.fixture
def maintainer(index, serve):
    site = serve(index, engine=index.engine)
    site.jobs.create_tables()
    return Maintainer(site)


@pytest.fixture
async def issue(bot, project):
    configure(project, mode="review", cutoff=1)
    await bot(issue := project.issue(ATTACK, VAGUE))
    return issue


async def test_two_clicks_queue_one_job_which_posts_the_draft(bot, issue, maintainer):
    listing = maintainer.read("/maintainers/drafts").page
    listing.assert_inert()
    assert ATTACK in listing.text and "Drafts 1" in listing.text and "Rebuild them." in listing.text
    form = maintainer.form()
    assert [maintainer.decide("approve", form).status for _ in range(2)] == [303, 303]
    assert [job.ref for job in maintainer.site.run(maintainer.site.jobs.unfinished()).values()] == [issue.ref]
    assert "Refresh" in maintainer.read().headers
    await bot(issue)
    assert said(issue) == [reply_to(VAGUE, title=ATTACK)]
    assert maintainer.decide("approve", form).status == 303
    assert "Posted." in maintainer.read().page.text


async def test_a_page_that_shows_an_old_draft_decides_nothing_and_keeps_the_wording(bot, issue, maintainer):
    old = maintainer.form()
    issue.comment(DECISIVE, "reporter")
    await bot(issue)
    for decision in ("reject", "approve", "edit"):
        answer = maintainer.decide(decision, old, text="In my words.")
        assert answer.status == 409 and "The thread has changed" in answer.page.text
    await bot(issue)
    shown = maintainer.read().page.text
    assert all(words in shown for words in ("The thread has changed", "Likely cause", "In my words."))
    assert said(issue) == []


async def test_approving_posts_the_draft_whatever_the_folded_editor_holds(bot, issue, maintainer):
    maintainer.decide("approve", text="half typed note")
    await bot(issue)
    assert said(issue) == [reply_to(VAGUE, title=ATTACK)]


async def test_an_edit_of_line_breaks_alone_is_posted(bot, issue, maintainer):
    spaced = reply_to(VAGUE, title=ATTACK).replace(" ", "\n\n", 3)
    maintainer.decide("edit", text=spaced)
    await bot(issue)
    assert said(issue) == [spaced]


async def test_approving_a_new_draft_does_not_post_the_wording_of_an_earlier_one(bot, issue, maintainer):
    maintainer.decide("edit", text="In my words.")
    issue.comment(DECISIVE, "reporter")
    await bot(issue)
    assert "In my words." in maintainer.read().page.text
    maintainer.decide("approve")
    await bot(issue)
    assert said(issue) == [reply_to(VAGUE, DECISIVE, title=ATTACK)]


async def test_the_page_says_why_an_approved_draft_was_dropped(bot, issue, maintainer):
    maintainer.decide("approve")
    issue.close()
    await bot(issue)
    assert "nothing was posted. The thread is closed." in maintainer.read().page.text


async def test_a_draft_stands_beside_its_report_with_the_evidence_marked(issue, maintainer):
    answer = maintainer.read()
    assert 'data-read="evidence">fused kernel fault in attention</mark>' in answer.body
    assert all(words in answer.page.text for words in ("It ends with:", "reviews every reply", "Written by the rules"))


@pytest.mark.parametrize("posted", [False, True])
@pytest.mark.parametrize("decision", ["reject", "edit"])
async def test_whoever_comes_second_is_told_so_and_keeps_their_wording(bot, issue, maintainer, decision, posted):
    form = maintainer.form()
    Maintainer(maintainer.site).decide("approve")
    if posted:
        await bot(issue)
    answer = maintainer.decide(decision, form, text="In my words.")
    assert answer.status == 409 and "Someone else had decided first" in answer.page.text
    assert "callout ok" not in answer.body and "slim ok" not in answer.body
    assert ("In my words." in answer.body) == (decision == "edit")
    await bot(issue)
    assert said(issue) == [reply_to(VAGUE, title=ATTACK)]


async def test_an_edit_outlasts_a_sign_in_and_is_not_posted_unseen(bot, issue, maintainer):
    site, words = maintainer.site, f"  In my\n\nwords. {ATTACK}"
    asked = site.submit(ONE, **maintainer.form(), decision="edit", text=words)
    assert (asked.status, asked.page.box("text")) == (401, words)
    again = {"next": asked.page.all("input")[0]["value"], "text": words}
    assert site.submit("/maintainers/sign-in", token="slip", **again).page.box("text") == words
    onward = site.submit("/maintainers/sign-in", token=TOKEN, **again)
    assert (onward.status, onward.headers["Location"]) == (307, f"..{ONE}")
    back = site.submit(ONE, maintainer.cookie, token=TOKEN, **again)
    back.page.assert_inert()
    assert back.page.box("text") == words and "was not posted" in back.page.text and TOKEN not in back.body
    await bot(issue)
    assert said(issue) == []


async def test_a_rejection_can_be_undone_and_then_counts_for_nothing(bot, issue, maintainer):
    form = maintainer.form()
    after = maintainer.follow(maintainer.decide("reject").headers["Location"])
    assert "Undo the rejection" in after.page.text
    await bot(issue)
    assert maintainer.decide("undo", form).headers["Location"].endswith(f"{ONE}#desk")
    assert "No feedback yet" in maintainer.read("/maintainers/feedback").page.text
    maintainer.decide("approve")
    await bot(issue)
    assert said(issue) == [reply_to(VAGUE, title=ATTACK)]


async def test_a_rewritten_reply_counts_as_edited_and_a_withdrawn_one_is_not_shown_as_posted(bot, issue, maintainer):
    maintainer.decide("edit", text="Something else entirely.")
    await bot(issue)
    assert "All replies 0 1 0 1 0 0" in maintainer.read("/maintainers/feedback").page.text
    issue.comment("/diagnose wrong")
    await bot(issue)
    for path in (ONE, "/maintainers/threads/example/project/1", "/maintainers/replies"):
        text = maintainer.read(path).page.text
        assert "withdrawn" in text.lower() and "Posted" not in text


async def test_bad_forms_are_refused(issue, maintainer):
    assert maintainer.decide("approve", key="").status == 403
    assert maintainer.decide("publish").status == 400
    assert maintainer.decide("edit", text=" \r\n").status == 400
    long = maintainer.decide("edit", text="x" * 65_000)
    assert (long.status, long.page.box("text")) == (413, "x" * 65_000)
    assert maintainer.read("/maintainers/drafts/example/project/2").status == 404
    assert maintainer.read(f"/maintainers/drafts/example/project/{10**30}").status == 404
    assert "Approve" in maintainer.read().page.text


async def test_feedback_goes_by_title_and_corrections_download_as_labels(bot, project, issue, maintainer):
    maintainer.decide("reject")
    assert "Rejected." in maintainer.read().page.text
    helped, wrong = project.issue(TITLE, CLEAR), project.issue(TITLE, VAGUE)
    for thread, words in (
        (helped, ("That fixed it, thanks!", "reporter")),
        (wrong, ("/diagnose wrong out-of-memory",)),
    ):
        for comment in (("/diagnose approve",), words):
            thread.comment(*comment)
            await bot(thread)
    assert said(wrong) == [wording.CALLED_WRONG]
    page = maintainer.read("/maintainers/feedback").page
    assert "Stale fused kernels stale-kernels 2 0 1 2 1 1" in page.text
    assert page.links("fixes/") == ["../fixes/example/project/stale-kernels"]
    label = {
        "url": wrong.url,
        "tracker": "example__project",
        "failure": True,
        "causes": ["out-of-memory"],
        "sure": True,
    }
    assert json.loads(maintainer.read("/maintainers/corrections.jsonl").body) == label
    assert maintainer.read("/maintainers/corrections.jsonl", repository="other/project").body == ""


@pytest.mark.parametrize("private", [False, True])
async def test_a_reply_links_to_the_page_of_a_public_projects_own_fix(start_bot, project, maintainer, private):
    project.private, path = private, "/fixes/example/project/stale-kernels"
    await (await start_bot(public_url="https://kb.example.org"))(issue := project.issue(TITLE, CLEAR))
    assert (f"(https://kb.example.org{path})" in said(issue)[0]) == (not private)
    assert maintainer.site.get(path).status == (404 if private else 200)
