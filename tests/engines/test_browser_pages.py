"""Tests of reading Google's pages, with no browser."""

import csv

import pytest

from ask_google.engines.browser.pages import Blocker, read_page
from ask_google.engines.protocol import Page, Support
from tests.conftest import needs_shared_data
from tests.fakes import google
from tests.fakes.gemini import SHARED_DATA

RESULTS_URL = "https://www.google.com/search?q=x"
AI_URL = f"{RESULTS_URL}&udm=50"
SAVED = SHARED_DATA / "google-pages"


def saved(name, url=RESULTS_URL):
    return read_page((SAVED / name).read_text(encoding="utf-8"), url)


def test_an_ai_answer_becomes_markdown_with_its_sources():
    answer = read_page(google.ai_mode("An earlier turn") + google.ai_mode(), AI_URL)
    assert answer.text == "Node **24** is the LTS.\n\n## More\n\n- One\n\n```sh\nnode  -v\n```\n\n| A |\n| --- |\n| 1 |"
    assert answer.pages == [Page("https://nodejs.org/en", "Node.js")]
    assert answer.supports == [Support(0, "Node **24** is the LTS.", (0,))]
    assert answer.is_ready is True


def test_organic_results():
    page = google.results(
        f'<div data-q="also">{google.result("Also asked", "https://skip.example")}</div>',
        f"<div data-text-ad>{google.result('Advert', 'https://skip.example')}</div>",
        google.result(
            "Verifying your request: AI Mode is not currently available", "/url?q=https://a.example/%3Fb%3D1"
        ),
        google.result("Opaque", "/goto?url=CAES"),
        google.result("Script", "javascript:alert(1)"),
        google.result("Google's own", "https://cloud.google.com/url?q=https://b.example"),
    )
    assert [listing.url for listing in read_page(google.ai_mode() + page, RESULTS_URL)] == [
        "https://a.example/?b=1",
        "https://www.google.com/goto?url=CAES",
        "https://cloud.google.com/url?q=https://b.example",
    ]


@pytest.mark.parametrize(
    ("page", "url", "expected"),
    [
        (google.CAPTCHA, AI_URL, Blocker.CAPTCHA),
        ("", "https://www.google.com/sorry/index", Blocker.CAPTCHA),
        (google.CONSENT, AI_URL, Blocker.CONSENT),
        ("", "https://consent.google.de/ml", Blocker.CONSENT),
        (google.UNAVAILABLE, AI_URL, Blocker.UNAVAILABLE),
        ('<a href="/httpservice/retry/enablejs">here</a>', AI_URL, Blocker.INTERSTITIAL),
        (google.NO_RESULTS, RESULTS_URL, []),
        (google.results("<p>New markup</p>"), RESULTS_URL, Blocker.UNKNOWN),
        (google.ai_mode(" "), AI_URL, Blocker.UNKNOWN),
    ],
)
def test_page_states(page, url, expected):
    assert read_page(page, url) == expected


@needs_shared_data
def test_saved_result_pages():
    rows = list(csv.DictReader((SAVED / "SOURCES.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))
    counts = {}
    for row in rows:
        is_result_page = " | " in row["expected first results"]
        if not is_result_page:
            continue
        listings = saved(row["file"])
        if "EXCERPT" in row["file"]:
            first = [listing.title for listing in listings[:3]]
        else:
            first = [listing.url for listing in listings[:3]]
        assert " | ".join(first) == row["expected first results"]
        assert any(listing.snippet for listing in listings)
        assert not any(listing.snippet.endswith("Read more") for listing in listings)
        month_saved = row["file"].removeprefix("serp_")[: len("2026-02")]
        counts[month_saved] = len(listings)
    assert counts == {"2026-02": 9, "2025-10": 8, "2025-03": 8, "2026-08": 3}
    assert saved("serp_2026-04_no_results.html") == []
    assert saved("sorry_2026-06_captcha.html") == Blocker.CAPTCHA


@needs_shared_data
def test_the_saved_ai_mode_page():
    last = saved("aimode_2026-05_two_turns.html", AI_URL)
    assert last.pages[0].url == "https://www.instagram.com/p/DUUipXTCVyC/"
    assert len(last.pages) == 6
    assert [support.pages for support in last.supports] == [(0, 1, 2, 3), (4,), (5,)]
    assert all(last.text.encode().startswith(support.text.encode(), support.start) for support in last.supports)
    assert not any(control in last.text for control in ("Share", "Copy", "\ue000"))

    page = (SAVED / "aimode_2026-05_two_turns.html").read_text(encoding="utf-8")
    first = read_page(page[: page.rindex('data-scope-id="turn"')], AI_URL).text
    assert first.startswith("Here are the requested elements")
    assert all(piece in first for piece in ("```elixir\ndefmodule", "| **Denmark** | $60,000 |", r"$e^{i\pi} + 1 = 0$"))


def test_a_snippet_loses_googles_read_more_link():
    snippet = 'Read more books.<a href="https://a.example/#:~:text=Read"><span>Read more</span></a>'
    (listing,) = read_page(google.results(google.result("T", "https://a.example", snippet)), RESULTS_URL)
    assert listing.snippet == "Read more books."
