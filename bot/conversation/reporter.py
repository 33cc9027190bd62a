"""What a reporter has added to a report: later comments, and attached logs."""

import asyncio
import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

from bot.conversation.situation import Conversation
from bot.github import GitHub
from bot.triage.dossier import Logs
from indexer.resolution.cues import Cue, read_cues
from indexer.threads import Comment, Thread

# The latest ones. Even five of the largest size stay below what a report may hold.
MOST_LOGS = 5

_MARKDOWN = MarkdownIt("commonmark")
# Only a candidate: the GitHub client decides which addresses are GitHub's own.
_LOG_ADDRESS = re.compile(
    r"https?://[^\s()<>\"']{1,300}/files/\d+/[^\s()<>\"'/]{1,300}\.(?:log|txt|out|err|json|md)\b", re.I
)
_GPU_WORD = re.compile(r"\b(?:GPUs?|CUDA|cuDNN|cuBLAS|NCCL|ROCm|HIP|NVIDIA)\b", re.I)
_LONGEST_THANKS = 300
_FEW_WORDS = 5
_QUALIFIED = re.compile(
    r"\b(?:but|however|though|although|except|only|until|another|new|fails?|crashes)\b|Error:|[>?]", re.I
)


async def read_additions(github: GitHub, talk: Conversation, max_bytes: int) -> tuple[list[str], Logs]:
    """The texts, oldest first, with each log after the post that it was attached to.

    Raises if a log cannot be fetched just now, so that nothing is concluded without it.
    """
    posts = [talk.thread.body, *await asyncio.to_thread(own_words, talk.thread, talk.answers)]
    places = {address: place for place, text in enumerate(posts) for address in _LOG_ADDRESS.findall(text)}
    addresses = sorted(filter(github.addresses.is_attachment, places), key=places.__getitem__) if max_bytes else []
    logs = {address: await github.attachment(address, max_bytes) for address in addresses[-MOST_LOGS:]}
    unread = tuple(address for address, log in logs.items() if log is None)
    linking = [line for address in unread for line in posts[places[address]].splitlines() if address in line]
    ordered = [*list(enumerate(posts))[1:], *((places[address], log) for address, log in logs.items())]
    return [text for _, text in sorted(ordered, key=lambda pair: pair[0]) if text], Logs(
        read=tuple(address for address in logs if address not in unread),
        unread=unread,
        points_to_unread_log=bool(unread) and any(map(_GPU_WORD.search, [talk.thread.title, *linking])),
        max_bytes=max_bytes,
    )


def says_solved(answer: str) -> bool:
    """Only a short, unqualified "that fixed it". Missing one costs an edit; imagining one ignores an answer."""
    if len(answer) > _LONGEST_THANKS or _QUALIFIED.search(answer):
        return False
    cues = read_cues(answer)
    return Cue.REFUTES not in cues and (
        Cue.SOLVED_BY in cues or Cue.THANKS | Cue.WORKED in cues or _is_bare(answer, cues)
    )


def _is_bare(answer: str, cues: Cue) -> bool:
    """With no thanks, "it works" may begin a longer story. In a few words it is the whole of it."""
    return Cue.WORKED in cues and len(answer.split()) <= _FEW_WORDS


def own_words(thread: Thread, answers: Iterable[Comment]) -> list[str]:
    """Each answer without what it quotes from earlier posts, whose versions and errors are not news.

    Other quotes stay, since people paste logs as quotes too.
    """
    wanted = {answer.id for answer in answers}
    earlier, texts = _triples(thread.body), []
    for comment in thread.comments:
        if comment.id in wanted:
            texts.append(_without_echoes(comment.body, earlier))
        earlier |= _triples(comment.body)
    return texts


def _without_echoes(text: str, earlier: set[tuple[str, ...]]) -> str:
    lines = re.split(r"\r\n?|\n", text)
    for token in _MARKDOWN.parse(text):
        if token.type == "blockquote_open" and token.level == 0 and token.map:
            # An answer typed right under a quote is part of it for Markdown, though not for its author.
            quoted = [place for place in range(*token.map) if lines[place].lstrip().startswith(">")]
            triples = _triples(" ".join(lines[place] for place in quoted))
            if len(triples & earlier) * 2 > len(triples):
                for place in quoted:
                    lines[place] = ""
    return "\n".join(lines).strip("\n")


def _triples(text: str) -> set[tuple[str, ...]]:
    """Runs of three words, which survive an email client's rewrapping and loss of formatting."""
    words = re.findall(r"[^\W_]+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))
