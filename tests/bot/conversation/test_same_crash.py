"""A report of a crash that the tracker already has, from the event to the comment."""

from tests.bot.conversation.reports import ago, said
from tests.fake_github.releases import publish


def report(version, line=61):
    return f"project version: {version}\n\n```\n/srv/src/rows.cpp:{line}: GGML_ASSERT(n_rows == n_plan) failed\n```"


async def fixed_in_0_4_2(bot, project):
    pull, first = project.pull("Skip empty rows", merged_at=ago(days=9)), project.issue("Odd batches", report("0.4.0"))
    first.close(fixed_by=pull)
    publish(project, "v0.4.2", at=ago(days=8), holds=[pull])
    await bot(first)
    return first


async def test_the_reporter_hears_which_release_has_the_fix(bot, project):
    first = await fixed_in_0_4_2(bot, project)
    await bot(issue := project.issue("The server stops on long prompts", report("0.4.1", line=75)))
    (reply,) = said(issue)
    assert reply.startswith(f"**This is the same crash as [#{first.number}]")
    assert "fixed in 0.4.2. You run 0.4.1, so please upgrade first." in reply
    assert "<summary>For maintainers</summary>" in reply


async def test_a_crash_on_the_fixed_release_may_be_a_regression(bot, project):
    await fixed_in_0_4_2(bot, project)
    await bot(issue := project.issue("The server stops on long prompts", report("0.5.0")))
    assert "may be a regression" in said(issue)[0]


async def test_a_reporter_who_links_the_open_thread_is_not_told_of_it(bot, project):
    await bot(first := project.issue("Odd batches", report("0.4.0")))
    await bot(issue := project.issue("The server stops", f"This looks like #{first.number}.\n\n{report('0.4.0')}"))
    assert said(issue) == []
