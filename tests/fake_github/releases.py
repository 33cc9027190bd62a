"""Merged changes and the releases that hold them.

pull = repo.pull("The fix", merged_at=MARCH)
publish(repo, "v1.2", at=APRIL, holds=[pull], notes="What changed")
"""

import hashlib

from tests.fake_github.routing import Refusal, route
from tests.fake_github.state import stamp


def sha_of(change):
    return hashlib.sha1(change.url.encode()).hexdigest()


def releases_of(repo):
    return repo.github.extras.setdefault(("releases", repo.id), [])


def publish(repo, tag, *, at, holds=(), prerelease=False, notes=None, title=None, own_commits=()):
    """`own_commits` are the messages of those that are on its branch alone."""
    shape = {"tag_name": tag, "published_at": stamp(at), "draft": False, "prerelease": prerelease}
    shape |= {"name": title, "body": notes, "html_url": f"{repo.url}/releases/tag/{tag}"}
    releases_of(repo).insert(0, (shape, set(map(sha_of, holds)), own_commits))


@route("repos.list_releases", needs="contents:read")
def list_releases(call):
    return call.page([shape for shape, *_ in releases_of(call.repo)])


@route("pulls.get", needs="pull_requests:read")
def get_pull(call):
    pull = call.repo.threads.get(int(call.path["pull_number"]))
    if not pull or pull.kind != "pull":
        raise Refusal(404, "Not Found")
    return {"merged_at": stamp(pull.merged_at), "merge_commit_sha": sha_of(pull)}


@route("repos.get_commit", needs="contents:read")
def get_commit(call):
    """A commit that closes an issue with no pull request is named after that issue."""
    for issue in call.repo.listed("issue"):
        if issue.by_commit and sha_of(issue).startswith(call.path["ref"]):
            return {"sha": sha_of(issue), "commit": {"committer": {"date": stamp(issue.closed_at)}}}
    raise Refusal(422, "No commit found")


@route("repos.compare_commits", needs="contents:read")
def compare(call):
    commit, _, tag = call.path["basehead"].partition("...")
    ((held, messages),) = (rest for shape, *rest in releases_of(call.repo) if shape["tag_name"] == tag)
    commits = [{"commit": {"message": message}} for message in messages]
    return {"status": "ahead" if commit in held else "diverged", "commits": commits}
