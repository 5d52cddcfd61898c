import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.citations.written_links import REDIRECT_PREFIX
from ask_google.engines.protocol import Page, Support
from ask_google.models import Source
from tests.citations.citing import cited, claim_texts

A = f"{REDIRECT_PREFIX}A-_1=="
B = f"{REDIRECT_PREFIX}B2"


def spelled_out(template):
    """Return the template with a link to a search result in place of each @A and @B."""
    return template.replace("@A", A).replace("@B", B)


def written(template, supports=(), pages=(), **options):
    return cited(spelled_out(template), supports, pages, searched=True, **options)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("It is out ([heron.dev](@A)). Next.", "It is out.[1] Next."),
        ("It is out. ([heron.dev](@A)) Next.", "It is out.[1] Next."),
        ("It is out. [heron.dev](@A)\nNext.", "It is out.[1]\nNext."),
        ("Out ([a.dev](@A), [b.dev](@B); [a.dev](@A)).", "Out.[1,2]"),
        ("Out (Source: [a.dev](@A) and [b.dev](@B)).", "Out.[1,2]"),
        ("Fast [1](@A) and small [[2]](@B)[cite: 3](@A).", "Fast[1] and small.[1,2]"),
        ("Out (@A). Done. <@B>", "Out.[1] Done.[2]"),
        ("出ました（[a.jp](@A)）。次です。", "出ました。[1]次です。"),
        ("The [release notes](@A) say so. Next.", "The release notes say so.[1] Next."),
        ("Yes. [Node.js](@A) is needed.", "Yes. Node.js is needed.[1]"),
        ("Get it from [heron.dev](@A).", "Get it from heron.dev.[1]"),
        ("Appetite [[10](@A)].", "Appetite.[1]"),
        ("It is small [4](@A) and cheap [7](@B).", "It is small[1] and cheap.[2]"),
        ("Es ist klein [[14](@A), [112](@B)] und billig.", "Es ist klein[1,2] und billig."),
        ("Node [24](@A) is out.", "Node [24] is out.[1]"),
        ("Node [24](@A) is out [1](@B).", "Node [24] is out.[1,2]"),
        ("Use Node [24](@A) or Node [22](@B).", "Use Node [24] or Node [22].[1,2]"),
        ("Small [4](@A), fast [9](@B) and cheap [13](@A).", "Small[1], fast[2] and cheap.[1]"),
        ("It is fast [1](@A)[24](@B).", "It is fast [1][24].[1,2]"),
        ("Node [24](@A) is out [1].\n\nSources:\n1. [a.dev](@A)", "Node [24] is out.[1]"),
        ("The latest is [24](@A). See the [notes](@B).", "The latest is [24].[1] See the notes.[2]"),
        ("Node [24](@A) and Python [3](@B).14 are out.", "Node [24] and Python [3].14 are out.[1,2]"),
        ("従業員は[120](@A)人です。", "従業員は[120]人です。[1]"),
        ("It holds [45](@A)% of it.", "It holds [45]% of it.[1]"),
        ("It costs $[20](@A).", "It costs $20.[1]"),
        ("Out in [2026](@A).", "Out in 2026.[1]"),
        ("It costs $[1](@A).", "It costs $1.[1]"),
        ("It is out.[7](@A) Next.", "It is out.[1] Next."),
        ("| a | b |\n|-|-|\n| Node | [1](@A) |", "| a | b |\n|-|-|\n| Node | 1[1] |"),
        (
            "Use React ([Next.js](@A)), set in a file ([package.json](@B)).",
            "Use React (Next.js), set in a file (package.json).[1,2]",
        ),
        (
            "Out.\n\n## References\n- [Borrowing](@A): none may outlive its owner.",
            "Out.\n\n## References\n- Borrowing: none may outlive its owner.[1]",
        ),
        ("No lock ([PEP 703](@A)).", "No lock (PEP 703).[1]"),
        ("Out (in May, [a.dev](@A)).", "Out (in May, a.dev).[1]"),
        ("Shops:\n- [a.dev](@A)\n- [b.dev](@B)", "Shops:\n- a.dev[1]\n- b.dev[2]"),
        ("| a | b |\n|-|-|\n| 1 ([a.dev](@A)) | [b.dev](@B) |", "| a | b |\n|-|-|\n| 1[1] | b.dev[2] |"),
        ("Out.\nSource: [Heron notes](@A)", "Out.[1]\n"),
        ("Out ([a.dev](@A)).\n\n---\n**Sources:**\n* [a.dev](@A)\n* [Notes](@B): more", "Out.[1]"),
        ("Out [2]. Old [1, 2]. Not [7].\n\n## Quellen\n1. [a.dev](@A)\n2. @B", "Out.[1] Old.[1,2] Not [7]."),
        ("Ute [2].\n\n**Källor:**\n1. [a.dev](@A)\n2. [b.dev](@B)", "Ute.[1]"),
        ("Shops:\n1. [a.dev](@A)\n2. [b.dev](@B)", "Shops:\n1. a.dev[1]\n2. b.dev[2]"),
        ("Out [1].\n\n[1]: @A", "Out.[1]"),
        ("Out [cite: 1] ([a.dev](@A)).", "Out.[1]"),
    ],
)
def test_links_become_markers(template, expected):
    assert written(template).markdown == expected


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8), st.integers(15, 9999), st.sampled_from([" is out.", "."]))
def test_a_number_far_above_those_of_the_sources_is_never_lost(source_numbers, figure, ending):
    cited_by_number = "".join(f"It is fast [{number}](@A). " for number in source_numbers)
    assert str(figure) in written(f"{cited_by_number}Node [{figure}](@B){ending}").result.text


@pytest.mark.parametrize("template", ["`[a.dev](@A)`\n```\n@B\n```", "[a](https://a.example/)", "Cut ([a.dev](@A"])
def test_code_other_links_and_a_cut_off_link_are_no_sources(template):
    answer, result = written(template)
    assert answer == spelled_out(template)
    assert result.sources == ()


def test_without_a_search_a_link_is_no_source():
    text = f"Out ([a.dev]({A}))."
    answer, result = cited(text, [], [])
    assert answer == text
    assert result.sources == ()


def test_a_citation_covers_its_claim():
    result = written(
        "Intro. Dr. Wu made v2.1, e.g. in May ([a.dev](@A)), and left ([b.dev](@B)). The [notes](@A) agree. End.\n\n"
        "| a | b |\n|-|-|\n| 5 kg | [b.dev](@B) |"
    ).result
    assert claim_texts(result) == [
        "Dr. Wu made v2.1, e.g. in May",
        "and left.",
        "The notes agree.",
        "| 5 kg | b.dev",
    ]


def test_a_title_is_the_domain_where_one_is_known():
    result = written("The [notes](@A) say so ([heron.dev](@A)). Read [the guide](@B).").result
    assert result.sources == (Source(1, "heron.dev", A), Source(2, "the guide", B))


def test_links_merge_with_metadata_by_their_real_address():
    claim = f"Café is out ([a.dev]({A}))."
    real_urls = {A: "https://a.dev/x", f"{REDIRECT_PREFIX}C": "https://a.dev/x", B: "https://b.dev/y"}
    pages = [Page(f"{REDIRECT_PREFIX}C", "a.dev")]
    answer, result = written(f"{claim} See @B for more.", [Support(0, claim, (0,))], pages, real_urls=real_urls)
    assert answer == "Café is out.[1] See https://b.dev/y for more.[2]"
    assert result.sources == (Source(1, "a.dev", "https://a.dev/x"), Source(2, "b.dev", "https://b.dev/y"))
    assert result.unconfirmed == {2}
    assert result.text[: result.citations[0].end] == "Café is out."
    assert result.warnings == []


PIECES = [
    *["[a.dev](@A)", "[two words](@B)", "[1](@A)", "<@B>", "[1]", "[cite: 1]", "(", ")", "[", "]", ", ", ". ", " "],
    *["Keep", "\n", "\n\n", "\n- ", "`", "Source: ", "\n\nSources:\n1. [a.dev](@A)\n\n# ", "\n|a|b|\n|-|-|\n|", "|"],
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_word_is_lost_and_every_citation_is_in_the_text(template):
    result = written(template).result
    assert result.text.count("Keep") == template.count("Keep")
    for citation in result.citations:
        assert 0 <= citation.start < citation.end <= len(result.text)
