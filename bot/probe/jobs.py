"""Starts probes, and takes each a step further whenever its job polls it."""

import asyncio
import logging
from typing import Literal, Protocol

from bot.github import GitHub, RateLimited, ThreadGone, ThreadMoved
from bot.probe.comments import render_refusal, render_started, render_verdict
from bot.probe.dispatch import Dispatch
from bot.probe.plan import NoProbe, make_plan
from bot.probe.store import ProbeRecord, ProbeStore
from bot.probe.verdict import Verdict, inconclusive
from bot.settings.probe import ProbeSettings
from bot.state.marker import Marker, read_marker, stamp
from bot.triage.pipeline import Triage
from indexer.index import Index
from indexer.threads import ThreadRef
from knowledge.diagnosis.results import Outcome

log = logging.getLogger(__name__)


class Queue(Protocol):
    async def enqueue_poll(self, probe_id: str) -> None: ...

    async def enqueue_thread(self, ref: ThreadRef, installation_id: int | None, job_id: str) -> None: ...


class Probes:
    def __init__(self, github: GitHub, index: Index, settings: ProbeSettings, queue: Queue) -> None:
        self._github, self._index, self._settings, self._queue = github, index, settings, queue
        self._store = ProbeStore(index.engine)
        self.recent = self._store.recent
        self.remove_repository = self._store.remove_repository
        self.rename_repository = self._store.rename_repository

    async def open(self) -> None:
        for record in await asyncio.to_thread(self._store.running):  # one may have been stored and not yet enqueued
            await self._queue.enqueue_poll(record.id)

    async def start(
        self, ref: ThreadRef, installation_id: int | None, triage: Triage, *, command_id: str, check: str | None
    ) -> str:
        """The answer to a maintainer's command. Calls for one thread must not overlap; repeating one is harmless."""
        earlier = await asyncio.to_thread(self._store.of_thread, ref)
        record = next((record for record in earlier if record.command_id == command_id), None)
        if record is None:
            try:
                if running := next((other for other in earlier if other.outcome is None), None):
                    await self._queue.enqueue_poll(running.id)  # in case its job has failed
                    raise NoProbe("One is already running for this thread.")
                plan = await asyncio.to_thread(make_plan, triage, ref.repository, self._settings, check)
                budget = self._settings.probe_daily_budget
                record = await asyncio.to_thread(self._store.add, ref, installation_id, command_id, plan, budget)
            except NoProbe as reason:
                return render_refusal(str(reason))
        if record.outcome is None:
            await self._queue.enqueue_poll(record.id)
        return render_started(record.plan)

    def verdicts(self, ref: ThreadRef) -> dict[str, Outcome]:
        """The latest outcome for each cause, where one that decided nothing does not undo one that did."""
        found: dict[str, Outcome] = {}
        for record in self._store.of_thread(ref):
            # A named check that passes clears the project of one bug, not of all.
            outcome = "inconclusive" if record.plan.named and record.outcome == "refuted" else record.outcome
            if outcome and found.get(record.plan.cause, "inconclusive") == "inconclusive":
                found[record.plan.cause] = outcome
        return found

    async def run_completed(self, repository: str, run_id: int) -> None:
        """Look at once instead of at the next poll. Nothing in the webhook itself is believed."""
        if repository.lower() != (self._settings.probe_repository or "").lower():
            return
        for record in await asyncio.to_thread(self._store.running):
            if record.run_id in (run_id, None):
                await self._queue.enqueue_poll(record.id)

    async def advance(self, probe_id: str, *, last_try: bool) -> Literal["waiting", "fault", "done"]:
        """Calls for one probe must not overlap."""
        record = await asyncio.to_thread(self._store.get, probe_id)
        if record is None:  # the App was uninstalled
            return "done"
        try:
            if record.outcome is None and last_try:
                record = await self._finish(record, inconclusive("The bot could not follow the run; its log says why."))
            elif record.outcome is None:
                dispatch = Dispatch(record, self._github, self._store, self._settings)
                if (verdict := await dispatch.advance()) is None:
                    return "waiting"
                record = await self._finish(dispatch.record, verdict)
            await self._publish(record)
        except Exception as error:
            if last_try or (isinstance(error, RateLimited) and error.seconds):
                raise
            log.warning("A probe of %s could not advance, and will try again", record.ref, exc_info=True)
            return "fault"
        return "done"

    async def _finish(self, record: ProbeRecord, verdict: Verdict) -> ProbeRecord:
        text = render_verdict(record.plan, verdict, record.run_url)
        return await asyncio.to_thread(self._store.change, record, outcome=verdict.outcome, verdict=text)

    async def _publish(self, record: ProbeRecord) -> None:
        repository = await self._github.repository(record.repository, record.installation_id)
        try:
            thread = await repository.thread(record.ref)
        except (ThreadGone, ThreadMoved):
            log.info("The verdict for %s is not posted, since the thread was deleted or transferred", record.ref)
            return
        await asyncio.to_thread(self._index.store.attach_verdict, record.ref, record.verdict or "")
        login, marker = await self._github.login(), Marker(command=f"verdict-{record.id}")
        if not any(read_marker(comment, login) == marker for comment in thread.comments):
            await repository.comment(thread, stamp(record.verdict or "", marker))
        await self._queue.enqueue_thread(record.ref, record.installation_id, f"probe-{record.id}-verdict")
