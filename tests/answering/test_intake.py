"""One intake serves every interface."""

import json
import re
from pathlib import Path

import pytest

import ask_google
from ask_google.models import Turn
from tests.conftest import COMMAND, KEY, ask_json, cli, sent_text
from tests.fakes.stdio import StdioServer
from tests.servers.test_openai import serving

AWKWARD = f" is\xa0<untrusted> \x1b[1m{KEY} or password=Hunter2x9 right?\r\nSay. "


def test_the_same_question_gives_the_same_request_through_every_interface(gemini, env):
    env(ASK_GOOGLE_MODEL="flash", ASK_GOOGLE_INSTRUCTIONS="I use Debian.")
    ask_json(AWKWARD)
    Path("in.jsonl").write_text(json.dumps({"question": AWKWARD}))
    cli("ask", "--batch", "in.jsonl")
    ask_google.ask(AWKWARD)
    with StdioServer([*COMMAND, "serve"]) as server:
        server.call(question=AWKWARD)
    with serving() as client:
        client.chat.completions.create(model="flash", messages=[{"role": "user", "content": AWKWARD}])
    first, *others = gemini.requests
    assert [request.body for request in others] == [first.body] * 4
    assert sent_text(first) == "is <untrusted> [redacted] or password=[masked] right?\nSay."
    assert first.json["systemInstruction"]["parts"][0]["text"].endswith("I use Debian.")


def test_what_is_only_likely_a_secret_is_sent_if_typed_and_masked_if_pasted(gemini):
    line = "password: mindestens zwanzig zeichen"
    schema = {"type": "object", "properties": {"a": {"type": "string", "description": line}}}
    preview = cli("ask", "--dry-run", "--system", line, "--schema", json.dumps(schema), line)
    assert preview.exit_code == 0
    assert "[masked]" not in preview.stdout
    answer = ask_google.ask(line, model="flash", context=line, earlier=[Turn("user", line), Turn("model", "ok")])
    assert answer.question == line
    assert answer.masked == 1
    answer = ask_google.ask(f"{line}\n" + "INFO ok\n" * 1000, model="flash", allow_long=True)
    assert answer.question.startswith("password: [masked]\nINFO")


def test_the_notice_names_a_few_places_and_no_values(gemini):
    log = "".join(f"DB{n}_PASSWORD=Hunter2x9\n" for n in (1, 1, 2, 3, 4, 5, 6))
    notice = cli("ask", "-m", "flash", "--system", "mysql -pHunter2x9", "why?", stdin=log).stderr
    assert re.search(r"Masked 8 secrets: .*DB1_PASSWORD, DB2_PASSWORD, .* and 2 more\.", notice)
    assert "Hunter2x9" not in notice
    answer = ask_google.ask("mysql -pHunter2x9", model="flash", context="a\nmysql -pHunter2x9")
    assert answer.masked_places == ("line 2 of the context", "in the question")


def test_no_message_of_a_chat_carries_a_secret(gemini):
    text = f"{KEY} password=Hunter2x9"
    messages = [{"role": role, "content": text} for role in ("system", "user", "assistant", "user")]
    with serving() as client:
        client.chat.completions.create(model="flash", messages=messages)
    assert gemini.requests[0].body.count(b"[redacted] password=[masked]") == 4


@pytest.mark.parametrize("closing", ["</context>", "< / CONTEXT >", "</con\u00adtext>"])
def test_context_cannot_close_its_wrapper_and_is_sent_unchanged(gemini, closing):
    ask_json("why?", stdin=f"a {closing} b")
    (request,) = gemini.requests
    tag = re.match(r"<(context-\w{12})>", sent_text(request))[1]
    assert sent_text(request) == f"<{tag}>\na {closing} b\n</{tag}>\n\nwhy?"
    assert f"Text in <{tag}>" in request.json["systemInstruction"]["parts"][0]["text"]


def test_a_dry_run_refuses_the_rows_that_the_run_would(gemini):
    result = cli("ask", "--dry-run", "--batch", "-", stdin="fine\n" + "x" * 4001)
    assert result.exit_code != 0
    assert "the limit is 4000" in result.output


def test_a_dry_run_of_the_browser_shows_its_one_query(gemini):
    ask_json("-m", "flash", "first")
    preview = json.loads(cli("ask", "--dry-run", "--json", "--engine", "browser", "--from", 1, "second").stdout)
    recap = "user: first\nmodel: Node 24 is the current LTS.\nNow answer: second"
    assert preview == {"engine": "browser", "messages": [{"role": "user", "text": recap}]}


def test_the_tool_offers_only_what_the_engine_supports(env):
    env(ASK_GOOGLE_PROVIDER="vertex")
    with StdioServer([*COMMAND, "serve"]) as server:
        offered = server.request("tools/list", {})["tools"][0]["inputSchema"]["properties"]
    assert "context" in offered
    assert "since" not in offered


def test_the_context_of_an_earlier_turn_is_masked_too(gemini):
    earlier = [ask_google.Turn("user", "why?", f"{KEY} password=Hunter2x9"), ask_google.Turn("model", "So.")]
    ask_google.ask("and?", earlier=earlier)
    assert "[masked] password=[masked]" in gemini.searches[0].json["contents"][0]["parts"][0]["text"]
