"""The queue and the worker on real DBOS, in this process, with handlers that the tests control."""

import asyncio
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime, timedelta

import pytest

from bot.github.errors import RateLimited, Unconfirmed
from bot.server.jobs import Jobs
from bot.server.jobs.kinds import ThreadChanged
from bot.server.jobs.runtime import runtime
from bot.server.jobs.worker import Worker
from bot.server.metrics import Metrics
from bot.settings import Settings
from indexer.threads import ThreadRef
from knowledge.base import UserError
from tests.bot.server.jobs.waiting import IDLE, settled
from tests.server import PATIENCE

ONE, TWO = (ThreadRef(repository="example/project", number=number) for number in (1, 2))


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.extended)])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return Settings(data=tmp_path, database_url=url, job_attempts=3, job_retry_seconds=0.01, webhook_secret="hush-hush")


@asynccontextmanager
async def working(settings, handle):
    async with runtime(settings) as dbos, asyncio.timeout(PATIENCE):
        with closing(Jobs(settings)) as jobs:
            worker = Worker(handle, jobs, Metrics(), settings)
            await dbos.launch()
            await worker.open()
            yield jobs


async def test_a_thread_has_one_job_at_a_time_and_a_repeated_id_has_none(settings):
    started, release = [], asyncio.Event()

    async def handle(job, job_id):
        started.append(job_id)
        await release.wait()

    async with working(settings, handle) as jobs:
        other_case = ONE.model_copy(update={"repository": "Example/Project"})
        for ref, job_id in [(ONE, "a"), (ONE, "a"), (other_case, "b"), (TWO, "c")]:
            await jobs.enqueue_thread(ref, None, job_id)
        await settled(jobs, running=2, waiting=1)
        assert "b" not in started
        release.set()
        await settled(jobs)
        await jobs.enqueue_thread(ONE, None, "a")
        assert await jobs.counts() == IDLE
        assert sorted(started) == ["a", "b", "c"]


async def test_a_job_that_keeps_failing_is_listed_kept_and_can_be_retried(settings):
    tries = []

    async def handle(job, job_id):
        tries.append(job_id)
        if job.ref == ONE and tries.count("a") <= 3:
            raise RuntimeError("no luck with hush-hush")

    async with working(settings, handle) as jobs:
        await jobs.enqueue_thread(ONE, None, "a")
        await jobs.enqueue_thread(TWO, None, "b")
        await settled(jobs, failed=1)
        assert await jobs.prune(timedelta(hours=1)) == 0
        assert await jobs.prune(timedelta(0)) == 3  # b, and the first two tries of a
        assert await jobs.discard_failed("catch-up-", timedelta(0)) == 0

        [failed] = await jobs.failed()
        assert (failed.subject, failed.error) == ("thread: example/project#1", "RuntimeError: no luck with [redacted]")
        await jobs.retry(failed.id)
        await settled(jobs)
        assert tries.count("a") == 4
        with pytest.raises(UserError, match="No failed job has the ID"):
            await jobs.retry(failed.id)


async def test_a_job_waiting_for_its_next_try_holds_no_worker(settings):
    done = asyncio.Event()

    async def handle(job, job_id):
        if job.ref == ONE:
            raise RuntimeError("down")
        done.set()

    async with working(settings.model_copy(update={"workers": 1, "job_attempts": 100}), handle) as jobs:
        await jobs.enqueue(ThreadChanged(ref=ONE), "a", attempt=99)
        await settled(jobs, retrying=1)
        await jobs.enqueue_thread(TWO, None, "b")
        await done.wait()
        await settled(jobs, retrying=1)


async def test_a_rate_limit_puts_a_job_off_without_using_a_try_until_it_has_lasted_a_day(settings):
    limits = {"brief": 2, "lasting": 100}

    async def handle(job, job_id):
        if limits[job_id]:
            limits[job_id] -= 1
            raise RateLimited("Not now.", seconds=0.01)

    async with working(settings.model_copy(update={"job_attempts": 1}), handle) as jobs:
        await jobs.enqueue(ThreadChanged(ref=ONE), "brief")
        await jobs.enqueue(ThreadChanged(ref=TWO, at=datetime.now(UTC) - timedelta(days=2)), "lasting")
        await settled(jobs, failed=1)
    assert limits == {"brief": 0, "lasting": 99}


async def test_a_thread_is_looked_at_again_after_a_comment_of_unknown_fate(settings):
    tries = []

    async def handle(job, job_id):
        tries.append(job_id)
        if len(tries) == 1:
            raise Unconfirmed("Bad gateway.", 502)

    async with working(settings, handle) as jobs:
        await jobs.enqueue_thread(ONE, None, "a")
        await settled(jobs)
    assert tries == ["a"] * 3


async def test_a_thread_has_one_job_at_a_time_under_two_names(settings):
    async def handle(job, job_id):
        await release.wait()

    release, renamed = asyncio.Event(), ONE.model_copy(update={"repository": "example/renamed"})
    async with working(settings, handle) as jobs:
        for ref, repository_id, job_id in [(ONE, 7, "a"), (renamed, 7, "b"), (ONE, 8, "c")]:
            await jobs.enqueue(ThreadChanged(ref=ref, repository_id=repository_id), job_id)
        await settled(jobs, running=2, waiting=1)
        release.set()
        await settled(jobs)
