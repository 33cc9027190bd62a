"""Works out how our reply in a thread was received."""

import asyncio
from collections.abc import Sequence

from bot.conversation.commands.pending import is_withdrawn
from bot.conversation.observe import Observer
from bot.conversation.reporter import says_solved
from bot.conversation.situation import Conversation, Situation
from bot.github import Repository
from bot.state.feedback import Feedback, FeedbackStore
from bot.state.journal import Entry
from bot.state.marker import same_login
from indexer.threads import Comment

_UP, _DOWN = "+1", "-1"


async def count_feedback(
    situation: Situation, entries: Sequence[Entry], repository: Repository, observer: Observer, store: FeedbackStore
) -> None:
    """`entries` are this pass's. GitHub is asked who reacted only when the comment's thumbs have changed."""
    replies = [entry for entry in (*reversed(entries), *situation.history) if entry.is_diagnosis]
    if not replies or is_withdrawn(situation):
        return
    fix = next((name for entry in replies if (name := entry.fix or entry.cause)), "")
    known = await asyncio.to_thread(store.get, situation.ref, fix)
    news: dict[str, object] = {"posted": True, "approved": any(entry.reason == "approved" for entry in replies)}
    news |= replies[0].provenance
    if current := situation.talk.diagnosis:
        comment = current.comment
        news["confirmed"] = _is_confirmed(situation.talk, comment)
        thumbs = [comment.reactions.get(thumb, 0) for thumb in (_UP, _DOWN)]
        seen = f"{comment.id} {thumbs}" if any(thumbs) else ""
        if seen != (known.thumbs_seen if known else ""):
            given = await _thumbs(situation, comment, repository, observer) if seen else []
            news |= {"up": given.count(_UP), "down": given.count(_DOWN), "thumbs_seen": seen}
    if known is None or known != known.model_copy(update=news):
        about = {**situation.about, "at": replies[-1].at, "fix": fix}
        await asyncio.to_thread(store.note, Feedback.model_validate(about | news))


def _is_confirmed(talk: Conversation, ours: Comment) -> bool:
    """The reporter's last word is "that fixed it", and nobody else has spoken between us and them."""
    if not (talk.answers and talk.is_after(last := talk.answers[-1], ours) and says_solved(last.body)):
        return False
    others = (comment for comment, said in talk.remarks if said.prose and not talk.by_reporter(comment))
    return not any(talk.is_after(other, ours) and talk.is_after(last, other) for other in others)


async def _thumbs(situation: Situation, comment: Comment, repository: Repository, observer: Observer) -> list[str]:
    """Only the reporter knows whether it helped, and only a maintainer whether it was right."""
    given = [pair for pair in await repository.reactors(situation.thread, comment) if pair[1] in (_UP, _DOWN)]
    others = [login for login, _ in given if not same_login(login, situation.thread.author)]
    strangers = set(others) - await observer.maintainers(others)
    return [thumb for login, thumb in given if login not in strangers]
