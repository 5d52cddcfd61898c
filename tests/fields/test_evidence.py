import pytest

from ask_google.fields.evidence import find_evidence
from ask_google.models import Citation, Evidence


def evidence_for(value, sentence, quote=None):
    """The sentence is cited by source 2, between two others."""
    text = f"Before it. {sentence} After it."
    end = len(text) - len("After it.")
    citations = [Citation(0, 11, (1,)), Citation(11, end - 1, (2,)), Citation(end - 1, len(text), (3,))]
    return find_evidence({"a": value}, {"/a": sentence if quote is None else quote}, text, citations)["/a"]


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        ("24.1.0", "The latest is v24.1.0."),
        ("Node 24", "It is **node** 24."),
        (1200, "It has 1,200 stars."),
        (1.5, "Es kostet 1,50 €."),
        (-3, "The low is −3 °C."),
        (20, "It takes 10-20 days."),
        (1200, "Il a 1\u202f200 employés."),
        ("Dr. Lisa Su", "The CEO is Dr. Lisa Su."),
        ("3.14.0rc1", "Version 3.14.0rc1 is out."),
        ("東京", "首都は東京です。"),
    ],
)
def test_a_value_in_its_quote_has_that_quotes_sources(value, sentence):
    assert evidence_for(value, sentence) == Evidence(sentence, (2,), derived=False)


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        ("2026-10-28", "It came out on October 28, 2026."),
        ("2026-10-28", "Am 28.10.2026 erschien es."),
        ("$20", "It costs $20.00 a month."),
        ("Apache License", "It is under the Apache licence."),
        (True, "It is an LTS release."),
        ("refuted", "That claim is wrong."),
        ("v24.1.0", "The latest is 24.1.0."),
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
        ("2026-10-27", "It came out on October 28, 2026."),
    ],
)
def test_a_figure_or_name_that_the_quote_does_not_hold_has_no_source(value, sentence):
    assert evidence_for(value, sentence) == Evidence(sentence, (), derived=False)


@pytest.mark.parametrize("quote", ["The latest is 25.", "latest is 2", "", "**"])
def test_a_quote_that_is_not_in_the_answer_is_dropped(quote):
    assert evidence_for("2", "The latest is 24.", quote) == Evidence(None, ())


def test_a_quote_without_its_emphasis_is_found_and_given_as_written():
    assert evidence_for(24, "It is **24**,  today.", "It is 24, today.") == Evidence("It is **24**,  today.", (2,))


def test_of_a_long_quote_only_the_values_sentence_counts():
    assert evidence_for(24, "It is 24.", "Before it. It is 24. After it.").sources == (2,)


def test_nested_values_escaped_names_and_nulls():
    data = {"a/b": [{"n": "x"}, {"n": "y"}], "none": None}
    evidence = find_evidence(data, {"/a~1b": "Use x and y."}, "Use x and y.", [Citation(0, 12, (1,))])
    assert evidence == dict.fromkeys(["/a~1b/0/n", "/a~1b/1/n"], Evidence("Use x and y.", (1,)))


@pytest.mark.parametrize(
    ("sentence", "quote"),
    [
        ("It’s “Krypton” now.", 'It\'s "Krypton" now.'),
        ("Use _Krypton_ or [x](https://a.example).", "Use Krypton or x."),
    ],
)
def test_a_quote_is_found_without_its_typography_or_links(sentence, quote):
    assert evidence_for("Krypton", sentence, quote) == Evidence(sentence, (2,))


def test_a_sentence_may_begin_in_lower_case():
    text = "Yarn is at 4.5. npm is at 11.2."
    assert find_evidence({"a": "11.2"}, {"/a": text}, text, [Citation(0, 15, (1,))])["/a"].sources == ()


def test_a_verdict_that_the_schema_names_is_derived():
    evidence = find_evidence(
        {"a": "Refuted"}, {"/a": "Not so."}, "Not so.", [Citation(0, 7, (1,))], "Supported, Refuted"
    )
    assert evidence["/a"] == Evidence("Not so.", (1,), derived=True)
