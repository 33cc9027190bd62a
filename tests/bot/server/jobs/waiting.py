import asyncio

from tests.server import wait_for

IDLE = {"waiting": 0, "retrying": 0, "running": 0, "failed": 0}


async def settled(jobs, **counts):
    loop = asyncio.get_running_loop()

    def reached():
        return asyncio.run_coroutine_threadsafe(jobs.counts(), loop).result() == IDLE | counts

    await asyncio.to_thread(wait_for, reached, f"job counts of {counts}")
