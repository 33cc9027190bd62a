"""A real server starts on data that GitHub has moved on from, and no event says so."""

import pytest

from bot.settings import Settings
from bot.state.opening import open_index
from tests.bot.server.reports import found, solved_issue

pytestmark = pytest.mark.extended


def titles(running):
    return sorted((one.repository, one.title) for one in open_index(Settings(data=running.data)).store.threads())


@pytest.mark.parametrize("token", ["given", "none"])
def test_what_was_only_indexed_is_rechecked(github, cli, server, token):
    shown, closed = github.repo("elsewhere/library"), github.repo("elsewhere/closing")
    kept, deleted = (solved_issue(shown, f"The quantiser crashes on {shape} shapes") for shape in ("odd", "long"))
    solved_issue(closed, "The quantiser crashes on flat shapes")
    cli("index", shown.name, closed.name, env=github.env())
    deleted.delete()
    closed.private = True

    running = server(github.env() if token == "given" else github.env(token=None), site_rate_limit=0)
    running.wait_ready()
    running.wait_for(lambda: found(running, "quantiser shapes") == [kept.url], "the recheck")
    assert (shown.name, deleted.title) not in titles(running)


def test_a_private_repository_s_name_is_reused_while_the_server_is_down(github, server):
    old = github.repo(private=True)
    running = server(github.env(), mode="dry-run")
    for title in "The secret quantiser crashes", "The secret tokeniser hangs":
        github.deliver(github.event("issues", "closed", solved_issue(old, title), app=False), f"{running.url}/webhook")
    running.wait_idle()
    running.kill()
    old.rename("example/attic")
    new = github.create("example/project").issue("The public quantiser crashes", "Every time.")

    running.start()
    github.deliver(github.event("issues", "opened", new, app=False), f"{running.url}/webhook")
    running.wait_ready()
    running.wait_idle()
    assert found(running, "secret quantiser crashes") == [new.url]
    assert [name for name, _ in titles(running)] == ["example/attic", "example/attic", "example/project"]
    assert running.metric("gpu_triage_failed_jobs") == 0


def test_a_thread_that_was_forgotten_after_the_backup_leaves_the_restored_site(github, cli, server, tmp_path):
    repo = github.repo()
    kept, forgotten = (solved_issue(repo, f"The quantiser crashes on {shape} shapes") for shape in ("odd", "long"))
    running = server(github.env(), site_rate_limit=0)
    for issue in kept, forgotten:
        github.deliver(github.event("issues", "closed", issue, app=False), f"{running.url}/webhook")
    running.wait_ready()
    running.wait_idle()
    assert sorted(found(running, "quantiser shapes")) == [kept.url, forgotten.url]
    cli("backup", tmp_path / "backup")
    command = forgotten.comment("/diagnose forget")
    github.deliver(github.event("issue_comment", "created", command, app=False), f"{running.url}/webhook")
    running.wait_idle()
    assert found(running, "quantiser shapes") == [kept.url]
    running.kill()

    (tmp_path / "data").rename(tmp_path / "lost")
    cli("restore", tmp_path / "backup")
    running.start()
    running.wait_ready()
    running.wait_for(lambda: found(running, "quantiser shapes") == [kept.url], "the catch-up")
    assert titles(running) == [(repo.name, kept.title)]
