"""Tokens, keys, passwords and account names, removed before anything is stored or quoted."""

from collections.abc import Iterable

from knowledge.redaction import homes, issued, named, placed
from knowledge.text import fold

VERSION = 2  # raise it when the rules change: everything stored is then redacted again
REDACTED = "[redacted]"
SOMEONE = "[user]"


def redact(text: str) -> str:
    """The text with `[redacted]` for each secret and `[user]` for an account. All around them stays."""
    lower = fold(text)
    text = _replaced(text, [*issued.find(text), *placed.find(lower), *named.find(text, lower)], REDACTED)
    return _replaced(text, homes.find(text), SOMEONE)


def _replaced(text: str, spans: Iterable[tuple[int, int]], mark: str) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], mark]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
