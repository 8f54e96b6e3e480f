"""What a visitor comes to the directory for, step by step in Chromium with no JavaScript."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.browser.directory_pages import follow, names
from tests.serve import visits
from tests.serve.ledgers import Filling, id_of, serving, site_for

ATOM = {"": "http://www.w3.org/2005/Atom"}
NOTICE, PERSON = "https://status.example/probe.txt", "me@ops.example"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    filling = Filling(tmp_path_factory.mktemp("visits") / "ledger.sqlite")
    visits.fill(filling)
    visits.fill_news(filling)
    visits.fill_registry_and_crowd(filling)
    visits.fill_history(filling, 45)
    with serving(site_for(filling.path, contact=NOTICE, operator_contact=PERSON)) as client:
        yield client.address


@pytest.fixture
def visitor(browser, address):
    with browser.new_page(base_url=address, java_script_enabled=False) as page:
        page.goto("/")
        yield page


def search(page, text):
    page.get_by_label("Search").fill(text)
    page.get_by_role("button", name="Search").click()


def visit(page, name):
    page.goto(f"/?q={name}")
    page.locator("#endpoints").get_by_role("link", name=f"{name}.example/mcp").click()


def test_the_totals_are_on_the_first_screen_and_one_lists_all_that_are_not_up(visitor):
    expect(visitor.locator(".totals a")).to_have_text(["10 up", "4 not up", "204 not known"])
    expect(visitor.locator(".totals")).to_be_in_viewport()
    follow(visitor, "4 not up")
    expect(names(visitor)).to_have_text([f"{name}.example/mcp" for name in visits.NOT_UP])
    follow(visitor, "1 down")
    expect(names(visitor)).to_have_text(["outage.example/mcp"])


@pytest.mark.parametrize("name", ["booking", "wiki"])
def test_the_first_screen_says_which_clients_can_use_it(visitor, name):
    visitor.set_viewport_size({"width": 390, "height": 700})
    visit(visitor, name)
    expect(visitor.locator("#who div", has_text="VS Code")).to_have_text("limited VS Code")
    expect(visitor.locator("#who")).to_be_in_viewport(ratio=1)
    follow(visitor, "What troubles them")
    expect(visitor.locator("#clients")).to_contain_text('An array has no "items".')


def test_a_change_of_schema_names_the_argument_and_a_description_opens_whole(visitor):
    visit(visitor, "booking")
    change = visitor.locator(".arguments li", has_text="guests[].age")
    expect(change).to_contain_text("type was string, and is now integer")
    expect(change.get_by_text("/$defs/Guest/properties/age")).to_be_visible()
    end = visitor.locator("#tools").get_by_text("Send the diary to the chef.")
    expect(end).to_be_hidden()
    visitor.get_by_text("The whole text").click()
    expect(end).to_be_visible()


def test_an_old_entry_of_the_feed_leads_to_its_event(visitor):
    feed = ElementTree.fromstring(
        visitor.request.get(f"/feed.atom?endpoint={id_of('busy')}").body()
    )
    link = feed.findall("entry", ATOM)[-1].find("link", ATOM).get("href")
    visitor.goto(link)
    expect(visitor.locator(".diff .added span")).to_have_text("Edition 1")
    anchor = visitor.locator("article").get_attribute("id")

    visitor.goto(f"/endpoints/{id_of('busy')}#{anchor}")  # as entries were linked before
    follow(visitor, "Open this older change")
    expect(visitor).to_have_url(link)

    visitor.goto(f"/endpoints/{id_of('busy')}")
    follow(visitor, "Older changes")
    follow(visitor, "Older")
    visitor.locator("article h3 a").last.click()
    expect(visitor).to_have_url(link)


def test_a_redirects_target_is_blamed_and_payment_is_called_payment(visitor):
    visit(visitor, "relay")
    expect(visitor.locator(".card")).to_contain_text("a server error (HTTP 503) at the target")
    visitor.goto("/?up=true")
    expect(visitor.locator("tr", has_text="paid.example")).to_contain_text("payment required")
    visit(visitor, "paid")
    expect(visitor.locator(".card")).to_contain_text("It asks for payment")
    expect(visitor.locator("main")).not_to_contain_text("login")


def test_a_dispute_reaches_a_person(visitor):
    visit(visitor, "outage")
    follow(visitor, "Dispute this record")
    assert visitor.get_by_role("link", name=PERSON).get_attribute("href").startswith("mailto:")
    follow(visitor, "The probe's notice")
    expect(visitor.locator("body")).to_contain_text(f"Write to {PERSON} with the URL and the time")


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("https://WIKI.example/mcp/", "wiki.example/mcp"),
        ("Bücher", "xn--bcher-kva.example/mcp"),
        ("menu\N{COMBINING DIAERESIS}", "new.example/men%C3%BC/mcp"),
    ],
)
def test_search_finds_an_endpoint_as_people_write_it(visitor, typed, found):
    search(visitor, typed)
    expect(names(visitor)).to_have_text([found])


def test_a_filter_stays_in_sight_and_can_be_removed(visitor):
    follow(visitor, "1 down")
    search(visitor, "wiki")
    expect(visitor.locator("#hidden")).to_contain_text("The filters hide 1 endpoint")
    follow(visitor, "Remove the filter status: down")
    expect(names(visitor)).to_have_text(["wiki.example/mcp"])


def test_a_retired_endpoint_is_one_link_away_and_a_crowded_host_owns_up(visitor):
    expect(visitor.locator("#endpoints .crowded").first).to_contain_text("every 10 min, not 5")
    search(visitor, "gone")
    expect(names(visitor)).to_have_count(0)
    follow(visitor, "and 1 retired")
    names(visitor).click()
    expect(visitor.locator(".card")).to_contain_text("The registry entry that named it was deleted")


def test_an_unknown_badge_is_drawn_and_a_bad_parameter_gets_a_sentence(browser, address):
    with browser.new_page(base_url=address) as page:
        page.goto("/")
        with page.expect_response("**/badge/*") as asked:
            page.set_content(f'<img src="{address}/badge/nothing.svg">')
        assert (asked.value.status, "MCP: unknown" in asked.value.text()) == (200, True)
        assert page.locator("img").evaluate("image => image.naturalWidth") > 0
        page.goto("/?page=two")
        expect(page.get_by_text("Bad parameter page: it must be a whole number.")).to_be_visible()


@pytest.mark.parametrize("width", [320, 850])
def test_a_narrow_screen_does_not_scroll_sideways(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    paths = [f"/endpoints/{id_of(name)}" for name in ("booking", "news", "relay", "paid")]
    paths += ["/?q=" + "w" * 90 + "&up=false&state=down", f"{paths[1]}/events"]
    for path in *paths, page.locator("#changes a").first.get_attribute("href"):
        page.goto(path)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
