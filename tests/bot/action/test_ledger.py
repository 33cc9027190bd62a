"""A language model in the Action: its limits and its answers outlast a run, though no cache does."""

import re
from pathlib import Path

import pytest

from tests.bot.action.runner import Runner
from tests.bot.action.test_workflow import PATH, STEPS, WORKFLOW
from tests.bot.conversation.reports import CLEAR, TITLE, ago, configure, reply_to, said
from tests.bot.conversation.test_model import REPLY, report
from tests.fake_github.actions import Actions, Run, zipped
from tests.scripted_model import TOKENS, answer, call

(HANDLING,) = [step for step in STEPS if step.get("id") == "handle"]
UPLOADS = [step["with"] for step in STEPS if "upload-artifact" in step.get("uses", "")]
DAY_SPENT, AUTHOR_SPENT = "tokens for the language model are spent.", "has had their tokens for the day."


class ModelRunner(Runner):
    """Also does what the workflow's steps for the ledger say. Each event is a run that GitHub lists."""

    def __init__(self, github, folder, llm):
        super().__init__(github, folder)
        self.variables, self.runs = dict(llm.env), Actions.of(github).runs

    def limit(self, **tokens):
        self.variables |= {f"GPU_TRIAGE_LLM_{name.upper()}_TOKENS": str(count) for name, count in tokens.items()}

    def begin(self, event="issues", **fields):
        self.runs.append(run := Run(self.github.repo(), WORKFLOW, {}, trigger=event, file=PATH.name, **fields))
        run.status = "in_progress"
        return run

    def _fill(self, text, number=None):
        return re.sub(r"\$\{\{ github\.event.*?\}\}", str(number), text.replace("${{ runner.temp }}", str(self.work)))

    def env(self, event, payload):
        ours = {
            "GITHUB_RUN_ID": str(self.begin(event).id),
            "GITHUB_WORKFLOW_REF": f"example/project/.github/workflows/{PATH.name}@refs/heads/main",
            "MODEL_LEDGER": self._fill(HANDLING["env"]["MODEL_LEDGER"]),
        }
        return super().env(event, payload) | ours | self.variables

    def run(self, event, payload, *words, **how):
        try:
            return super().run(event, payload, *words, **how)
        finally:
            number = (payload.get("issue") or payload.get("discussion") or {}).get("number")
            files = {self._fill(step["name"], number): Path(self._fill(step["path"])) for step in UPLOADS}
            left = {name: zipped(file.name, file.read_bytes()) for name, file in files.items() if file.exists()}
            self.runs[-1].finish(artifacts=left)

    def opened(self, issue):
        return self.event("issues", "opened", issue)

    def commented(self, issue, text, author="maintainer"):
        return self.event("issue_comment", "created", issue.comment(text, author))


@pytest.fixture
def runner(github, tmp_path, llm):
    llm.otherwise = lambda _: answer(headline=f"it is fault {len(llm.requests)}")
    return ModelRunner(github, tmp_path, llm)


@pytest.mark.parametrize("changes", [{}, {"evidence": ["ValueError: nobody printed this"]}])
def test_a_draft_is_paid_for_once_and_posted_as_it_was_read(runner, project, llm, changes):
    configure(project, mode="review")
    llm.otherwise = lambda _: answer(headline=f"it is fault {len(llm.requests)}", **changes)
    draft = runner.opened(issue := report(project)).partition("\n\n####")[0]
    asked = len(llm.requests)
    again = runner.opened(issue)
    assert again.startswith(draft) and again.endswith("kept from an earlier run, and cost nothing.")
    runner.commented(issue, re.search(r"/diagnose approve \w+", draft)[0])
    assert (said(issue), len(llm.requests)) == ([draft.partition("\n\n")[2]], asked)
    assert [len(run.artifacts) for run in runner.runs] == [2, 0, 0]


def test_the_day_and_each_author_have_a_limit_for_a_day(runner, project, llm):
    runner.limit(daily=2 * TOKENS, author=TOKENS)
    summaries = [runner.opened(report(project, author)) for author in ("first", "first", "second", "third")]
    assert (AUTHOR_SPENT in summaries[1], DAY_SPENT in summaries[3], len(llm.requests)) == (True, True, 2)
    for run in runner.runs:
        run.at = ago(hours=25)
    assert "Replied" in runner.opened(report(project, "first"))


@pytest.mark.extended
def test_the_reporter_gets_three_new_answers(runner, project, github):
    runner.opened(issue := report(project))
    for number in range(4):
        github.requests.clear()
        summary = runner.commented(issue, f"It also fails with {number} workers.", "reporter")
    assert "four times" in summary and said(issue)[0].startswith("**Likely cause: it is fault 4.**")
    assert len([seen for seen in github.requests if "/actions/" in seen.path]) == 5  # however many runs there were


@pytest.mark.extended
def test_runs_that_overlap_count_each_other(runner, project, llm):
    runner.limit(daily=2 * TOKENS)
    ahead = runner.begin()
    assert DAY_SPENT in runner.opened(report(project))
    ahead.finish()
    runner.opened(report(project))
    unseen = runner.runs.pop()
    runner.opened(report(project))
    runner.runs.insert(0, unseen)
    assert DAY_SPENT in runner.opened(report(project))
    assert len(llm.requests) == 2


@pytest.mark.extended
def test_runs_that_could_not_upload_count_for_a_day(runner, project, llm):
    failed = [runner.begin(actor="Reporter") for _ in range(6)]
    for run in failed:
        run.finish("failure")
    assert AUTHOR_SPENT in runner.opened(report(project))
    failed[0].at = ago(hours=25)
    assert "Replied" in runner.opened(report(project))


@pytest.mark.extended
@pytest.mark.parametrize(
    "origin", [{"from_fork": True}, {"trigger": "pull_request"}, {"trigger": "push"}, {"file": "tests.yml"}]
)
def test_what_any_other_run_left_is_not_read(runner, project, github, origin):
    configure(project, mode="review")
    runner.limit(daily=TOKENS)
    runner.opened(issue := report(project))
    vars(runner.runs[0]).update(origin)
    assert "it is fault 2" in runner.opened(issue)
    assert not [seen for seen in github.requests if seen.path.endswith("/zip")]


def without_permission(runner):
    configure(runner.github.repo(private=True), send_to_model=True)
    runner.github.permissions["actions"] = None


@pytest.mark.extended
@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        (lambda runner: runner.github.fail(502, times=99, on="GET /actions/artifacts"), "GitHub answered 502"),
        (without_permission, "needs the permission"),
        (lambda runner: runner.begin().finish(artifacts={"gpu-triage-spending": b"cut short"}), "is damaged"),
        (lambda runner: runner.variables.update(MODEL_LEDGER=None), "copy the present"),
    ],
)
def test_without_the_record_the_rules_answer_and_take_nothing_back(runner, project, llm, mishap, words):
    llm.otherwise = answer()
    runner.opened(answered := report(project))
    mishap(runner)
    summary = runner.opened(issue := project.issue(TITLE, CLEAR))
    assert "The language model was not asked." in summary and words in summary
    mishap(runner)
    runner.commented(answered, CLEAR, "reporter")
    assert (said(issue), said(answered), len(llm.requests)) == ([reply_to(CLEAR)], [REPLY], 1)


@pytest.mark.extended
def test_a_run_that_fails_has_still_paid(runner, project, github, llm):
    github.fail(422, on="POST /comments")
    with pytest.raises(Exception, match="422"):
        runner.opened(issue := report(project))
    runner.opened(issue)
    assert said(issue)[0].startswith("**Likely cause: it is fault 1.**")


@pytest.mark.extended
def test_a_damaged_cache_loses_no_answer(runner, project, llm):
    configure(project, mode="review")
    runner.opened(issue := report(project))
    (runner.cache / "gpu-triage.sqlite").write_text("not a database" * 100)
    summary = runner.opened(issue)
    assert "Only the known fixes" in summary and "it is fault 1" in summary


def test_the_summary_shows_the_workings_as_text(runner, project, llm):
    llm.script = [call("search", query="@someone <img src=x>")]
    llm.otherwise = answer(evidence=["ValueError: nobody printed this"])
    workings = runner.opened(report(project)).partition("#### The language model\n\n")[2]
    assert [line[:12] for line in workings.splitlines()] == ["- Failed che", "- Looked up:", "- It used 3,"]
    assert "@someone" not in workings and not re.search(r"(?<!\\)<img", workings)
    llm.otherwise = 401
    assert runner.opened(report(project)).count("refused the key") == 1


def test_with_no_model_no_artifact_is_looked_for(github, tmp_path, project):
    Runner(github, tmp_path).event("issues", "opened", project.issue(TITLE, CLEAR))
    assert not [seen for seen in github.requests if "/actions/" in seen.path]
