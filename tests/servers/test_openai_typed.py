"""Typed replies, asked for in the shapes that instructor, pydantic-ai, LangChain and the AI SDK send."""

import json

import openai
import pydantic
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState

from tests.conftest import sent_text
from tests.fakes.gemini import extracted, failure, grounded, ungrounded
from tests.servers.test_openai import QUESTION, serving

QUOTE = "Node 24 is the current LTS."
FIELDS = {"major": {"type": "integer"}, "codename": {"type": "string"}}
SCHEMA = {"type": "object", "properties": FIELDS, "required": ["major"]}
TOOL = {"type": "function", "function": {"name": "Release", "description": "An LTS release", "parameters": SCHEMA}}
OTHER_TOOL = {"type": "function", "function": {"name": "weather", "parameters": {"properties": {"city": {}}}}}
BY_NAME = {"type": "function", "function": {"name": "Release"}}
REQUIRED = {"tools": [TOOL], "tool_choice": "required"}
JSON_OBJECT = {"response_format": {"type": "json_object"}}


class Release(pydantic.BaseModel):
    major: int
    codename: str | None


def fields(major=24):
    """Return Gemini's reply to the second step, which reads the fields out of the answer."""
    return extracted({"major": major, "codename": None}, major=QUOTE)


def allowed(mode):
    return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [BY_NAME]}}


def create(client, **request):
    return client.chat.completions.create(**{"model": "flash", "messages": QUESTION} | request)


def streamed(client, **request):
    """Return a streamed reply, as the client's own code puts it together."""
    state = ChatCompletionStreamState()
    for chunk in create(client, stream=True, **request):
        state.handle_chunk(chunk)
    return state.get_final_completion()


def search_count(gemini):
    return len([request for request in gemini.requests if "tools" in request.json])


def with_result(messages, reply, result):
    """Return the messages, followed by the reply's tool call and by this result of it."""
    message = reply.choices[0].message
    answer = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": result}
    return [*messages, message.model_dump(), answer]


def test_a_json_schema_is_answered_in_two_steps(gemini):
    gemini.will(grounded(), fields())
    with serving() as client:
        reply = client.chat.completions.parse(model="flash", messages=QUESTION, response_format=Release)
    assert reply.choices[0].message.parsed == Release(major=24, codename=None)
    assert reply.ask_google["evidence"]["/major"]["sources"] == [1]


def test_one_forced_or_required_tool_is_answered_as_a_call(gemini):
    both = [OTHER_TOOL, TOOL]
    requests = [REQUIRED, {"tools": both, "tool_choice": BY_NAME}, {"tools": both, "tool_choice": allowed("required")}]
    with serving() as client:
        for send in (create, streamed):
            for request in requests:
                gemini.will(grounded(), fields())
                (choice,) = send(client, **request).choices
                (call,) = choice.message.tool_calls
                assert choice.finish_reason == "tool_calls"
                assert call.function.name == "Release"
                assert json.loads(call.function.arguments) == {"major": 24}
                assert choice.message.content.startswith(f"{QUOTE}[1]")
    assert search_count(gemini) == 6
    assert len(gemini.requests) == 12
    assert b"An LTS release" in gemini.requests[0].body


def test_tools_that_are_only_offered_are_not_called(gemini):
    offers = [
        {"tools": [TOOL]},
        {"tools": [TOOL, OTHER_TOOL], "tool_choice": "auto"},
        {"tools": [TOOL, OTHER_TOOL], "tool_choice": "none"},
        {"tools": [TOOL], "tool_choice": allowed("auto")},
    ]
    with serving() as client:
        for offer in offers:
            message = create(client, **offer).choices[0].message
            assert message.tool_calls is None
            assert message.content.partition("\n")[0] == f"{QUOTE}[1]"
    assert len(gemini.requests) == 4


def test_a_call_that_cannot_be_made_is_refused_before_any_search(gemini):
    requests = {
        "one of 2 tools": {"tools": [TOOL, OTHER_TOOL], "tool_choice": "required"},
        "not in tools": {"tools": [OTHER_TOOL], "tool_choice": BY_NAME},
        "requires a function": {"tools": [{"type": "custom", "custom": {"name": "a"}}], "tool_choice": "required"},
        "names no fields": {"tools": [BY_NAME], "tool_choice": "required"},
        "function_call": {"functions": [TOOL["function"]], "function_call": {"name": "Release"}},
    }
    with serving() as client:
        for cause, request in requests.items():
            with pytest.raises(openai.BadRequestError, match=cause):
                create(client, **request)
    assert gemini.requests == []


def test_a_required_field_that_was_not_found_is_a_refusal_unless_the_schema_is_not_strict(gemini):
    def as_format(strict):
        schema = {"name": "Release", "schema": SCHEMA, "strict": strict}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}

    def search_and_then_find_nothing(request):
        is_search = "tools" in request.json
        return grounded() if is_search else fields(None)

    gemini.will(search_and_then_find_nothing)
    with serving() as client:
        for send in (create, streamed):
            for request in (as_format(True), REQUIRED):
                message = send(client, **request).choices[0].message
                assert "requires: /major." in message.refusal
                assert message.tool_calls is None
                assert message.content == (message.refusal if "tools" in request else None)
        with pytest.raises(openai.BadRequestError, match="/major"):
            create(client, messages=[*QUESTION, {"role": "assistant", "content": message.content}], **REQUIRED)
        first = next(iter(create(client, stream=True, **REQUIRED)))
        lenient = create(client, **as_format(False))
    assert first.choices[0].delta.refusal
    assert json.loads(lenient.choices[0].message.content) == {"major": None, "codename": None}


def test_a_strict_schema_holds_without_a_search_too(gemini):
    gemini.will(*map(ungrounded, ['{"major": 24, "codename": null}', '{"major": null}', '{"major": "x"}', '{"maj']))
    with serving() as client:
        complete = create(client, model="no-search", **REQUIRED).choices[0].message
        missing = create(client, model="no-search", **REQUIRED).choices[0].message
        for cause in ("not of type", "not a JSON object"):
            with pytest.raises(openai.UnprocessableEntityError, match=cause):
                create(client, model="no-search", **REQUIRED)
    assert complete.content is None
    assert complete.tool_calls[0].function.arguments == '{"major": 24}'
    assert "/major" in missing.refusal
    assert search_count(gemini) == 0


def test_a_rejected_call_is_corrected_from_the_same_answer_and_not_for_ever(gemini):
    gemini.will(grounded(), fields(23), fields())
    with serving() as client:
        messages = with_result(QUESTION, create(client, **REQUIRED), "major must be even; password=Hunter2x9")
        second = create(client, messages=messages, **REQUIRED)
        messages = with_result(messages, second, "Still wrong.")
        messages = with_result(messages, create(client, messages=messages, **REQUIRED), "Still wrong.")
        with pytest.raises(openai.BadRequestError, match="after 3 calls"):
            create(client, messages=messages, **REQUIRED)
    assert second.model == "flash"
    assert second.choices[0].message.tool_calls[0].function.arguments == '{"major": 24}'
    assert search_count(gemini) == 1
    assert len(gemini.requests) == 4
    sent = sent_text(gemini.requests[2])
    assert QUOTE in sent
    assert '{"major": 23}' in sent
    assert "must be even; password=[masked]" in sent


def test_a_tool_result_gets_a_reply_with_no_search_and_the_next_question_gets_one(gemini):
    gemini.will(grounded(), fields(), ungrounded("It is saved."), grounded())
    with serving() as client:
        messages = with_result(QUESTION, create(client, **REQUIRED), "Saved as row 7.")
        text = create(client, messages=messages, tools=[TOOL]).choices[0].message.content
        assert search_count(gemini) == 1
        create(client, messages=[*messages, {"role": "user", "content": "and npm?"}])
    assert text == "> Warning: No sources: this replies to a tool result, so no search was made.\n\nIt is saved."
    assert "Saved as row 7." in sent_text(gemini.requests[2])
    assert search_count(gemini) == 2
    assert [turn["parts"][0]["text"] for turn in gemini.requests[3].json["contents"]] == [
        "latest Node",
        f"{QUOTE}\n\n(Called Release; the result is left out.)",
        "and npm?",
    ]


@pytest.mark.parametrize("send", [create, streamed])
def test_json_object_is_one_search_and_then_json(gemini, send):
    gemini.will(grounded(), ungrounded("[24]"), ungrounded('{"major": 24}'))
    with serving() as client:
        reply = send(client, messages=[{"role": "system", "content": "Give the key major."}, *QUESTION], **JSON_OBJECT)
    assert json.loads(reply.choices[0].message.content) == {"major": 24}
    search, _, formatting = gemini.requests
    assert search_count(gemini) == 1
    assert b"json" not in search.body.lower()
    assert formatting.json["generationConfig"]["responseMimeType"] == "application/json"
    assert QUOTE in sent_text(formatting)
    assert b"Give the key major." in formatting.body
    if send is create:
        assert reply.usage.total_tokens == 480
        assert reply.ask_google["sources"][0]["title"] == "nodejs.org"


def test_a_failure_after_the_search_is_not_one_that_clients_repeat_and_keeps_the_answer(gemini):
    with serving() as client:
        for request in (REQUIRED, JSON_OBJECT):
            for second_step in (ungrounded('{"major": NaN}'), failure(403)):
                gemini.will(grounded(), second_step)
                with pytest.raises(openai.UnprocessableEntityError) as raised:
                    create(client, **request)
                assert raised.value.response.json()["ask_google"]["text"] == QUOTE
    assert search_count(gemini) == 4


def test_an_engine_without_schemas_refuses_json_before_it_searches(env):
    env(ASK_GOOGLE_ENGINE="browser")
    with serving() as client:
        for request in (REQUIRED, JSON_OBJECT):
            with pytest.raises(openai.BadRequestError, match="browser engine"):
                create(client, model="auto", **request)
