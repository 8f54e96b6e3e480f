import asyncio

import pytest

from cardprobe.net.capacity import Governor
from cardprobe.net.flow import Flow, Halted, new_future
from tests.harness import block


def test_a_parked_job_frees_its_slot_and_comes_back_before_a_new_one():
    async def scenario():
        flow, turn, order = Flow(1), new_future(), []

        async def note(name, waiting):
            await waiting
            order.append(name)

        await flow.admit()
        parked = asyncio.create_task(note("parked", flow.park(turn)))
        await flow.admit()
        newcomer = asyncio.create_task(note("new", flow.admit()))
        turn.set_result(None)
        await asyncio.sleep(0.01)
        assert order == []
        flow.finish()
        await parked
        assert (order, flow.active) == (["parked"], 1)
        flow.halt("enough")
        with pytest.raises(Halted):
            await newcomer

    block(scenario())


def test_concurrency_follows_the_event_loops_lag():
    flow = Flow(256)
    governor = Governor(flow, deadline=10)

    def slots_after(lag, busy=True):
        for _ in range(30):
            flow.active = flow.slots * busy
            governor.lagged(lag)
        return flow.slots

    assert slots_after(0, busy=False) == 32
    assert slots_after(0) == 256
    assert slots_after(0.2) == 256
    assert slots_after(0.3) == 4
    assert slots_after(0) == 256
    flow.active = 100
    governor.ran_short()
    assert flow.slots == 75
