"""What a model sees of a project: at first, and when it looks things up."""

import pytest

from bot.settings.llm import LlmSettings
from bot.triage.library import Library
from bot.triage.llm import Consultant
from bot.triage.lookups import source, threads
from bot.triage.pipeline import Options, triage
from indexer.project import Project
from indexer.threads import Thread
from tests.fixtures.project import day
from tests.scripted_model import answer, call

LOADER = "def load(shards):\n    for number in range({}):\n        yield shards[number]\n"
REPORT = """tunekit==1.0.0
```
Traceback (most recent call last):
  File "/env/lib/python3.11/site-packages/tunekit/loader.py", line 3, in load
    yield shards[number]
IndexError: list index out of range
```"""


@pytest.fixture(scope="module")
def history(shared_checkout):
    files = {"pyproject.toml": '[project]\nname = "tunekit"\n', "tunekit/__init__.py": ""}
    shared_checkout.commit(files | {"tunekit/loader.py": LOADER.format("len(shards) + 1")}, "Begin", "v1.0.0")
    fix = shared_checkout.commit({"tunekit/loader.py": LOADER.format("len(shards)")}, "Stop in time (#12)", "v1.0.1")
    shared_checkout.commit({"tunekit/later.py": "FUTURE = 1\n"}, "Add the future")
    return shared_checkout, fix


def consult(llm, project):
    thread = Thread(title="Loading fails", body=REPORT, repository="acme/tunekit", created_at=day(2))
    return triage(
        thread, options=Options(project=project, as_filed=True, model=Consultant(LlmSettings(**llm.settings)))
    )


def test_the_first_message_has_the_reporters_source_and_what_changed_since(llm, history):
    llm.script = [call("grep", text="FUTURE", version="latest")]
    consult(llm, history[0].open())
    first = llm.requests[0]["messages"][-1]["content"]
    assert "2     for number in range(len(shards) + 1):" in first
    assert f"{history[1][:10]} 2025-01-02 Stop in time (#12)" in first
    assert "future" not in first and "No match." in llm.requests[1]["messages"][-1]["content"]


def test_the_card_links_the_suspect_lines_and_commits(llm, history):
    project = history[0].open()
    lines, commit = project.at("1.0.0").link("tunekit/loader.py", 2, 3), project.commit_link(history[1])
    llm.otherwise = answer(suspects=[lines, commit])
    result = consult(llm, project)
    assert result.decision.action == "post"
    assert f"- Suspect: [tunekit/loader.py:2-3]({lines}), [Stop in time" in result.reply


def test_a_private_project_is_not_sent(llm, history):
    consult(llm, Project.open(history[0].folder, "acme/tunekit", private=True))
    assert "len(shards)" not in llm.sent


def test_look_ups_stay_inside_the_project(history):
    library = Library(home="acme/tunekit", project=history[0].open())
    assert source.read(library, "tunekit").text == "A folder with: __init__.py later.py loader.py"
    assert source.read(library, "../../../etc/passwd").text == "No such file."
    assert source.show(library, "--output=/tmp/x").text == "No such commit."
    assert threads.thread(library, "#12").text.startswith("First released in 1.0.1.")
