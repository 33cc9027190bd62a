"""What a visitor's question may draw on: a public project, its docs, and a language model if the operator allows it."""

import pytest

from bot.triage.projects import open_projects
from indexer.passages import index_docs
from tests.bot.server.site.corpus import NO_KERNEL, REPORT, thread

FAQ = "# FAQ\n\n## The wombat cache is locked\n\nRemove `wombat.lock` from the cache folder and start again.\n"
CRASH = 'It crashes.\n\n```\nTraceback (most recent call last):\n  File "load.py", line 3, in load\nKeyError: 7\n```'


def test_visitors_reach_no_model_by_default(index, serve, llm):
    site = serve(index, **llm.settings)
    assert site.post("/api/diagnose", title="It crashes", body=CRASH).json["written_by"] == "rules"
    assert "No language model writes them" in site.submit("/diagnose", title="It crashes", body=CRASH).page.text
    assert llm.requests == []


def test_where_the_operator_allows_it_they_are_told_and_no_link_spends_tokens(index, serve, llm):
    site = serve(index, **llm.settings, llm_for_visitors=True)
    assert "to the operator's language model" in site.get("/diagnose").page.text
    assert [site.get("/diagnose?example").status, site.get("/", q=NO_KERNEL).status, llm.requests] == [200, 200, []]
    page = site.submit("/diagnose", title="It crashes", body=CRASH).page
    assert "the loader drops the last shard" in page.text and "Written by a language model" in page.text


def test_a_silent_diagnosis_still_gives_the_facts_and_the_cases_that_a_search_finds(site):
    answer = site.post("/api/diagnose", title="My quokka benchmark stalls", body="GPU: RTX 4090").json
    assert (answer["decision"], answer["reply"]) == ("silent", None)
    assert [case["title"][:6] for case in answer["similar"]] == ["Quokka"] * 3
    assert answer["environment"]["gpu"][0]["value"] == "GeForce RTX 4090"


@pytest.mark.parametrize("private", [False, True])
def test_only_a_public_project_and_its_docs_are_used(index, serve, project, checkout, private):
    checkout.commit({"docs/faq.md": FAQ})
    project.checkout = checkout.folder
    site = serve(index)
    fetched = open_projects(site.settings).fetch("example/project", project.clone_url, private=private)
    index.add([thread(1, "No kernel image", REPORT, "Install the `cu128` wheel.")])
    index_docs(index, fetched)
    assert (site.post("/api/diagnose", body=CRASH).json["project"] is None) == private
    assert site.post("/api/diagnose", body=CRASH, project="example/project").status == (404 if private else 200)
    found = site.get("/", q="wombat cache is locked").page
    assert ("Remove wombat.lock" in found.text and "Read it in the docs" in found.text) == (not private)
    assert "No kernel image" in site.get("/").page.text.partition("Recent cases")[2][:60]
