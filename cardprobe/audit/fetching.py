"""Holds an audit's conversation over HTTP."""

import asyncio

from cardprobe.audit.auditor import Audit
from cardprobe.audit.findings import Findings
from cardprobe.core.conversation import drive
from cardprobe.core.http import Failure, HttpRequest, HttpResult
from cardprobe.engine.config import Config
from cardprobe.engine.net.client import Client
from cardprobe.engine.net.session import HostSession
from cardprobe.engine.terminal import StatusLine

_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 30
_PASSING = (Failure.EMPTY_REPLY, Failure.RESET, 429, 502, 503, 504)


async def run_audit(audit: Audit, config: Config) -> Findings:
    client, session, status = Client(config), HostSession(), StatusLine()

    async def send(request: HttpRequest) -> HttpResult:
        """Tries again after a passing fault, which should not cost a long audit."""
        status.update(lambda: f"{audit.progress():,} entries read")
        for pause in _PAUSES:
            result = await client.fetch(request, session=session)
            if (result.failure or result.status) not in _PASSING:
                return result
            await asyncio.sleep(min(result.retry_after or pause, _LONGEST_PAUSE))
        return await client.fetch(request, session=session)

    try:
        return await drive(audit.run(), send)
    finally:
        status.clear()
        session.hang_up()
        await client.close()
