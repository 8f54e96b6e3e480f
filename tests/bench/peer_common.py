"""What every peer shares: the request, the limits, and the closing JSON line.

A peer is run as `python peer_X.py URLS_FILE [variant]` with SSL_CERT_FILE
naming the trust store. The whole process is timed.
"""

import json
import os
import sys
from pathlib import Path

TIMEOUT = 10
MAX_BODY = 262144
CONCURRENCY = int(os.environ.get("CONCURRENCY", 256))
HEADERS = {
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
    "User-Agent": "cardprobe-bench",
}
BODY = json.dumps(
    {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "cardprobe-bench", "version": "1.0"},
        },
    }
).encode()


def urls():
    return Path(sys.argv[1]).read_text().split()


def variants():
    return set(sys.argv[2:])


def speaks(body):
    """Whether a body, plain or an event stream, holds a JSON-RPC answer."""
    for text in (body, *(line[5:] for line in body.splitlines() if line.startswith(b"data:"))):
        try:
            message = json.loads(text)
        except (ValueError, RecursionError):
            continue
        if (
            isinstance(message, dict)
            and message.get("jsonrpc") == "2.0"
            and ("result" in message or "error" in message)
        ):
            return True
    return False


def report(ok):
    print(json.dumps({"ok": ok}), flush=True)
