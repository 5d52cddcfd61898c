import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ask_google.models import Citation, CitedAnswer, Source
from ask_google.render.find_again import expiry_notice, find_again_url, find_again_urls
from tests.fakes.gemini import REDIRECT

ARXIV = Source(1, "arxiv.org", f"{REDIRECT}a")


def query(url):
    return parse_qs(urlsplit(url).query)["q"][0]


@pytest.mark.parametrize(
    ("passage", "words"),
    [
        ("**C++** in `max_connections`: [3.11](https://a.example/x) -no OR", "C++ in max_connections 3.11 no"),
        ("東京タワーは1958年に完成した。", "東京タワーは1958年に完成した"),
        ("富士山" * 40, "富士山" * 10),
        ("ที่นี่" * 20, "ที่นี่" * 5),
        ("ก" + "ที่" * 20, "ก" + "ที่" * 9),
        ("भारत की राजधानी", "भारत की राजधानी"),
        ("می\u200cخواهم", "می\u200cخواهم"),
    ],
)
def test_it_searches_the_site_for_the_passages_words(passage, words):
    assert query(find_again_url(ARXIV, passage)) == f"site:arxiv.org {words}"


def test_a_long_passage_keeps_its_names_and_numbers():
    passage = "it is said by all of those who have measured it carefully and independently of each other " * 2
    words = query(find_again_url(ARXIV, f"{passage} that Mamba is 5 times faster")).split()
    assert {"Mamba", "5", "independently"} <= set(words)
    assert len(words) < 16


def test_the_subject_comes_first_and_leaves_room_for_the_passage():
    passage = "Headquartered in Baden-Württemberg, Germany, since September 1999, Employing Approximately 1,200 People"
    assert query(find_again_url(ARXIV, passage, "eel & co")).startswith("site:arxiv.org eel co Headquartered")
    assert query(find_again_url(ARXIV, "Acme is big", "Acme")) == "site:arxiv.org Acme is big"
    assert query(find_again_url(ARXIV, "1958", "富士山" * 40)) == f"site:arxiv.org {'富士山' * 5} 1958"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text() | st.sampled_from(["site:a.example", " -x", '"', ")", "&q=", " OR ", "1..9"])).map("".join))
def test_no_passage_adds_an_operator_or_ends_the_link(passage):
    url = find_again_url(ARXIV, passage, subject=passage[::2])
    assert re.fullmatch(r"https://www\.google\.com/search\?q=[\w%+.:~-]{1,400}", url, re.ASCII)
    assert not re.search(r'[:"]| -|\.\.| OR( |$)', query(url).removeprefix("site:arxiv.org"))


def test_only_a_redirect_gets_one_and_a_title_that_is_no_site_is_searched_for():
    assert find_again_url(Source(1, "a.example", "https://a.example/"), "x") is None
    assert find_again_url(Source(1, "a.example", None), "x") is None
    assert query(find_again_url(Source(1, "A study", ARXIV.url), "of cats")) == "A study of cats"


def test_each_source_gets_its_own_passage_or_else_the_question():
    sources = tuple(Source(n, "arxiv.org", f"{REDIRECT}{n}") for n in (1, 2, 3))
    citations = (Citation(0, 4, (1, 2)), Citation(5, 9, (2,)))
    urls = find_again_urls(CitedAnswer(question="pets", text="cats dogs", sources=sources, citations=citations))
    assert [query(url).split()[1] for url in urls.values()] == ["cats", "dogs", "pets"]


def test_the_notice_names_the_day():
    assert "around 2027-02-01;" in expiry_notice(time.mktime((2027, 1, 2, 12, 0, 0, 0, 0, -1)))
