import pytest

from bot.conversation import wording
from bot.state.marker import Marker, read_marker, stamp, unstamp
from indexer.cases import Scope
from indexer.threads import Comment, User
from tests.bot.conversation.reports import CLEAR, DECISIVE, DRIVER, TITLE, VAGUE, configure, reply_to, said

SECRET = "Rebuild with the orchid toolchain"


async def solved_in(bot, repo):
    issue = repo.issue(TITLE, CLEAR)
    issue.comment(f"{SECRET}.\n\n/diagnose solved")
    issue.close()
    await bot(issue)


async def reply_in(bot, repo):
    issue = repo.issue(TITLE, CLEAR)
    issue.comment("/diagnose similar")
    await bot(issue)
    return said(issue)[0]


def test_a_marker_of_this_release_stays_readable():
    body = '<!-- gpu-triage {"v":1,"kind":"diagnosis","command":"7.0","likely":"a--\\u003e","asks":true} -->\nText'
    marker = Marker(kind="diagnosis", command="7.0", likely="a-->", asks=True)
    assert (stamp("Text", marker), unstamp(body)) == (body, "Text")
    assert read_marker(Comment(body=body, user=User(login="Us")), "us") == marker


async def test_a_copied_marker_neither_silences_the_bot_nor_gets_edited(bot, project):
    issue = project.issue(TITLE, VAGUE)
    forged = stamp("Mine.", Marker(kind="diagnosis"))
    copies = [issue.comment(forged, author) for author in ("bystander", "gpu-triage", "other[bot]")]
    command = issue.comment("/diagnose help")
    issue.comment(stamp("Answered.", Marker(command=f"{command.id}.0")), "bystander")
    assert await bot(issue) == ["help", "posted"]
    assert said(issue) == [wording.HELP, reply_to(VAGUE)]
    assert {copy.body for copy in copies} == {forged}


async def test_with_a_maintainers_token_their_words_are_theirs_and_ours_are_ours(start_bot, project, github, index):
    bot, person = await start_bot(app=False), github.TOKEN_LOGIN
    project.roles[person] = "admin"
    await bot(issue := project.issue(TITLE, VAGUE))
    issue.comment("/diagnose help", person)
    issue.comment(DRIVER, "reporter")
    assert await bot(issue) == ["help", "edited"]  # so neither of our comments was taken for an answer
    quoted = "".join(f"> {line}\n" for line in issue.comments[0].body.splitlines()) + "\nI doubt that."
    remark = issue.comment(quoted, person)
    issue.comment(DECISIVE, "reporter")
    assert await bot(issue) == ["maintainer-answered"]
    assert remark.body == quoted


async def test_our_own_diagnosis_is_not_learned_as_a_maintainers_fix(start_bot, project, github, index):
    bot = await start_bot(app=False)
    project.roles[github.TOKEN_LOGIN] = "admin"
    await bot(issue := project.issue(TITLE, CLEAR))
    issue.comment("That fixed it, thanks!", "reporter")
    issue.close()
    await bot(issue)
    (case,) = index.store.cases(Scope())
    assert case.resolution is None or case.resolution.url != issue.comments[0].url


async def test_another_repository_is_cited_only_when_named(bot, project, github):
    await solved_in(bot, github.repo("other/library"))
    assert SECRET not in await reply_in(bot, project)
    configure(project, also_search=["Other/Library"])
    assert SECRET in await reply_in(bot, project)


@pytest.mark.parametrize("reader_is_private", [False, True])
async def test_a_private_repositorys_text_stays_in_it(bot, project, github, reader_is_private):
    project.private = reader_is_private
    await solved_in(bot, hidden := github.repo("example/hidden", private=True))
    configure(project, also_search=["example/hidden"])
    assert await reply_in(bot, project) == wording.NOTHING_SIMILAR
    assert SECRET in await reply_in(bot, hidden)


@pytest.mark.parametrize("name", ["example/library", "other/library"])
async def test_a_repository_made_private_is_not_cited_before_the_index_hears_of_it(bot, project, github, name):
    await solved_in(bot, github.repo(name))
    github.repo(name, private=True)
    configure(project, also_search=[name])
    assert await reply_in(bot, project) == wording.NOTHING_SIMILAR


async def test_owners_not_served_cost_no_request_and_leave_no_trace(start_bot, project, github, index, journal):
    bot = await start_bot(allowed_owners="someone,other")
    issue = project.issue(TITLE, CLEAR)
    assert await bot(issue) == ["owner-not-served"]
    assert (github.requests, journal.entries(), index.store.count(Scope())) == ([], [], 0)


async def test_a_late_event_does_not_bring_back_an_uninstalled_repository(bot, project, index):
    project.installed = False
    assert await bot(project.issue(TITLE, CLEAR)) == ["no-access"]
    assert index.store.count(Scope()) == 0
