import asyncio

import pytest

from bot.server.jobs.batching import Batches


async def test_items_that_arrive_together_share_bounded_writes_in_order():
    writes = []
    batches = Batches(writes.append)
    await asyncio.gather(*map(batches.add, range(150)))
    assert writes == [list(range(100)), list(range(100, 150))]


async def test_a_failed_write_fails_its_whole_batch_and_no_other():
    batches = Batches(lambda items: 1 / min(items))
    results = await asyncio.gather(batches.add(0), batches.add(1), return_exceptions=True)
    assert [type(result) for result in results] == [ZeroDivisionError] * 2
    await batches.add(1)


async def test_a_caller_that_gives_up_does_not_disturb_the_others():
    writes = []
    batches = Batches(writes.append)
    impatient, patient = (asyncio.create_task(batches.add(item)) for item in "ab")
    await asyncio.sleep(0)
    impatient.cancel()
    await patient
    with pytest.raises(asyncio.CancelledError):
        await impatient
    assert writes == [["a", "b"]]
