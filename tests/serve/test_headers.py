"""ETags, caching and CORS."""

from dataclasses import replace

import pytest

from cardprobe.engine.politeness.optout import Source
from cardprobe.serve.mcp import card
from tests.serve.ledgers import DOWN, NOW, healthy, id_of
from tests.serve.test_every_route import SERVER, paths, site_for, with_history

A = id_of("a")
PUBLIC = "https://status.example"
ALLOWED = "access-control-allow-origin"
NEVER_STORED = {"/healthz", "/metrics", f"/api/v1/preflight/{SERVER}"}
FOR_SCRIPTS = ("/api/v1/endpoints", "/feed.atom", "/events.jsonl", f"/badge/{A}.svg", "/healthz")


def test_an_unchanged_ledger_is_not_sent_again_some_seconds_later(web, filling):
    with_history(filling, "name")
    site = web.app.state.site = site_for(filling.path, PUBLIC)
    for path in paths():
        site.clock = lambda: NOW + 1
        first = web.ok(path)
        if path in NEVER_STORED:
            assert (first.headers["cache-control"], first.headers.get("etag")) == ("no-store", None)
            assert web.get(path, headers={"If-None-Match": "*"}).status_code == 200
            continue
        site.clock = lambda: NOW + 9
        again = web.get(path, headers={"If-None-Match": first.headers["etag"]})
        is_page = "html" in first.headers["content-type"]  # which may say "9 s ago"
        if not is_page:
            assert (again.status_code, again.content) == (304, b""), path
            for name in "etag", "cache-control", ALLOWED, "content-security-policy":
                assert again.headers[name] == first.headers[name]
        is_fixed = path in ("/openapi.json", "/probe.txt", *card.PATHS)
        assert first.headers["cache-control"] == (
            "public, max-age=3600" if is_fixed else "no-cache"
        )


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_if_none_match(web, filling, method):
    filling.see("a", healthy())
    tag = web.ok(f"/badge/{A}.svg").headers["etag"]

    def status(known, path=f"/badge/{A}.svg"):
        return web.request(method, path, headers={"If-None-Match": known}).status_code

    for known in tag, f"W/{tag}", f'"a,b" , W/{tag},"c"', "*":
        assert status(known) == 304, known
    for known in "", '"other"', tag[1:-1], f'"x{tag[1:]}', '"*"':
        assert status(known) == 200, known
    assert status("*", "/api/v1/endpoints/unknown") == 404


def test_a_new_probe_or_an_opt_out_ends_the_304_at_once(web, filling):
    filling.see("a", healthy(), 60)
    for change in (
        lambda: filling.see("a", DOWN, 30, 0),
        lambda: filling.ledger.add_optout("a.example", Source.REQUEST),
    ):
        tags = {path: web.ok(path).headers["etag"] for path in ("/", *FOR_SCRIPTS[:-1])}
        change()
        for path, tag in tags.items():
            assert web.get(path, headers={"If-None-Match": tag}).status_code == 200, path


@pytest.mark.parametrize(
    "how", [{"base_url": PUBLIC}, {"bound_to": ("0.0.0.0",)}, {"simulated": True}]
)
def test_any_origin_may_read_a_published_directory(web, filling, how):
    filling.add("a")
    web.app.state.site = replace(web.app.state.site, **how)
    origin = {"Origin": "https://elsewhere.example"}
    asking = {"Access-Control-Request-Method": "GET"} | origin
    for path in *FOR_SCRIPTS, "/api/v1/endpoints/unknown", "/api/v1/events?limit=0":
        headers = web.get(path, headers=origin).headers
        assert (headers[ALLOWED], headers["access-control-expose-headers"]) == ("*", "ETag")
        preflight = web.options(path, headers=asking)
        assert (preflight.status_code, preflight.headers[ALLOWED]) == (204, "*")
        assert "If-None-Match" in preflight.headers["access-control-allow-headers"]
    for path in "/mcp", "/metrics", "/v0.1/servers":
        assert ALLOWED not in web.options(path, headers=asking).headers
    assert web.post("/mcp", json={}, headers=origin).status_code == 403


def test_a_failure_can_be_read_from_another_origin(web, filling, monkeypatch):
    web.app.state.site = site_for(filling.path.with_name("missing"), PUBLIC)
    reply = web.get("/api/v1/endpoints")
    assert (reply.status_code, reply.headers[ALLOWED]) == (503, "*")
    monkeypatch.setattr("cardprobe.serve.routes.owners.notice", None)
    reply = web.get("/probe.txt", headers={"Connection": "close"})
    assert (reply.status_code, reply.headers[ALLOWED]) == (500, "*")
    assert reply.headers["cache-control"] == "no-cache"


@pytest.mark.parametrize("base_url", [None, "http://localhost:8000"])
def test_only_local_pages_may_read_a_directory_on_loopback(web, filling, base_url):
    filling.add("a")
    web.app.state.site = site_for(filling.path, base_url)
    local = "http://localhost:5173", "http://127.0.0.1:3000", "http://[::1]:3000"
    foreign = "https://elsewhere.example", "http://localhost.example", "http://127.example", "null"
    for origin in *local, *foreign:
        for ask in web.get, web.options:
            headers = ask("/api/v1/endpoints", headers={"Origin": origin}).headers
            assert headers.get(ALLOWED) == (origin if origin in local else None)
            assert headers["vary"] == "Origin"
