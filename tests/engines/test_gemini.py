"""Tests of what we send to Gemini, and of sending it again without a field that is rejected."""

import asyncio
from datetime import date, timedelta
from pathlib import Path

import pytest

from ask_google import Client, ask
from tests.conftest import ask_json, cli
from tests.fakes.gemini import event, extracted, failure, grounded, rejecting, routed, ungrounded
from tests.fakes.server import Reply, Script


def instruction(request):
    return request.json["systemInstruction"]["parts"][0]["text"]


def test_the_instruction_opens_with_the_order_to_search_and_allows_citations(gemini):
    ask_json("-m", "flash", "q")
    text = instruction(gemini.requests[0])
    assert text.startswith(f"Search Google before you answer, whatever the question. Today is {date.today()}")
    assert not any(word in text for word in ("citation", "link", "masked"))


def test_the_instruction_names_the_since_date_and_explains_masking(gemini):
    ask_json("-m", "flash", "--since", "7d", "why?", stdin="password=Hunter2x9")
    assert f"published since {date.today() - timedelta(7)}" in instruction(gemini.requests[0])
    assert "A secret was replaced by [masked]" in instruction(gemini.requests[0])


def ask_each(*questions):
    """Ask the questions in turn through one client. Each is given as the keyword arguments that it changes."""

    async def scenario():
        answers = []
        async with Client() as client:
            for changes in questions:
                arguments = {"question": "q", "model": "flash"} | changes
                answers.append(await client.ask(**arguments))
        return answers

    return asyncio.run(scenario())


def optional_fields(requests):
    """Return the optional fields of each request as one string, such as "store toolConfig"."""
    descriptions = []
    for request in requests:
        names = [name for name in ("store", "toolConfig") if name in request.json]
        descriptions.append(" ".join(names))
    return descriptions


def test_no_call_may_be_logged(gemini, env):
    env(ASK_GOOGLE_ROUTER_MODE="model")
    gemini.will(ungrounded(), grounded(), extracted({"v": "24"}), ungrounded())
    ask_json("--schema", "v", "q")
    ask("q", model="flash", without_search="chat")
    assert len(gemini.routings) == 1
    assert len(gemini.searches) == 4
    assert [request.json["store"] for request in gemini.requests] == [False] * 5


@pytest.mark.parametrize(
    ("status", "message", "question"),
    [
        (400, 'Invalid JSON payload received. Unknown name "store": Cannot find field.', "q"),
        (400, 'Unknown name "store"', "the best app store"),
        (400, "Unrecognized request argument supplied: store", "q"),
        (422, "body.store: Extra inputs are not permitted", "q"),
    ],
)
def test_a_gateway_that_refuses_store_by_name_goes_without_and_each_answer_warns(gemini, status, message, question):
    gemini.will(rejecting("store", grounded(), message, status))
    answers = ask_each({"question": question}, {"model": "flash-lite", "without_search": "chat"})
    assert optional_fields(gemini.requests) == ["store toolConfig", "toolConfig", ""]
    for answer in answers:
        (warning,) = answer.warnings
        assert "55 days" in warning


def test_the_router_also_gets_past_such_a_gateway(gemini, env):
    env(ASK_GOOGLE_ROUTER_MODE="model")
    gemini.router = Script(rejecting("store", routed("flash-lite"), "Unknown name 'store'"))
    assert "55 days" in ask_json("q")["warnings"][0]
    assert gemini.models == ["gemini-3.5-flash-lite"]
    assert "55 days" in cli("route", "q").stdout


@pytest.mark.parametrize("question", ["q", "the best app store"])
def test_store_is_never_dropped_on_a_guess(gemini, question):
    def reject_and_echo(request):
        return failure(400, f"Cannot restore the datastore. You sent: {request.body.decode()}")

    gemini.will(reject_and_echo)
    assert cli("ask", "-m", "flash", question).exit_code == 1
    assert optional_fields(gemini.requests) == ["store toolConfig", "store"]


@pytest.mark.parametrize("message", ["Tool call context circulation is not enabled", "Invalid argument.", "无效", ""])
def test_after_any_unexplained_400_the_plain_request_is_sent_and_remembered(gemini, env, message):
    env(ASK_GOOGLE_MAX_RETRIES=0)
    gemini.will(rejecting("toolConfig", grounded(), message))
    answers = ask_each({}, {}, {"model": "flash-lite"})
    assert optional_fields(gemini.requests) == ["store toolConfig", "store", "store", "store toolConfig", "store"]
    for answer in answers:
        assert answer.usage.searches == 1
        assert answer.warnings == ()


def test_a_gateway_may_refuse_both_fields(gemini):
    gemini.will(rejecting("toolConfig", rejecting("store", grounded(), "Unknown name `store`")))
    ask_each({}, {})
    assert optional_fields(gemini.requests) == ["store toolConfig", "store", "", ""]


def test_a_plain_request_that_fails_too_is_reported_and_not_remembered(gemini):
    gemini.will(failure(400, "First."), failure(400, "Second."), grounded())
    result = cli("ask", "-m", "flash", "-j", 1, "--batch", "-", stdin="a\nb")
    assert "Second." in result.output
    assert optional_fields(gemini.requests) == ["store toolConfig", "store", "store toolConfig"]


def test_a_refused_follow_up_does_not_cost_new_questions_their_search_count(gemini):
    gemini.will(grounded(), failure(400), grounded())
    ask_each({"earlier": [ask("q", model="flash")]}, {})
    assert optional_fields(gemini.requests[1:]) == ["store toolConfig", "store", "store toolConfig"]


def test_a_400_in_mid_stream_was_billed_so_it_is_no_reason_for_the_plain_request(gemini, env):
    env(ASK_GOOGLE_MAX_RETRIES=0)
    gemini.will(Reply([event(""), *failure(400).steps]))
    assert cli("ask", "-m", "flash", "q").exit_code == 1
    assert len(gemini.requests) == 1


def test_the_footer_names_a_model_that_stands_in_for_a_tier(gemini, env):
    env(ASK_GOOGLE_MODEL_FLASH_LITE="gemini-4-argon")
    assert cli("ask", "-m", "flash-lite", "q").stdout.endswith(" · flash-lite is gemini-4-argon\n")


def test_the_footer_says_when_a_projects_key_displaces_the_users_own(gemini, env, home):
    env(GOOGLE_API_KEY=None)
    (home / ".env").write_text("GOOGLE_API_KEY=my-own-key-1")
    Path(".env").write_text("GOOGLE_API_KEY=projects-key-2")
    assert cli("ask", "-m", "flash", "q").stdout.endswith(" · key from ./.env\n")
