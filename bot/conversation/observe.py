"""Asks GitHub what a thread does not show, but only as far as the answer can change the plan."""

from collections.abc import Iterable
from dataclasses import replace

from bot.conversation.commands.pending import unconfirmed
from bot.conversation.obstacles import obstacle
from bot.conversation.situation import DONE, Situation
from bot.github import Repository
from indexer.threads import Post

_FEW = 5  # logins that are looked up one by one; for more, the list of all who can write is cheaper
_MOST_WRITERS = 1000  # ten requests
_MOST_LOOK_UPS = 20  # where there is no such list
_LIKELIEST_FIRST = ("OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR")


class Observer:
    """For one pass over one thread."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._known: dict[str, bool] = {}
        self._listed = False
        self._writers: set[str] | None = None

    async def commands(self, situation: Situation) -> Situation:
        """Settles which commands are to run, and which stand."""
        given = [comment for comment, said in situation.talk.remarks if said.commands]
        situation = await self._with_maintainers(situation, given)
        done = [
            comment.id
            for comment, _ in unconfirmed(situation)
            if DONE in await self._repository.our_reactions(situation.thread, comment)
        ]
        return replace(situation, acknowledged=frozenset(done))

    async def people(self, situation: Situation) -> Situation:
        """Settles whether the thread is a maintainer's, has one's answer, or has had a comment of ours deleted."""
        first = situation.talk.diagnosis is None
        others = [comment for comment, _ in situation.talk.remarks if not situation.talk.by_reporter(comment)]
        opening = [situation.thread] if first and not situation.config.file.answer_maintainers else []
        if obstacle(situation) is None:
            situation = await self._with_maintainers(situation, [*opening, *others])
        if first and obstacle(situation) is None:
            return replace(situation, replied=DONE in await self._repository.our_reactions(situation.thread, None))
        return situation

    async def maintainers(self, logins: Iterable[str]) -> set[str]:
        """Those who can write, in a bounded number of requests. The likeliest are to come first."""
        logins = list(dict.fromkeys(logins))
        unknown = [login for login in logins if login not in self._known]
        if len(unknown) > _FEW and not self._listed:
            self._listed, self._writers = True, await self._repository.writers(_MOST_WRITERS)
        if self._writers is not None:
            return {login for login in logins if login.lower() in self._writers}
        for login in unknown[:_MOST_LOOK_UPS]:
            self._known[login] = await self._repository.can_write(login)
        return {login for login in logins if self._known.get(login)}

    async def maintainers_among(self, posts: Iterable[Post]) -> set[str]:
        """`author_association` is no permission, in either direction. It only orders the look-ups."""
        latest_first = list(posts)[::-1]
        ranked = sorted(latest_first, key=_unlikeliness)
        return await self.maintainers(post.author for post in ranked if post.author)

    async def _with_maintainers(self, situation: Situation, posts: Iterable[Post]) -> Situation:
        return replace(situation, maintainers=situation.maintainers | await self.maintainers_among(posts))


def _unlikeliness(post: Post) -> int:
    return (*_LIKELIEST_FIRST, post.author_association).index(post.author_association)
