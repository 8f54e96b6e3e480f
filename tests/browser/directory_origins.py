"""What Chromium lets a page of another origin read."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.serve.ledgers import Filling, healthy, serving, site_for

READ_TWICE = """async url => {
    try {
        const first = await fetch(url);
        const again = await fetch(url, {headers: {"If-None-Match": first.headers.get("ETag")}});
        return [(await first.json()).total, again.status];
    } catch {
        return "blocked";
    }
}"""


@pytest.fixture
def elsewhere(tmp_path):
    """A page on another port of loopback. Its frame has an origin that is not loopback's."""
    (tmp_path / "index.html").write_text("<iframe sandbox=allow-scripts srcdoc=x></iframe>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_stranger_reads_only_a_published_directory(browser, elsewhere, tmp_path):
    filling = Filling(tmp_path / "ledger.sqlite")
    filling.see("a", healthy())
    filling.ledger.close()
    with serving(site_for(filling.path)) as web, browser.new_page() as page:
        page.goto(elsewhere)
        (local, stranger), url = page.frames, f"{web.address}/api/v1/endpoints"
        assert local.evaluate(READ_TWICE, url) == [1, 304]
        assert stranger.evaluate(READ_TWICE, url) == "blocked"
        web.app.state.site = site_for(filling.path, "https://status.example")
        assert stranger.evaluate(READ_TWICE, url) == [1, 304]
