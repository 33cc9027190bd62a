"""What a language model is sent, through each provider's protocol and the commands that use it."""

import json

import pytest

from bot.settings.llm import LlmSettings
from bot.triage.llm import Consultant
from bot.triage.pipeline import Options, triage
from bot.triage.reply.safety import prose
from indexer.project import Project, ProjectError
from indexer.threads import Thread
from tests.examples import ROOT
from tests.scripted_model import TOKENS, answer, call

CRASH = "KeyError: 'model-00004.safetensors'"
REPORT = Thread(title="Cannot load a sharded model", body=f"Loading crashes with:\n\n```\n{CRASH}\n```")


def run(thread=REPORT, **settings):
    return triage(thread, options=Options(model=Consultant(LlmSettings(**settings))))


@pytest.mark.parametrize(("provider", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_each_provider_is_spoken_to_in_its_own_protocol(llm, monkeypatch, provider, path):
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", llm.origin + path)
    llm.script = [call("recommend", gpu="RTX 5090")]
    result = run(llm=f"{provider}:some-model", llm_key="the-key")
    assert (result.decision.reason, result.consultation.tokens) == ("model", 2 * TOKENS)
    assert any(value.endswith("the-key") for value in llm.headers[0].values())
    assert "sm_120" in str(llm.requests[1])


def test_another_server_never_sees_openais_key(llm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    run(**llm.settings)
    assert "for-openai-alone" not in str(llm.headers[0])


def test_with_no_look_ups_one_request_is_enough(llm):
    assert run(**llm.settings, llm_look_ups=0).answer.written_by == "model"
    assert [[tool["function"]["name"] for tool in request["tools"]] for request in llm.requests] == [["answer"]]


def test_look_ups_end_at_their_limit(llm):
    llm.script = [[call("recommend", gpu=gpu) for gpu in ("T4", "A100", "H100")]]
    assert run(**llm.settings, llm_look_ups=2).consultation.look_ups == (
        'recommend "T4" "linux" "torch"',
        'recommend "A100" "linux" "torch"',
    )
    assert "No look-ups are left" in llm.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("line", ["INFO loaded tensor {word} from disk", "第{word}步出错了，请看下面的日志", "{word} "])
def test_a_huge_report_keeps_its_crash_and_the_same_prefix(llm, line):
    words = ("".join(chr(97 + int(digit)) for digit in str(number)) for number in range(10**6))
    noise = ["\n".join(line.format(word=next(words)) for _ in range(250_000 // len(line))) for _ in range(2)]
    run(**llm.settings)
    run(Thread(title=REPORT.title, body=f"{noise[0]}\n{REPORT.body}\n{noise[1]}"), **llm.settings)
    small, huge = llm.requests
    assert len(json.dumps(huge)) // 4 <= 6000
    assert CRASH in huge["messages"][-1]["content"]
    assert (small["messages"][0], small["tools"]) == (huge["messages"][0], huge["tools"])


@pytest.mark.parametrize(
    ("written", "posted"),
    [
        ("Set `A_B=1`, or **use_cache**.", "Set `A_B=1`, or use_cache."),
        ("Ask @**someone** about #7.", "Ask @\u200bsomeone about \\#\u200b7."),
        ("See #12.", "See [#12](https://redirect.github.com/a/b/issues/12)."),
        ("[the fix](https://example.net/x) ![a](https://example.net/y)", "the fix (image)"),
        ("<!-- gpu-triage -->\n# Done", "\\<\u200b\\!-- gpu-triage --\\> \\# Done"),
    ],
)
def test_a_models_words_stay_text(written, posted):
    assert prose(written, links={"https://github.com/a/b/issues/12"}, home="a/b") == posted


def test_diagnose_names_the_writer_and_explains_its_work(cli, llm):
    llm.script = [call("recommend", gpu="T4")]
    line = json.loads(cli("diagnose", "-", "--json", "--explain", stdin=REPORT.body, env=llm.env).stdout)
    assert (line["decision"], line["written_by"]) == ("post", "model")
    assert [cause["id"] for cause in line["causes"] if cause["shown"]] == ["project-bug"]
    assert 'Looked up: recommend "T4"' in line["explanation"] and "2,000 tokens" in line["explanation"]


def test_evaluate_states_the_cost_and_has_replies_judged_against_the_real_fix(cli, llm):
    def turn(request):
        judging = "<solution>" in request["messages"][-1]["content"]
        return call("answer", grade="bad", reason="Another cause.") if judging else answer()

    llm.otherwise = turn
    cli("index", ROOT / "examples/threads.jsonl")
    done = cli("evaluate", "--judge", "--last", "2", "--json", env=llm.env)
    assert done.stderr.startswith("2 threads may take about 45,000 tokens")
    assert json.loads(done.stdout)["judgement"]["posted"] == {"bad": 2}


@pytest.mark.parametrize(
    ("turn", "said"), [(call("answer", result=4), "ok       The language model"), ("Four.", "no valid call")]
)
def test_check_says_what_the_model_lacks(cli, llm, turn, said):
    llm.otherwise = turn
    assert said in cli("check", env=llm.env, ok=False).stdout


def test_a_project_too_slow_to_read_costs_no_answer(llm, checkout, monkeypatch):
    def too_slow(*_, **__):
        raise ProjectError("git log took more than 20 seconds.")

    checkout.commit({"loader.py": ""}, tag="v1.0")
    monkeypatch.setattr(Project, "log", too_slow)
    options = Options(model=Consultant(LlmSettings(**llm.settings)), project=checkout.open())
    assert triage(REPORT, options=options).decision.reason == "model"
