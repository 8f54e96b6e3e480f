import time

import aiodns
import pytest
from aiodns import error

from tests.testbed.client import in_asyncio_task


async def resolve(bed, name, kind="A", timeout=5):
    async with aiodns.DNSResolver([bed.dns.address], timeout=timeout, tries=1) as resolver:
        return [record.data for record in (await resolver.query_dns(name, kind)).answer]


async def refusal(bed, name, **options):
    with pytest.raises(error.DNSError) as raised:
        await resolve(bed, name, **options)
    return raised.value.args[0]


@in_asyncio_task
async def test_each_type_gets_its_own_records(bed):
    bed.dns.add("host.example", "192.0.2.1", "2001:db8::1", "192.0.2.2")
    bed.dns.add_txt("host.example", "x" * 600)
    assert [a.addr for a in await resolve(bed, "HoSt.example")] == ["192.0.2.1", "192.0.2.2"]
    assert [a.addr for a in await resolve(bed, "host.example", "AAAA")] == ["2001:db8::1"]
    assert b"".join(txt.data for txt in await resolve(bed, "host.example", "TXT")) == b"x" * 600
    assert bed.dns.queries == [("host.example", kind) for kind in ("A", "AAAA", "TXT")]


@in_asyncio_task
async def test_three_kinds_of_no_are_told_apart(bed):
    bed.dns.add("v4.example", "192.0.2.1")
    bed.dns.fail("broken.example")
    assert await refusal(bed, "unknown.example") == error.ARES_ENOTFOUND
    assert await refusal(bed, "v4.example", kind="AAAA") == error.ARES_ENODATA
    assert await refusal(bed, "broken.example") == error.ARES_ESERVFAIL


@in_asyncio_task
async def test_the_default_address_comes_after_the_delay(bed):
    bed.dns.default_address, bed.dns.delay = "192.0.2.9", 0.1
    began = time.monotonic()
    assert [a.addr for a in await resolve(bed, "any.example")] == ["192.0.2.9"]
    assert time.monotonic() - began >= 0.1


@in_asyncio_task
async def test_it_is_silent_while_offline(bed):
    bed.go_offline()
    assert await refusal(bed, "any.example", timeout=0.3) == error.ARES_ETIMEOUT
    bed.go_online()
    assert await refusal(bed, "any.example") == error.ARES_ENOTFOUND
