"""A value gets the sources of its quote only if the quote holds it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.fields.evidence import find_evidence
from ask_google.markdown.outline import Outline
from ask_google.models import Citation, Evidence


def nowhere(position):
    return False


def evidence_for(value, sentence, quote=None, choices=(), language="", hint=""):
    """The sentence is cited by source 2, between two others."""
    text = f"Before it. {sentence} After it."
    end = len(text) - len("After it.")
    citations = [Citation(0, 11, (1,)), Citation(11, end - 1, (2,)), Citation(end - 1, len(text), (3,))]
    quotes = {"/a": sentence if quote is None else quote}
    is_literal = Outline(text).is_literal
    evidence = find_evidence(
        {"a": value}, quotes, text, citations, {"/a": choices}, is_literal, hints={"/a": hint}, language=language
    )
    return evidence["/a"]


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        ("24.1.0", "The latest is v24.1.0."),
        ("Node 24", "It is **node** 24."),
        (1200, "It has 1200 stars."),
        (-5, "気温は-5度です。"),
        (-5, "It made -$5.00 each."),
        (20, "It costs $20 a year."),
        (5, "GPT-5 is out."),
        (512, "It has 512 MB."),
        (5, "It takes 5 min."),
        (12.5, "It weighs 12.500 kg."),
        (0.125, "It weighs 0.125 kg."),
        ("512GB", "It has 512\xa0GB."),
        ("STRASSE", "Eine Straße."),
        ("Zu\u0308rich", "Der Sitz ist Zürich."),
        ("Zürich", "Der Sitz ist Zu\u0308rich."),
        ("ガス ABC", "ｶﾞｽＡＢＣです。"),
        ("서울", "본사는 서울에 있습니다."),
        ("Berlin", "It is Berlin-based."),
        ("2026-05-06", "It came out on 2026-05-06."),
        ("https://a.example/x", "See [its site](https://a.example/x) today."),
        (-3, "The low is −3 °C."),
        (20, "It takes 10-20 days."),
        ("Dr. Lisa Su", "The CEO is Dr. Lisa Su."),
        ("3.14.0rc1", "Version 3.14.0rc1 is out."),
        ("東京", "首都は東京です。"),
        ("rm /x/*", "Run `rm /x/*`"),
        ("-5 °C", "The low is −5 °C."),
        ("20 days", "It takes 10-20 days."),
        ("500 people", "In 2026 500 people came."),
        ("20 000", "Il a 20\u202f000 employés."),
        ("run ls *.py", "Then **run** `ls *.py` there."),
        ("`ls`", "Run `ls`"),
        ("24 LTS", "**Version:** **24** LTS"),
        ("pkg[extra]", "Install pkg[extra]"),
        (r"C:\Users\_me", r"It is in C:\Users\_me now."),
        ("List<String>", r"It returns List\<String> here."),
    ],
)
def test_a_value_in_its_quote_has_that_quotes_sources(value, sentence):
    assert evidence_for(value, sentence) == Evidence(sentence, (2,), derived=False)


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        ("2026-10-28", "It came out on October 28, 2026."),
        ("2026-10-28", "Am 28.10.2026 erschien es."),
        ("2026-05-06", "It came out on May 6th, 2026."),
        ("2026-05-06", "It came out on the 6th of May 2026."),
        ("2026-09-01", "It came out on Sept. 1, 2026."),
        (1200, "It has 1,200 stars."),
        (1200, "Il a 1\u202f200 employés."),
        (1234, "لديها ١٬٢٣٤ موظفًا."),
        (9200000, "It has 9.2 million users."),
        (9200000000, "It raised $9.2 Billion."),
        (9200000000, "It raised $9.2B."),
        (5e9, "It raised £5bn."),
        (5e9, "It raised $5 billion."),
        (5, "It is 5 m tall."),
        (0.45, "It holds 45%."),
        (True, "It is an LTS release."),
    ],
)
def test_a_value_in_another_form_is_derived(value, sentence):
    assert evidence_for(value, sentence) == Evidence(sentence, (2,), derived=True)


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        ("24.1", "The latest is 24.1.0."),
        ("4.1.0", "The latest is 24.1.0."),
        ("1.0", "The latest is 24.1.0."),
        (24, "It has 1,24,000 or 124 stars."),
        (3, "The low is -3 °C."),
        ("3.14.0", "Version 3.14.0rc1 is out."),
        ("2.0.0", "It is at 2.0.0-beta.1 now."),
        ("3.14.0b1", "Version 3.14.0a1 is out."),
        ("2026-11-06", "It came out on May 6, 2026."),
        ("2026-11-28", "Am 28.10.2026 erschien es."),
        ("November 6, 2026", "It came out on May 6, 2026."),
        ("2019-03-04", "It is widely used."),
        ("MIT", "It is under the Apache licence."),
        ("2025-10-28", "It came out on October 28, 2026."),
        ("東京", "本社は大阪にあります。"),
        ("aiohttp", "It uses httpx."),
        ("Apache-2.0", "It is under GPL-2.0."),
        ("Robert Smith", "The CEO is Jane Smith."),
        ("Java", "It is in JavaScript."),
        ("rm -rf /tmp/x/*", "Run `rm -rf /tmp/x/` to clean."),
        ("ls .py", "Run `ls *.py` now."),
        ("5 °C", "The low is −5 °C."),
        ("5度", "気温は-5度です。"),
        ("$5", "It made -$5 each."),
        ("20", "Il a 20\u202f000 employés."),
        ("500 €", "Il coûte 1 500 €."),
        ("grep '<w>'", r"Use `grep '\<w\>'`."),
        ("init.py", "Edit `__init__.py` first."),
        ("pkg[extra]", "Install pkg extra."),
        ("C:Users", r"It is in C:\Users now."),
        ("C", "It is in C++ and C#."),
        ("Мир", "Это мировой рынок."),
        ("भारत", "यह भारतीय है।"),
        ("512 GB", "It has 512 MB."),
        ("$20 a year", "It costs €20 a month."),
        ("9.2 billion", "It has 9.2 million users."),
        ("refuted", "That claim is wrong."),
        (9.2, "It has 9.2 million users."),
        (9.2, "It raised $9.2M."),
        (9.2e12, "It raised $9.2 billion."),
        (5e12, "It raised $5 billion."),
        (1e12, "It raised $1 Billion."),
        (5e12, "It raised $5B."),
        (5e3, "It raised $5B."),
        (5, "It raised $5B."),
        (5e12, "It raised £5bn."),
        (5e9, "It raised $5M."),
        (5e18, "It is worth $5 trillion."),
        (5000000, "It has 5 millionaires."),
        (5, "気温は-5度です。"),
        (23, "It is 2*3."),
        (102, "It is 10²."),
        (24.1, "The latest is 24.1.0."),
        (1, "It is " + "1" * 5000),
        (True, "It says lts: false."),
        ("2026-05-06", "It came out in 2026."),
        ("2026-05-01", "It came out in May 2026."),
        ("2026-05-06", "Version 6 came out in May 2026."),
        ("2025-05-06", "They came on March 5, 2025, May 6, 2026 and later."),
        ("2026-05-06", "It came out on Mar 6, 2026."),
        ("2026-06-06", "It came out on Jan 6, 2026."),
        ("2026-06-05", "It came out on 2026-05-06."),
        (9.2e12, "It raised $9.2 Billion."),
        ("2026-13-45", "It came out in 2026."),
        ("2026-10-27", "It came out on October 28, 2026."),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_value_that_the_quote_does_not_hold_has_no_source(value, sentence):
    assert evidence_for(value, sentence) == Evidence(sentence, (), derived=False)


@pytest.mark.parametrize("quote", ["The latest is 25.", "latest is 2", "", "**"])
def test_a_quote_that_is_not_in_the_answer_is_dropped(quote):
    assert evidence_for("2", "The latest is 24.", quote) == Evidence(None, ())


def test_a_quote_without_its_emphasis_is_found_and_given_as_written():
    assert evidence_for(24, "It is **24**,  today.", "It is 24, today.") == Evidence("It is **24**,  today.", (2,))


@pytest.mark.parametrize(
    ("value", "sentence"), [(24, "It is 24."), ("東京です。", "東京です。"), ("2026-03-30", "Am 30. März 2026.")]
)
def test_of_a_long_quote_only_the_values_sentence_counts(value, sentence):
    assert evidence_for(value, sentence, f"Before it. {sentence} After it.", language="de").sources == (2,)


def test_nested_values_escaped_names_and_nulls():
    data = {"a/b": [{"n": "x"}, {"n": "y"}], "none": None}
    evidence = find_evidence(data, {"/a~1b": "Use x and y."}, "Use x and y.", [Citation(0, 12, (1,))], {}, nowhere)
    assert evidence == dict.fromkeys(["/a~1b/0/n", "/a~1b/1/n"], Evidence("Use x and y.", (1,)))


@pytest.mark.parametrize(
    ("sentence", "quote"),
    [
        ("It’s “Krypton” now.", 'It\'s "Krypton" now.'),
        ("Use _Krypton_ or [x](https://a.example).", "Use Krypton or x."),
        (r"Krypton calls it[i]\(event).", "Krypton calls it[i](event)."),
    ],
)
def test_a_quote_is_found_without_its_typography_or_links(sentence, quote):
    assert evidence_for("Krypton", sentence, quote) == Evidence(sentence, (2,))


def test_a_sentence_may_begin_in_lower_case():
    text = "Yarn is at 4.5. npm is at 11.2."
    assert find_evidence({"a": "11.2"}, {"/a": text}, text, [Citation(0, 15, (1,))], {}, nowhere)["/a"].sources == ()


@pytest.mark.parametrize(
    ("value", "sentence", "is_sourced"),
    [
        ("refuted", "That claim is wrong.", True),
        ("refuted", "It is refuted.", True),
        ("refuted", "It was supported, and then refuted.", True),
        ("refuted", "It is Supported.", False),
        ("supported", "It is not supported.", False),
        ("not_supported", "It is not supported.", True),
        (2, "It is in tier 3.", False),
    ],
)
def test_a_choice_is_derived_unless_the_quote_names_only_another(value, sentence, is_sourced):
    evidence = evidence_for(value, sentence, choices=["supported", "not_supported", "refuted", 2, 3, None])
    assert evidence == Evidence(sentence, (2,) if is_sourced else (), derived=is_sourced)


CODE = st.text("ab1*_[]()\\/.", max_size=8).map("x{}y".format)


@given(CODE, CODE, st.sampled_from(["Run `{}` now.", "Run **`{}`** now.", "Run:\n\n```\n{}\n```\n\nSo."]))
def test_code_has_sources_only_as_it_is_written(written, other, sentence):
    assert evidence_for(written, sentence.format(written)).sources == (2,)
    missing_a_character = {written[:position] + written[position + 1 :] for position in range(1, len(written) - 1)}
    for value in {other, *missing_a_character} - {written}:
        assert evidence_for(value, sentence.format(written)).sources == ()
        assert evidence_for(written, sentence.format(value)).sources == ()
