"""Reading and writing threads. Issues and Discussions must behave alike, on github.com and Enterprise Server."""

import pickle
from datetime import UTC, datetime, timedelta

import pytest

from bot.github import GitHubError, ThreadGone, ThreadMoved, manifest
from indexer.threads import PullRequest, ThreadRef, User
from knowledge.base import UserError
from tests.fake_github import graph

MARCH = datetime(2025, 3, 1, tzinfo=UTC)


@pytest.fixture(params=["github.com", "enterprise", pytest.param("whole-schema", marks=pytest.mark.extended)])
async def repository(request, github):
    if request.param == "enterprise":
        github.api_url += "/api/v3"
    if request.param == "whole-schema":
        github.schema = graph.githubs_schema()
    github.repo()
    async with github.connect(app=True) as client:
        yield await client.repository("example/project")


@pytest.fixture(params=["issue", "discussion"])
def opened(request, github):
    return github.repo().issue("Training stops", "It fails.", kind=request.param, labels=["bug"], at=MARCH)


async def test_a_thread_is_read_with_its_authors_roles_and_reactions(repository, opened):
    opened.react("heart")
    fix = opened.comment("Upgrade the driver.", at=MARCH + timedelta(hours=1))
    fix.react("+1")
    fix.react("+1", by="reporter")
    opened.comment("Stale.", "stale[bot]")
    opened.close("not_planned")

    thread = await repository.thread(opened.ref)

    assert (thread.repository, thread.number, thread.kind) == ("example/project", 1, opened.kind)
    assert (thread.title, thread.body, thread.author) == ("Training stops", "It fails.", "reporter")
    assert (thread.state, thread.state_reason, thread.closed_at) == ("closed", "not_planned", opened.closed_at)
    assert (thread.labels, thread.reactions, thread.created_at) == (("bug",), {"heart": 1}, MARCH)
    assert [(c.id, c.html_url, c.user, c.author_association, c.reactions) for c in thread.comments] == [
        (fix.id, fix.url, User(login="maintainer"), "COLLABORATOR", {"+1": 2}),
        (opened.comments[1].id, opened.comments[1].url, User(login="stale[bot]", type="Bot"), "NONE", {}),
    ]


async def test_a_deleted_account_and_a_missing_body_are_read(repository, opened):
    opened.edit(author=None, body=None)
    thread = await repository.thread(opened.ref)
    assert thread.body == ""
    assert thread.author in (None, "ghost")


async def test_every_page_of_comments_is_read(repository, opened):
    bodies = [opened.comment(f"Comment {number}").body for number in range(205)]
    assert [comment.body for comment in (await repository.thread(opened.ref)).comments] == bodies


async def test_a_comment_after_a_full_page_is_seen(repository, opened):
    for number in range(100):
        opened.comment(f"Comment {number}")
    await repository.comment(await repository.thread(opened.ref), "Ours")
    assert (await repository.thread(opened.ref)).comments[-1].body == "Ours"


async def test_a_discussion_has_its_replies_in_time_order_and_its_answer(repository, github):
    discussion = github.repo().discussion()
    first, second = discussion.comment("First"), discussion.comment("Second")
    replies = [discussion.comment(f"Reply {number}", reply_to=first) for number in range(130)]
    discussion.edit(answer=replies[-1])

    comments = (await repository.thread(discussion.ref)).comments

    assert [comment.id for comment in comments] == [first.id, second.id, *(reply.id for reply in replies)]
    assert [(comment.body, comment.reply_to) for comment in comments if comment.is_answer] == [
        ("Reply 129", first.node_id)
    ]


async def test_a_reply_to_a_reply_goes_under_the_top_level_comment(repository, github):
    discussion = github.repo().discussion()
    top = discussion.comment("Question")
    discussion.comment("/diagnose", reply_to=top)
    thread = await repository.thread(discussion.ref)
    await repository.comment(thread, "Answer", reply_to=thread.comments[1])
    assert discussion.bot_comments[0].reply_to is top


async def test_a_comment_is_posted_edited_and_known_as_ours(repository, opened):
    thread = await repository.thread(opened.ref)
    text = 'Quotes " and {braces} and $input and 显卡'
    await repository.edit(thread, await repository.comment(thread, "First"), text)
    (comment,) = (await repository.thread(opened.ref)).comments
    assert (comment.body, comment.author) == (text, await repository.login())


async def test_a_locked_thread_and_a_deleted_comment_are_errors(repository, opened):
    thread = await repository.thread(opened.ref)
    comment = await repository.comment(thread, "First")
    opened.comments[0].delete()
    opened.edit(locked=True)
    with pytest.raises(GitHubError) as editing:
        await repository.edit(thread, comment, "Second")
    with pytest.raises(GitHubError, match="locked") as posting:
        await repository.comment(thread, "Second")
    assert (editing.value.status, posting.value.transient, opened.comments) == (404, False, [])


async def test_only_our_own_reactions_are_ours(repository, opened):
    opened.comment("/diagnose").react("rocket", by="maintainer")
    thread = await repository.thread(opened.ref)
    for _ in range(2):
        await repository.react(thread, thread.comments[0], "+1")
    await repository.react(thread, None, "eyes")
    assert await repository.our_reactions(thread, thread.comments[0]) == {"+1"}
    assert await repository.our_reactions(thread, None) == {"eyes"}


@pytest.mark.parametrize("label", ["needs-info", "status: needs/info? #1 {x} 100% 🙏"])
async def test_a_new_label_is_added_and_removed_idempotently(repository, opened, label):
    thread = await repository.thread(opened.ref)
    for _ in range(2):
        await repository.add_label(thread, label)
    assert opened.labels == ["bug", label]
    for _ in range(2):
        await repository.remove_label(thread, label)
    assert opened.labels == ["bug"]


async def test_deleted_and_unknown_threads_are_gone(repository, opened):
    opened.delete()
    for ref in (opened.ref, opened.ref.model_copy(update={"number": 99})):
        with pytest.raises(ThreadGone):
            await repository.thread(ref)


async def test_a_transferred_issue_says_where_it_went_and_takes_no_comment(repository, github):
    issue = github.repo().issue()
    old, thread = issue.ref, await repository.thread(issue.ref)
    issue.transfer(github.repo("example/other"))

    with pytest.raises(ThreadMoved) as moved:
        await repository.thread(old)
    with pytest.raises(GitHubError) as posting:
        await repository.comment(thread, "Late")

    assert pickle.loads(pickle.dumps(moved.value)).ref == ThreadRef(repository="example/other", number=1)
    assert (posting.value.status, issue.comments) == (301, [])


async def test_a_renaming_just_before_a_read_does_not_pass_for_a_transfer_or_a_deletion(repository, opened):
    ref = opened.ref
    opened.repo.rename("example/renamed")
    assert (await repository.thread(ref)).title == "Training stops"


async def test_a_comment_follows_a_renamed_repository(repository, github):
    issue = github.repo().issue()
    thread = await repository.thread(issue.ref)
    github.repo().rename("example/renamed")
    await repository.comment(thread, "Still here")
    assert [comment.body for comment in issue.comments] == ["Still here"]


@pytest.mark.parametrize("by_commit", [False, True])
async def test_a_closed_issue_names_its_merged_pull_request(repository, github, by_commit):
    pull = github.repo().pull("Build for sm_120", author="maintainer", merged_at=MARCH, milestone="2.7")
    issue = github.repo().issue(by_commit=by_commit)
    issue.close(fixed_by=pull)
    assert (await repository.thread(issue.ref)).fixed_by == PullRequest(
        html_url=pull.url, title="Build for sm_120", user=User(login="maintainer"), merged_at=MARCH, milestone="2.7"
    )
    assert (await repository.thread(pull.ref)).is_pull_request
    issue.reopen()
    assert (await repository.thread(issue.ref)).fixed_by is None


@pytest.mark.parametrize("by_commit", [False, True])
async def test_a_private_repository_needs_the_permission_to_read_pull_requests(github, caplog, by_commit):
    repo = github.repo(private=True)
    issue = repo.issue(by_commit=by_commit)
    issue.close(fixed_by=repo.pull("The fix", merged_at=MARCH))
    github.permissions = manifest.permissions(probes=False)
    async with github.connect(app=True) as client:
        repository = await client.repository(repo.name)
        assert ((await repository.thread(issue.ref)).fixed_by.title, caplog.text) == ("The fix", "")
        del github.permissions["pull_requests"]
        withheld = (await repository.thread(issue.ref)).fixed_by
        assert "/commit/" in withheld.html_url if by_commit else withheld is None
    assert "read access to pull requests" in caplog.text


async def test_a_duplicate_names_its_original(repository, github):
    original, issue = github.repo("example/other").issue(), github.repo().issue()
    issue.close(duplicate_of=original)
    assert (await repository.thread(issue.ref)).duplicate_of == original.ref


async def test_another_private_repository_is_never_named(repository, github):
    secret, issue = github.repo("example/secret", private=True), github.repo().issue()
    issue.close(fixed_by=secret.pull("Unreleased GPU", merged_at=MARCH), duplicate_of=secret.issue())
    thread = await repository.thread(issue.ref)
    assert (thread.fixed_by, thread.duplicate_of) == (None, None)


async def test_an_older_server_still_gives_the_pull_request(github):
    github.schema = graph.schema(graph.SCHEMA_TEXT.replace(", duplicateOf: IssueOrPullRequest", ""))
    issue = github.repo().issue()
    issue.close(fixed_by=github.repo().pull("The fix", merged_at=MARCH))
    async with github.connect() as client:
        thread = await (await client.repository("example/project")).thread(issue.ref)
    assert thread.fixed_by.title == "The fix"
    assert "duplicateOf" in github.violations.pop()


async def test_changes_cover_issues_and_discussions_but_no_pull_requests(repository, github):
    repo = github.repo()
    threads = [repo.issue(kind=kind, at=MARCH) for kind in ("issue", "issue", "discussion", "discussion", "pull")]
    threads[0].close(at=MARCH + timedelta(days=1))
    threads[2].comment("News")
    threads[4].comment("Review")
    assert await repository.changed_since(MARCH + timedelta(days=1)) == [threads[0].ref, threads[2].ref]


async def test_write_access_is_what_the_permission_api_says(repository, github):
    github.repo().roles = {role: role for role in ("admin", "maintain", "write", "triage", "read")}
    logins = [*github.repo().roles, "stranger", "ghost", "stale[bot]"]
    assert [login for login in logins if await repository.can_write(login)] == ["admin", "maintain", "write"]


async def test_files_are_read_as_people_save_them(repository, github):
    github.repo().files |= {
        "fixes/a b#1.toml": "title = '显卡'".encode("utf-8-sig"),
        "fixes/empty.toml": "",
        "powershell.toml": 'mode = "auto"'.encode("utf-16"),
        "fixes/notes.md": "Not a fix",
        "fixes/old.toml/inner.toml": "In a folder",
        "huge.toml": "#" * (2**20 + 1),
    }
    texts = {name: await repository.file(f"fixes/{name}") for name in await repository.blobs("fixes", ".toml")}
    assert texts == {"a b#1.toml": "title = '显卡'", "empty.toml": ""}
    assert await repository.blobs("missing", ".toml") == await repository.blobs("fixes/notes.md", ".md") == {}
    assert await repository.file("powershell.toml") == 'mode = "auto"'
    assert await repository.file("missing.toml") is await repository.file("fixes") is None
    with pytest.raises(UserError, match=r"huge\.toml is larger than 1 MB"):
        await repository.file("huge.toml")


async def test_an_unchanged_file_is_read_for_free_and_a_changed_one_afresh(repository, github):
    texts = []
    for text in ("one", "one", "two"):
        github.repo().files["settings.toml"] = text
        texts.append(await repository.file("settings.toml"))
    assert texts == ["one", "one", "two"]
    assert [seen.status for seen in github.requests[-3:]] == [200, 304, 200]


async def test_an_edit_of_the_opening_post_is_told_from_other_changes(repository, opened):
    opened.comment("Any news?").edit("Any news yet?")
    opened.close()
    thread = await repository.thread(opened.ref)
    assert not await repository.was_edited(thread)
    opened.edit(**{"title" if opened.kind == "issue" else "body": "Other words"})
    assert await repository.was_edited(thread)


async def test_everyone_from_write_upwards_is_a_writer(github, repository):
    github.repo().roles = {role.title(): role for role in ("admin", "maintain", "write", "triage", "read")}
    assert await repository.writers(5) == {"admin", "maintain", "write"}
    assert await repository.writers(4) is None
