import pytest

from cardprobe.wire import Failure
from tests.protocol.fakes import ORIGIN, URL, Talk, failed, http

AT_ROOT = f"{ORIGIN}/.well-known/oauth-protected-resource"
AT_PATH = f"{AT_ROOT}/mcp"
ISSUER = "https://login.example"
SERVER = f"{ISSUER}/.well-known/oauth-authorization-server"
OPENID = f"{ISSUER}/.well-known/openid-configuration"
LOCKED = {"POST": http(401)}


def metadata(resource=URL, issuer=ISSUER):
    return http(200, {"resource": resource, "authorization_servers": [issuer]})


def pointing(to):
    return {
        "POST": http(401, headers={"www-authenticate": f'Basic, Bearer resource_metadata="{to}"'})
    }


def fetched(talk):
    return [ask.url for ask in talk.sent("GET")]


def resolves(talk):
    return talk["oauth"]["resource_resolves"], talk["oauth"]["server_resolves"]


def test_the_pointer_is_followed():
    script = {f"{ORIGIN}/m": metadata(), SERVER: http(200, {"issuer": ISSUER})}
    talk = Talk(pointing("/m") | script)
    assert fetched(talk) == list(script)
    assert (talk["proven"], resolves(talk)) == (True, (True, True))
    assert talk["oauth"]["schemes"] == ["basic", "bearer"]


def test_a_pointer_that_leads_nowhere_is_not_guessed_around():
    talk = Talk(pointing("/m") | {AT_PATH: metadata()})
    assert (talk["proven"], resolves(talk)) == (False, (False, None))


@pytest.mark.parametrize("reply", [http(404), http(200, "<html>"), http(200, {"resource": 1})])
def test_with_no_pointer_both_well_known_places_are_tried(reply):
    talk = Talk(LOCKED | {"GET": reply})
    assert fetched(talk) == [AT_PATH, AT_ROOT]
    assert (talk["proven"], resolves(talk)) == (False, (False, None))


def test_running_out_of_gets_is_not_a_failure():
    talk = Talk(LOCKED | {AT_ROOT: metadata(), OPENID: http(200, {"issuer": ISSUER})})
    assert fetched(talk) == [AT_PATH, AT_ROOT, SERVER]
    assert resolves(talk) == (True, None)


@pytest.mark.parametrize("found", [True, False])
def test_five_gets_are_enough_for_an_issuer_with_a_path(found):
    issuer, last = f"{ISSUER}/t/", f"{ISSUER}/t/.well-known/openid-configuration"
    document = http(200 if found else 404, {"issuer": issuer})
    talk = Talk(LOCKED | {AT_ROOT: metadata(issuer=issuer), last: document}, max_oauth_gets=5)
    assert fetched(talk)[2:] == [f"{SERVER}/t", f"{OPENID}/t", last]
    assert resolves(talk) == (True, found)


def test_the_issuer_must_match_exactly():
    talk = Talk(LOCKED | {AT_PATH: metadata(), SERVER: http(200, {"issuer": ISSUER + "/"})})
    assert (talk["proven"], resolves(talk)) == (True, (True, False))


@pytest.mark.parametrize(("issuer", "expected"), [(None, (False, None)), ("x", (True, False))])
def test_metadata_with_no_usable_issuer(issuer, expected):
    talk = Talk(LOCKED | {AT_PATH: metadata(issuer=issuer)})
    assert (fetched(talk), resolves(talk)) == ([AT_PATH], expected)


@pytest.mark.parametrize(
    ("reply", "gets", "resolved"),
    [
        (failed(Failure.DNS), 1, False),
        (failed(Failure.PRIVATE_ADDRESS), 1, False),
        (http(429), 1, None),
        (http(403, headers={"cf-mitigated": "challenge"}), 1, None),
        (failed(Failure.ROBOTS), 2, None),
        (failed(Failure.OPTED_OUT), 2, None),
        (failed(Failure.LOCAL_FAULT), 2, None),
        (http(302, headers={"location": "/m"}), 2, None),
        (http(200, {"resource": "x" * 70_000}), 2, None),
    ],
)
def test_metadata_that_cannot_be_had_leaves_an_unproven_gate(reply, gets, resolved):
    talk = Talk(LOCKED | {"GET": reply})
    assert (talk["state"], talk["proven"]) == ("gated", False)
    assert (len(fetched(talk)), resolves(talk)[0]) == (gets, resolved)


@pytest.mark.parametrize(
    ("resource", "match"),
    [
        (f"{URL}?tenant=a", "exact"),
        (URL, "exact"),
        ("https://A.example:443/mcp/", "exact"),
        (ORIGIN, "prefix"),
        (f"{URL}?tenant=b", "other"),
        (f"{ORIGIN}/m", "other"),
        ("http://a.example/mcp", "other"),
        ("urn:api", "other"),
    ],
)
def test_only_metadata_that_names_this_url_proves_the_gate(resource, match):
    talk = Talk(LOCKED | {AT_PATH: metadata(resource)}, f"{URL}?tenant=a")
    assert (talk["oauth"]["resource_match"], talk["proven"]) == (match, match == "exact")
