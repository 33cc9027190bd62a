"""How the reporter's later comments change what is known."""

import re

from knowledge.reading.facts import ENVIRONMENT_KEYS, NAMED_KEYS, Facts, Weighed, covers
from knowledge.reading.page import Trust
from knowledge.text import normalise, tidy

_ATTRIBUTION = re.compile(
    r"(?:wrote|schrieb[^\n]{0,80}|a écrit ?|escribió|写道|書きました)[:：] *\n|-{3,20} ?(?:Original Message|原始邮件)"
)


def split_quoted(comment: str) -> tuple[str, str]:
    """A comment's own words, and what it quotes, which is either a log or someone else's advice.

    The earlier mail under an emailed reply is left out. A comment that is all quotation is its author's own.
    """
    text = tidy(comment)
    if (mail := _ATTRIBUTION.search(text)) and (reply := text[: mail.start()].rpartition("\n")[0]).strip():
        below = text[mail.end() :].split("\n")
        is_marked = any(line.startswith(">") for line in below)
        text = "\n".join([reply, *(line for line in below if is_marked and not line.startswith(">"))])
    own: list[str] = []
    quoted: list[str] = []
    for line in text.split("\n"):
        (quoted if line.startswith(">") and not line.startswith(">>> ") else own).append(line)
    if not "".join(own).strip():
        return normalise(text), ""
    return normalise("\n".join(own)), normalise("\n".join(quoted))


def printed_only(facts: Facts) -> Facts:
    """The facts that hold even in a quotation, because a program printed them."""
    kept = {key: [one for one in weighed if one.trust >= Trust.TOOL] for key, weighed in facts.items()}
    return {key: weighed for key, weighed in kept.items() if weighed}


def update(known: Facts, later: Facts) -> None:
    """Let later facts replace earlier ones of their kind. A hint replaces only a hint."""
    for key, new in later.items():
        old = known.get(key, [])
        if old and new[0].trust <= Trust.HINT and old[0].trust > new[0].trust:
            continue
        if key in ENVIRONMENT_KEYS and all(any(_restates(key, one, other) for other in old) for one in new):
            continue
        kinds = {one.fact.kind for one in new}
        known[key] = new + [one for one in old if not _is_replaced(key, one.fact.kind, kinds)]


def _restates(key: str, new: Weighed, old: Weighed) -> bool:
    """Saying "my 3090" or "CUDA 12" again loses nothing that was said more fully."""
    return (
        new.trust < Trust.TOOL
        and new.fact.kind in (None, old.fact.kind)
        and covers(key, old.fact.value, new.fact.value)
    )


def _is_replaced(key: str, kind: str | None, later: set[str | None]) -> bool:
    if key == "cuda":  # a plain "CUDA 12.4" mostly means the toolkit
        return kind is None or kind in later or (kind == "toolkit" and None in later)
    return key not in NAMED_KEYS or kind in later
