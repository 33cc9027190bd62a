import pytest

from bot.triage.decide import Circumstances
from bot.triage.pipeline import Options, triage
from indexer.threads import Thread
from tests.examples import example_threads

NOT_GPU = {"title": "Config loader rejects tabs", "body": "Loading a config indented with tabs raises ParseError."}


def earlier(number, **fields):
    url = f"https://github.com/example/project/issues/{number}"
    return Thread.model_validate(
        {**NOT_GPU, "number": number, "html_url": url, "repository": "example/project"} | fields
    )


def test_a_problem_that_is_not_the_gpu_s_gets_silence_unless_someone_asks():
    unasked = triage(Thread(**NOT_GPU))
    assert (unasked.reply, unasked.silence) == (None, "no-gpu-failure")
    asked = triage(Thread(**NOT_GPU), options=Options(circumstances=Circumstances(asked=True)))
    assert asked.reply.startswith("**The report does not show a cause")


def test_closed_is_not_solved(index):
    fix = [{"body": "Fixed in 1.2.", "author_association": "MEMBER"}]
    index.add([earlier(1, state="closed"), earlier(2, state="closed", comments=fix), earlier(3, state="open")])
    result = triage(Thread(**NOT_GPU), index=index)
    assert sorted(match.case.number for match in result.similar) == [2, 3]
    assert "**Solved before:**" in result.reply
    assert "**Already tracked:**" in result.reply
    assert "nvidia-smi" not in result.reply


def test_at_most_three_cases_are_cited_and_never_the_thread_itself(index):
    threads = [earlier(number, state="open") for number in range(1, 7)]
    index.add(threads)
    cited = [match.case.number for match in triage(threads[-1], index=index).similar]
    assert len(cited) == 3
    assert 6 not in cited


def test_a_request_gets_no_reply_however_close_a_case_is(index):
    request = {"title": "[Feature request] Accept tabs in configs", "body": "It would be nice to have."}
    index.add([earlier(1, state="open", **request)])
    assert triage(Thread(**request), index=index).silence == "request"


@pytest.mark.parametrize(("version", "regression"), [("0.8.2", False), ("0.9.0", True)])
def test_a_reporter_who_already_has_the_fix_hears_of_a_regression(index, version, regression):
    index.add(example_threads())
    report = Thread(
        repository="example/project",
        title="Illegal memory access in the attention kernel above 32k tokens",
        body=f"CUDA error: an illegal memory access was encountered\nH100, project version: {version}",
    )
    assert ("may be a regression" in triage(report, index=index).reply) == regression


def test_an_error_that_arrives_in_a_later_answer_finds_its_case(index):
    index.add(example_threads())
    answer = "RuntimeError: Cannot re-initialize CUDA in forked subprocess. It happens with num_workers=4."
    result = triage(
        Thread(title="Crash in data loader workers"), index=index, follow_ups=[answer], options=Options(cutoff=0)
    )
    assert (result.diagnosis.causes[0].id, result.similar[0].case.number) == ("fork-after-init", 176)


@pytest.mark.parametrize(("repository", "decided"), [("acme/tunekit", "post"), ("pytorch/pytorch", "hold")])
def test_a_repeated_error_proves_less_on_a_frameworks_own_tracker(index, repository, decided):
    error = "'ShardPlanner' object has no attribute 'spill_table'"
    index.add([earlier(1, state="open", title=f"{error} on export", body="", repository=repository)])
    result = triage(Thread(title=f"Resuming: {error}", repository=repository), index=index)
    assert (result.decision.action, result.answer.cases[0].case.number) == (decided, 1)
