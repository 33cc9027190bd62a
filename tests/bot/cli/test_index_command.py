import json


def test_files_and_a_repository_are_indexed_together_and_a_bad_record_is_named(cli, github, tmp_path):
    github.repo("example/project").issue("Hangs at start", "Nothing is printed.")
    (tmp_path / "saved.jsonl").write_text('{"title": "Slow epochs", "body": "Since 1.2"}\n{"body": "no title"}\n')
    (tmp_path / "FAQ.md").write_text("## Port in use\n\nPass `--port`.\n")
    sources = tmp_path / "saved.jsonl", tmp_path / "FAQ.md", "example/project"
    done = cli("index", *sources, "--repository", "example/project", env=github.env())
    assert "saved.jsonl:2: title: Field required" in done.stderr
    assert done.stdout == ""
    exported = {line["title"]: line["resolution"] for line in map(json.loads, cli("export").stdout.splitlines())}
    assert exported.keys() == {"Hangs at start", "Slow epochs", "Port in use"}
    assert exported["Port in use"]["excerpt"] == "Pass `--port`."


def test_a_mistyped_file_is_not_taken_for_a_repository(cli, github):
    refusal = cli("index", "examples/thread.jsonl", env=github.env(), ok=False).stderr
    assert refusal == "gpu-triage: examples/thread.jsonl is neither a file, a folder nor OWNER/REPO.\n"
    assert not github.requests


def test_a_misspelt_setting_is_named(cli):
    assert "did you mean GPU_TRIAGE_MODE?" in cli("export", env={"GPU_TRIAGE_MDOE": "auto"}, ok=False).stderr


def test_the_docs_of_a_repository_or_of_a_checkout_are_indexed(cli, github, checkout):
    checkout.commit({"docs/faq.md": "# Port in use\n\nAnother server listens there, so pass `--port`.\n"})
    github.repo(checkout=checkout.folder)
    assert (
        "Docs of tunekit: 1 added"
        in cli("index", "example/project", "--project", checkout.folder, env=github.env()).stderr
    )
    assert {json.loads(line)["url"] for line in cli("export").stdout.splitlines()} == {
        f"{github.repo().url}/blob/HEAD/docs/faq.md#port-in-use",
        "docs/faq.md#port-in-use",
    }
