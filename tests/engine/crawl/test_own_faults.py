"""Our failure is never their failure, and theirs is never excused as ours.

These run whole commands with real DNS. `make bench-load` plays the same faults at full size.
"""

import random
import re
from datetime import UTC, datetime, timedelta

import certifi
import pytest

from cardprobe.core.urls import host_of
from tests.engine.crawl.faulty_bed import BLOCK_PAGE, Fault, FaultyBed, Relay
from tests.engine.net.servers import Server
from tests.harness import HANGS_UP, block
from tests.scripts import mcp_server, serves

CARD = {"name": "Site", "url": "https://mcp.site.example/mcp"}
HEALTHY = *mcp_server(), serves("/.well-known/mcp/server-card.json", CARD)
GOOD = {"initialize": "SPEAKS", "status": "initialized", "watch": "initialized", "cards": "found"}
SHORT_WAITS = {
    "CARDPROBE_DNS_RETRY_SECONDS": "0.05",
    "CARDPROBE_DNS_TIMEOUT": "0.4",
    "CARDPROBE_OFFLINE_SECONDS": "0",
    "CARDPROBE_CONTACT": "tests@example.org",
}
PATIENT = {"offline_seconds": 30}


@pytest.fixture
def bed():
    started = FaultyBed()
    started.start()
    yield started
    block(started.stop())


@pytest.fixture
def probe(bed, cli):
    """Runs a command on these URLs, or `cards` on their hosts."""
    cli.env |= SHORT_WAITS
    relay = block(Server(Relay(bed).socks5).start(None))

    def run(command, urls, **settings):
        if command == "cards":
            (domains := cli.folder / "domains.txt").write_text("\n".join(map(host_of, urls)))
            proxy = f"socks5://127.0.0.1:{relay.port}"
            return cli.crawl("cards", "-a", f"domains={domains}", proxy=proxy, **settings)
        if command == "watch":
            cli.urls(urls)
            return cli.run("watch", cli.folder / "urls.txt", "--once", **settings)
        return cli.crawl(command, *cli.cards(urls), **settings)

    yield run
    block(relay.stop())


@pytest.fixture
def control_url(bed):
    return bed.hosts("control", 1, {"chunks": ["up"]})[0]


def readings(cli, command):
    """Each host with what was recorded of it. In `watch`, a later probe takes nothing back."""
    if command == "cards":
        return {(line["domain"], line["reason"] or "found") for line in cli.lines("cards.jsonl")}
    if command == "watch":
        query = "SELECT host, o.reason FROM observations o JOIN endpoints ON id = endpoint"
        return set(cli.rows(query))
    lines = cli.lines("replies.jsonl" if command == "initialize" else "endpoints.jsonl")
    final = (line for line in lines if line.get("final", True))
    return {(host_of(line["url"]), line["reason"] or line["class"]) for line in final}


def read_as(reading, urls):
    return {(host_of(url), reading) for url in urls}


def assert_stops_and_resumes(bed, cli, probe, command, urls, **settings):
    """The fault outlasts the run, which must say that it could not tell, and then finish."""
    stopped = probe(command, urls, **settings).expect(3)
    assert bed.fault.hits
    bed.fault.end()
    probe(command, urls, **settings).expect(0)
    assert readings(cli, command) == read_as(GOOD[command], urls)
    return stopped


def assert_rides_it_out(bed, cli, probe, command, urls, **settings):
    """The fault is brief, so one run must do."""
    probe(command, urls, **PATIENT, **settings).expect(0)
    assert bed.fault.hits
    assert readings(cli, command) == read_as(GOOD[command], urls)


def test_a_resolver_that_loses_its_upstream_kills_no_study(bed, cli, probe):
    urls = bed.hosts("up", 40, *HEALTHY)
    bed.fault = Fault("upstream", after=8)
    stopped = assert_stops_and_resumes(bed, cli, probe, "initialize", urls)
    assert "resolver" in stopped.out + stopped.err
    assert (cli.verdict["verdict"], cli.verdict["doors"]) == ("survived", 40)
    assert bed.requests_by_host() == dict.fromkeys(map(host_of, urls), 1)
    cli.verify().expect(0)


def test_a_scan_loses_no_card_while_the_resolver_is_cut_off(bed, cli, probe):
    bed.fault = Fault("upstream", after=8, seconds=1)
    assert_rides_it_out(bed, cli, probe, "cards", bed.hosts("up", 20, *HEALTHY))


def test_an_address_that_was_looked_up_ahead_during_an_outage_is_not_trusted(
    bed, cli, probe, control_url
):
    bed.fault = Fault("hijack", seconds=2)
    urls, settings = bed.hosts("up", 24, *HEALTHY), {"download_timeout": 0.7}
    settings |= {"concurrent_requests": 4, "control_url": control_url}
    assert_rides_it_out(bed, cli, probe, "cards", urls, **settings)


@pytest.mark.parametrize("command", ["initialize", "watch"])
def test_a_control_url_at_an_address_does_not_vouch_for_dns(bed, cli, probe, command):
    bed.fault = Fault("dead_resolver")
    urls, control_url = bed.hosts("up", 10, *HEALTHY), f"https://127.0.0.1:{bed.port}/"
    assert_stops_and_resumes(bed, cli, probe, command, urls, control_url=control_url)


def test_check_cannot_tell_without_a_resolver(bed, cli):
    bed.fault = Fault("upstream")
    (url,) = bed.hosts("up", 1, *HEALTHY)
    cli.env |= SHORT_WAITS
    done = cli.run("check", url).expect(3)
    assert "resolver" in done.out + done.err


def test_no_endpoint_is_down_because_every_packet_was_dropped(bed, cli, probe, control_url):
    bed.fault = Fault("drop", after=10, seconds=6)
    urls, settings = bed.hosts("up", 30, *HEALTHY), {"download_timeout": 0.7, "dns_timeout": 8}
    assert_rides_it_out(bed, cli, probe, "status", urls, control_url=control_url, **settings)


def test_a_discarded_result_is_counted_and_explained(bed, cli, control_url):
    bed.fault = Fault("drop", after=10, seconds=6)
    cli.env |= SHORT_WAITS
    urls = cli.urls(bed.hosts("up", 30, *HEALTHY))
    settings = {"control_url": control_url, "download_timeout": 0.7, "dns_timeout": 8, **PATIENT}
    done = cli.crawl("status", *urls, "-L", "DEBUG", **settings)
    said = re.findall(r"Discard \((\w+)\): .* is our doing", done.expect(0).err)
    assert f"'cardprobe/discard/{said[0]}': {said.count(said[0])}," in done.err


def test_a_cached_servfail_is_outwaited(bed, cli, probe):
    urls = bed.hosts("up", 20, *HEALTHY)
    bed.dns.cached_failures = dict.fromkeys(map(host_of, urls[::10]), 1)
    probe("status", urls, dns_retry_seconds=0.4).expect(0)
    assert readings(cli, "status") == read_as("initialized", urls)


@pytest.mark.parametrize(
    ("kind", "after", "controlled", "command"),
    [
        ("portal", 0, False, "status"),
        ("portal", 0, True, "watch"),
        ("portal", 10, False, "status"),
        ("portal", 10, True, "cards"),
        ("proxy", 0, False, "cards"),
        ("proxy", 0, True, "status"),
        ("proxy", 10, False, "initialize"),
        ("proxy", 10, True, "status"),
    ],
)
def test_what_answers_for_everyone_is_not_the_hosts(
    bed, cli, probe, control_url, kind, after, controlled, command
):
    # A scan and the sealed rule use only HTTPS.
    plain = 20 if kind == "portal" and command in ("status", "watch") else 0
    urls = bed.hosts("up", 40 - plain, *HEALTHY)
    urls += bed.hosts("plain", plain, *HEALTHY, scheme="http")
    random.Random(1).shuffle(urls)
    bed.fault = Fault(kind, after)
    control_url = control_url if controlled else None
    assert_stops_and_resumes(bed, cli, probe, command, urls, control_url=control_url)


def test_a_wrong_clock_kills_no_study(bed, cli, probe):
    urls = bed.hosts("up", 10, *HEALTHY)
    bed.certificates.set_validity(datetime.now(UTC) + timedelta(days=1), None)
    stopped = probe("initialize", urls).expect(3)
    assert "clock" in stopped.out + stopped.err
    bed.certificates.set_validity(None, None)
    probe("initialize", urls).expect(0)
    assert readings(cli, "initialize") == read_as("SPEAKS", urls)


def test_plain_hosts_do_not_vouch_for_the_trust_store(bed, cli, probe):
    urls = bed.hosts("plain", 5, *HEALTHY, scheme="http") + bed.hosts("up", 10, *HEALTHY)
    stopped = probe("status", urls, ca_file=certifi.where()).expect(3)
    assert "trust store" in stopped.out + stopped.err
    probe("status", urls).expect(0)
    assert readings(cli, "status") == read_as("initialized", urls)


def test_check_blames_no_certificate_if_the_control_url_fails_too(bed, cli, control_url):
    (url,) = bed.hosts("up", 1, *HEALTHY)
    cli.env |= SHORT_WAITS
    done = cli.run("check", url, ca_file=certifi.where(), control_url=control_url).expect(3)
    assert "trust store" in done.out + done.err


def test_a_sudden_partial_loss_is_ours(bed, cli, probe):
    bed.fault = Fault("partial_loss", after=40, seconds=2)
    urls = bed.hosts("up", 90, *HEALTHY)
    assert_rides_it_out(bed, cli, probe, "status", urls, download_timeout=0.5)


def test_names_whose_own_servers_are_broken_end_dead(bed, cli, probe):
    urls, (failing, silent) = bed.hosts("up", 4, *HEALTHY), bed.hosts("broken", 2, *HEALTHY)
    bed.dns.fail(host_of(failing))
    bed.dns.silent.add(host_of(silent))
    dead = [failing, silent, f"https://missing.example:{bed.port}/mcp"]
    probe("initialize", urls + dead).expect(0)
    assert readings(cli, "initialize") == read_as("SPEAKS", urls) | read_as("dns", dead)
    assert bed.dns.queries.count((host_of(failing), "A")) >= 5


def test_check_fails_a_name_whose_own_servers_are_broken(bed, cli):
    (url,) = bed.hosts("broken", 1, *HEALTHY)
    bed.dns.fail(host_of(url))
    cli.env |= SHORT_WAITS
    (line,) = cli.run("check", url, "--json").expect(1).lines
    assert [(end["state"], end["reason"]) for end in line["endpoints"]] == [("down", "dns")]


def test_hosts_that_really_fail_in_a_row_get_the_rules_two_requests(bed, cli, probe):
    up = bed.hosts("up", 50, *HEALTHY)
    rude, walled = bed.hosts("rude", 25, HANGS_UP), bed.hosts("walled", 8, BLOCK_PAGE)
    misnamed = bed.hosts("misnamed", 8, *HEALTHY, certificate="wrong-name")
    probe("initialize", up[:40] + rude + misnamed + walled + up[40:]).expect(0)
    assert readings(cli, "initialize") == {
        *read_as("SPEAKS", up),
        *read_as("empty_reply", rude),
        *read_as("certificate", misnamed),
        *read_as("no_challenge", walled),
    }
    once, twice = dict.fromkeys(map(host_of, up), 1), dict.fromkeys(map(host_of, rude + walled), 2)
    assert bed.requests_by_host() == once | twice
    assert cli.verdict["conduct"]["discounted"] == 0


def test_with_a_control_url_a_study_may_find_every_host_dead(bed, cli, probe, control_url):
    walled = bed.hosts("walled", 25, BLOCK_PAGE)
    misnamed = bed.hosts("misnamed", 10, *HEALTHY, certificate="wrong-name")
    probe("initialize", walled + misnamed, control_url=control_url).expect(0)
    dead = read_as("no_challenge", walled) | read_as("certificate", misnamed)
    assert readings(cli, "initialize") == dead
    assert cli.verdict["verdict"] == "killed"
    sent = bed.requests_by_host()
    assert sent.pop(host_of(control_url))
    assert sent == dict.fromkeys(map(host_of, walled), 2)
