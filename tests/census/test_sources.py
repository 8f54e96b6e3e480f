"""Reading the sources' replies. Whatever is not a clear answer must be unknown."""

import json

import pytest

from cardprobe.census.entry import Package
from cardprobe.census.facts import Kind
from cardprobe.census.sources import github, npm, osv, pypi, registry
from cardprobe.census.sources.asking import Unknown
from cardprobe.census.sources.citations import cited_in, download
from cardprobe.census.sources.index import Found, Index
from cardprobe.census.sources.limits import is_rate_limit, pause_asked
from cardprobe.census.sources.passes import Pass
from cardprobe.census.sources.questions import service_for
from cardprobe.census.sources.rows import OFFICIAL, read_row
from cardprobe.wire import Reply

BASE = "https://api.test"
NAMED, BUILT_IN, MIRROR = (Index(BASE, found, "SETTING") for found in Found)
GONE = {"message": "Not Found", "documentation_url": "https://docs.test/rest"}
REPOSITORY = {"full_name": "a/b", "archived": False, "stargazers_count": 3, "pushed_at": None}
TOO_LARGE = Reply(200, body=b"{}", truncated=True)
PAGE_404 = Reply(404, body=b"<html>Not Found</html>")


def reply(document, status=200, **headers):
    return Reply(status, headers, json.dumps(document).encode())


def play(lookup, *replies):
    """Gives the value or the Unknown, and the asks. Every reply must be used."""
    asks = []
    try:
        asks.append(next(lookup))
        for one in replies:
            asks.append(lookup.send(one if isinstance(one, Reply) else reply(one)))
    except (StopIteration, Unknown) as end:
        assert len(asks) == len(replies)
        return getattr(end, "value", end), asks
    raise AssertionError(f"it went on to ask {asks[-1].url}")


def value(lookup, *replies):
    return play(lookup, *replies)[0]


def is_unknown(lookup, *replies):
    return isinstance(value(lookup, *replies), Unknown)


def row(official=None, **server):
    return {"server": {"name": "test.a/b", **server}, "_meta": {OFFICIAL: official or {}}}


def packument(versions, latest="2.0.0"):
    return {"name": "p", "dist-tags": {"latest": latest}, "versions": versions}


@pytest.mark.parametrize(
    "malformed",
    [
        None,
        {"server": []},
        *(row(name=name) for name in ("b", "a/b/c", "card:a/b", "a/b\n", "../b", "a/\ud800", 5)),
        row({"status": "hidden"}),
        row({"status": ["deleted"]}),
        row(title=["Acme"]),
        row(repository="https://github.com/a/b"),
        row(repository={"url": 5}),
        row(remotes={"url": "https://a.test"}),
        row(remotes=[{"url": "https://a.test"}, {"type": "sse"}]),
        row(remotes=[{"url": "https://a.test/\ud800"}]),
        row(remotes=[{"url": "https://a.test/" + "x" * 5000}]),
        row(packages=["npm:a"]),
        row(packages=[{"registryType": "npm", "identifier": "a 1.0"}]),
        row(packages=[{"registryType": "npm:a", "identifier": "b"}]),
        row(packages=[{"registryType": "npm", "identifier": "a", "version": 1}]),
    ],
)
def test_an_entry_is_never_half_read(malformed):
    read = read_row(malformed)
    assert read.entry is None and read.fault


def test_an_entry_is_made_fit_to_store():
    remotes = [
        {"url": "https://me:secret@a.test/mcp"},
        {"url": "https://{region}.a.test/mcp", "variables": {"region": {"default": "eu"}}},
        {"url": "{base}/mcp"},
        {"url": "https://evil.test\\@a.test/"},
    ]
    packages = [{"registryType": "NPM", "identifier": "a"}]
    times = {"updatedAt": "2026-01-01T02:00:00.123456789+02:00", "publishedAt": "soon"}
    text = "a\ud800b\x00" * 9999
    fields = row(times, description=text, repository={}, remotes=remotes, packages=packages)
    entry = read_row(fields).entry
    assert entry.remotes == (
        "https://a.test/mcp",
        "https://eu.a.test/mcp",
        "{base}/mcp",
        "https://evil.test\\@a.test/",
    )
    assert (entry.repository, entry.packages) == (None, (Package("npm", "a"),))
    assert entry.description.isprintable() and len(entry.description) == 4000
    assert (entry.updated_at, entry.published_at) == ("2026-01-01T00:00:00.123Z", None)


def test_a_page_too_large_is_asked_for_in_smaller_ones():
    page, asks = play(registry.page(BASE, None, "a&b"), TOO_LARGE, {"servers": [row()]})
    assert (len(page.rows), page.cursor) == (1, None)
    assert asks[1].url.endswith("?limit=10&include_deleted=true&version=latest&cursor=a%26b")
    assert is_unknown(registry.page(BASE, None, None), *[TOO_LARGE] * 3)


@pytest.mark.parametrize(
    "answer", [{}, [], {"servers": {}}, {"servers": [], "metadata": {"nextCursor": 2}}, PAGE_404]
)
def test_a_misshapen_page_does_not_end_a_pass(answer):
    assert is_unknown(registry.page(BASE, None, None), answer)


def test_only_the_registry_itself_can_say_that_a_name_is_missing():
    def ask(*replies):
        return value(registry.latest(BASE, "test.a/b"), *replies)

    other = reply({"message": "Not Found"}, 404)
    assert ask(reply({"detail": "Server not found"}, 404)) is None
    assert ask(other, {"servers": []}) is None
    no_route = reply({"detail": "Endpoint not found. See /docs"}, 404)
    for replies in [no_route], [PAGE_404], [other, other], [row(name="test.a/c")]:
        assert isinstance(ask(*replies), Unknown)


@pytest.mark.parametrize(
    ("sent_at", "since"),
    [("2026-01-01T12:00:00.000Z", "T11:50"), (None, "T08:50")],
)
def test_the_watermark_is_no_later_than_the_first_page(sent_at, since):
    def page(updated):
        return registry.Page([read_row(row({"updatedAt": f"2026-01-01T{updated}Z"}))], "c", sent_at)

    done = Pass(BASE, began="2030-01-01T00:00:00.000Z").past(page("09:00")).past(page("15:00"))
    assert done.following("now").since == f"2026-01-01{since}:00.000Z"


@pytest.mark.parametrize(
    "answer",
    [
        reply(GONE, 404),
        reply(GONE, 410),
        reply({"message": "Not Found"}, 404),
        reply({"message": "Repository access blocked", "block": {"reason": "dmca"}}, 451),
        reply({"message": "Repository access blocked", "block": {"reason": "tos"}}, 403),
        REPOSITORY | {"disabled": True},
    ],
)
def test_a_repository_is_gone(answer):
    assert value(github.repository(BASE, None, "a/b"), answer) == {"exists": False}


@pytest.mark.parametrize(
    "answer",
    [
        PAGE_404,
        Reply(451, body=b"blocked by your network"),
        reply(GONE, 403),
        reply({}, 301, location="https://api.test:8443/repos/a/b"),
        reply({}, 301, location="http://api.test/repos/a/b"),
        TOO_LARGE,
        Reply(200, body=b"[" * 100_000),
        {},
        REPOSITORY | {"archived": None},
        REPOSITORY | {"pushed_at": "lately"},
    ],
)
def test_a_repository_is_unknown(answer):
    assert is_unknown(github.repository(BASE, "token", "a/b"), answer)


def test_a_wrong_path_on_github_is_not_a_gone_repository():
    no_route = reply(GONE, 404, **{"x-github-request-id": "1"})
    assert is_unknown(github.repository(f"{BASE}/v3", None, "a/b"), no_route)


def test_a_licence_that_github_cannot_name_is_none():
    fields = REPOSITORY | {"license": {"spdx_id": "NOASSERTION"}, "homepage": ""}
    found = value(github.repository(BASE, None, "a/b"), fields)
    assert (found["license"], found["homepage"], found["stars"]) == (None, None, 3)


@pytest.mark.parametrize(
    ("answer", "domain"),
    [
        ({"login": "Acme", "is_verified": True, "blog": "Acme.test/x"}, "acme.test"),
        ({"login": "Acme", "is_verified": False, "blog": "acme.test"}, None),
        ({"login": "Acme", "is_verified": True, "blog": None}, None),
        (reply(GONE, 404), None),
    ],
)
def test_an_owners_domain(answer, domain):
    assert value(github.owner(BASE, None, "acme"), answer) == {"verified_domain": domain}


@pytest.mark.parametrize("name", ["..", "../-/user", "a?b", "a#b", "@a/..", "@a/b/c", "a%2Fb", "-"])
def test_a_name_cannot_steer_a_request(name):
    assert is_unknown(npm.package(NAMED, Package("npm", name)))
    assert is_unknown(pypi.package(NAMED, Package("pypi", name)))
    assert is_unknown(github.owner(BASE, None, name))
    assert service_for((Kind.REPOSITORY, f"a/{name}/..")) is None


@pytest.mark.parametrize(
    ("version", "old", "new", "has_version", "deprecated"),
    [
        ("1.0.0", "old", None, True, "old"),
        ("v1.0.0", None, "new", True, "new"),
        ("1.0.0", "", False, True, None),
        (None, "old", None, True, None),
        ("latest", None, True, True, "deprecated"),
        ("9.0.0", "old", None, False, None),
    ],
)
def test_npm_deprecation(version, old, new, has_version, deprecated):
    document = packument({"1.0.0": {"deprecated": old}, "2.0.0": {"deprecated": new}})
    found = value(npm.package(NAMED, Package("npm", "p", version)), document)
    assert (found["has_version"], found["deprecated"]) == (has_version, deprecated)


def test_a_large_npm_document_is_read_in_its_short_form():
    short, version = packument({"2.0.0": {"deprecated": "no"}}), {"repository": "github:a/b"}
    found, asks = play(npm.package(NAMED, Package("npm", "p")), TOO_LARGE, short, version)
    assert (found["deprecated"], found["repository"]) == ("no", "https://github.com/a/b")
    assert "install-v1" in asks[1].headers["Accept"] and asks[2].url == f"{BASE}/p/2.0.0"


def test_what_proves_a_package_missing():
    absent, missing = reply({"error": "Not found"}, 404), {"exists": False}
    p, pinned = Package("npm", "p"), Package("npm", "p", "9.0.0")
    assert value(npm.package(BUILT_IN, p), absent) == missing
    assert value(npm.package(NAMED, p), {"name": "p", "time": {"unpublished": {}}}) == missing
    assert value(pypi.package(BUILT_IN, pinned), absent, absent) == missing
    assert value(pypi.package(NAMED, p), absent, PAGE_404) == missing
    assert is_unknown(pypi.package(NAMED, p), absent, Reply(200, body=b"<a>p-1.0.zip</a>"))
    assert is_unknown(npm.package(MIRROR, pinned), packument({"2.0.0": {}}))
    for reader in npm, pypi:
        assert is_unknown(reader.package(MIRROR, p), absent)
        for answer in PAGE_404, {}, reply({}, 401), {"name": "q", "info": {"name": "q"}}:
            assert is_unknown(reader.package(NAMED, p), answer)


def test_a_pypi_version_that_has_no_page():
    links = {"Homepage": "https://a.test", "Source Code": "https://github.com/a/b"}
    project = {"info": {"name": "P", "version": "3", "project_urls": links}}
    project["releases"] = {"1": [{"yanked": True}]}
    old, absent = (
        value(pypi.package(NAMED, Package("pypi", "p", version)), PAGE_404, project)
        for version in "12"
    )
    assert (old["has_version"], old["yanked"]) == (True, "yanked")
    assert (absent["has_version"], absent["repository"]) == (False, "https://github.com/a/b")


def test_advisories_are_read_to_the_last_page_or_not_at_all():
    def lookup():
        return osv.advisories(BASE, Package("npm", "JSONStream"))

    last = {"vulns": [{"id": "B"}, {"id": "W", "withdrawn": "2020-01-01T00:00:00Z"}]}
    found, asks = play(lookup(), {"next_page_token": "t"}, last)
    assert found == {"ids": ["B"]}
    package = {"name": "JSONStream", "ecosystem": "npm"}
    assert json.loads(asks[1].body) == {"package": package, "page_token": "t"}
    for answer in {"message": "hello"}, {"vulns": [{}]}, reply({}, 404), Reply(200):
        assert is_unknown(lookup(), {"next_page_token": "t"}, answer)


def test_a_rate_limit_ends_by_the_services_own_clock():
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "70"}
    limited = Reply(403, spent | {"date": "Thu, 01 Jan 1970 00:01:00 GMT"}, at=5000)
    assert is_rate_limit(limited) and pause_asked(limited) == 11
    assert is_rate_limit(reply({"message": "You have exceeded a secondary rate limit"}, 403))
    assert not is_rate_limit(Reply(403, spent | {"x-ratelimit-remaining": "9"}))


@pytest.mark.parametrize(
    "text",
    [
        "- [`test.a/b`](https://GitHub.com/A/B#readme): and/or see https://m.test/mcp?a=1&reg=2.",
        r'[{"name":"test.a\/b","repo":"https:\/\/github.com\/a\/b.git",'
        r'"text":"at\nhttps://u:p@m.test/mcp?a=1\u0026reg=2"}]',
        "name;repo;url\r\ntest.a/b;github.com/a/b;https://m.test/mcp?a=1&reg=2\r\n",
        "<a href=https://github.com/a/b/tree/x>test.a/b</a><a href='https://m.test/mcp?a=1&amp;reg=2'>",
    ],
)
def test_citations_in_every_format(text):
    assert cited_in(text) == {
        (Kind.REGISTRY, "test.a/b"),
        (Kind.REPOSITORY, "a/b"),
        (Kind.REMOTE, "https://m.test/mcp?a=1&reg=2"),
    }


def test_a_lists_redirect_to_another_origin_is_guarded():
    moved = reply({}, 302, location="https://other.test/list")
    body, asks = play(download(f"{BASE}/list"), moved, Reply(200, body=b"x"))
    assert (body, [ask.from_setting for ask in asks]) == (b"x", [True, False])
