"""Makes other people's text inert in a GitHub comment.

GitHub finds mentions and references in the rendered text, so a backslash does not stop them, and other bots read
the raw text, so a code span does not stop those. A zero-width space stops both.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby, takewhile
from urllib.parse import quote as percent_encode

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

# GitHub refuses more than 65,536 characters. The rest is room for our marker.
MAX_REPLY_CHARS = 64_000

_GAP = "\u200b"
_MARKDOWN = MarkdownIt("commonmark")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>&|~$!#]|^[-+=]|(?<=^\d)[.)](?!\S)")
_LIVE_IN_PROSE = re.compile(r"@|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)|<(?=!--)|(?<![\w/.])/(?=\w)", re.I)
# Code is meant to be copied, so it keeps what cannot be a mention or a command: git@host, @tf.function, /usr/lib.
_LIVE_IN_CODE = re.compile(r"(?<!\w)@(?=[a-z\d])(?![\w-]{1,80}\.\w)|<(?=!--)|^[ \t]*/(?=[\w-]+(?:\s|$))", re.I | re.M)
_URL = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)'\"])", re.I)
_GITHUB_REFERENCE = re.compile(r"^https?://(?:www\.)?github\.com(?=/[^/]+/[^/]+/(?:issues|pull|discussions)/\d)", re.I)
_ANY_REFERENCE = re.compile(r"/(?:issues|pull|discussions)/\d", re.I)


def plain(text: str) -> str:
    """One line that reads as `text` and does nothing."""
    return _escaped(" ".join(text.split()))


def code(text: str) -> str:
    """A code span that `text` cannot end."""
    text = _defused(" ".join(text.split()), _LIVE_IN_CODE)
    ticks = "`" * (_longest_backticks(text) + 1)
    pad = " " if "`" in text or not text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def fenced(text: str, language: str = "") -> str:
    """A code block that `text` cannot end."""
    text = _defused("\n".join(text.splitlines()).strip("\n"), _LIVE_IN_CODE)
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{language if re.fullmatch(r'[A-Za-z0-9+]{1,20}', language) else ''}\n{text}\n{fence}"


def link(title: str, url: str) -> str:
    """A link that leaves no backlink on github.com. Anything but a web address gives the bare title."""
    if not url.lower().startswith(("https://", "http://")):
        return plain(title)
    return f"[{plain(title)}]({address(url)})"


def address(url: str) -> str:
    """As a link holds it."""
    url = _GITHUB_REFERENCE.sub("https://redirect.github.com", url)
    return percent_encode(url, safe=":/?#=&%+,;~", errors="replace")


def prose(markdown: str, *, links: Collection[str], home: str) -> str:
    """One paragraph with the words and code spans of `markdown`. It links to nothing but `links`.

    `#12` becomes a link where that thread of the repository `home` is among them.
    """
    numbered = re.compile(rf"/{re.escape(home)}/(?:issues|pull|discussions)/([0-9]+)$", re.I)
    threads = {f"#{found[1]}": url for url in links if (found := numbered.search(url))}

    def linked(words: str, url: str) -> str:
        return link(words or url, url) if url in links else plain(words or url)

    def said(text: str) -> str:
        pieces = re.split(r"(?<!\w)(#[0-9]+)\b", text)
        return "".join(f"[{one}]({address(threads[one])})" if one in threads else _escaped(one) for one in pieces)

    (paragraph,) = _MARKDOWN.parseInline(" ".join(markdown.split()))
    tokens = (token for token in paragraph.children or () if not token.type.startswith(("em_", "strong_")))
    # Inside a word an underscore is no emphasis.
    return "".join(_inlines(_joined(tokens), linked, lambda text: re.sub(r"(?<=[^\W_])\\_(?=[^\W_])", "_", said(text))))


def _joined(tokens: Iterable[Token]) -> Iterator[Token]:
    """Neighbouring texts as one, so that a mention in two pieces is still seen."""
    for is_text, group in groupby(tokens, key=lambda token: token.type in ("text", "html_inline")):
        run = list(group)
        yield from [Token("text", "", 0, content="".join(token.content for token in run))] if is_text else run


def quote(markdown: str) -> str:
    """A block quote with the words, code, lists and links of `markdown`, and none of its HTML or images."""
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:  # Inlines stay a flat list: emphasis may nest deeper than a tree can be built.
        token.meta["inlines"], token.children = token.children, None
    text = "\n\n".join(_blocks(SyntaxTreeNode(tokens)))
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def fit(markdown: str) -> str:
    """Cut to GitHub's limit between blocks, so that no code block or quote is left open."""
    if len(markdown) <= MAX_REPLY_CHARS:
        return markdown
    note = "\n\n*Shortened to fit.*"
    head = markdown[: MAX_REPLY_CHARS - len(note)]
    last_start = max((token.map[0] for token in _MARKDOWN.parse(head) if token.level == 0 and token.map), default=0)
    return "\n".join(head.split("\n")[:last_start]).rstrip() + note


def _defused(text: str, live: re.Pattern[str]) -> str:
    return live.sub(rf"\g<0>{_GAP}", _CONTROL.sub("", text))


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", _defused(text, _LIVE_IN_PROSE))


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _blocks(parent: SyntaxTreeNode) -> Iterator[str]:
    for node in parent.children:
        if node.type in ("fence", "code_block"):
            yield fenced(node.content, node.info.strip())
        elif node.type == "html_block":
            yield plain(node.content)
        elif node.type == "inline":
            yield "".join(_inlines(iter(node.meta["inlines"]), _quoted_link, _escaped)).strip()
        elif node.type == "list_item":
            bullet = f"{node.info}. " if node.info else "- "
            yield bullet + "\n\n".join(_blocks(node)).replace("\n", "\n" + " " * len(bullet))
        else:
            yield from _blocks(node)


def _inlines(tokens: Iterator[Token], linked: Callable[[str, str], str], said: Callable[[str], str]) -> Iterator[str]:
    previous = "text"
    for token in tokens:
        if token.type == "code_inline":
            yield _GAP * (previous != "text") + code(token.content)
        elif token.type == "link_open":
            inside = takewhile(lambda part: part.type != "link_close", tokens)
            words = "".join(part.content for part in inside if part.type in ("text", "code_inline", "image"))
            yield linked(words, str(token.attrs["href"]))
        elif token.type == "image":
            yield "(image)"
        elif token.type in ("softbreak", "hardbreak"):
            yield "\n"
        elif token.type in ("text", "html_inline"):
            for place, piece in enumerate(_URL.split(token.content)):
                yield linked(piece, piece) if place % 2 else said(re.sub(r"\s+", " ", piece))
        else:  # Emphasis is dropped. The gaps keep `@` or `#` from joining the word inside it.
            yield _GAP
        previous = token.type


def _quoted_link(words: str, url: str) -> str:
    """Only github.com can be linked without a backlink, so other hosts' threads are shown as code."""
    if _ANY_REFERENCE.search(url) and not _GITHUB_REFERENCE.match(url):
        return f" {code(url)} "
    return link(words or url, url)
