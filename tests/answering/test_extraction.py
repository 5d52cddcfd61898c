"""Typed answers, in two steps."""

import json

import pytest

from ask_google import Evidence, ExtractionError, InputError, ask
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object
from tests.conftest import KEY, sent_text
from tests.engines.test_gemini import instruction
from tests.fakes.gemini import chunk, event, extracted, failure, grounded, metadata, support, ungrounded
from tests.fakes.server import HANG, Reply

SCHEMA = "version, released: ISO date, lts bool, codename"
SENTENCES = {"version": "The latest is 24.1.0.", "released": "It came out on May 6, 2026.", "lts": "It is an LTS."}
TEXT = " ".join(SENTENCES.values())
SUPPORTS = [support(TEXT, SENTENCES["version"], 0), support(TEXT, SENTENCES["released"], 1)]
PROSE = Reply([event(TEXT, "STOP", metadata([chunk("https://a.example"), chunk("https://b.example")], SUPPORTS))])
DATA = {"version": "24.1.0", "released": "2026-05-06", "lts": True, "codename": None}


def test_each_value_gets_the_sources_of_its_quote(gemini):
    gemini.will(PROSE, extracted(DATA, **SENTENCES))
    answer = ask("latest Node", model="flash", schema=SCHEMA)
    assert answer.data == DATA
    assert answer.evidence == {
        "/version": Evidence(SENTENCES["version"], (1,)),
        "/released": Evidence(SENTENCES["released"], (2,), derived=True),
        "/lts": Evidence(SENTENCES["lts"], (), derived=True),
    }
    assert answer.warnings == ("Fields without a source: /lts.",)
    assert answer.usage.input_tokens == 200
    assert answer.usage.searches == 1
    assert answer_object(answer)["evidence"]["/version"] == {
        "quote": SENTENCES["version"],
        "sources": (1,),
        "derived": False,
    }


def test_a_choice_named_in_a_hint_is_derived_and_markdown_says_so(gemini):
    gemini.will(PROSE, extracted({"is new": "yes"}, **{"is new": SENTENCES["released"]}))
    answer = ask("q", model="flash", schema="is new: one of (yes, no)")
    assert answer.evidence == {"/is new": Evidence(SENTENCES["released"], (2,), derived=True)}
    assert answer.warnings == ()
    assert answer_markdown(answer).endswith("derived from the cited text, not copied: /is new")


def extracted_in(language, data, quote):
    return ungrounded(json.dumps({"data": data, "evidence": [{"path": "", "quote": quote}], "language": language}))


@pytest.mark.parametrize(("language", "sources"), [("de", (1,)), ("en", ()), (None, ()), (["de"], ()), (7, ())])
def test_the_quote_is_read_in_the_language_that_the_reply_names(gemini, language, sources):
    text = "Acme hat 12.500 Mitarbeiter."
    gemini.will(grounded(text), extracted_in(language, {"staff": 12500}, text))
    assert ask("q", model="flash", schema="staff int").evidence["/staff"].sources == sources
    assert "language" in gemini.requests[1].json["generationConfig"]["responseJsonSchema"]["required"]


@pytest.mark.parametrize(
    ("schema", "sources"),
    [
        ("profit, revenue float: in billions", (1,)),
        ({"properties": {"revenue": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"title": "USD bn"}}}, (1,)),
        ({"properties": {"revenue": {}}, "description": "All amounts are in billions."}, (1,)),
        ("revenue float, profit: in billions", ()),
    ],
)
def test_a_hint_may_give_the_scale_of_its_own_field(gemini, schema, sources):
    text = "Revenue was $9.2 billion."
    gemini.will(grounded(text), extracted_in("en", {"revenue": 9.2, "profit": None}, text))
    assert ask("q", model="flash", schema=schema).evidence["/revenue"].sources == sources


def test_an_impossible_date_is_asked_for_again(gemini):
    gemini.will(PROSE, extracted({"out": "2026-13-45"}), extracted({"out": "2026-05-06"}))
    assert ask("q", model="flash", schema="out date").data == {"out": "2026-05-06"}


def test_the_search_never_hears_of_json_and_the_second_step_cannot_search(gemini):
    gemini.will(PROSE, extracted(DATA))
    ask("latest Node", model="flash", schema=f"{SCHEMA}: {KEY}", context="a private log")
    first, second = gemini.requests
    assert b"json" not in first.body.lower()
    assert "- version\n- released: ISO date\n- lts: yes or no\n" in instruction(first)
    assert gemini.models[1] == "gemini-3.5-flash-lite"
    assert "tools" not in second.json
    assert sent_text(second) == f"<context>\n{TEXT}\n</context>\n\nlatest Node"
    assert second.json["generationConfig"]["responseJsonSchema"]["properties"]["data"]["properties"]["lts"] == {
        "type": ["boolean", "null"]
    }
    assert KEY.encode() not in first.body + second.body


@pytest.mark.parametrize(
    "bad",
    [ungrounded("Sure!"), ungrounded("[]"), extracted(None), extracted(DATA | {"lts": "yes"}), extracted({})],
)
def test_an_unusable_second_step_is_repeated_once_without_a_new_search(gemini, bad):
    gemini.will(PROSE, bad, extracted(DATA))
    assert ask("q", model="flash", schema=SCHEMA).data == DATA
    assert ["tools" in request.json for request in gemini.requests] == [True, False, False]
    assert "not usable" in instruction(gemini.requests[2])


@pytest.mark.parametrize(("bad", "requests"), [(ungrounded("Sure!"), 3), (failure(400), 2), (Reply([HANG]), 2)])
def test_if_it_still_fails_the_prose_is_kept(gemini, bad, requests):
    gemini.will(PROSE, PROSE, bad)
    ask("load the SDK", model="flash")
    with pytest.raises(ExtractionError) as raised:
        ask("q", model="flash", schema=SCHEMA, timeout=4)
    assert raised.value.exit_code == 1
    assert raised.value.answer.text == TEXT
    assert raised.value.answer.usage.searches == 1
    assert len(gemini.requests) == 1 + requests


def test_values_are_scrubbed_but_not_escaped(gemini):
    gemini.will(PROSE, extracted({"a": f"List<b> \x1b[2J{KEY}"}))
    assert ask("q", model="flash", schema="a").data == {"a": "List<b> [redacted]"}


def test_the_browser_refuses_each_by_name(env):
    env(ASK_GOOGLE_ENGINE="browser")
    with pytest.raises(InputError, match="cannot honour sites, schema"):
        ask("q", schema="a", sites="a.org")


@pytest.mark.parametrize(("command", "sources"), [("ls *.py", (1,)), ("ls .py", ()), ("ls *.py*", ())])
def test_every_character_of_a_command_counts(gemini, command, sources):
    text = "Run `ls *.py` there."
    gemini.will(grounded(text), extracted({"command": command}, command=text))
    assert ask("q", model="flash", schema="command").evidence["/command"].sources == sources


@pytest.mark.parametrize(
    "text",
    [
        "It returns List<String> here.",
        "Call handlers[i](event) there.",
        r"Use `grep '\<word\>'` for List<String> here.",
        "So:\n\n```vim\n:%s/\\<a\\>/b/\n```",
        r"It is $\left\<a\right\>$ here.",
    ],
)
def test_values_are_copied_from_the_text_as_the_model_wrote_it(gemini, text):
    gemini.will(grounded(text), extracted({"it": None}))
    ask("q", model="flash", schema="it")
    assert sent_text(gemini.requests[1]) == f"<context>\n{text}\n</context>\n\nq"
