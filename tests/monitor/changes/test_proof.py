import pytest

from cardprobe.core.text import epoch_of
from tests.clients.servers import GOOD, RESOURCE, TRIGGERS, locked
from tests.protocol.fakes import http

PROVEN, OTHER = locked(), locked("https://b.example/mcp")
GONE, FAILING, BUSY = (PROVEN | {RESOURCE: http(status)} for status in (404, 502, 429))
DOWN = {"POST": http(502)}


def losses(probes):
    return [
        (number, event["reason"])
        for number, events in enumerate(probes)
        for event in events
        if event["kind"] == "proof_lost"
    ]


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ([PROVEN, GONE, GONE, GONE], [(2, "no_metadata")]),
        (
            [PROVEN, OTHER, OTHER, PROVEN, OTHER, OTHER],
            [(2, "other_resource"), (5, "other_resource")],
        ),
        ([PROVEN, FAILING, PROVEN, FAILING, PROVEN], []),
        ([PROVEN, BUSY, BUSY, BUSY], []),
        ([PROVEN, OTHER, BUSY, OTHER], [(3, "other_resource")]),
        ([PROVEN, DOWN, DOWN, OTHER, OTHER], [(4, "other_resource")]),
        ([PROVEN, GOOD, GOOD, OTHER, OTHER], []),
        ([GONE, GONE, GONE], []),
        ([PROVEN, *[TRIGGERS["sign-in-page"]] * 2], [(2, "no_metadata")]),
    ],
)
def test_a_loss_needs_two_probes_that_looked(monitor, scripts, expected):
    assert losses(monitor.play(*scripts)) == expected


def test_running_out_of_requests_is_no_loss(monitor):
    monitor.probe(PROVEN)
    assert [monitor.probe(PROVEN, allowance=1) for _ in range(3)] == [[]] * 3


def test_a_remembered_404_does_not_confirm_itself(monitor):
    monitor.play(PROVEN, GONE)
    assert losses([monitor.probe(PROVEN, allowance=1), *monitor.play(PROVEN, PROVEN)]) == []


def test_the_second_look_comes_a_minute_later(monitor):
    monitor.play(PROVEN, OTHER)
    first = monitor.now
    assert monitor.db.execute("SELECT due FROM endpoints").fetchone() == (first + 60,)
    (event,) = monitor.probe(OTHER, later=60)
    assert (epoch_of(event["since"]), event["resource"]) == (first, "https://b.example/mcp")
