import pytest

from bot.triage.reply.card import render_card
from knowledge.reading import read_report
from knowledge.reading.regressions import first_bad_commit

BODY = """mill version: 0.4.0
torch 2.7.1, on an RTX 4090. I bisected it to 1a2b3c4d.
```
NCCL_P2P_DISABLE=1 mill serve --model big --port 80 --api-key hunter2 --draft /home/ann/small --kv-cache-dtype fp8
/src/mill/rope.cu:61: GGML_ASSERT(@someone == `n_dims`) failed
```"""


def test_the_card_holds_what_a_maintainer_looks_for():
    assert render_card(read_report("It stops", BODY, project="mill")) == (
        "<details><summary>For maintainers</summary>\n\n"
        "- Failing line: `` GGML_ASSERT(@\u200bsomeone == `n_dims`) failed ``\n"
        "- Top frame: `rope.cu`\n"
        "- Versions: 0.4.0, PyTorch 2.7.1, on GeForce RTX 4090\n"
        "- Flags and variables: `--kv-cache-dtype fp8`, `NCCL_P2P_DISABLE=1`\n"
        "- First bad commit: `1a2b3c4d`\n\n"
        "</details>"
    )


def test_a_value_is_shown_only_if_it_is_known_to_be_harmless():
    body = "NCCL_COMM_ID=box:7 mill --tunnel sesame --code 4711 --max-len 4096 --eager\nValueError: no"
    assert "variables: `--tunnel`, `--code`, `--max-len 4096`, `--eager`, `NCCL_COMM_ID`\n" in render_card(
        read_report("", body)
    )


def test_further_rows_make_a_card_without_a_crash():
    assert "\n- Suspect: `a.py`\n" in render_card(read_report("Slow", ""), [("Suspect", "`a.py`")])


def test_no_crash_no_card():
    assert render_card(read_report("Slow", "It is slower than it was.")) == ""


@pytest.mark.parametrize(
    ("text", "commit"),
    [
        ("git bisect good 0000aaa1\n9f8e7d6c5b4a39281706 is the first bad commit", "9f8e7d6c5b4a"),
        ("This was introduced in https://github.com/example/project/commit/abc1234.", "abc1234"),
        ("I began bisecting, and the last good one is abc1234.", None),
        ("It was caused by a defaced file.", None),
        ("version: 3822 (4e9c78c0)", None),
    ],
)
def test_first_bad_commit(text, commit):
    assert first_bad_commit(text) == commit
