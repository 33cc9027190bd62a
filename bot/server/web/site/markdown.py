"""Markdown from strangers, as HTML that can run nothing and load nothing."""

import re
from collections.abc import Sequence
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

_TAGS = {
    *("a", "b", "blockquote", "br", "code", "del", "details", "em", "h3", "h4", "hr", "i", "kbd", "li", "ol", "p"),
    *("pre", "s", "strong", "sub", "summary", "sup", "table", "tbody", "td", "th", "thead", "tr", "ul"),
}
_CLEANER = nh3.Cleaner(
    tags=_TAGS | {"span"},
    attributes={"*": set(), "a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https"},
    url_relative="deny",  # such a link meant a page on GitHub, and here it would mean one of ours
    link_rel="nofollow noopener noreferrer",
    set_tag_attribute_values={"pre": {"tabindex": "0"}},  # so that long lines scroll by keyboard
)


def code(text: str) -> Markup:
    """A browser breaks a line after any hyphen, so each word with one gets a span that the styles keep whole."""
    words = re.split(r"(\s+)", text)
    return Markup("".join(f"<span>{escape(word)}</span>" if "-" in word else escape(word) for word in words))


def _code(renderer: RendererHTML, tokens: Sequence[Token], at: int, *_: Any) -> str:
    html = f"<code>{code(tokens[at].content)}</code>"
    return f"<pre>{html}</pre>" if tokens[at].block else html


def _raw_html(renderer: RendererHTML, tokens: Sequence[Token], at: int, *_: Any) -> str:
    """Show what only looks like a tag, as `<module>` and `vector<float>` do, where the cleaner would drop it."""
    token = tokens[at]
    source = token.content.lstrip()
    name = source.lstrip("</").replace(">", " ").replace("/", " ").split(maxsplit=1)[:1]
    if source.startswith("<!--") or _TAGS.intersection(map(str.lower, name)):
        return source
    return f"<p>{escape(source)}</p>" if token.block else str(escape(source))


def _image(renderer: RendererHTML, tokens: Sequence[Token], at: int, *_: Any) -> str:
    """Link to an image. Loading it would tell its host who is reading."""
    return f'<a href="{escape(tokens[at].attrs["src"])}">[{escape(tokens[at].content or "image")}]</a>'


def _heading(renderer: RendererHTML, tokens: Sequence[Token], at: int, *_: Any) -> str:
    """Keep a post's headings below the page's own."""
    tag = "h3" if tokens[at].tag <= "h3" else "h4"
    return f"<{tag}>" if tokens[at].nesting > 0 else f"</{tag}>"


def _parser(*, breaks: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"breaks": breaks}).enable(["table", "strikethrough"])
    rules = {"html_inline": _raw_html, "html_block": _raw_html, "image": _image}
    rules |= dict.fromkeys(["heading_open", "heading_close"], _heading)
    rules |= dict.fromkeys(["fence", "code_block", "code_inline"], _code)
    for name, rule in rules.items():
        parser.add_render_rule(name, rule)
    return parser


_COMMENT, _PROSE = _parser(breaks=True), _parser(breaks=False)


def comment(markdown: str) -> Markup:
    """A post or a reply, where a line break is kept, as on GitHub."""
    return Markup(_CLEANER.clean(_COMMENT.render(markdown)))


def prose(markdown: str) -> Markup:
    """The catalogue's text, whose lines are wrapped."""
    return Markup(_CLEANER.clean(_PROSE.render(markdown)))


def inline(markdown: str) -> Markup:
    return Markup(_CLEANER.clean(_PROSE.renderInline(markdown)))
