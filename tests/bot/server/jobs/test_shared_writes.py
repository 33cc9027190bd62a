"""Two clients on one database stand for two replicas."""

import asyncio
from functools import partial

import pytest

from bot.github import GitHub, RateLimited
from bot.server.jobs.shared_writes import SharedWrites
from bot.state import migrate_state
from indexer.storage.database import open_database


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.extended)])
def engine(request, tmp_path):
    url = f"sqlite:///{tmp_path}/db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    migrate_state(engine := open_database(url))
    yield engine
    engine.dispose()


async def comment(engine, issue, times=1, **changes):
    settings = issue.repo.github.settings(app=True, **changes)
    async with GitHub.connect(settings, patience=1, writes_of=partial(SharedWrites, engine, settings)) as client:
        repository = await client.repository(issue.repo.name)
        thread = await repository.thread(issue.ref)
        for _ in range(times):
            await repository.comment(thread, "Hello")


async def test_the_hourly_limit_outlives_a_process_and_is_each_installations_own(github, engine):
    issue, elsewhere = github.repo().issue(), github.repo("other/project").issue()
    await comment(engine, issue, times=2, github_writes_per_hour=3)
    with pytest.raises(RateLimited, match="hourly limit on new content") as raised:
        await comment(engine, issue, times=2, github_writes_per_hour=3)
    await comment(engine, elsewhere, github_writes_per_hour=3)
    assert (len(issue.comments), len(elsewhere.comments)) == (3, 1)
    assert 3000 < raised.value.seconds <= 3600


@pytest.mark.extended
async def test_replicas_take_turns_at_one_pace(github, postgres_url):
    migrate_state(engine := open_database(postgres_url))
    issue = github.repo().issue()
    await asyncio.gather(*(comment(engine, issue, times=3, github_write_interval=0.5) for _ in range(2)))
    engine.dispose()
    assert len(issue.comments) == 6
    assert github.writes[-1].at - github.writes[0].at >= 4 * 0.5  # each at its own pace would need two intervals
