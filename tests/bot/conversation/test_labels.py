import pytest

from tests.bot.conversation.reports import CLEAR, DECISIVE, DRIVER, FIX, TITLE, VAGUE, configure, said

LABELS = {"stale-kernels": "kernels", "project-bug": "bug", "out-of-memory": "memory"}


@pytest.fixture(autouse=True)
def labelling(project):
    configure(project, mode="on-command", cause_labels=LABELS)


async def test_only_a_likely_cause_gives_a_label_and_no_comment_is_needed(bot, project):
    await bot(issue := project.issue(TITLE, VAGUE))
    assert issue.labels == []
    issue.comment(DECISIVE, "reporter")
    assert await bot(issue) == ["labelled", "on-command"]
    assert (issue.labels, said(issue)) == (["kernels"], [])


async def test_a_projects_bug_is_labelled_though_the_bot_has_nothing_to_say(bot, project):
    for_maintainers = f'cause = "project-bug"\nfor_maintainers = true\n{FIX}fallback = true'
    project.files["fixes/stale-kernels.toml"] = for_maintainers
    configure(project, cause_labels={"project-bug": "bug"})
    await bot(issue := project.issue(TITLE, f"{CLEAR}\n\n{DRIVER}"))
    assert (issue.labels, said(issue)) == (["bug"], [])


@pytest.mark.parametrize("labeller", ["us", "maintainer"])
async def test_a_label_that_someone_removed_is_not_put_back(start_bot, bot, project, journal, labeller):
    issue = project.issue(TITLE, CLEAR)
    if labeller == "us":
        await bot(issue)
    else:
        issue.labellings.append((labeller, "Kernels"))
    issue.edit(labels=[])
    journal.remove_thread(issue.ref)
    issue.comment(DRIVER, "reporter")
    await (await start_bot())(issue)
    assert issue.labels == []


async def test_a_correction_moves_our_label_and_no_one_elses(bot, project):
    issue = project.issue(TITLE, CLEAR, labels=["bug"], labellings=[("maintainer", "bug")])
    await bot(issue)
    issue.comment("/diagnose wrong out-of-memory")
    await bot(issue)
    assert issue.labels == ["bug", "memory"]


async def test_a_dry_run_only_records_the_label(bot, project, github, journal):
    configure(project, mode="dry-run", cause_labels=LABELS)
    await bot(project.issue(TITLE, CLEAR))
    assert (github.writes, "kernels" in [entry.reply for entry in journal.entries()]) == ([], True)


async def test_a_refused_label_does_not_hold_up_the_reply(bot, project, github):
    configure(project, cause_labels=LABELS)
    github.fail(422, rate=1, on="POST /labels")
    assert await bot(issue := project.issue(TITLE, CLEAR)) == ["label-refused", "posted"]
    assert len(said(issue)) == 1


async def test_a_cause_that_the_report_speaks_against_gives_no_label(bot, project):
    configure(project, cause_labels={"toolchain-mismatch": "set-up"})
    error = "RuntimeError: Ninja is required to load C++ extensions"
    plain = project.issue("Cannot start", error)
    regressed = project.issue("Cannot start", f"The previous release worked on this machine.\n\n{error}")
    for issue in (plain, regressed):
        await bot(issue)
    assert (plain.labels, regressed.labels) == (["set-up"], [])
