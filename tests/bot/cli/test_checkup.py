import pytest

from bot.cli.checkup import examine
from tests.bot.conversation.reports import FIX
from tests.fake_github.webhooks import Attempt

SETTINGS_FILE = ".github/gpu-triage.toml"


@pytest.fixture(scope="module")
def code(shared_checkout):
    shared_checkout.commit({"README.md": "A project."})
    return shared_checkout.folder


@pytest.fixture
def check(github, code):
    """Returns what is not in order, for a fake that starts out as `setup` leaves it."""
    github.repo(checkout=code)
    github.webhook_url = f"{github.storage_url}/webhook"
    del github.permissions["actions"]

    async def check(name=None, app=True, **changes):
        async with github.connect(app, **changes) as client:
            findings = [finding async for finding in examine(client, github.settings(app, **changes), name)]
        assert github.writes == []
        return [f"{level}: {text}" for level, text in findings if level != "ok"]

    return check


def test_the_command_prints_its_findings_and_fails_on_a_problem(github, check, cli):
    github.repo().files[SETTINGS_FILE] = 'mode = "auto"'
    assert cli("check", "example/project", env=github.env(app=True)).stdout.splitlines() == [
        "ok       The settings are valid, and the index holds 0 threads.",
        "ok       The App acts as gpu-triage[bot] on 127.0.0.1.",
        f"ok       Webhooks go to {github.webhook_url}.",
        "ok       example/project: Its threads can be read, and its mode is auto.",
        "ok       example/project: Its code can be fetched.",
    ]
    github.repo().files[SETTINGS_FILE] = 'mode = "auto"\ncutof = 0.5'
    said = cli("check", env=github.env(app=True), ok=False).stdout
    assert f"problem  example/project: {SETTINGS_FILE}: cutof: not a setting" in said


def test_a_damaged_database_is_a_problem(github, check, cli, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "gpu-triage.sqlite").write_text("Not a database. " * 100)
    first = cli("check", env=github.env(app=True), ok=False).stdout.splitlines()[0]
    assert first.startswith("problem") and "not a database" in first


async def test_missing_and_needless_permissions_and_events_are_named(github, check):
    github.permissions |= {"issues": "read", "contents": "write"}
    github.events.remove("discussion_comment")
    assert await check() == [
        "problem: The App lacks the permission issues: write.",
        "warning: The App has the permission contents: write, which these settings do not need.",
        "problem: The App is not subscribed to the event discussion_comment.",
        "problem: example/project: The installation has not been granted issues: write.",
    ]


async def test_a_webhook_needs_an_address_and_a_secret_on_both_sides(github, check):
    assert "GPU_TRIAGE_WEBHOOK_SECRET is not set" in (await check(webhook_secret=None))[0]
    github.webhook_url = github.storage_url
    assert "takes them at /webhook" in (await check())[0]
    github.webhook_secret = None
    assert "The App has no webhook secret" in (await check())[0]
    github.webhook_url = None
    assert await check() == ["problem: The App has no webhook address."]


async def test_the_last_delivery_shows_a_wrong_secret_or_a_missing_server(github, check):
    for status, expected in [(401, ["problem"]), (0, ["warning"]), (202, [])]:
        github.attempts.append(Attempt(github.event("ping"), status, redelivery=False))
        assert [finding.partition(": The last delivery")[0] for finding in await check()] == expected


async def test_missing_or_wrong_credentials_are_a_problem(check):
    assert (await check(app=False, token=None))[0].startswith("problem: No credentials")
    for how in ({"app": False, "token": "revoked"}, {"app_id": "1"}):
        (finding,) = await check("example/project", **how)
        assert finding.startswith("problem: GitHub answered 401")


async def test_a_token_is_tried_on_what_it_must_read(github, check):
    assert [finding[:7] for finding in await check("example/project", app=False)] == ["warning"]
    github.repo().private = True
    del github.permissions["discussions"]
    assert "Resource not accessible" in (await check("example/project", app=False))[-1]


async def test_each_repository_is_judged_alone(github, check, code):
    github.repo().files[SETTINGS_FILE] = 'also_search = ["example/secret", "other/open", "other/missing"]'
    github.repo("example/secret", private=True, archived=True, checkout=code)
    github.repo("other/open", installed=False)
    github.repo("stranger/project")
    assert await check(allowed_owners="example") == [
        "problem: example/project: also_search: example/secret is not a public repository.",
        "problem: example/project: also_search: other/missing is not a public repository.",
        "warning: example/secret: Archived, so nothing can be posted.",
        "warning: stranger/project: Not served: its owner is not in GPU_TRIAGE_ALLOWED_OWNERS.",
    ]
    assert await check("other/open") == ["problem: other/open: The App is not installed on other/open."]


async def test_probes_need_actions_and_their_workflow_in_a_private_repository(github, check, code):
    runners = github.repo("example/runners", checkout=code)
    probing = {"probe_repository": runners.name, "probe_runners": '[{"labels": ["gpu"]}]'}
    assert await check(**probing) == [
        "problem: The App lacks the permission actions: write.",
        "problem: example/runners: The installation has not been granted actions: write.",
        "warning: example/runners: It is public, so a pull request from a fork could run code on its runners.",
        "problem: example/runners: .github/workflows/gpu-probe.yml is not on the default branch.",
    ]
    github.permissions["actions"] = "write"
    runners.private = True
    runners.files[".github/workflows/gpu-probe.yml"] = "on: workflow_dispatch"
    assert await check(**probing) == []


async def test_the_projects_examples_are_run(github, check):
    untrue = FIX.replace("weight = 5", 'weight = 5\nwhen = ["os=linx"]', 1) + '[[examples]]\nreport = "All is well"'
    github.repo().files |= {SETTINGS_FILE: 'fixes = "fixes"', "fixes/stale.toml": untrue}
    condition, example = await check()
    assert condition.startswith("problem: example/project: fixes/stale.toml: `os=linx` can never match")
    assert example.startswith("problem: example/project: fixes/stale.toml: example 1 expects `likely`")


async def test_code_that_cannot_be_fetched_is_a_warning(github, check, tmp_path):
    github.repo().size = 5 * 1024
    (large,) = await check(project_max_mb=4)
    assert large.startswith(
        "warning: example/project: Its code cannot be fetched (it is larger than the limit of 4 MB)"
    )
    github.repo().checkout = tmp_path
    (missing,) = await check()
    assert missing.startswith("warning: example/project: Its code cannot be fetched (git says: repository ")
