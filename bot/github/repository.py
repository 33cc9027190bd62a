"""One repository: its threads, whether issues or Discussions, its files and who may write to it."""

import base64
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self
from urllib.parse import quote

from bot.github.addresses import repository_path
from bot.github.api import Api
from bot.github.discussions import Discussions
from bot.github.errors import ignoring
from bot.github.history import pages_by_change
from bot.github.issues import Issues
from indexer.files.text import decode
from indexer.threads import Comment, Thread, ThreadRef
from knowledge.base import UserError

_EDITS = """
query Edits($id: ID!) { node(id: $id) {
  ... on Discussion { lastEditedAt }
  ... on Issue { lastEditedAt timelineItems(last: 1, itemTypes: [RENAMED_TITLE_EVENT]) { nodes { __typename } } }
} }
"""


@dataclass(frozen=True)
class Repository:
    api: Api
    login: Callable[[], Awaitable[str]]
    id: int
    name: str  # OWNER/REPO as GitHub spells it now, which after a renaming is not what was asked for
    private: bool
    default_branch: str
    has_issues: bool
    has_discussions: bool
    archived: bool
    installation_id: int | None
    web_url: str
    clone_url: str | None
    size_kb: int | None
    pushed_at: datetime | None

    @property
    def issues(self) -> Issues:
        return Issues(self.api, self.name, self.private)

    @property
    def discussions(self) -> Discussions:
        return Discussions(self.api, self.name, self.private)

    def limited(self, requests: int) -> Self:
        """The same repository, raising BudgetSpent after so many requests."""
        return replace(self, api=self.api.limited(requests))

    def _tracker(self, thread: Thread | ThreadRef) -> Issues | Discussions:
        return self.discussions if thread.kind == "discussion" else self.issues

    async def thread(self, ref: ThreadRef) -> Thread:
        """The thread as it is now, with all its comments. Raises ThreadGone or ThreadMoved."""
        return await self._tracker(ref).thread(ref.number)

    async def was_edited(self, thread: Thread) -> bool:
        """Whether its opening post or its title ever was. GitHub shows no history of a Discussion's title."""
        node = (await self.api.query(_EDITS, id=thread.node_id))["node"]
        return not node or bool(node["lastEditedAt"] or node.get("timelineItems", {}).get("nodes"))

    async def comment(self, thread: Thread, body: str, *, reply_to: Comment | None = None) -> Comment:
        """Post a comment; in a Discussion, under `reply_to` if given. It is never sent twice."""
        return await self._tracker(thread).comment(thread, body, reply_to)

    async def edit(self, thread: Thread, comment: Comment, body: str) -> Comment:
        return await self._tracker(thread).edit(comment, body)

    async def delete(self, thread: Thread, comment: Comment) -> None:
        with ignoring(404):
            await self._tracker(thread).delete(comment)

    async def react(self, thread: Thread, comment: Comment | None, content: str) -> None:
        """React to the comment, or else to the thread. `content` is a REST name, such as "+1" or "eyes"."""
        await self._tracker(thread).react(comment or thread, content)

    async def our_reactions(self, thread: Thread, comment: Comment | None) -> set[str]:
        return await self._tracker(thread).reactions(comment or thread, await self.login())

    async def reactors(self, thread: Thread, comment: Comment) -> list[tuple[str, str]]:
        """The login and the content of a comment's first hundred reactions."""
        return await self._tracker(thread).reactors(comment)

    async def add_label(self, thread: Thread, name: str) -> None:
        await self._tracker(thread).add_label(thread, name)

    async def remove_label(self, thread: Thread, name: str) -> None:
        await self._tracker(thread).remove_label(thread, name)

    async def changed_since(self, time: datetime) -> list[ThreadRef]:
        """The issues and Discussions that changed at or after `time`."""
        refs = []
        if self.has_issues:
            async for page in pages_by_change(self.api, self.issues.path, time, state="all"):
                numbers = [issue["number"] for issue in page if not issue.get("pull_request")]
                refs += [ThreadRef(repository=self.name, number=number) for number in numbers]
        if self.has_discussions and not self.api.anonymous:
            changes = await self.discussions.changed(time)
            refs += [ThreadRef(repository=self.name, number=change.number, kind="discussion") for change in changes]
        return list(dict.fromkeys(refs))

    async def can_write(self, login: str) -> bool:
        """As the permission API has it. Being a member or a collaborator does not imply it."""
        with ignoring(404):
            granted = await self.request("GET", f"collaborators/{quote(login, safe='')}/permission")
            return granted["permission"] in ("admin", "write")
        return False

    async def writers(self, most: int) -> set[str] | None:
        """The logins, in lower case, of all who can write. None with over `most` collaborators, or no answer.

        The listing is not filtered by permission, since GitHub does not promise that "push" takes in the admins.
        """
        granted: dict[str, dict[str, bool]] = {}
        with ignoring(403, 404):
            async for user in self.api.items(self._path("collaborators")):
                granted[user["login"].lower()] = user.get("permissions")
                if len(granted) > most or not user.get("permissions"):
                    return None
            return {login for login, may in granted.items() if any(map(may.get, ("push", "maintain", "admin")))}
        return None

    async def releases(self, most: int) -> list[Any]:
        """The newest releases, as GitHub describes them. Empty where the credential may not read them."""
        found: list[Any] = []
        with ignoring(403, 404):
            async for release in self.api.items(self._path("releases")):
                found.append(release)
                if len(found) == most:
                    break
        return found

    async def file(self, path: str) -> str | None:
        """A text file on the default branch, or None if there is none."""
        found = await self._contents(path)
        if not isinstance(found, dict) or "content" not in found:
            return None
        if found["encoding"] != "base64":
            raise UserError(f"{path} is larger than 1 MB.")
        if (text := decode(base64.b64decode(found["content"]))) is None:
            raise UserError(f"{path} is not a text file.")
        return text

    async def blobs(self, folder: str, suffix: str) -> dict[str, str]:
        """The Git SHA of each of the folder's own files that ends in `suffix`, by name."""
        listing = await self._contents(folder)
        return {
            entry["name"]: entry.get("sha", "")
            for entry in (listing if isinstance(listing, list) else ())
            if entry["name"].endswith(suffix) and entry["type"] != "dir"
        }

    async def _contents(self, path: str) -> Any:
        with ignoring(404):
            return await self.request("GET", f"contents/{quote(path.strip('/'))}")
        return None

    async def request(self, method: str, path: str, data: Any = None) -> Any:
        """Any REST call. `path` is below the repository, unless it starts with /repos/. A POST is never sent twice."""
        if method == "GET":
            return await self.api.get(self._path(path))
        return await self.api.write(method, self._path(path), data, idempotent=method != "POST")

    async def download(self, path: str, max_bytes: int) -> bytes:
        """A binary answer, from the storage that GitHub redirects to, which does not get the token. Raises TooLarge."""
        return await self.api.download(self._path(path), max_bytes, may_visit=lambda url: True)

    def _path(self, path: str) -> str:
        return path if path.startswith("/repos/") else f"{repository_path(self.name)}/{path.removeprefix('/')}"
