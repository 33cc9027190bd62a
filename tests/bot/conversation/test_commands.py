import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.conversation import wording
from bot.conversation.commands.parse import Command, parse

LINK = "https://github.com/example/project/issues/7#issuecomment-12"


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/diagnose", Command("diagnose")),
        ("  /Diagnose.\r\n", Command("diagnose")),
        ("\ufeff/diagnose", Command("diagnose")),
        ("/diagnose\u00a0SIMILAR ", Command("similar")),
        ("Let me ask.\n/diagnose mute", Command("mute")),
        ("> /diagnose forget\n\n/diagnose help", Command("help")),
        ("```\nlog\n```\n/diagnose forget", Command("forget")),
        ("/diagnose solved", Command("solved")),
        (f"/diagnose solved {LINK}", Command("solved", LINK)),
        (f"/diagnose solved {LINK}.", Command("solved", LINK)),
        (f"/diagnose solved <{LINK}>", Command("solved", LINK)),
        (f"/diagnose solved [this one]({LINK})", Command("solved", LINK)),
        ("/diagnose probe", Command("probe")),
        ("/diagnose probe `fused_attention`", Command("probe", "fused_attention")),
        ("/diagnose simlar", Command("typo", "/diagnose similar")),
        ("/daignose", Command("typo", "/diagnose")),
        ("/diagnosis similar", Command("typo", "/diagnose")),
        ("/diagnose please", Command("typo")),
        ("/diagnose forget about it", Command("typo")),
        ("/diagnose probe a; b", Command("typo")),
    ],
)
def test_reads_a_command_as_people_type_it(body, command):
    assert parse(body).commands == (command,)


@pytest.mark.parametrize(
    "body",
    [
        "> /diagnose",
        "> They wrote\n/diagnose",
        "`/diagnose`",
        "`one\n/diagnose\ntwo`",
        "`x` /diagnose",
        "```\n/diagnose\n```",
        "~~~\n/diagnose",
        "    /diagnose",
        "- /diagnose",
        "- one\n\n  /diagnose\n- two",
        "<!--\n/diagnose\n-->",
        "<pre>\n\n/diagnose\n\n</pre>",
        "<blockquote>\n\n/diagnose\n\n</blockquote>",
        "<blockquote><blockquote>a</blockquote>\n\n/diagnose\n\n</blockquote>",
        "<details>\n\n/diagnose\n\n</details>",
        "~~/diagnose~~",
        "[/diagnose](https://example.com)",
        "You can type /diagnose here.",
        "/diagnostics",
        "/diagnose/run.py",
        wording.HELP,
    ],
)
def test_what_is_only_shown_is_no_command(body):
    assert parse(body).commands == ()


def test_several_commands_come_in_order_and_once():
    assert parse("/diagnose solved\n/diagnose mute\n\n/diagnose solved") == (
        (Command("solved"), Command("mute")),
        False,
    )


@pytest.mark.parametrize("body", ["Use 2.7.\n/diagnose solved", "/diagnose solved\n```\npip install x\n```", "Thanks"])
def test_words_beside_a_command_are_prose(body):
    assert parse(body).prose


@given(st.lists(st.sampled_from(["/diagnose", "/diagnose mute", "```", "", "text", "<b>", "- a", "`", "    x"])))
def test_no_quoted_comment_is_a_command(lines):
    assert parse("\n".join(f"> {line}" for line in lines)).commands == ()


@given(st.lists(st.sampled_from(["/diagnose", "<![", "<!", "<a href>", "</", "&#", "\n", " ", "<code>", ">", "."])))
def test_broken_html_is_read_without_error(pieces):
    assert {command.verb for command in parse("".join(pieces)).commands} <= {"diagnose", "typo"}
