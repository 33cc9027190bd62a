import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.triage.reply.safety import MAX_REPLY_CHARS, code, fenced, fit, link, plain, quote

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"@#`*_\\[]()<>!|/ \n\r\t\x00\u2028-",
    *["@team/core", "&#64;", "&commat;", "someone", "12", "GH-", "```", "~~~", "\n\n", "    ", "> ", "1. ", "**"],
    *["<!-- gpu-triage -->", "<img src=x>", "</details>", "![a](https://files.example/a.png)", "\n/close\n"],
    *["https://github.com/example/project/issues/3", "[a](https://github.com/example/project/pull/3)", "a/b#3"],
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def live_text(markdown):
    """The runs of rendered text in which GitHub looks for mentions and references: all but code and links."""
    for block in GITHUB.parse(markdown):
        assert block.type != "html_block"
        in_link = False
        for token in block.children or []:
            assert token.type not in ("html_inline", "image")
            in_link = token.type == "link_open" or (in_link and token.type != "link_close")
            assert not str(token.attrs.get("href")).startswith("https://github.com/example/project/issues/3")
            if token.type == "text" and not in_link:
                yield token.content


@pytest.mark.parametrize("render", [plain, code, fenced, quote, lambda text: link(text, "https://example.com/" + text)])
@settings(max_examples=300)
@given(text=hostile)
def test_hostile_text_does_nothing(render, text):
    comment = f"{render(text)}\n\nAfter."
    for words in live_text(comment):
        assert not re.search(r"@\w|#\d|GH-\d|https?://", words)
    assert "<!--" not in comment
    assert not re.search(r"(?m)^\s*/close\s", comment)
    *_, opening, last, _ = GITHUB.parse(comment)
    assert (opening.level, last.content) == (0, "After.")


@given(hostile)
def test_every_line_stays_inside_the_quote(text):
    assert all(line.startswith(">") for line in quote(text).splitlines())


def test_a_quote_keeps_words_code_and_links():
    text = "Use **this** `flag`, see [notes](https://github.com/a/b/issues/1):\n\n```sh\npip install x\n```"
    assert quote(text).replace("\u200b", "") == (
        "> Use this `flag`, see [notes](https://redirect.github.com/a/b/issues/1):\n>\n> ```sh\n> pip install x\n> ```"
    )


def test_code_stays_fit_to_copy():
    text = "@tf.function\n/usr/bin/nvcc -V\npip install git+https://example.com/x@main"
    assert fenced(text, "sh") == f"```sh\n{text}\n```"
    assert fenced("@dependabot rebase") == "```\n@\u200bdependabot rebase\n```"


def test_only_web_addresses_are_linked():
    assert link("Notes", "javascript:alert(1)") == "Notes"
    assert link("Notes", "https://example.com/a b)") == "[Notes](https://example.com/a%20b%29)"


def test_a_long_reply_is_cut_between_blocks():
    reply = fit("Answer.\n\n" + fenced("line\n" * 20_000))
    assert reply == "Answer.\n\n*Shortened to fit.*"
    assert len(fit("A paragraph.\n\n" * 10_000)) <= MAX_REPLY_CHARS


def test_a_comment_of_nothing_but_code_spans_or_nested_emphasis_is_quoted():
    assert quote("`a` " * 16_000) == "> " + " ".join(["`a`"] * 16_000)
    assert quote(f"{'*' * 2000}deep{'*' * 2000}").replace("\u200b", "") == "> deep"
