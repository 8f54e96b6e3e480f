import asyncio
import time

from cardprobe.config import Config
from cardprobe.net.flow import Flow
from cardprobe.net.uplink import Uplink
from cardprobe.urls import parse_url
from cardprobe.wire import Failure
from tests.harness import block


def test_the_first_answer_after_a_blind_spell_vouches_for_no_failure_in_it(new_client):
    uplink = Uplink(Config(), new_client(), Flow(10), lambda _: True)
    uplink.keep_watch(60, for_good=True)

    async def verdicts():
        doubts = []
        for number in range(6):
            uplink.silent(parse_url(f"https://h{number}.example"), Failure.TIMEOUT)
            doubts.append(asyncio.ensure_future(uplink.was_up(time.monotonic())))
            await asyncio.sleep(0)
        uplink.answered(parse_url("https://up.example"), time.monotonic())
        return await asyncio.gather(*doubts)

    assert block(verdicts()) == [False] * 6
