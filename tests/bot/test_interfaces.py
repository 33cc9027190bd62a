"""Every interface decides alike, since all go through the one pipeline with the same project."""

import json

import pytest

from bot.settings import Settings
from bot.state.journal import Journal
from bot.state.opening import open_engine
from tests.bot.action.runner import Runner
from tests.bot.conversation.reports import UNRELATED, configure, said
from tests.bot.server.reports import BODY, TITLE
from tests.bot.triage.findings.test_project_findings import FAQ, crash
from tests.fake_github.git import commit

pytestmark = pytest.mark.extended

LACKING = "'LoraAdapter' object has no attribute 'scale_table'"
REPORTS = [
    ("Merging fails", f"tunekit==1.2.0\n{crash(f'AttributeError: {LACKING}')}"),
    (TITLE, BODY),
    ("Training fails", crash("RuntimeError: the tokenizer cache was written by another process")),
    ("Out of memory", "```\ntorch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n```"),
    ("The sidebar is misplaced", UNRELATED),
]
DECISIONS = {"posted": "post", "drafted": "hold", "silent": "silent"}
HEADINGS = {"Replied": "post", "Drafted": "hold", "Stayed": "silent"}


def test_the_server_the_action_the_commands_and_the_api_decide_alike(github, server, cli, tmp_path):
    repo = github.repo(checkout=tmp_path / "source")
    files = {"pyproject.toml": '[project]\nname = "tunekit"', "tunekit/__init__.py": "", "tunekit/run.py": ""}
    commit(repo, files | {"docs/faq.md": FAQ}, tag="v1.2.0")
    commit(repo, {"CHANGELOG.md": f"## 1.3.0\n\n- Fixed `{LACKING}` when merging.\n"}, tag="v1.3.0")
    configure(repo, fixes=None)
    (runner := Runner(github, tmp_path)).refresh()
    running = server(github.env(app=True), site_rate_limit=0)
    running.wait_ready()
    running.wait_for(lambda: "tunekit" in running.get("/api/search?q=tokenizer+cache+process").text, "the project")
    running.wait_idle()

    def by_api(title, body):
        sent = json.dumps({"title": title, "body": body})
        return running.request("POST", "/api/diagnose", sent, {"Content-Type": "application/json"}).json()

    api = [by_api(*report) for report in REPORTS]
    issues = [repo.issue(*report) for report in REPORTS]
    diagnosed = [json.loads(cli("diagnose", issue.url, "--json", env=github.env()).stdout) for issue in issues]
    for issue in issues:
        github.deliver(github.event("issues", "opened", issue), f"{running.url}/webhook")
    running.wait_idle()
    assert running.stop() == 0
    posted = [said(issue) for issue in issues]
    evaluated = json.loads(cli("evaluate", repo.name, "--json").stdout)
    engine = open_engine(Settings(data=running.data))
    served = [Journal(engine).entries(repository=repo.name, number=issue.number)[0] for issue in issues]
    engine.dispose()
    for issue in issues:
        issue.delete()
    twins = [repo.issue(*report) for report in REPORTS]
    summaries = [runner.event("issues", "opened", issue) for issue in twins]

    decisions = ["post", "post", "hold", "hold", "silent"]
    assert [DECISIONS[entry.action] for entry in served] == decisions
    assert [HEADINGS[summary.split()[3]] for summary in summaries] == decisions
    assert [one["decision"] for one in api] == [one["decision"] for one in diagnosed] == decisions
    reasons = [one["reason"] for one in api]
    assert reasons == [one["reason"] for one in diagnosed]
    assert [reason for kind in ("posts", "holds", "silences") for reason in sorted(evaluated[kind])] == [
        *sorted(reasons[:2]),
        *sorted(reasons[2:4]),
        reasons[4],
    ]
    assert posted[0][0].startswith("**tunekit 1.3.0 fixes this, and you have 1.2.0.**")
    assert "Delete `~/.cache/tunekit`" in served[2].reply and "docs/faq.md" in served[2].reply
    replies = [[one["reply"].strip()] if one["decision"] == "post" else [] for one in diagnosed]
    assert posted == [said(issue) for issue in twins] == replies
