import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.server.web.site.markdown import comment, inline, prose
from tests.bot.server.site.corpus import ATTACK
from tests.bot.server.site.served import Page

PIECES = [
    *(ATTACK, "<details open ontoggle=x>", "</details>", "<p style='x'>", "<svg><style>", "<a href='javascript:x'>"),
    *("[a](javascript:x)", "[a](data:text/html,x)", "![a](https://example.org/a.png)", "<iframe src=//example.org>"),
    *("<!--", "-->", "```", "`", "\n", "\n\n", "> ", "| a |\n|:-:|\n", "<table><td>", "<math><mi>", "&#106;", "<"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join))
def test_nothing_that_runs_or_loads_survives(markdown):
    for render in (comment, prose, inline):
        Page(render(markdown)).assert_inert()


@pytest.mark.parametrize("text", ['File "a.py", in <module>', "std::vector<float> v", "<module>", "<script>x</script>"])
def test_what_only_looks_like_a_tag_stays_readable(text):
    assert Page(comment(text)).text == text


def test_an_image_becomes_a_link():
    assert comment("![shot](https://example.org/a.png)") == (
        '<p><a href="https://example.org/a.png" rel="nofollow noopener noreferrer">[shot]</a></p>\n'
    )


def test_a_relative_link_cannot_point_into_the_site():
    assert Page(comment("[a](/maintainers) [b](//example.org)")).links("/") == []


def test_folds_are_kept_and_template_hints_dropped():
    page = Page(comment("<!-- Fill this in -->\n<details><summary>Log</summary>\n\n`a`\n\n</details>"))
    assert [tag for tag, _ in page.elements] == ["details", "summary", "p", "code"]
    assert page.text == "Log a"


def test_headings_stay_below_the_pages_own():
    assert comment("# a\n##### b") == "<h3>a</h3><h4>b</h4>"


def test_line_breaks_count_in_comments_only():
    assert "<br>" in comment("a\nb")
    assert "<br>" not in prose("a\nb")
