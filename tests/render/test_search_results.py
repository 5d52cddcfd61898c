from ask_google.models.listings import Listing, Results, Section
from ask_google.render.terminal.listings import print_listings
from tests.render.screens import REDIRECT, Screen

RESULTS = Results("q", [Section("Web", [Listing("Title", REDIRECT, "today", "one two three four five")])], {}, id="7")


def test_a_listing_keeps_its_url_on_one_line_and_nothing_is_padded():
    screen = Screen(20)
    print_listings(screen.console, RESULTS, hyperlinks=False)
    details = ["    today", "    one two three", "    four five"]
    assert screen.lines == ["Web", " 1. Title", f"    {REDIRECT}", *details, "", "id=7"]


def test_with_hyperlinks_a_listings_title_is_its_link():
    screen = Screen()
    print_listings(screen.console, RESULTS, hyperlinks=True)
    assert screen.links == {"Title": REDIRECT}
