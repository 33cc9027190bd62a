"""Real servers that share one PostgreSQL database."""

import psycopg
import pytest

from tests.bot.server.reports import BODY, TITLE, found, solved_issue

pytestmark = pytest.mark.extended


def test_two_replicas_share_cases_and_one_takes_over_when_the_other_dies(github, server, postgres_url, tmp_path):
    shared = {"database_url": postgres_url, "mode": "auto", "backfill": False, "takeover_seconds": 1, "workers": 2}
    shared |= {"github_timeout": 10, "forked": True}
    first = server(github.env(app=True), data=tmp_path / "first", **shared)
    repo = github.repo()
    solved = solved_issue(repo, "The quantiser crashes on odd shapes")
    assert github.deliver(github.event("issues", "closed", solved), f"{first.url}/webhook") == 202
    first.wait_idle()

    second = server(github.env(app=True), data=tmp_path / "second", **shared)
    second.wait_ready()
    second.wait_idle()
    assert solved.url in found(second, "quantiser odd shapes")

    # Each replica's first comment is stored and never acknowledged, so both are surely in the middle of a job.
    stuck = github.fail("hang", times=2, on="POST /comments", stored=True)
    issues = [repo.issue(f"{TITLE} ({number})", BODY) for number in range(20)]
    for number, issue in enumerate(issues):
        opened, edited = github.event("issues", "opened", issue), github.event("issues", "edited", issue)
        for delivery, replica in [(opened, first), (opened, second), (edited, (first, second)[number % 2])]:
            assert github.deliver(delivery, f"{replica.url}/webhook") == 202
    second.wait_for(lambda: stuck.hits == 2, "both replicas to be posting")
    assert second.logged("took over a dead replica's jobs") == []
    first.kill()

    second.wait_idle()
    assert [len(issue.bot_comments) for issue in issues] == [1] * len(issues)
    assert second.logged("took over a dead replica's jobs")[0]["jobs"] >= 1
    assert second.metric("gpu_triage_failed_jobs") == 0
    assert list(tmp_path.glob("*/*.sqlite")) == []


def test_a_replica_that_loses_its_lock_exits(server, postgres_url):
    running = server(database_url=postgres_url, takeover_seconds=1)
    with psycopg.connect(postgres_url) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND application_name = 'gpu-triage replica'"
        )
    assert running.wait_exit() == 1
    assert "lost the replica's lock" in running.logged()[-1]["message"]
