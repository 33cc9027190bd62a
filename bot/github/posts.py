"""Whether stored threads and comments still stand on GitHub, a hundred at a time."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from bot.github.api import PAGE, Api
from indexer.threads import Thread, ThreadRef

_QUERY = """
query Standing($ids: [ID!]!) { nodes(ids: $ids) {
  ... on Issue { updatedAt number repository { databaseId } }
  ... on Discussion { updatedAt number repository { databaseId } }
  ... on IssueComment { updatedAt }
  ... on DiscussionComment { updatedAt }
} }
"""


class Standing(NamedTuple):
    updated_at: datetime
    number: int | None  # None for a comment
    repository_id: int | None


async def look_up(api: Api, node_ids: Sequence[str]) -> dict[str, Standing]:
    """By node ID, those that GitHub shows. It shows none to an anonymous reader."""
    found = {}
    for start in range(0, 0 if api.anonymous else len(node_ids), PAGE):
        page = node_ids[start : start + PAGE]
        data, _ = await api.query_allowed(_QUERY, ids=list(page))
        for node_id, node in zip(page, data["nodes"], strict=True):
            if node:
                home = (node.get("repository") or {}).get("databaseId")
                found[node_id] = Standing(datetime.fromisoformat(node["updatedAt"]), node.get("number"), home)
    return found


def is_from(thread: Thread, web_url: str) -> bool:
    """Whether that GitHub can be asked after it. A file's threads may have no IDs, or be from another tracker."""
    same_host = urlsplit(thread.html_url or web_url).hostname == urlsplit(web_url).hostname
    return bool(thread.node_id and thread.number and thread.kind != "document" and same_host)


def ref_of(thread: Thread) -> ThreadRef:
    return ThreadRef.model_validate(thread.model_dump(include=set(ThreadRef.model_fields)))
