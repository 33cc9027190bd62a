"""Follows a probe with one short job for each look at it, so that nothing is held while its run takes an hour."""

import time

from bot.probe import Probes
from bot.server.jobs.kinds import ProbePoll
from bot.server.jobs.queue import Jobs, poll_prefix

MOST_FAULTS = 60  # polls in a row: half an hour of GitHub being down, by default


async def poll(job: ProbePoll, probes: Probes, jobs: Jobs, interval: float) -> None:
    state = await probes.advance(job.probe_id, last_try=job.faults >= MOST_FAULTS)
    if state == "done":
        await jobs.drop_polls(job.probe_id)
        return
    # Polls fall on a fixed beat and are named after it, so an extra look leads to no second series of them.
    now, beat = round(time.time() * 1000), max(round(interval * 1000), 1)
    due = (max(now, job.due_ms) // beat + 1) * beat
    following = ProbePoll(probe_id=job.probe_id, due_ms=due, faults=job.faults + 1 if state == "fault" else 0)
    await jobs.enqueue(following, f"{poll_prefix(job.probe_id)}{due}", delay=(due - now) / 1000)
