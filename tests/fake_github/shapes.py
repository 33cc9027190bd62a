"""The state in REST's shapes. Only the keys that mean something are here; `description` blanks the rest."""

from tests.fake_github.state import stamp, user

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


def repository(repo):
    return {
        "id": repo.id,
        "name": repo.name.split("/")[1],
        "full_name": repo.name,
        "owner": user(repo.owner),
        "private": repo.private,
        "url": repo.api_url,
        "html_url": repo.url,
        "clone_url": repo.clone_url if repo.checkout else "",
        "size": repo.size if repo.checkout else 0,
        "created_at": stamp(repo.created_at),
        "pushed_at": stamp(repo.pushed_at),
        "default_branch": repo.default_branch,
        "has_issues": repo.has_issues,
        "has_discussions": repo.has_discussions,
        "archived": repo.archived,
    }


def installation(repo):
    return {
        "id": repo.installation_id,
        "account": user(repo.owner),
        "app_id": int(repo.github.APP_ID),
        "app_slug": repo.github.APP_SLUG,
        "repository_selection": "selected",
        "permissions": repo.github.permissions,
        "events": repo.github.events,
        "suspended_at": "2025-01-01T00:00:00Z" if repo.owner in repo.github.suspended else None,
    }


def post(post):
    return {
        "id": post.id,
        "node_id": post.node_id,
        "html_url": post.url,
        "body": post.body,
        "user": user(post.author),
        "author_association": post.association,
        "created_at": stamp(post.created_at),
        "updated_at": stamp(post.updated_at),
        "reactions": {"total_count": len(post.reactions), **{name: post.count(name) for name in REACTIONS}},
    }


def comment(comment):
    return post(comment) | {"issue_url": f"{comment.repo.api_url}/issues/{comment.thread.number}"}


def thread(thread):
    return post(thread) | {
        "repository_url": thread.repo.api_url,
        "number": thread.number,
        "title": thread.title,
        "state": "closed" if thread.closed_at else "open",
        "locked": thread.locked,
        "labels": [{"name": name} for name in thread.labels],
        "comments": len(thread.comments),
    }


def issue(issue):
    return {
        **thread(issue),
        **({"pull_request": {"html_url": issue.url}} if issue.kind == "pull" else {}),
        "url": f"{issue.repo.api_url}/issues/{issue.number}",
        "state_reason": issue.state_reason,
        "closed_at": stamp(issue.closed_at),
    }
