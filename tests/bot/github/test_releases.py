"""Which release holds a fix, from the thread that it closed to the answer."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.github.releases import FRESH_SECONDS, MOST_COMPARED, Releases
from indexer import resolve
from indexer.cases import Case, Match
from tests.fake_github.releases import publish, sha_of

MERGED = datetime(2025, 3, 1, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
async def fix_of(github):
    """The resolution of an issue, once its release has been looked up. Time moves only when a test moves it."""
    github.repo()
    releases = Releases(lambda: look_up.now)
    async with github.connect(app=True) as client:
        repository = await client.repository("example/project")

        async def look_up(issue):
            case = Case(
                id="c", kind="issue", title="", problem="", resolution=resolve(await repository.thread(issue.ref))
            )
            (match,) = await releases.completed(repository, [Match(case=case, score=1)])
            return match.case.resolution

        look_up.now = 0
        yield look_up


def fixed(repo, **more):
    pull, issue = repo.pull("The fix", merged_at=MERGED, **more), repo.issue()
    issue.close(fixed_by=pull)
    return pull, issue


def lookups(github):
    return sum(any(part in seen.path for part in ("/releases", "/pulls/", "/compare/")) for seen in github.requests)


async def test_the_first_final_release_that_holds_the_merge(github, fix_of):
    repo = github.repo()
    pull, issue = fixed(repo, milestone="0.5")
    publish(repo, "v0.4.1", at=MERGED - DAY)
    publish(repo, "v0.3.9", at=MERGED + DAY)  # of an older branch
    publish(repo, "v0.4.2rc1", at=MERGED + 2 * DAY, holds=[pull], prerelease=True)
    publish(repo, "v0.4.2", at=MERGED + 3 * DAY, holds=[pull])
    publish(repo, "v0.4.3", at=MERGED + 4 * DAY, holds=[pull])
    assert (await fix_of(issue)).release == "0.4.2"
    asked, fix_of.now = lookups(github), 100 * FRESH_SECONDS
    assert ((await fix_of(issue)).release, lookups(github)) == ("0.4.2", asked)


async def test_an_unreleased_fix_is_asked_about_again_later(github, fix_of):
    repo = github.repo()
    pull, issue = fixed(repo, milestone="0.5")
    publish(repo, "v0.4.1", at=MERGED - DAY)
    fix = await fix_of(issue)
    assert (fix.release, fix.unreleased) == (None, True)
    publish(repo, "v0.4.2", at=MERGED + DAY, holds=[pull])
    assert (await fix_of(issue)).unreleased
    fix_of.now = FRESH_SECONDS
    fix = await fix_of(issue)
    assert (fix.release, fix.unreleased) == ("0.4.2", False)


@pytest.mark.parametrize(
    ("messages", "release"),
    [
        (["The fix\n\n(cherry picked from commit {sha})"], "0.4.2"),
        (["[0.4] The fix (#{number}) (#90)"], "0.4.2"),
        (["The fix (#{number})", 'Revert "The fix (#{number})"'], None),
        (["The same fix, written again"], None),
    ],
)
async def test_a_fix_that_may_have_been_cherry_picked_is_never_called_unreleased(github, fix_of, messages, release):
    pull, issue = fixed(github.repo())
    copies = [message.format(sha=sha_of(pull), number=pull.number) for message in messages]
    publish(github.repo(), "v0.4.2", at=MERGED + DAY, own_commits=copies)
    fix = await fix_of(issue)
    assert (fix.release, fix.unreleased) == (release, False)


async def test_a_commit_with_no_pull_request(github, fix_of):
    issue = github.repo().issue(by_commit=True)
    issue.close(at=MERGED)
    publish(github.repo(), "b3822", at=MERGED + DAY, holds=[issue])
    fix = await fix_of(issue)
    assert (fix.release, "/commit/" in fix.url) == ("b3822", True)


async def test_a_comment_may_name_the_pull_request_or_by_mistake_an_issue(github, fix_of):
    repo = github.repo()
    pull, other = fixed(repo)
    publish(repo, "v0.4.2", at=MERGED + DAY, holds=[pull])
    for named, release in ((pull, "0.4.2"), (other, None)):
        issue = repo.issue()
        issue.comment(f"This was fixed by #{named.number}.")
        issue.close()
        assert (await fix_of(issue)).release == release


@pytest.mark.parametrize("others", [0, MOST_COMPARED + 1])
async def test_the_milestone_stands_where_the_releases_do_not_tell(github, fix_of, others):
    _, issue = fixed(github.repo(), milestone="0.5")
    for number in range(others):
        publish(github.repo(), f"plugin-{number}", at=MERGED + DAY)
    fix = await fix_of(issue)
    assert (fix.release, fix.unreleased) == ("0.5", False)
