"""The order of trust: a maintainer's mark, an accepted answer, the closing pull request, then the best comment."""

import re
from collections.abc import Sequence

from indexer.cases import Basis, Resolution
from indexer.resolution.cues import Cue
from indexer.resolution.excerpt import excerpt, is_safe, safe_part
from indexer.resolution.posts import take_apart
from indexer.resolution.proposals import Proposal, is_bot, proposal, read_conversation
from indexer.resolution.scoring import best_comment, fitted
from indexer.resolution.shipping import fixing_change, fixing_release, named_change
from indexer.threads import PullRequest, Thread
from knowledge.redaction import redact


def resolve(thread: Thread, *, marked: str | None = None) -> Resolution | None:
    """`marked` is the address of the comment that a maintainer named as the fix."""
    if thread.kind == "document":
        return Resolution(url=thread.html_url or "", excerpt=excerpt(take_apart(thread.body)), basis="document")
    for place, comment in enumerate(thread.comments):
        if marked and comment.html_url == marked:
            return _from_comment(thread, proposal(place, thread), "marked")
    for place, comment in enumerate(thread.comments):
        if comment.is_answer and not is_bot(comment):
            return _from_comment(thread, proposal(place, thread), "accepted")
    if thread.fixed_by and thread.state != "open":
        return _from_pull_request(thread, thread.fixed_by)
    people = read_conversation(thread)
    if tried := _change_that_worked(thread, people):
        return tried
    best = best_comment(thread, people, fitted())
    if best is None:
        return None
    self_solved = best.role == "reporter" and bool(best.cues & (Cue.SOLVED_BY | Cue.WORKED | Cue.GONE))
    found = _from_comment(thread, best, "confirmed" if best.confirmed else "self-solved" if self_solved else "inferred")
    # A maintainer's word on where the fix went in needs no second voice.
    announced = best.role == "maintainer" and bool(found.release or found.change)
    return found.model_copy(update={"guessed": best.confirmed and not (best.vouched or self_solved or announced)})


def maintainers_answer(thread: Thread) -> Resolution | None:
    """For a thread with no fix: the maintainer's comment that most reads like one. It is only a guess."""
    people = read_conversation(thread)
    answers = [at for at, one in enumerate(people) if one.role == "maintainer" and one.could_be_fix]
    answers = [at for at in answers if people[at].cues & ~(Cue.ASKS | Cue.THANKS) or not people[at].cues]
    best = max(answers, key=lambda at: fitted().odds(thread, people, at), default=None)
    return None if best is None else _from_comment(thread, people[best], "inferred")


def _change_that_worked(thread: Thread, people: Sequence[Proposal]) -> Resolution | None:
    """Where a maintainer asks whether #540 fixed it and the reporter says so, the fix is #540 and not the question."""
    good = Cue.WORKED | Cue.GONE | Cue.SETTLED
    last_word = next((one for one in reversed(people) if one.role == "reporter"), None)
    if not last_word or not last_word.cues & good or last_word.cues & (Cue.REFUTES | Cue.SOLVED_BY):
        return None
    asked = [one for one in people if one.role == "maintainer" and one.place < last_word.place][-1:]
    for one in asked:
        if one.only_asks and (change := named_change(one.parts.prose, thread.html_url or "")):
            return Resolution(url=change, excerpt="", basis="pull-request", date=last_word.comment.created_at)
    return None


def _from_comment(thread: Thread, one: Proposal, basis: Basis) -> Resolution:
    # Anyone can open a thread and accept, confirm or vote for their own second account. Only maintainers endorse.
    endorsed = basis == "marked" or one.endorsed
    text = excerpt(one.parts)
    quotable = text if endorsed else safe_part(text, thread.html_url or "")
    return Resolution(
        url=one.comment.html_url or thread.html_url or "",
        excerpt=quotable or text,
        comment_index=one.place,
        basis=basis,
        author=one.comment.author,
        role=one.role,
        date=one.comment.created_at or thread.closed_at,
        release=fixing_release(one.parts.prose, thread.repository),
        change=fixing_change(one.parts.prose, thread.html_url or ""),
        quotable=quotable is not None,
    )


def _from_pull_request(thread: Thread, pull: PullRequest) -> Resolution:
    milestone = re.fullmatch(r"v?(\d+\.\d+(?:\.\d+)?)", pull.milestone or "")
    announced = (fixing_release(comment.body, thread.repository) for comment in reversed(thread.comments))
    return Resolution(
        url=pull.html_url,
        excerpt=redact(pull.title),
        basis="pull-request",
        author=pull.user.login if pull.user else None,
        date=pull.merged_at or thread.closed_at,
        release=milestone[1] if milestone else next(filter(None, announced), None),
        quotable=is_safe(pull.title, pull.html_url),  # its author can still edit the title after the merge
    )
