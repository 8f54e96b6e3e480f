"""curl --parallel. The trust store is CURL_CA_BUNDLE; CURL names the program."""

import os
import subprocess

from peer_common import BODY, CONCURRENCY, HEADERS, MAX_BODY, TIMEOUT, report, urls


def main():
    command = [
        os.environ.get("CURL", "curl"),
        "-q",
        "--no-progress-meter",
        "--parallel",
        "--parallel-immediate",
        "--parallel-max",
        str(CONCURRENCY),
        "--max-time",
        str(TIMEOUT),
        "--max-filesize",
        str(MAX_BODY),
        "--data-binary",
        BODY.decode(),
        "--config",
        "-",
    ]
    for name, value in {**HEADERS, "Connection": "close"}.items():
        command += ["--header", f"{name}: {value}"]
    output = subprocess.run(
        command,
        input="".join(f"url = {url}\n" for url in urls()),
        text=True,
        stdout=subprocess.PIPE,
    ).stdout
    report(output.count('"serverInfo"'))


if __name__ == "__main__":
    main()
