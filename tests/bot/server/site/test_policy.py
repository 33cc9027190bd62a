import pytest

from bot.conversation.config import parse_config
from bot.server.web.site.policy import Record, supported
from bot.settings import Settings
from bot.triage.reasons import PROOFS
from tests.bot.server.site.desk import judged

FIXES = ("arch-not-built", "out-of-memory")


def settings_for(rows):
    config = parse_config(supported(rows, FIXES).settings, Settings())
    assert config.problems == ()
    return config.file


def test_the_interval_is_wilsons():
    assert Record(8, 10).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert [Record(n, n).verdict for n in (0, 15, 16)] == ["unsure", "unsure", "post"]
    assert [Record(0, n).verdict for n in (1, 3)] == ["unsure", "hold"]
    assert (Record(10, 10).lacking, Record(1, 8).verdict, Record(0, 900).lacking) == (6, "hold", None)


@pytest.mark.parametrize(
    "outcome",
    [{"approved": True, "edited": True}, {"rejected": True}, {"approved": True, "withdrawn": True}, {"posted": True}],
    ids=["edited", "rejected", "wrong later", "never judged"],
)
def test_only_replies_that_were_right_as_written_end_the_review(outcome):
    assert settings_for(judged(range(40), proof="tables", **outcome)).mode == "review"


def test_the_settings_let_through_what_has_shown_itself_and_nothing_else():
    rows = judged(range(20), proof="tables", approved=True) + judged(range(20, 25), proof="docs", approved=True)
    rows += judged(range(30, 40), proof="memory", fix="out-of-memory", rejected=True)
    rows += judged(range(40, 50), proof="own-fix", fix="since-deleted", rejected=True)
    file = settings_for(rows)
    assert (file.mode, file.min_confidence, file.disabled_causes) == ("auto", None, ("out-of-memory",))
    assert set(PROOFS) - set(file.held_kinds) == {"tables"}


def test_replies_with_no_proof_earn_a_min_confidence_and_those_of_unknown_origin_earn_nothing():
    sure, unsure = (judged(range(20), confidence=level, approved=True) for level in ("high", "medium"))
    assert [settings_for(rows).min_confidence for rows in (sure, unsure, sure + unsure)] == ["likely", None, "possible"]
    assert settings_for(judged(range(20), confidence=None, approved=True)).mode == "review"
