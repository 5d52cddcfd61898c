import pytest

from ask_google.citations.written_links import REDIRECT_PREFIX
from ask_google.engines.protocol import Page, Support
from ask_google.models import Citation, Source
from tests.citations.citing import PAGES, cited, marked


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("Café — 5 €.^ Next.", "Café — 5 €.[1] Next."),
        ("東京は首都です。^大阪は違う。", "東京は首都です。[1]大阪は違う。"),
        ("東京^は首都", "東京[1]は首都"),
        ("Done 🎉.^ More", "Done 🎉.[1] More"),
        ("A 👨^‍👩‍👧 family", "A 👨‍👩‍👧[1] family"),
        ("Cafe^\u0301s open", "Cafe\u0301s[1] open"),
        ("हिन्^दी भाषा", "हिन्दी[1] भाषा"),
        ("A sp^lit word", "A split[1] word"),
        ("Ruby 4.0.^x branch", "Ruby 4.0.x[1] branch"),
        ("About 1,^000 of C^++ users", "About 1,000[1] of C++[1] users"),
        ("It stops in 2026^.", "It stops in 2026[1]."),
        ("Trailing space. \n\n^Next", "Trailing space.[1] \n\nNext"),
        ("Use `a b^ c` now", "Use `a b c`[1] now"),
        ("Use ``a ` b^ c`` now", "Use ``a ` b c``[1] now"),
        ("See [the^ docs](https://x.example/a) now", "See [the docs](https://x.example/a)[1] now"),
        ("See https://x.example/a?^b=c. Next", "See https://x.example/a?b=c[1]. Next"),
        ("A List^<String> too", "A List[1]\\<String> too"),
        ("A &am^p; B", "A &amp;[1] B"),
        ("**Bold^** text", "**Bold**[1] text"),
        ("**Done.^** Next", "**Done.**[1] Next"),
        ("Pin 3.*^ or 4.*^ only", "Pin 3.* [1] or 4.* [1] only"),
        ("Call it^(twice)", "Call it[1] (twice)"),
        ("Wow!^(really)", "Wow![1] (really)"),
        ("Read items[0]^ first", "Read items[0] [1] first"),
        ("In C:\\^ only", "In C:\\ [1] only"),
        ("Fact.^\n\n[1]: https://evil.example", "Fact.\\[1\\]\n\n[1]: https://evil.example"),
        ("[name]:^", "[name] [1]:"),
        ("See [name]:^ more", "See [name]:[1] more"),
        ("**最新版です。**^次は 旧版", "**最新版です。**[1]次は 旧版"),
        ("In C:^\\Users\\^me\\.^config now", "In C:\\Users\\me\\.config[1] now"),
        ("In C:\\Temp\\^\nNext", "In C:\\Temp\\ [1]\nNext"),
        ("Line.\\^\nNext", "Line.[1]\\\nNext"),
        ("* One\n* ^Two", "* One[1]\n* Two"),
        ("Title\n=====^\nText", "Title[1]\n=====\nText"),
        ("## Title ##^\nText", "## Title[1] ##\nText"),
        ("Text\n\n---^\n\nMore", "Text[1]\n\n---\n\nMore"),
        ("| a | b |\n|---|---|\n| 1 | 2 |^\n", "| a | b |\n|---|---|\n| 1 | 2[1] |\n"),
        ("| a | b |\n|--^-|---|\n| 1 |^ 2 |", "| a | b[1] |\n|---|---|\n| 1[1] | 2 |"),
        ("```py\nx = 1^\n```\nAfter", "```py\nx = 1\n```\n\n[1]\n\nAfter"),
        ("```\na^\nb^\n```\n\nAfter", "```\na\nb\n```\n\n[1]\n\nAfter"),
        ("1. Run:\n   ```\n   ls^\n   ```\n2. Done", "1. Run:\n   ```\n   ls\n   ```\n\n   [1]\n\n2. Done"),
        ("> ```\n> ls^\n> ```", "> ```\n> ls\n> ```\n>\n> [1]"),
        ("Run:\n\n    ls^ -l\n\nDone", "Run:\n\n    ls -l\n\n[1]\n\nDone"),
        ("```\nnever closed^\nmore", "```\nnever closed\nmore"),
        ("One.\r\nTwo.^\r\nThree.", "One.\nTwo.[1]\nThree."),
    ],
)
def test_marker_placement(template, expected):
    assert marked(template) == expected


def test_brackets_past_the_parsers_nesting_limit():
    assert marked("[" * 50 + "a^" + "[" * 50).count("[1]") == 1


def test_wrong_offsets_give_way_to_the_nearest_occurrence_of_the_text():
    assert cited("Yes. No. Yes. End.", [Support(11, "Yes.", (0,))]).markdown == "Yes. No. Yes.[1] End."


@pytest.mark.parametrize(
    ("text", "claim", "expected"),
    [
        ("It is unsupported on Windows.", "supported on Windows.", "It is unsupported on Windows."),
        ("Ünsafe here. It is safe here.", "safe here.", "Ünsafe here. It is safe here.[1]"),
        ("So use 3.14 now", "use 3.1", "So use 3.14 now"),
        ("A non-free tool", "free tool", "A non-free tool"),
        ("はい東京は首都です。", "東京は首都", "はい東京は首都[1]です。"),
        ("It is _very fast_ now", "very fast", "It is _very fast_[1] now"),
        ("First one.Second one.", "Second one.", "First one.Second one.[1]"),
    ],
)
def test_a_match_by_text_is_made_of_whole_words(text, claim, expected):
    assert cited(text, [Support(0, claim, (0,))]).markdown == expected


def test_very_many_wrong_offsets_are_searched_for_only_nearby():
    text = "Near. " + "filler " * 3000 + "Far."
    supports = [Support(3, "Near.", (0,)), Support(3, "Far.", (1,))]
    absent = [Support(3, f"Absent {count}", (2,)) for count in range(2000)]
    assert [marker.text for marker in cited(text, supports).result.markers] == ["[1]", "[2]"]
    assert [marker.text for marker in cited(text, supports + absent).result.markers] == ["[1]"]


@pytest.mark.parametrize("claim", ["Not there", ""])
def test_a_claim_that_cannot_be_found_keeps_its_source_and_gets_no_marker(claim):
    answer, result = cited("Some text.", [Support(0, claim, (0,))])
    assert answer == "Some text."
    assert len(result.sources) == 3
    assert result.citations == ()


def test_repeated_urls_merge_and_markers_at_one_spot_merge():
    pages = [PAGES[0], Page("", ""), PAGES[0], PAGES[1]]
    answer, result = cited("One two.", [Support(0, "One two.", (3, 1, 99, -1)), Support(4, "two.", (2, 0))], pages)
    assert answer == "One two.[1,2]"
    assert result.citations == (Citation(0, 8, (2,)), Citation(4, 8, (1,)))


def test_odd_sources_are_kept_but_only_web_addresses_are_links():
    pages = [Page("https://a.example/x y", ""), Page("javascript:alert(1)", "Script"), Page("gs://b/c", "")]
    assert cited("Text", [], pages).result.sources == (
        Source(1, "a.example", "https://a.example/x%20y"),
        Source(2, "Script", None),
        Source(3, "gs://b/c", None),
    )


def test_spans_are_located_before_scrubbing():
    text = "\x1b[31mRed\x1b[0m sekret-key-123 fact. Next."
    answer, result = cited(text, [Support(0, text[: -len(" Next.")], (0,))], secrets=["sekret-key-123"])
    assert answer == "Red [redacted] fact.[1] Next."
    assert result.text[: result.citations[0].end] == "Red [redacted] fact."


@pytest.mark.parametrize(
    ("url", "warns"),
    [
        ("https://www.heron.dev/downloads/", False),
        ("https://docs.heron.dev", False),
        ("https://a.example/other", False),
        ("https://notheron.dev/", True),
        ("https://heron.dev.evil.example/", True),
        ("https://heron.dev@evil.example/", True),
        ("https://evil.example\\@heron.dev/", True),
        ("https://title.example/", True),
        (f"{REDIRECT_PREFIX}invented", True),
    ],
)
def test_a_link_to_the_site_of_a_source_is_no_cause_for_a_warning(url, warns):
    pages = [Page(f"{REDIRECT_PREFIX}A", "heron.dev"), Page("https://a.example/page", "title.example")]
    assert bool(cited(f"See [this]({url}).", [], pages).result.warnings) is warns


def test_a_label_that_the_model_wrote_vouches_for_no_site():
    text = f"Out ([evil.example]({REDIRECT_PREFIX}A)). See https://evil.example/x"
    assert "https://evil.example/x" in cited(text, [], [], searched=True).result.warnings[0]


def test_the_models_own_links_and_numbers_are_named_unless_they_are_code_or_sources():
    text = (
        "See [x](https://made.example/p_(q)), https://a.example and (https://two.example). As [4] and [1, 2] say, "
        "`list[3]` or `https://code.example`.\n\n```\nx[5] https://block.example\n```"
    )
    assert cited(text, []).result.warnings == [
        "Links written by the model, not among the sources: https://made.example/p_(q) https://two.example",
        "Numbers written by the model, not citations: [4] [1, 2]",
    ]
