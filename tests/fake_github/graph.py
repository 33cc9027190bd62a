"""The fake's GraphQL: graphql-core runs each query on a schema, and finds the fields in these dictionaries."""

import functools
from pathlib import Path

import graphql

from tests.fake_github import shapes
from tests.fake_github.issue_routes import MAX_COMMENT
from tests.fake_github.releases import sha_of
from tests.fake_github.state import Comment, stamp

CONTENTS = {name: {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}.get(name, name.upper()) for name in shapes.REACTIONS}
REASONS = {"completed": "RESOLVED", "not_planned": "OUTDATED", "duplicate": "DUPLICATE", "reopened": "REOPENED"}
SCHEMA_TEXT = Path(__file__).with_name("schema.graphql").read_text()


@functools.cache
def schema(text=SCHEMA_TEXT):
    return graphql.build_schema(text, assume_valid=True)


@functools.cache
def githubs_schema():
    """From the npm package, for extended tests."""
    package = Path(__file__).parents[2] / ".tools/node_modules/@octokit/graphql-schema"
    return schema((package / "schema.graphql").read_text(encoding="utf-8"))


@functools.cache
def _parsed(schema, query):
    document = graphql.parse(query)
    return document, graphql.validate(schema, document)


class Refused(Exception):
    """An error that GitHub gives a `type`."""


def execute(call):
    github = call.github
    document, errors = _parsed(github.schema, call.body["query"])
    if errors:
        github.violations += [f"GraphQL: {error.message}" for error in errors]
        return {"errors": [{"message": error.message, "extensions": {"code": "undefinedField"}} for error in errors]}
    result = graphql.execute_sync(github.schema, document, Root(call), variable_values=call.body.get("variables"))
    errors = []
    for error in result.errors or ():
        if not isinstance(error.original_error, Refused):
            raise error
        kind, message = error.original_error.args
        errors.append({"type": kind, "message": message, "path": error.path})
    return {"data": result.data} | ({"errors": errors} if errors else {})


def _connection(items, shape):
    def resolve(info, first, after=None, **ignored):
        assert 1 <= first <= 100
        start = int(after or 0)
        more = {"hasNextPage": start + first < len(items), "endCursor": str(start + first)}
        return {"pageInfo": more, "nodes": [shape(item) for item in items[start : start + first]]}

    return resolve


def _actor(login):
    """A bot has no suffix here."""
    return login and {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def _label(name):
    return {"id": f"L_{name}", "name": name}


class Root:
    def __init__(self, call):
        self._github, self._caller = call.github, call.caller

    def viewer(self, info):
        return {"login": self._caller.login}

    def repository(self, info, owner, name, **defaults):
        repo = self._github.find(f"{owner}/{name}")
        if repo is None or not self._caller.sees(repo):
            raise Refused("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return self._repository(repo)

    def node(self, info, id):
        return self._shape(self._find(id))

    def nodes(self, info, ids):
        assert len(ids) <= 100
        found = []
        for id in ids:
            try:
                found.append(self.node(info, id))
            except Refused as error:
                found.append(error)
        return found

    def addDiscussionComment(self, info, input):
        thread = self._writable(input["discussionId"], input["body"])
        parent = input.get("replyToId") and self._find(input["replyToId"])
        if thread.locked or (parent and parent.reply_to):
            raise Refused("UNPROCESSABLE", "The discussion is locked, or the parent is itself a reply.")
        return {"comment": self._shape(thread.comment(input["body"], self._caller.login, reply_to=parent))}

    def updateDiscussionComment(self, info, input):
        comment = self._writable(input["commentId"], input["body"])
        comment.edit(input["body"])
        return {"comment": self._shape(comment)}

    def deleteDiscussionComment(self, info, input):
        self._writable(input["id"]).delete()
        return {}

    def addReaction(self, info, input):
        (content,) = [rest for rest, name in CONTENTS.items() if name == input["content"]]
        self._writable(input["subjectId"]).react(content, self._caller.login)
        return {}

    def addLabelsToLabelable(self, info, input):
        thread = self._writable(input["labelableId"])
        thread.edit(labels=list(dict.fromkeys(thread.labels + [id.removeprefix("L_") for id in input["labelIds"]])))
        return {}

    def removeLabelsFromLabelable(self, info, input):
        thread = self._writable(input["labelableId"])
        thread.edit(labels=[name for name in thread.labels if _label(name)["id"] not in input["labelIds"]])
        return {}

    def _find(self, id):
        post = self._github.nodes.get(id)
        if post is None or post.deleted or getattr(post, "thread", post).deleted or not self._caller.sees(post.repo):
            raise Refused("NOT_FOUND", f"Could not resolve to a node with the global id of '{id}'")
        return post

    def _require(self, repo, needs):
        if not self._caller.may(repo, needs):
            raise Refused("FORBIDDEN", "Resource not accessible by integration")

    def _writable(self, id, body=""):
        post = self._find(id)
        self._require(post.repo, "discussions:write")
        if len(body) > MAX_COMMENT:
            raise Refused("UNPROCESSABLE", "Body is too long")
        return post

    def _repository(self, repo):
        def listed():
            self._require(repo, "discussions:read")
            return repo.listed("discussion")

        def discussion(info, number):
            if repo.threads.get(number) not in listed():
                raise Refused("NOT_FOUND", f"Could not resolve to a Discussion with the number of {number}.")
            return self._shape(repo.threads[number])

        def discussions(info, orderBy, **paging):
            by, descending = orderBy["field"].lower(), orderBy["direction"] == "DESC"
            threads = sorted(listed(), key=lambda thread: (getattr(thread, by), thread.id), reverse=descending)
            return _connection(threads, self._shape)(info, **paging)

        return {
            "databaseId": repo.id,
            "nameWithOwner": repo.name,
            "isPrivate": repo.private,
            "label": lambda info, name: _label(name) if name in repo.labels else None,
            "discussion": discussion,
            "discussions": discussions,
        }

    def _shape(self, post):
        return post and {
            "id": post.node_id,
            "databaseId": post.id,
            "url": post.url,
            "body": post.body or "",
            "createdAt": stamp(post.created_at),
            "updatedAt": stamp(post.updated_at),
            "author": _actor(post.author),
            "authorAssociation": post.association,
            "reactionGroups": lambda info: [
                {
                    "content": name,
                    "viewerHasReacted": (self._caller.login, content) in post.reactions,
                    "reactors": {"totalCount": post.count(content)},
                }
                for content, name in CONTENTS.items()
            ],
            **(self._comment(post) if isinstance(post, Comment) else self._thread(post)),
        }

    def _below(self, thread, parent):
        return _connection([comment for comment in thread.comments if comment.reply_to is parent], self._shape)

    def _comment(self, comment):
        return {
            "__typename": "DiscussionComment" if comment.thread.kind == "discussion" else "IssueComment",
            "isAnswer": comment.thread.answer is comment,
            "reactions": _connection(
                comment.reactions, lambda given: {"user": {"login": given[0]}, "content": CONTENTS[given[1]]}
            ),
            "replyTo": self._shape(comment.reply_to),
            "replies": self._below(comment.thread, comment),
        }

    def _thread(self, thread):
        return {
            "__typename": {"issue": "Issue", "pull": "PullRequest", "discussion": "Discussion"}[thread.kind],
            "repository": self._repository(thread.repo),
            "number": thread.number,
            "title": thread.title,
            "locked": thread.locked,
            "closed": bool(thread.closed_at),
            "closedAt": stamp(thread.closed_at),
            "stateReason": REASONS.get(thread.state_reason),
            "mergedAt": stamp(thread.merged_at),
            "milestone": thread.milestone and {"title": thread.milestone},
            "labels": _connection(thread.labels, _label),
            "comments": self._below(thread, None),
            "lastEditedAt": stamp(thread.edited_at),
            "timelineItems": lambda info, itemTypes, **which: {"nodes": self._events(thread, itemTypes)},
        }

    def _events(self, thread, kinds):
        if kinds == ["RENAMED_TITLE_EVENT"]:
            return [{"__typename": "RenamedTitleEvent"}] if thread.retitled else []
        return [self._closing(thread)] if thread.state_reason else []

    def _closing(self, issue):
        closer = self._shape(issue.fixed_by)
        if closer and not self._caller.may(issue.fixed_by.repo, "pull_requests:read"):
            closer = Refused("FORBIDDEN", "Resource not accessible by integration")
        if issue.by_commit:
            closer = {
                "__typename": "Commit",
                "url": f"{issue.repo.url}/commit/{sha_of(issue)}",
                "messageHeadline": f"Fix #{issue.number}",
                "committedDate": stamp(issue.closed_at),
                "repository": self._repository((issue.fixed_by or issue).repo),
                "associatedPullRequests": {"nodes": [closer] if closer else []},
            }
        return {"__typename": "ClosedEvent", "closer": closer, "duplicateOf": self._shape(issue.duplicate_of)}
