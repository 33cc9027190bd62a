import pytest

from bot.triage.answer import Answer
from bot.triage.decide import Circumstances, decide
from knowledge.diagnosis.results import Cause

CAUSE = Cause(id="driver-too-old", fix="old-ptx", confidence="likely", summary="")
GUESS = Answer(causes=(CAUSE,), confidence="high", probability=0.92)
PROVED = GUESS.model_copy(update={"proof": "tables"})
REGRESSED = PROVED.model_copy(update={"objection": "regression"})
REPEAT = Answer(proof="repeat")
MODELS = Answer(written_by="model", proof="model", confidence="medium", probability=0.6)
NOTHING = Answer(silence="no-gpu-failure")


@pytest.mark.parametrize(
    ("answer", "known", "decided"),
    [
        (PROVED, {}, "post tables"),
        (GUESS, {}, "hold unproved"),
        (REGRESSED, {}, "hold regression"),
        (NOTHING, {}, "silent no-gpu-failure"),
        (GUESS, {"min_confidence": "likely"}, "post confident"),
        (REGRESSED, {"min_confidence": "possible"}, "hold regression"),
        (PROVED, {"min_confidence": 0.95}, "hold low-confidence"),
        (REPEAT, {"min_confidence": "likely"}, "post repeat"),
        (Answer(proof="form"), {}, "hold held-kind"),
        (Answer(proof="docs"), {"held_kinds": ()}, "post docs"),
        (REPEAT, {"held_kinds": ("repeat",)}, "hold held-kind"),
        (PROVED, {"disabled_causes": ("old-ptx",)}, "hold disabled-cause"),
        (PROVED, {"reviewing": True, "capped": True}, "hold review"),
        (PROVED, {"capped": True}, "silent hourly-cap"),
        (PROVED, {"obstacle": "muted"}, "silent muted"),
        (PROVED, {"rejected": {"old-ptx"}}, "silent rejected"),
        (NOTHING, {"asked": True}, "post asked"),
        (REGRESSED, {"asked": True, "rejected": {"old-ptx"}}, "post asked"),
        (MODELS, {}, "post model"),
        (MODELS, {"min_confidence": "likely"}, "hold low-confidence"),
        (PROVED, {"standing": "model"}, "silent no-better-answer"),
        (
            MODELS.model_copy(update={"objection": "failed-check"}),
            {"asked": True, "standing": "model"},
            "hold failed-check",
        ),
    ],
)
def test_the_decision(answer, known, decided):
    decision = decide(answer, Circumstances(**known))
    assert f"{decision.action} {decision.reason}" == decided
    assert decision.why.endswith(".")
