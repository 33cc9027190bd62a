"""Reads a thread as a conversation: what each comment says, and which earlier comment it answers."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from indexer.cases import Role
from indexer.resolution.cues import CLAIMS, FIXES, Cue, has_substance, is_concrete, names_action, read_cues
from indexer.resolution.posts import Parts, take_apart
from indexer.threads import MARKER_OPENING, Comment, Thread

_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_VOTES = {"+1": 1, "heart": 1, "hooray": 1, "rocket": 1, "-1": -2, "confused": -2}
# Exports often lack the account type, and older bots ran as ordinary users.
_BOT_NAME = re.compile(r"[-_]bot$|butler|^github-actions$|^stale$", re.I)
_COMMENT_LINK = re.compile(r"#(?:issue|discussion)comment-\d+")
_NOT_QUITE = re.compile(r"\b(?:but|however|although|except)\b", re.I)
_ADVISING = Cue.ADVICE | Cue.TRIAGE | Cue.REFUTES
_UNFINISHED = Cue.ASKS | Cue.PROMISE | Cue.SAME_HERE | Cue.ADVICE | Cue.UNSUPPORTED | Cue.TRIAGE
_HELPFUL = FIXES | Cue.WORKED | Cue.GONE | Cue.CHANGED | Cue.FOUND | Cue.EXPLAINS
_LONGEST_THANKS = 300
_ONE_REMARK = 160
_CODE_OR_LINK = re.compile(r"[`#=_]|://")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_AGAIN = re.compile(
    r"\b(?:try|test|check|run) (?:it |this )?(?:again|now|once more)\b(?! (?:with|after|using) (?!#|pr\b|http))"
    r"|\bre-?t(?:ry|est)\W*$"
    r"|\b(?:is|was|has) (?:it|this|that)(?: \w+){0,2} (?:fixed|resolved|solved|better|an issue)\b.*\?"
    r"|\b(?:does|did) (?:\S+ ){1,3}(?:fix|solve|resolve|help|work|happen)\b.*\?"
)
_VERSION_OR_CODE = re.compile(r"`|\d\.\d|\w=\w| --\w")
# An answer that names nobody is to one of the last few comments; one that names or quotes may reach further.
_LOOK_BACK = 3
_LOOK_FAR_BACK = 100
# Longer prose is a log pasted without a fence, whose words would be taken for the author's.
_MOST_PROSE = 1500


class Reception(Enum):
    WORKED = auto()
    THANKED = auto()
    FAILED = auto()


@dataclass
class Proposal:
    place: int
    comment: Comment
    parts: Parts
    words: str  # the opening of its prose, in lower case
    cues: Cue
    role: Role | None
    answers: list[tuple[Reception, Role | None]] = field(default_factory=list)
    withdrawn: bool = False  # the reporter later said that it did not hold
    confirms: "Proposal | None" = None

    @cached_property
    def concrete(self) -> bool:
        return any(is_concrete(block.source) for block in self.parts.blocks)

    @cached_property
    def names_action(self) -> bool:
        return names_action(self.words)

    @property
    def could_be_fix(self) -> bool:
        only_suffers = Cue.SAME_HERE in self.cues and not self.cues & _HELPFUL
        # "It will be fixed in 2.1" has all the words of "it was fixed in 2.1".
        only_hopes = Cue.HEDGED in self.cues and not (self.cues & CLAIMS or self.answers or self._has_more)
        if self.withdrawn or only_suffers or only_hopes or self.only_asks:
            return False
        return self.concrete or has_substance(self.words, self.cues)

    @property
    def _has_more(self) -> bool:
        return len(self.comment.body) > _ONE_REMARK or bool(_CODE_OR_LINK.search(self.comment.body))

    @property
    def votes(self) -> int:
        return sum(_VOTES.get(name, 0) * count for name, count in self.comment.reactions.items())

    @property
    def confirmed(self) -> bool:
        return any(reception is Reception.WORKED for reception, _ in self.answers)

    @property
    def vouched(self) -> bool:
        """A passer-by who says that it worked may have had another problem."""
        return any((Reception.WORKED, role) in self.answers for role in ("reporter", "maintainer"))

    @cached_property
    def only_asks(self) -> bool:
        """Like "Can you try again?" or "Is it fixed now?", which tell nothing even where the answer is yes."""
        sentences = [each for each in _SENTENCE_END.split(self.words) if each.strip()]
        if not all(block.words for block in self.parts.blocks) or not any(map(_AGAIN.search, sentences)):
            return False
        rest = " ".join(each for each in sentences if not _AGAIN.search(each))
        return not (_VERSION_OR_CODE.search(self.words) or has_substance(rest, read_cues(rest)))

    @property
    def endorsed(self) -> bool:
        return self.role == "maintainer" or (Reception.WORKED, "maintainer") in self.answers


def role_of(comment: Comment, thread: Thread) -> Role | None:
    owns = comment.author_association is None and comment.author == thread.repository.partition("/")[0]
    if owns or comment.author_association in _MAINTAINERS:
        return "maintainer"
    if comment.author and comment.author == thread.author:
        return "reporter"
    return "contributor" if comment.author_association == "CONTRIBUTOR" else "user" if comment.user else None


def proposal(place: int, thread: Thread, said: Container[str] = ()) -> Proposal:
    comment = thread.comments[place]
    parts = take_apart(comment.body, said)
    words = parts.prose[:_MOST_PROSE].lower()
    return Proposal(place, comment, parts, words, read_cues(words), role_of(comment, thread))


def is_bot(comment: Comment) -> bool:
    if comment.body.startswith(MARKER_OPENING):  # with a personal token, our own replies carry a person's name
        return True
    return bool(comment.user and (comment.user.is_bot or _BOT_NAME.search(comment.user.login)))


def read_conversation(thread: Thread) -> list[Proposal]:
    """The comments that people wrote about the problem, in order, each with the answers it got."""
    people: list[Proposal] = []
    said: set[str] = set()
    for place, comment in enumerate(thread.comments):
        if is_bot(comment):
            continue
        one = proposal(place, thread, said)
        said |= one.parts.lines
        if Cue.HOUSEKEEPING not in one.cues or one.cues & (Cue.SOLVED_BY | Cue.SHIPPED):
            _answer(one, people[-_LOOK_FAR_BACK:])
            people.append(one)
    return people


def _answer(reply: Proposal, earlier: list[Proposal]) -> None:
    reception = _reception(reply)
    if reception is None:
        return
    by_reporter = reply.role == "reporter"
    if reception is Reception.FAILED and by_reporter:
        # Only their last word: further on, a failure is as likely to be their next problem.
        for own in [one for one in earlier if one.role == "reporter"][-1:]:
            own.withdrawn |= bool(own.cues & (Cue.SOLVED_BY | Cue.WORKED | Cue.GONE))
    if target := _answered(reply, earlier):
        if reception is Reception.WORKED:
            reply.confirms = target
        target.answers.append((reception, reply.role))
        if by_reporter and reception is not Reception.THANKED:
            target.withdrawn = reception is Reception.FAILED


def _reception(reply: Proposal) -> Reception | None:
    cues = reply.cues
    if Cue.REFUTES in cues and not cues & (Cue.WORKED | Cue.SOLVED_BY):
        return Reception.FAILED
    thanks = Cue.THANKS in cues
    if cues & (Cue.ADVICE | Cue.CHANGED) and not (thanks or reply.role == "reporter" or reply.parts.mentions):
        return None  # it tells of a fix of its own
    if Cue.WORKED in cues or (thanks and cues & (Cue.SOLVED_BY | Cue.GONE | Cue.SHIPPED) and not cues & _ADVISING):
        return Reception.WORKED if thanks or not _NOT_QUITE.search(reply.words[:_LONGEST_THANKS]) else None
    if thanks and not cues & _UNFINISHED and len(reply.words) <= _LONGEST_THANKS:
        return Reception.THANKED
    return None


def _answered(reply: Proposal, earlier: list[Proposal]) -> Proposal | None:
    """The comment that it links or quotes, or the last advice of someone it names, or the nearest advice above it."""
    author = reply.comment.author
    others = [one for one in reversed(earlier) if not author or one.comment.author != author]
    for link in _COMMENT_LINK.findall(reply.words):
        if linked := [one for one in others if (one.comment.html_url or "").endswith(link)]:
            return linked[0]
    if len(opening := reply.parts.quoted[:40]) > 15:
        for one in others:
            if opening in one.parts.prose:
                return one
    mentions = reply.parts.mentions
    near = [one for one in others if (one.comment.author or "").lower() in mentions] or others[:_LOOK_BACK]
    # "That worked for me too" is about whatever the confirmation above it was about.
    near = [one.confirms if one.confirms and not one.could_be_fix else one for one in near]
    near = [one for one in near if one.role != "reporter" or one.cues & CLAIMS]
    advice = sorted((one for one in near if one.cues & (FIXES | Cue.RETEST)), key=lambda one: not one.concrete)
    unclear = [one for one in near[:1] if one.concrete and not one.cues & (Cue.SAME_HERE | Cue.REFUTES | Cue.WORKED)]
    return next(iter(advice + unclear), None)
