"""The OpenAI-compatible endpoint, through OpenAI's own client."""

import json
import threading
from contextlib import contextmanager, suppress

import httpx2
import openai
import pytest

from tests.conftest import eventually, sent_text, spawn
from tests.fakes.gemini import chunk, event, failure, grounded, metadata, support, ungrounded
from tests.fakes.server import CUT, HANG, Reply

QUESTION = [{"role": "user", "content": "latest Node"}]


@contextmanager
def serving():
    """Start the endpoint, and yield a client that has the URL and the token that it printed."""
    with spawn("serve-openai", "--port", 0) as process:
        try:
            url = process.stderr.readline().decode().split()[-1]
            token = process.stderr.readline().decode().split()[-1]
            with openai.OpenAI(base_url=url, api_key=token, timeout=60) as client:
                yield client
        finally:
            process.terminate()
            process.wait(20)


def test_completions_with_history_citations_and_usage(gemini):
    text = "Café 🎉. See `a[1]`. Second [7] fact."
    supports = [support(text, "Café 🎉.", 0), support(text, "fact.", 1)]
    grounding = metadata([chunk("https://a.example", "A"), chunk("https://b.example", "B")], supports)
    gemini.will(Reply([event(text, "STOP", grounding)]), ungrounded())
    with serving() as client:
        assert [model.id for model in client.models.list()] == ["auto", "flash", "flash-lite", "no-search"]
        first = client.chat.completions.create(model="flash", messages=QUESTION, temperature=0.2)
        message = first.choices[0].message
        history = [
            {"role": "system", "content": "Be brief."},
            *QUESTION,
            {"role": "assistant", "content": message.content},
            {"role": "user", "content": [{"type": "text", "text": "and"}, {"type": "text", "text": "npm?"}]},
        ]
        second = client.chat.completions.create(model="flash", messages=history)
    citations = [annotation.url_citation for annotation in message.annotations]
    passages = [message.content[citation.start_index : citation.end_index] for citation in citations]
    assert passages == ["Café 🎉.", "fact."]
    assert [citation.url for citation in citations] == ["https://a.example", "https://b.example"]
    assert "2. [B](https://b.example)" in message.content
    assert first.usage.prompt_tokens == 100
    assert first.usage.total_tokens == 160
    assert first.model == "gemini-3.8-flash"
    assert second.choices[0].message.content.startswith("> Warning: No sources")
    sent = gemini.searches[1].json
    assert [turn["parts"][0]["text"] for turn in sent["contents"]] == [
        "latest Node",
        "Café 🎉. See `a[1]`. Second [7] fact.",
        "and\nnpm?",
    ]
    assert sent["systemInstruction"]["parts"][0]["text"].endswith("Be brief.")


def test_a_stream_sends_keep_alives_and_then_only_the_finished_answer(gemini):
    release = threading.Event()
    gemini.will(Reply([event("WRONG"), release, CUT]), grounded("Right. " * 300))
    with serving() as client:
        create = client.chat.completions.with_streaming_response.create
        with create(model="auto", messages=QUESTION, stream=True) as response:
            lines = response.iter_lines()
            assert next(lines) == ": keep-alive"
            release.set()
            assert "WRONG" not in "".join(lines)
        options = {"stream": True, "stream_options": {"include_usage": True}}
        *chunks, last = client.chat.completions.create(model="auto", messages=QUESTION, **options)
    content = "".join(piece.choices[0].delta.content or "" for piece in chunks)
    assert content.startswith("Right. " * 299 + "Right.[1]")
    assert chunks[-1].choices[0].finish_reason == "stop"
    assert last.usage.total_tokens == 160


def test_errors_are_openai_shaped_and_not_repeated_by_the_client(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=1)
    release = threading.Event()
    gemini.will(failure(403), failure(409).after(release), grounded())
    with serving() as client:
        create = client.chat.completions.create
        for bad in ({"model": "gpt-5"}, {"messages": []}, {"n": 2}):
            with pytest.raises(openai.BadRequestError, match="INPUT_ERROR"):
                create(**{"model": "auto", "messages": QUESTION} | bad)
        with pytest.raises(openai.InternalServerError, match="AUTH_ERROR"):
            create(model="auto", messages=QUESTION)
        stream = create(model="auto", messages=QUESTION, stream=True)
        release.set()
        with pytest.raises(openai.APIError, match="API_ERROR"):
            list(stream)
        create(model="auto", messages=QUESTION)
        with pytest.raises(openai.RateLimitError, match="daily limit"):
            create(model="auto", messages=QUESTION, stream=True)
    assert len(gemini.searches) == 3


def test_it_listens_on_loopback_needs_the_token_has_no_cors_and_limits_the_body(gemini):
    with serving() as client, httpx2.Client(base_url=str(client.base_url)) as http:
        assert client.base_url.host == "127.0.0.1"
        with pytest.raises(openai.AuthenticationError):
            client.with_options(api_key="wrong").chat.completions.create(model="auto", messages=QUESTION)
        preflight = http.options("chat/completions", headers={"origin": "https://a.example"})
        assert http.get("models").status_code == 401
        assert "access-control" not in str(preflight.headers)
        http.headers["authorization"] = f"Bearer {client.api_key}"
        assert http.post("chat/completions", content=b"{").status_code == 400
        assert http.post("chat/completions", content=b" " * (2**20 + 1)).status_code == 413
        without_a_length = iter([b" " * 2**20, b" "])
        assert http.post("chat/completions", content=without_a_length).status_code == 413
    assert gemini.requests == []


def test_a_token_from_the_settings_is_not_printed(env):
    env(ASK_GOOGLE_SERVER_TOKEN="my-own-token")
    with serving() as client:
        assert client.api_key != "my-own-token"
        assert client.with_options(api_key="my-own-token").models.list().data


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_upstream(gemini, stream):
    gemini.will(grounded(), Reply([HANG]))
    with serving() as client:
        client.chat.completions.create(model="auto", messages=QUESTION)
        impatient = client.with_options(timeout=30 if stream else 1, max_retries=0)
        with suppress(openai.APITimeoutError):
            impatient.chat.completions.create(model="auto", messages=QUESTION, stream=stream).close()
        assert eventually(lambda: gemini.searches[1:])[0].closed.wait(10)


def test_a_cut_off_answer_finishes_with_length(gemini):
    gemini.will(Reply([event("Part", "MAX_TOKENS")]))
    with serving() as client:
        assert client.chat.completions.create(model="flash", messages=QUESTION).choices[0].finish_reason == "length"


def test_a_long_message_is_taken_and_masked_and_its_urls_are_not_read(gemini):
    log = "GET https://internal.example failed\n" * 20_000 + "password=Hunter2x9"
    with serving() as client:
        reply = client.chat.completions.create(model="flash", messages=[{"role": "user", "content": log}])
    (request,) = gemini.requests
    assert sent_text(request).startswith(log.replace("Hunter2x9", "[masked]"))
    assert request.json["tools"] == [{"googleSearch": {}}]
    warning = "> Warning: 1 secret was masked before sending: password."
    assert reply.choices[0].message.content.startswith(f"{warning}\n\nNode 24")


def test_no_search_is_a_plain_reply_that_the_daily_limit_does_not_stop(gemini, env):
    env(ASK_GOOGLE_DAILY_SEARCH_LIMIT=1)
    gemini.will(grounded(), ungrounded("A title"), ungrounded('{"title": "List<b> [cite: 1]"}'))
    with serving() as client:
        create = client.chat.completions.create
        create(model="auto", messages=QUESTION)
        plain = create(model="no-search", messages=QUESTION)
        as_json = create(model=plain.model, messages=QUESTION, response_format={"type": "json_object"})
    assert plain.choices[0].message.content == "A title"
    assert json.loads(as_json.choices[0].message.content) == {"title": "List<b> [cite: 1]"}
    assert gemini.models[1:] == ["gemini-3.5-flash-lite"] * 2
    assert not any(b"earch" in request.body for request in gemini.requests[1:])
    assert gemini.requests[2].json["generationConfig"] == {"responseMimeType": "application/json"}


def test_the_model_of_a_reply_can_be_asked_for_again_and_no_other(gemini):
    gemini.will(grounded(modelVersion="gemini-3.8-flash-001"))
    with serving() as client:
        create = client.chat.completions.create
        served = create(model="gemini-3.8-flash", messages=QUESTION).model
        create(model=served, messages=QUESTION)
        assert client.models.retrieve(served).id == "gemini-3.8-flash-001"
        with pytest.raises(openai.BadRequestError, match="no-search"):
            create(model="gemini-4-argon", messages=QUESTION)
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("gemini-4-argon")
        with pytest.raises(openai.NotFoundError, match="Choose chat completions"):
            client.responses.create(model="auto", input="q")
    assert gemini.models == ["gemini-3.8-flash"] * 2
