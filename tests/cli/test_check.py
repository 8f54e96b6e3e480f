import shlex
import shutil

import pytest

from cardprobe.cards.discovery import CLASSIC_PATHS
from tests.harness import Running
from tests.scripts import mcp_server, on, robots, serves

SITE = "https://shop.example"


def test_a_real_server_with_a_good_card_passes_on_localhost(cli, sdk):
    site = f"localhost:{sdk.ports['stateful']}"
    local = {"connect_to": None, "ca_file": sdk.ca_file}
    [line] = cli.run("check", site, "--strict", "--json", allow_private=1, **local).expect(0).lines
    assert (line["target"], line["result"], line["findings"]) == (f"https://{site}", "ok", [])
    assert [card["dialect"] for card in line["cards"]] == ["current"]
    assert [(e["url"], e["state"]) for e in line["endpoints"]] == [(sdk.url("stateful"), "open")]
    assert "CARDPROBE_ALLOW_PRIVATE=1" in cli.run("check", site, **local).expect(3).out


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_a_printed_curl_line_reproduces_the_fault(cli):
    in_session = {"when": {"rpc": "notifications/initialized", "headers": {"Mcp-Session-Id": "k9"}}}
    routes = [
        robots("User-agent: *\nDisallow: /it"),
        serves(CLASSIC_PATHS[0], {"name": "shop", "remotes": [{"url": f"{SITE}/it's[1-2]"}]}),
        in_session | {"status": 404, "chunks": ["no such session"]},
        on("notifications/initialized") | {"status": 400},
        *mcp_server({"Mcp-Session-Id": "k9"}),
    ]
    cli.bed.add({"url": SITE, "routes": routes})
    out = cli.run("check", "Shop.Example/").expect(1).out
    answer, cause, _, see, *_ = out.splitlines()
    assert answer.startswith("An agent can't connect.")
    assert cause.endswith("[endpoint-broken]")
    assert "[robots-disallow]" in out
    assert "k9" not in out
    assert not any("origin" in request.headers for request in cli.bed.requests)

    to_bed = ["--connect-to", f"::127.0.0.1:{cli.bed.port}", "--cacert", str(cli.bed.ca_file)]
    script = f'curl() {{ command curl -q {shlex.join(to_bed)} "$@"; }}; {see.partition("see: ")[2]}'
    shown = Running(["sh", "-c", script], cli.env, cli.folder, cli.folder / "curl").finish()
    assert shown.expect(0).out.startswith("HTTP/1.1 404")
    assert shown.out.endswith("no such session")


def test_a_rule_aimed_at_us_is_obeyed(cli):
    cli.bed.add({"url": SITE, "routes": [robots("User-agent: cardprobe\nDisallow: /")]})
    assert "[opted-out]" in cli.run("check", SITE).expect(3).out
    assert [request.path for request in cli.bed.requests] == ["/robots.txt"]


def test_a_dead_endpoint_fails(cli):
    dead = "https://dead.example/mcp"
    cli.bed.add({"url": SITE, "routes": [serves(CLASSIC_PATHS[0], {"name": "shop", "url": dead})]})
    cli.bed.add({"url": dead, "routes": [], "certificate": "wrong-name"})
    out = cli.run("check", SITE, "--ignore", "cors", "--ignore", "older-format").expect(1).out
    assert f"{dead} has a certificate that is not trusted" in out
    assert "2 ignored" in out


def test_a_mistyped_id_is_refused(cli):
    cli.run("check", SITE, "--ignore", "html-shel").refused("html-shell")
    assert cli.bed.requests == []
