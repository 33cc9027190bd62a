"""Text as terminals, editors and mail programs deliver it, made into the text that its author saw."""

import re

from knowledge.base import UserError

MAX_REPORT_CHARS = 8_000_000  # over a hundred times GitHub's limit on a body, to leave room for attached logs

# GitHub stores a pasted escape character as U+FFFD, and pagers show it as ^[ or as its control picture.
_ESCAPES = ("\x1b", "\ufffd", "\u241b", "^[")
_COLOUR = re.compile(
    r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\(B)|(?:[\ufffd\u241b]"
    r"|\^\[)\[[0-9;]{0,40}[mKA]"
)
_QUOTE_MARKS = re.compile(r"^(?:[ \t]*+>)++ ?", re.MULTILINE)
_LOOKALIKES = {
    **dict.fromkeys(
        "\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000", " "
    ),
    **dict.fromkeys("\r\x0b\x0c\x85\u2028\u2029", "\n"),
    **dict.fromkeys("‘’‚‛", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("\u2010\u2011\u2212", "-"),
    "…": "...",
}
# Control characters, zero-width and direction marks, and lone surrogates, which no database or JSON reader accepts.
_INVISIBLE = "\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff"
_ODD = re.compile(f"[{''.join(_LOOKALIKES)}{_INVISIBLE}]")


class InputTooLarge(UserError):
    def __init__(self, size: int) -> None:
        super().__init__(
            f"The report has {size:,} characters and the limit is {MAX_REPORT_CHARS:,}; "
            "keep the environment and the log around the first error."
        )


def tidy(text: str) -> str:
    """Unify line ends, spaces and quotation marks, and drop colours and invisible characters."""
    text = text.replace("\r\n", "\n")
    if any(mark in text for mark in _ESCAPES):
        text = _COLOUR.sub("", text)
    return _ODD.sub(lambda match: _LOOKALIKES.get(match[0], ""), text)


def normalise(text: str) -> str:
    """Tidy the text and take the `>` marks off its quoted lines."""
    return _QUOTE_MARKS.sub("", tidy(text))


def fold(text: str) -> str:
    """Lower case with every character in its place: İ is the one letter that `lower` makes two of."""
    return text.replace("İ", "I").lower()
