import pytest

from bot.conversation import wording
from bot.triage.rules import RETRACTED
from knowledge.text import MAX_REPORT_CHARS
from tests.bot.conversation.reports import (
    CLEAR,
    DECISIVE,
    DRIVER,
    TITLE,
    UNRELATED,
    VAGUE,
    ago,
    configure,
    reply_to,
    said,
)

both_kinds = pytest.mark.parametrize("kind", ["issue", "discussion"])


@both_kinds
async def test_a_new_report_gets_one_comment_however_often_it_is_reconciled(bot, project, journal, github, kind):
    thread = project.issue(TITLE, VAGUE, kind=kind)
    assert await bot(thread) == ["posted"]
    assert [await bot(thread), await bot(thread)] == [["unchanged"], ["unchanged"]]
    assert said(thread) == [reply_to(VAGUE)]
    assert len(github.writes) == 2  # the comment and the reaction
    assert [(entry.action, entry.cause) for entry in journal.entries()] == [
        ("silent", None),
        ("posted", "stale-kernels"),
    ]


@both_kinds
async def test_an_answer_drops_the_question_and_the_label(bot, project, kind):
    configure(project, needs_info_label="needs info")
    thread = project.issue(TITLE, VAGUE, kind=kind)
    await bot(thread)
    assert "Which driver" in said(thread)[0] and thread.labels == ["needs info"]
    thread.comment(DRIVER, "reporter")
    assert await bot(thread) == ["edited"]
    assert said(thread) == [reply_to(VAGUE, DRIVER)]
    assert "Which driver" not in said(thread)[0] and thread.labels == []


async def test_a_label_that_was_taken_off_is_not_put_back(bot, project):
    configure(project, needs_info_label="needs-info")
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    issue.edit(labels=[], body=VAGUE + "\n\nGPU: RTX 4090")
    assert await bot(issue) == ["edited"]
    assert issue.labels == []


async def test_a_refused_label_does_not_hold_up_the_reply(bot, project, github):
    configure(project, needs_info_label="needs-info")
    github.fail(422, on="POST /labels")
    assert await bot(project.issue(TITLE, VAGUE)) == ["posted"]


async def test_later_facts_replace_earlier_ones(bot, project):
    issue = project.issue(TITLE, f"{VAGUE}\n\n{DRIVER}")
    await bot(issue)
    issue.comment("I upgraded. NVIDIA driver version: 570.133.07", "reporter")
    await bot(issue)
    assert "570.133.07" in said(issue)[0] and "550.54.15" not in said(issue)[0]


async def test_other_peoples_environments_are_not_the_reporters_even_when_quoted(bot, project):
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    issue.comment(f"Me too! {DRIVER}. {DECISIVE}", "bystander")
    assert await bot(issue) == ["unchanged"]
    issue.comment(f"> Me too! {DRIVER}.\n> {DECISIVE}\nGood to know that I am not alone.", "reporter")
    assert await bot(issue) == ["unchanged"]
    assert said(issue) == [reply_to(VAGUE)]


async def test_output_pasted_as_a_quote_is_the_reporters(bot, project):
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    issue.comment(f"> Which driver version is installed?\n\n> {DRIVER}", "reporter")
    await bot(issue)
    assert "550.54.15" in said(issue)[0]


async def test_an_answer_that_yields_a_likely_cause_gets_the_one_follow_up(bot, project):
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    answer = issue.comment(DECISIVE, "reporter")
    assert await bot(issue) == ["follow-up", "edited"]
    assert said(issue) == [
        reply_to(VAGUE, DECISIVE),
        "**Likely cause: the fused kernels were built for another driver.** That follows from your answer. "
        f"What to try is now in [my earlier comment]({issue.bot_comments[0].url}).",
    ]
    issue.bot_comments[1].delete()
    answer.delete()
    assert await bot(issue) == ["edited"]
    issue.comment(DECISIVE, "reporter")
    assert await bot(issue) == ["edited"]


async def test_editing_the_report_edits_the_comment_and_notifies_nobody(bot, project):
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    issue.edit(body=CLEAR)
    assert await bot(issue) == ["edited"]
    assert said(issue) == [reply_to(CLEAR)]
    issue.edit(body=UNRELATED)
    await bot(issue)
    assert said(issue) == [RETRACTED]


async def test_thanks_for_a_fix_leave_the_diagnosis_as_it_was(bot, project):
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    issue.comment(f"Thanks, that fixed it! {DECISIVE}", "reporter")
    assert await bot(issue) == ["reporter-solved"]
    issue.comment("Thanks, that worked, but only for one epoch.", "reporter")
    assert await bot(issue) == ["follow-up", "edited"]


async def test_a_silent_report_is_answered_once_it_shows_the_failure(bot, project):
    issue = project.issue(TITLE, "It just stops.")
    assert await bot(issue) == ["no-gpu-failure"]
    issue.comment(VAGUE, "reporter")
    assert await bot(issue) == ["posted"]


async def test_it_stops_once_a_maintainer_has_answered_whatever_their_association(bot, project):
    project.roles["helper"] = "triage"
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    issue.comment("Which driver?", "helper", association="MEMBER")
    issue.comment(DRIVER, "reporter")
    assert await bot(issue) == ["edited"]
    issue.comment("I am looking into it.", "maintainer", association="NONE")
    issue.comment(DECISIVE, "reporter")
    assert await bot(issue) == ["maintainer-answered"]
    assert said(issue) == [reply_to(VAGUE, DRIVER)]


async def test_a_maintainers_correction_is_not_overwritten(bot, project):
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    ours = issue.bot_comments[0]
    ours.edit(ours.body.replace("make kernels", "make clean kernels").replace("\n", "\r\n"))
    issue.comment(DRIVER, "reporter")
    assert await bot(issue) == ["comment-corrected"]


@both_kinds
async def test_a_deleted_comment_is_never_reposted_even_with_the_journal_lost(bot, project, journal, kind):
    thread = project.issue(TITLE, VAGUE, kind=kind)
    thread.react("eyes", by="bystander")
    assert await bot(thread) == ["posted"]
    thread.bot_comments[0].delete()
    journal.remove_thread(thread.ref)
    thread.edit(body=CLEAR)
    assert await bot(thread) == ["comment-deleted"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"kind": "pull"}, "pull-request"),
        ({"author": "renovate[bot]"}, "bot"),
        ({"author": "maintainer"}, "maintainers-own"),
        ({"at": ago(days=8)}, "old"),
        ({"closed_at": ago(seconds=0)}, "closed"),
        ({"locked": True}, "locked"),
        ({"labels": ["No-Bot"]}, "skipped-label"),
    ],
)
async def test_what_is_left_alone(bot, project, github, fields, reason):
    configure(project, skip_labels=["no-bot"])
    assert await bot(project.issue(TITLE, CLEAR, **fields)) == [reason]
    assert github.writes == []


async def test_a_discussion_with_an_accepted_answer_is_left_alone(bot, project):
    discussion = project.discussion(TITLE, CLEAR)
    discussion.edit(answer=discussion.comment("Rebuild.", "bystander"))
    assert await bot(discussion) == ["answer-accepted"]


async def test_maintainers_can_have_their_own_reports_answered(bot, project):
    configure(project, answer_maintainers=True)
    issue = project.issue(TITLE, VAGUE, "maintainer")
    assert await bot(issue) == ["posted"]
    issue.comment(DRIVER, "maintainer")
    assert await bot(issue) == ["edited"]


async def test_the_projects_environment_command_replaces_ours(bot, project):
    configure(project, environment_command="project doctor")
    await bot(issue := project.issue(TITLE, VAGUE))
    assert said(issue) == [reply_to(VAGUE, environment_command="project doctor")]
    assert "project doctor" in said(issue)[0]


async def test_the_reporters_attached_logs_are_read(bot, project, github):
    log = "step 1\nfused kernel fault in attention\n"
    issue = project.issue(TITLE, body := f"See [train.log]({github.attach('train.log', log)})")
    issue.comment(f"Mine: {github.attach('mine.txt', DECISIVE)}", "bystander")
    await bot(issue)
    assert said(issue) == [reply_to(body, log)]


async def test_logs_that_are_too_large_or_not_attachments_are_not_read(start_bot, project, github):
    bot = await start_bot(max_attachment_bytes=100)
    large = github.attach("large.log", VAGUE + " " * 100)
    elsewhere = github.attach("small.log", VAGUE).replace(github.url, github.storage_url)
    assert await bot(project.issue(TITLE, f"{large}\n{elsewhere}")) == ["no-gpu-failure"]
    assert not [seen for seen in github.requests if seen.path.endswith("small.log")]


async def test_a_report_past_the_limit_is_refused_and_not_retried(start_bot, project, github):
    bot = await start_bot(max_attachment_bytes=2 * MAX_REPORT_CHARS)
    issue = project.issue(TITLE, f"{VAGUE}\n\n{github.attach('huge.log', 'x' * (MAX_REPORT_CHARS + 1))}")
    assert await bot(issue) == ["too-large"]
    issue.comment("/diagnose")
    await bot(issue)
    assert said(issue) == [wording.TOO_LARGE]


async def test_a_thread_that_needs_nothing_costs_no_diagnosis_and_no_look_up(bot, project, github, index, monkeypatch):
    threads = [project.issue(TITLE, VAGUE), project.issue("Sidebar", UNRELATED)]
    for thread in threads:
        await bot(thread)
        thread.comment("Any news?", "bystander")
    github.requests.clear()
    monkeypatch.setattr(index, "search", lambda query: pytest.fail("searched again"))
    assert [await bot(thread) for thread in threads] == [["unchanged"], ["no-gpu-failure"]]
    assert not [seen.name for seen in github.requests if seen.path.endswith(("/permission", "/reactions"))]


async def test_what_an_event_costs_in_requests(start_bot, project, github):
    bot = await start_bot(app=False)
    await bot(project.issue("Licence", "Which one is it?"))  # the login and the settings are now known

    async def cost(thread):
        github.requests.clear()
        await bot(thread)
        return sum(seen.status != 304 for seen in github.requests)  # GitHub does not count those

    issue = project.issue(TITLE, VAGUE)
    assert [await cost(issue), await cost(issue), await cost(project.issue("Footer", UNRELATED))] == [5, 2, 3]
