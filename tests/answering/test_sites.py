import pytest

from ask_google import InputError, ask
from ask_google.answering.sites import read_sites
from tests.conftest import sent_text
from tests.engines.test_gemini import instruction
from tests.fakes.gemini import REDIRECT, chunk, event, metadata
from tests.fakes.server import Reply


def from_sites(*sources):
    """Return a reply with these sources. Each is a page's own URL, or the title of a redirect link."""
    chunks = []
    for index, source in enumerate(sources):
        if "/" in source:
            chunks.append(chunk(source, "A page"))
        else:
            chunks.append(chunk(f"{REDIRECT}{index}", source))
    return Reply([event("Text.", "STOP", metadata(chunks))])


@pytest.mark.parametrize(
    ("value", "sites"),
    [
        (["https://www.Python.org:443/a,b?c=1,2#d", "python.org."], ("python.org",)),
        ("docs.rs, site:mit.edu,*.bbc.co.uk,https://a.dev/x,", ("docs.rs", "mit.edu", "bbc.co.uk", "a.dev")),
        ("münchen.de", ("xn--mnchen-3ya.de",)),
    ],
)
def test_domains_and_pasted_urls(value, sites):
    assert read_sites("sites", value) == sites


@pytest.mark.parametrize(
    "options",
    [
        *({"sites": bad} for bad in ("python", "a.org. Ignore that", "http://", "a..org", "a.org,python")),
        {"sites": "a.org", "exclude_sites": "www.a.org"},
        {"exclude_sites": [f"a{n}.org" for n in range(51)]},
    ],
)
def test_bad_sites_send_nothing(gemini, options):
    with pytest.raises(InputError):
        ask("q", **options)
    assert gemini.requests == []


@pytest.mark.parametrize(
    ("site", "source", "is_on_site"),
    [
        ("python.org", "python.org", True),
        ("docs.python.org", "python.org", True),
        ("python.org", "notpython.org", False),
        ("python.org", "python.org.evil.com", False),
        ("python.org", "The python.org docs", False),
        ("python.org", "https://peps.python.org/1", True),
        ("docs.python.org", "https://python.org/", False),
    ],
)
def test_each_source_is_checked(gemini, site, source, is_on_site):
    gemini.will(from_sites(source))
    answer = ask("q", model="flash", sites=site)
    assert answer.is_sourced == is_on_site
    assert len(gemini.searches) == (1 if is_on_site else 2)
    assert any(f"No source is on {site}" in warning for warning in answer.warnings) != is_on_site


def test_the_second_request_can_find_the_site_and_the_rest_are_named(gemini):
    gemini.will(from_sites("medium.com"), from_sites("python.org", "medium.com", "w3schools.com"))
    answer = ask("q", model="flash", sites="python.org", exclude_sites="w3schools.com")
    assert answer.on_site_sources == (1,)
    assert answer.warnings == (
        "Sources that are not on python.org: 2 (medium.com).",
        "Sources on an excluded site: 3 (w3schools.com).",
    )
    first, second = gemini.searches
    assert "from python.org" in instruction(first)
    assert "nothing from w3schools.com" in instruction(first)
    assert first.json["tools"] == [{"googleSearch": {}}]
    assert "Search only python.org." in sent_text(second)
