import pytest

from bot.conversation import wording
from bot.conversation.config import PATH
from indexer.cases import Scope
from tests.bot.conversation.reports import CLEAR, DECISIVE, DRIVER, TITLE, VAGUE, ago, configure, reply_to, said

ADVICE = "Delete the kernel cache and rebuild."


@pytest.fixture
def issue(project):
    configure(project, mode="on-command")
    return project.issue(TITLE, VAGUE)


def fixes(index):
    return [case.resolution and case.resolution.url for case in index.store.cases(Scope())]


@pytest.mark.parametrize("kind", ["issue", "discussion"])
async def test_diagnose_reads_the_whole_of_any_thread_and_runs_once(bot, project, journal, kind):
    thread = project.issue(TITLE, VAGUE, kind=kind, at=ago(days=400), closed_at=ago(days=300))
    thread.comment(DRIVER, "reporter")
    thread.comment("No idea.")
    command = thread.comment("/diagnose")
    assert await bot(thread) == ["diagnose"]
    assert (said(thread), command.bot_reactions) == ([reply_to(VAGUE, DRIVER, asked=True)], {"eyes"})
    thread.bot_comments[0].delete()
    journal.remove_thread(thread.ref)
    assert await bot(thread) == ["closed"]
    assert said(thread) == []


async def test_a_command_on_a_new_issue_takes_the_automatic_replys_place(bot, project):
    issue = project.issue(TITLE, VAGUE)
    issue.comment("/diagnose")
    assert [await bot(issue), await bot(issue)] == [["diagnose"], ["unchanged"]]
    assert len(said(issue)) == 1


async def test_a_diagnosis_that_was_asked_for_follows_the_reporters_answers_quietly(bot, issue):
    issue.comment("Let me ask.\n/diagnose")
    await bot(issue)
    issue.comment(DECISIVE, "reporter")
    assert await bot(issue) == ["edited"]
    assert said(issue) == [reply_to(VAGUE, DECISIVE, asked=True)]


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ("/diagnose help", wording.HELP),
        ("/diagnose simlar", f"I do not know that command. Did you mean `/diagnose similar`?\n\n{wording.HELP}"),
        ("/diagnose similar", wording.NOTHING_SIMILAR),
        ("/diagnose probe", wording.NO_PROBES),
        ("/diagnose solved", wording.WHICH_COMMENT),
        ("/diagnose solved https://example.com/a/b/issues/9#issuecomment-1", wording.WHICH_COMMENT),
    ],
)
async def test_answers(bot, issue, body, answer):
    issue.comment(body)
    await bot(issue)
    await bot(issue)
    assert said(issue) == [answer]


async def test_in_a_discussion_an_answer_joins_the_commands_branch(bot, project):
    discussion = project.discussion("Which GPU?", "")
    top = discussion.comment("Any will do.", "bystander")
    discussion.comment("/diagnose help", reply_to=top)
    await bot(discussion)
    assert [comment.reply_to for comment in discussion.bot_comments] == [top]


@pytest.mark.parametrize(
    ("how", "reasons"),
    [
        ({"author": "reporter", "association": "OWNER"}, ["not-a-maintainer", "on-command"]),
        ({"author": "helper"}, ["not-a-maintainer", "on-command"]),
        ({"author": None}, ["not-a-maintainer", "on-command"]),
        ({"author": "writer[bot]"}, ["on-command"]),
        ({"at": ago(days=8)}, ["old-command", "on-command"]),
    ],
)
async def test_commands_that_get_neither_comment_nor_reaction(bot, issue, github, how, reasons):
    issue.repo.roles |= {"helper": "triage", "writer[bot]": "write"}
    issue.comment("/diagnose\n/diagnose hlep", **how)
    assert await bot(issue) == reasons
    assert github.writes == []


async def test_editing_a_comment_does_not_make_it_a_command(bot, issue, github):
    issue.comment("Thanks for the report.", at=ago(minutes=1)).edit("/diagnose")
    assert await bot(issue) == ["edited-command", "on-command"]
    assert github.writes == []


async def test_someone_elses_reaction_does_not_stop_a_command(bot, issue):
    issue.comment("/diagnose help").react("eyes", by="bystander")
    assert await bot(issue) == ["help"]


async def test_a_command_in_a_locked_thread_neither_fails_for_ever_nor_blocks_the_next(bot, issue, index):
    issue.comment("/diagnose")
    issue.comment("/diagnose forget")
    issue.edit(locked=True)
    assert [await bot(issue), await bot(issue)] == [["locked", "forget"], ["on-command"]]
    assert fixes(index) == []


async def test_mute_holds_until_its_comment_is_deleted_and_only_a_maintainer_mutes(bot, project):
    issue = project.issue(TITLE, VAGUE)
    mute = issue.comment("/diagnose mute")
    assert [await bot(issue), await bot(issue)] == [["mute"], ["muted"]]
    assert (said(issue), mute.bot_reactions) == ([], {"eyes"})
    mute.delete()
    issue.comment("/diagnose mute", "reporter")
    assert await bot(issue) == ["not-a-maintainer", "posted"]


async def test_solved_outranks_the_automatic_pick_and_forget_keeps_the_thread_out(bot, issue, index):
    other = issue.comment("Lower the batch size.", "bystander")
    advice = issue.comment(ADVICE)
    issue.comment("That fixed it, thanks!", "reporter")
    issue.close()
    await bot(issue)
    assert fixes(index) == [advice.url]
    issue.comment(f"/diagnose solved {other.url}")
    await bot(issue)
    assert fixes(index) == [other.url]
    issue.comment("/diagnose forget")
    await bot(issue)
    issue.edit(body=CLEAR)
    await bot(issue)
    assert fixes(index) == []
    own = issue.comment("Version 2 has the fix.\n\n/diagnose solved")
    await bot(issue)
    assert (fixes(index), said(issue)) == ([own.url], [])


async def test_solved_without_a_link_says_which_comment_it_took(bot, issue, index):
    advice = issue.comment(ADVICE, "bystander")
    issue.comment("I will see.", "reporter")
    issue.comment("/diagnose solved")
    await bot(issue)
    assert fixes(index) == [advice.url]
    assert said(issue) == [
        f"I have recorded [this comment]({advice.url}) as the fix. "
        "To choose another, give its link: `/diagnose solved LINK`."
    ]


async def test_an_answer_names_the_mistake_in_the_settings(bot, issue):
    issue.repo.files[PATH] = 'mode = "auto"\ncutof = 0.5'
    issue.comment("/diagnose help")
    await bot(issue)
    assert said(issue) == [
        "**Automatic replies are off until this is mended:**\n\n"
        f"- .github/gpu-triage.toml: cutof: not a setting\n\n{wording.HELP}"
    ]


class RecordedProbes:
    """Stands where the job queue and the runner would; tests/bot/probe covers those."""

    def __init__(self):
        self.started, self.outcomes = [], {}

    async def start(self, ref, installation_id, triage, *, command_id, check):
        self.started.append((ref, installation_id, triage.diagnosis.causes[0].id, command_id, check))
        return "Testing."

    def verdicts(self, ref):
        return self.outcomes


async def test_a_probe_is_started_once_and_its_verdict_updates_the_diagnosis(start_bot, project):
    bot = await start_bot(probes=(probes := RecordedProbes()))
    await bot(issue := project.issue(TITLE, VAGUE))
    command = issue.comment("Let me test that.\n/diagnose probe fused")
    assert [await bot(issue), await bot(issue)] == [["probe"], ["unchanged"]]
    assert probes.started == [(issue.ref, project.installation_id, "stale-kernels", f"{command.id}.0", "fused")]
    probes.outcomes = {"stale-kernels": "confirmed"}
    assert await bot(issue) == ["edited"]
    assert said(issue) == [reply_to(VAGUE, verdicts=probes.outcomes), "Testing."]


async def test_a_dry_run_records_replies_and_commands_once_and_writes_nothing(start_bot, project, github, journal):
    bot = await start_bot(probes=(probes := RecordedProbes()))
    configure(project, mode="dry-run", needs_info_label="needs-info")
    issue = project.issue(TITLE, VAGUE)
    await bot(issue)
    await bot(issue)
    issue.comment("/diagnose help\n/diagnose probe")
    await bot(issue)
    configure(project, mode="auto")
    assert await bot(issue) == ["backlog"]
    assert (github.writes, probes.started) == ([], [])
    assert [entry.reply and entry.reply.strip() for entry in journal.entries(actions=["dry-run"])] == [
        None,
        wording.HELP,
        reply_to(VAGUE),
    ]
