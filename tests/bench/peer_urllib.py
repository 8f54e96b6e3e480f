"""urllib in a thread pool. Variant `shared` passes one SSL context to every call."""

import ssl
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from peer_common import (
    BODY,
    CONCURRENCY,
    HEADERS,
    MAX_BODY,
    TIMEOUT,
    report,
    speaks,
    urls,
    variants,
)


def main():
    context = ssl.create_default_context() if "shared" in variants() else None

    def probe(url):
        try:
            request = urllib.request.Request(url, BODY, HEADERS)
            with urllib.request.urlopen(request, timeout=TIMEOUT, context=context) as response:
                return speaks(response.read(MAX_BODY))
        except OSError:
            return False

    with ThreadPoolExecutor(CONCURRENCY) as pool:
        report(sum(pool.map(probe, urls())))


if __name__ == "__main__":
    main()
