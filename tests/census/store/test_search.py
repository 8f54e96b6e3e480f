import pytest

from cardprobe.census.entry import ServerEntry
from cardprobe.census.store.lookup import near_servers
from cardprobe.core.errors import InputError
from tests.census.census import GOOD, REMOTE


def starred(census, name, stars, **claims):
    owner, _, product = name.removeprefix("io.github.").partition("/")
    entry = ServerEntry(name, repository=f"https://github.com/{owner}/{product}", **claims)
    census.add(entry, repository={"stars": stars})


def shown(hits):
    return [(hit["name"], hit["match_tier"], hit["official"]) for hit in hits]


@pytest.fixture
def market(census):
    census.add(ServerEntry("com.acme/mcp", description="Orders."))
    starred(census, "io.github.star/billing", 90_000, description="Works with Acme.")
    starred(census, "io.github.acme-tools/kit", 5000)
    starred(census, "io.github.bob/acme-mcp", 0)
    starred(census, "io.github.cat/AcmeSync", 20)
    starred(census, "io.github.dan/acme-export", 30)
    starred(census, "io.github.eve/shop", 0, title="Shop for ACMÉ")
    census.add(ServerEntry("app.vercel.acme/tool"))
    census.add(ServerEntry("com.host/proxy", remotes=("https://acme.host.com/",)))
    census.add(ServerEntry("com.acme/old", status="deleted"))
    census.add(ServerEntry("card:acme.org", remotes=("https://acme.org/mcp",)), remote=None)
    return census


def test_the_order_is_official_tier_product_trust_stars(market):
    assert shown(market.search("Acme MCP")) == [
        ("com.acme/mcp", "official", True),
        ("io.github.bob/acme-mcp", "name", False),
        ("io.github.acme-tools/kit", "name", False),
        ("io.github.dan/acme-export", "name", False),
        ("io.github.cat/AcmeSync", "name", False),
        ("app.vercel.acme/tool", "name", False),
        ("card:acme.org", "name", False),
        ("io.github.eve/shop", "title", False),
        ("com.host/proxy", "domain", False),
        ("io.github.star/billing", "description_only", False),
    ]


def test_a_description_never_outranks_the_official_server_and_no_query_moves_trust(market):
    official, *_, described = market.search("acme")
    assert described["trust_score"] > official["trust_score"]
    assert official["trust_score"] == market.card("com.acme/mcp")["trust_score"]


@pytest.mark.parametrize("typed", ["bücher.com", "BÜCHER.com", "xn--bcher-kva.com", "bücher"])
def test_a_domain_is_found_in_its_own_letters(census, typed):
    census.add(ServerEntry("com.xn--bcher-kva/shop"))
    census.add(ServerEntry("org.other/proxy", remotes=("https://mcp.bücher.com/",)))
    hits = {hit["name"]: hit["official"] for hit in census.search(typed)}
    assert hits.keys() == {"com.xn--bcher-kva/shop", "org.other/proxy"}
    assert not hits["org.other/proxy"]
    assert bool(hits["com.xn--bcher-kva/shop"]) == ("." in typed)


def test_pages_join_up(market):
    pages = [hit for offset in range(0, 12, 3) for hit in market.search("acme", 3, offset)]
    assert pages == market.search("acme")


def test_a_protected_brand_is_official_only_in_its_listed_namespaces(census):
    own = ["com.acmepay/refunds", "dev.acmepay-mcp/x", "io.github.acmepayinc/y"]
    for name in (*own, "xyz.acmepay/mcp", "io.github.acmepay/mcp", "com.acmepay-hq/mcp"):
        census.add(name)
    for query in "acmepay", "Acme Wallet":
        assert [hit["name"] for hit in census.search(query) if hit["official"]] == own
    assert shown(census.search("acmepay refund")) == [(own[0], "official", True)]
    assert not any(hit["official"] for hit in census.search("acmepay-hq"))


def test_no_spelling_makes_a_look_alike_official(census):
    for name in "com.dock-er/docker", "com.docker/mcp", "xyz.acmepay/mcp":
        census.add(name)
    assert [hit["official"] for hit in census.search("docker")] == [True, False]
    assert not any(hit["official"] for hit in census.search("acmepay.xyz"))


def test_what_is_no_brand_has_no_badge_and_no_match_in_io_github(market):
    assert shown(market.search("bill")) == [("io.github.star/billing", "name", None)]
    assert market.search("github") == []


def test_a_whole_name_or_a_domain_finds_its_server(market):
    assert market.search("io.github.bob/acme-mcp")[0]["name"] == "io.github.bob/acme-mcp"
    assert shown(market.search("acme.com"))[0] == ("com.acme/mcp", "official", True)


@pytest.mark.parametrize("text", ['"acme', "acme*", "(acme) ^", "-acme:", "\0acme\ud800"])
def test_no_character_is_syntax(market, text):
    assert len(market.search(text)) == 10


@pytest.mark.parametrize("text", ["", " * ", "a" * 201, "a " * 13])
def test_a_query_needs_words(census, text):
    with pytest.raises(InputError, match="1 to 12 words"):
        census.search(text)


def test_the_index_follows_probes(census):
    census.add(claims={"name": "example.good/tool-a", "remotes": ()}, repository={"stars": 10})
    census.add()
    assert census.search("good", limit=1)[0]["name"] == GOOD.name
    census.probe(REMOTE, "timeout")
    assert census.search("good", limit=1)[0]["name"] == "example.good/tool-a"


def test_near_names(market):
    def near_names(typed):
        return [each.name for each in near_servers(market.reader(), typed)]

    assert near_names("io.github.bob/acme-mpc")[0] == "io.github.bob/acme-mcp"
    assert near_names("COM.ACME/MCP")[0] == "com.acme/mcp"
    assert near_names("billing") == ["io.github.star/billing"]
    assert near_names("zzz") == []
