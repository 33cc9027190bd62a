"""`Probes` with the real job queue and the fake GitHub. The test plays the runner."""

import asyncio
import json
from contextlib import asynccontextmanager, closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from dbos import DBOS

from bot.probe import Probes
from bot.probe.plan import NoProbe
from bot.probe.store import ProbeStore
from bot.server.jobs import Jobs
from bot.server.jobs.kinds import ProbePoll
from bot.server.jobs.polls import poll
from bot.server.jobs.runtime import runtime
from bot.server.jobs.worker import Worker
from bot.server.metrics import Metrics
from indexer.storage.database import open_database
from tests.bot.probe.scenes import NEW_GPU, confirming_artifact, diagnosed, options, planned, runners_repository
from tests.bot.server.jobs.waiting import settled
from tests.fake_github.actions import Actions, Run, zipped


@pytest.fixture
def serving(github, index, tmp_path):
    runners_repository(github, tmp_path)

    @asynccontextmanager
    async def serve(**changes):
        settings = github.settings(True, **{"data": tmp_path, "probe_poll_interval": 0.1, **options(), **changes})
        announced = asyncio.Queue()

        async def handle(job, job_id):
            if isinstance(job, ProbePoll):
                await poll(job, probes, jobs, settings.probe_poll_interval)
            else:
                announced.put_nowait(job.ref)

        async def start(issue=None, command_id="1.0"):
            issue = issue or github.repo().issue("A failure", NEW_GPU)
            arguments = (issue.ref, issue.repo.installation_id, diagnosed(issue.body))
            return issue, await probes.start(*arguments, command_id=command_id, check=None)

        async def verdict(issue):
            assert await asyncio.wait_for(announced.get(), 120) == issue.ref
            return issue.bot_comments[-1].body

        async def run(place=0):
            return await asyncio.to_thread(Actions.of(github).wait_for_run, place)

        async with github.connect(app=True) as client, runtime(settings) as dbos:
            with closing(Jobs(settings)) as jobs:
                probes, worker = Probes(client, index, settings, jobs), Worker(handle, jobs, Metrics(), settings)
                await dbos.launch()
                await probes.open()
                await worker.open()
                yield SimpleNamespace(probes=probes, jobs=jobs, start=start, verdict=verdict, run=run)

    return serve


@pytest.mark.parametrize("tells_run_id", [True, False])
async def test_either_answer_to_a_dispatch_leads_to_our_own_run(github, serving, tells_run_id):
    actions = Actions.of(github)
    actions.tells_run_id = tells_run_id
    async with serving() as bot:
        issue, answer = await bot.start()
        run = await bot.run()
        for inputs in (run.inputs, {"id": "another"}):  # a copy of ours, and someone else's
            actions.runs.append(Run(run.repo, run.workflow, inputs, status="completed", conclusion="failure"))
        run.finish(artifacts=confirming_artifact(run))
        assert "Probe verdict: confirmed" in await bot.verdict(issue)
        assert bot.probes.verdicts(issue.ref) == {"arch-not-built": "confirmed"}
    assert "`torch==2.5.1+cu124` and then `torch==2.7.1+cu128`" in answer


async def test_a_run_without_a_good_result_is_inconclusive(serving):
    def holding(content, name="probe-result.json"):
        return lambda run: run.finish(artifacts={"probe-result": zipped(name, content)})

    endings = [
        ("The run failed", lambda run: run.finish("failure", confirming_artifact(run))),
        ("The run was cancelled", lambda run: run.finish("cancelled")),
        ("is missing", lambda run: run.finish(artifacts={"other": b""})),
        ("is not a zip", lambda run: run.finish(artifacts={"probe-result": b"text"})),
        ("is not a zip that holds", holding("{}", "other.json")),
        ("does not fit the schema", holding('{"version": 1')),
        ("does not fit the schema", lambda run: run.finish(artifacts=confirming_artifact(run, version=2))),
        ("belongs to another probe", lambda run: run.finish(artifacts=confirming_artifact(run, id="0" * 32))),
        ("is larger than", holding(" " * 50_000_000)),
        ("is larger than", lambda run: run.finish(artifacts={"probe-result": bytes(2_000_000)})),
    ]
    async with serving() as bot:
        for place, (reason, end) in enumerate(endings):
            issue, _ = await bot.start()
            end(await bot.run(place))
            verdict = await bot.verdict(issue)
            assert "Probe verdict: inconclusive" in verdict
            assert reason in verdict


async def test_a_run_that_no_runner_takes_is_cancelled(serving):
    async with serving(probe_deadline=0.3) as bot:
        issue, _ = await bot.start()
        assert "No runner took the job" in await bot.verdict(issue)
        assert (await bot.run()).conclusion == "cancelled"


async def test_a_run_that_never_ends_is_cancelled(serving, monkeypatch):
    async with serving() as bot:
        issue, _ = await bot.start()
        run = await bot.run()
        run.status = "in_progress"
        monkeypatch.setattr("bot.probe.dispatch.RUN_LIMIT", timedelta(hours=-1))
        assert "did not finish in time" in await bot.verdict(issue)
        assert run.conclusion == "cancelled"


@pytest.mark.parametrize("setting", [{"probe_workflow": "absent.yml"}, {"probe_repository": "example/absent"}])
async def test_a_missing_workflow_is_reported_at_once(serving, setting):
    async with serving(probe_poll_interval=3600, **setting) as bot:
        issue, _ = await bot.start()
        assert "GitHub refused to start" in await bot.verdict(issue)


async def test_a_job_that_died_does_not_block_its_thread(serving, monkeypatch):
    async with serving(job_attempts=1) as bot:
        with monkeypatch.context() as patch:
            patch.delattr(ProbeStore, "get")
            issue, _ = await bot.start()
            await settled(bot.jobs, failed=1)
        assert "already running" in (await bot.start(issue, "2.0"))[1]
        run = await bot.run()
        run.finish(artifacts=confirming_artifact(run))
        assert "confirmed" in await bot.verdict(issue)


@pytest.mark.parametrize("stored", [True, False])
async def test_lost_answers_give_one_run_and_one_verdict(github, serving, stored):
    github.fail(502, on="POST /dispatches", stored=stored)
    github.fail(502, on="POST /comments", stored=stored)
    async with serving() as bot:
        issue, _ = await bot.start()
        run = await bot.run()
        run.finish(artifacts=confirming_artifact(run))
        assert "confirmed" in await bot.verdict(issue)
    assert (len(Actions.of(github).runs), len(issue.bot_comments)) == (1, 1)


async def test_the_webhook_ends_the_wait(github, serving):
    async with serving(probe_poll_interval=3600) as bot:
        issue, _ = await bot.start()
        run = await bot.run()
        await asyncio.to_thread(github.wait_for, lambda: bot.probes.recent(1)[0].run_url)
        run.finish(artifacts=confirming_artifact(run))
        await bot.probes.run_completed("Example/Runners", run.id)
        assert "confirmed" in await bot.verdict(issue)


async def test_a_waiting_probe_holds_no_worker_and_has_one_poll_ahead(github, serving):
    async with serving(probe_poll_interval=10**6, workers=1) as bot:
        issue, _ = await bot.start()
        run = await bot.run()
        for _ in range(3):
            await bot.probes.run_completed("example/runners", run.id)
        await settled(bot.jobs, retrying=1)
        run.finish(artifacts=confirming_artifact(run))
        await bot.probes.run_completed("example/runners", run.id)
        await bot.verdict(issue)
        await settled(bot.jobs)


async def test_a_probe_job_that_the_first_release_stored_goes_on(github, index, serving):
    issue = github.repo().issue("A failure", NEW_GPU)
    async with serving() as bot:
        record = ProbeStore(index.engine).add(issue.ref, issue.repo.installation_id, "1.0", planned(), budget=1)
        await DBOS.register_queue_async("probes")
        await bot.jobs._client.enqueue_async({"workflow_name": "probe", "queue_name": "probes"}, record.id)
        run = await bot.run()
        run.finish(artifacts=confirming_artifact(run))
        assert "confirmed" in await bot.verdict(issue)


async def test_one_probe_a_thread_within_the_budget(github, serving):
    async with serving(probe_daily_budget=2) as bot:
        issue, answer = await bot.start()
        assert (await bot.start(issue))[1] == answer
        assert "already running" in (await bot.start(issue, "2.0"))[1]
        run = await bot.run()
        run.finish(artifacts=confirming_artifact(run))
        await bot.verdict(issue)
        await bot.start(issue, "3.0")
        assert "budget of 2" in (await bot.start())[1]
        (await bot.run(1)).finish("failure")
        await bot.verdict(issue)
        assert bot.probes.verdicts(issue.ref) == {"arch-not-built": "confirmed"}
    assert len(Actions.of(github).runs) == 2


async def test_a_probe_whose_job_is_lost_as_after_a_restore_is_taken_up(github, index, serving):
    issue = github.repo().issue("A failure", NEW_GPU)
    ProbeStore(index.engine).add(issue.ref, issue.repo.installation_id, "1.0", planned(), budget=1)
    async with serving() as bot:
        run = await bot.run()
        assert json.loads(run.inputs["labels"]) == ["self-hosted", "rtx-5090"]
        run.finish(artifacts=confirming_artifact(run))
        assert "confirmed" in await bot.verdict(issue)


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.extended)])
async def test_racing_commands_share_the_budget_and_probes_follow_their_repository(github, request, tmp_path, database):
    engine = open_database(
        f"sqlite:///{tmp_path}/db" if database == "sqlite" else request.getfixturevalue("postgres_url")
    )
    store, plan, refs = ProbeStore(engine), planned(), [github.repo().issue().ref for _ in range(8)]
    adding = (asyncio.to_thread(store.add, ref, None, "1.0", plan, 3) for ref in refs)
    results = await asyncio.gather(*adding, return_exceptions=True)
    assert sum(isinstance(result, NoProbe) for result in results) == 5
    store.rename_repository("Example/Project", "example/new")
    assert [(record.repository, record.plan) for record in store.running()] == 3 * [("example/new", plan)]
    store.remove_repository("example/NEW")
    assert store.recent(10) == []
    engine.dispose()
