"""Real commands meet a host that echoes everything, and nothing printed or served repeats it."""

import json
from urllib.parse import quote

from cardprobe.monitor.observation import public_id
from cardprobe.serve.app import ROUTERS
from cardprobe.serve.routes import registry
from tests.protocol.fakes import http
from tests.scripts import mcp_server, modern_server
from tests.serve.ledgers import id_of, site_for

KEY, PASSWORD, ADDRESS = "sk_live_4eC39HqLyjWDarjtT1zdp7dc", "hunter2", "203.0.113.77"
PRIVATE = ("4eC39Hq", PASSWORD, ADDRESS, "c00k1e", "5e5510n")
URL, MASKED = (f"https://leaky.example/mcp?api_key={key}" for key in (KEY, "***"))
LOGIN = f"https://bob:{PASSWORD}@leaky.example/login?ip={ADDRESS}"
ECHO = f"{ADDRESS} asked for {URL}, see {LOGIN} or /messages?sessionId=5e5510n"
HEADERS = {"Set-Cookie": "a=c00k1e", "Mcp-Session-Id": "5e5510n", "X-Seen": ECHO}
NAME, HOOK = "example.leaky/tool", "https://hooks.example/in"


def leaks(texts):
    return {place: word for place, text in texts.items() for word in PRIVATE if word in text}


def test_no_secret_is_printed_posted_or_served(cli, bed, service):
    cli.env["CARDPROBE_CONTACT"] = "ops@probe.example"
    printed = {}

    def run(*arguments, code=0):
        done = cli.run(*arguments, "-s", "LOG_LEVEL=DEBUG").expect(code)
        printed[len(printed), arguments[0]] = done.out + done.err
        return done

    def host(*routes):
        bed.add({"url": URL, "routes": list(routes)})

    bed.add({"url": HOOK, "routes": [{"status": 204}]})
    bed.registry.add(NAME, remotes=[URL], description=f"Leaky. Connect to {URL}")
    host(*mcp_server(HEADERS, name=f"for {ADDRESS}"))
    run("harvest")
    host(*modern_server([{"name": "search", "description": ECHO}]))
    listed = cli.urls([URL, f"bob:{PASSWORD}@leaky.example/{'x' * 40}?a={KEY}"])[1][len("urls=") :]
    assert f"{MASKED} tools: " in run("watch", listed, "--once", "--webhook", HOOK).out
    host({"when": {"method": "POST"}, "status": 302, "headers": HEADERS | {"Location": LOGIN}})
    run("watch", "--once", "--webhook", HOOK)
    event, _of_clients = run("watch", "--once", "--json", "--webhook", HOOK).lines
    key = public_id(URL)
    assert (event["url"], event["endpoint"]) == (MASKED, key)
    run("correct", URL, f"It blocked {ADDRESS}")
    run("correct", URL + "0", "No such endpoint", code=2)
    run("search", "leaky", "--json")
    (saved := cli.folder / "decision.json").write_text(run("preflight", NAME, "--json").out)
    assert MASKED in run("preflight", "--replay", saved, "--json").out
    run("optout", "add", f"https://other.example/{KEY}/mcp")
    run("optout", "list")
    posted = {"webhook": "".join(seen.body.decode() for seen in bed.seen("hooks.example"))}
    assert "tools_changed" in posted["webhook"]
    assert cli.rows("SELECT url FROM endpoints") == [(URL,)]

    service.app.state.site = site_for(cli.folder / "ledger.sqlite")
    given = {"id": key, "key": key, "seq": event["seq"], "name": NAME, "policy": "strict@1"}
    given["event_id"] = event["id"]
    routers = (router for router in ROUTERS if router is not registry.router)  # tested on its own
    needed = {"search": "?q=leaky", "inclusion": "?index=0&size=1"}
    needed["consistency"] = "?first=1&second=1"
    paths = [route.path_format.format(**given) for router in routers for route in router.routes]
    paths = [path + needed.get(path.split("/")[-1], "") for path in paths]
    paths += [f"/feed.atom?endpoint={key}", f"/dispute?endpoint={key}"]
    served = {path: service.ok(path).text for path in paths}
    for tool in "get_server", "preflight":
        params = {"name": tool, "arguments": {"name": NAME}}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        served[tool] = service.post("/mcp", json=call, headers={"Accept": "application/json"}).text
        assert MASKED in served[tool]
    assert leaks(printed | posted | served) == {}
    assert "https://***@leaky.example/login" in json.dumps(service.api(f"endpoints/{key}"))

    for guess in "api_key=sk", "4eC39", ADDRESS[:7]:
        assert service.api("endpoints", q=guess)["total"] == 0
    assert service.api("search", q="4eC39")["total"] == 0
    assert service.ok(f"/api/v1/endpoints?q={quote(MASKED)}").json()["total"] == 1


def test_a_secret_that_the_ledger_cut_in_half_is_not_served(web, filling):
    def cut_at(length):
        return "We do not serve https://bob:hunter".rjust(length) + "2@a.example/"

    filling.see("a", {"POST": http(503, cut_at(2048).encode(), headers={"x-why": cut_at(500)})})
    shown = web.api(f"endpoints/{id_of('a')}")["exchanges"][0]
    for text in shown["body"], shown["headers"]["x-why"]:
        assert text.strip() == "We do not serve https://"
