"""Stand-ins on loopback for the services that alerts go to."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SLACK = "https://hooks.slack.com/services/T0AAAAAAA/B0BBBBBBB/s3cretCCCCCCCCCCCCCCCCCC"
DISCORD = f"discord://{'1' * 18}/s3cret{'d' * 58}"
TEAMS = f"workflows://teams.example:443/{'a' * 32}/s3cret{'b' * 37}"
TELEGRAM = f"tgram://123456789:s3cret{'t' * 29}/1000"
PAGERDUTY = "pagerduty://s3cretintegration@s3cretapikey"


@dataclass
class Post:
    path: str
    body: dict


def as_slack(body):
    """Refuses what Slack's documents on incoming webhooks say that it refuses."""
    if not isinstance(body, dict):
        return 400, "invalid_payload"
    attachments = body.get("attachments", [])
    if not (body.get("text") or body.get("blocks") or attachments):
        return 400, "no_text"
    if len(attachments) > 100:
        return 400, "too_many_attachments"
    if body.get("channel") == "#archived":
        return 410, "channel_is_archived"
    blocks = [block for part in (body, *attachments) for block in part.get("blocks", [])]
    longest = {"header": 150, "section": 3000}
    if any(len(b["text"]["text"]) > longest[b["type"]] for b in blocks if b["type"] in longest):
        return 400, "invalid_blocks"
    return 200, "ok"


class Service(ThreadingHTTPServer):
    """`refuse` takes a Post and gives a status, or None. Paths under /hangs get no answer."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.tried, self.taken, self.refuse = [], [], lambda post: None
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, path="s3cret"):
        return f"json://{self.address}/{path}"

    def titles(self, path=""):
        return [post.body["title"] for post in self.taken if path in post.path]

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        post = Post(self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        service.tried.append(post)
        if self.path.startswith("/hangs"):
            service.released.wait(60)
            return
        status, answer = as_slack(post.body) if "slack.com" in self.path else (200, "{}")
        status = service.refuse(post) or status
        if status == 200:
            service.taken.append(post)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer.encode())

    def log_message(self, *_):
        pass
