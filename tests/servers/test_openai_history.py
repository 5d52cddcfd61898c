"""Images, files and tool messages, which chat front ends send again with every turn."""

import base64
import json

import httpx2
import openai
import pytest

from ask_google.answering.attachments import MAX_ATTACHMENT_BYTES
from ask_google.servers.openai.request_body import MAX_BODY_BYTES, MAX_TEXT_BYTES
from tests.fakes.server import Server
from tests.servers.test_openai import QUESTION, serving

PNG = b"\x89PNG\r\n\x1a\n\xfb\xff\xfe"
PDF = b"%PDF-1.7"
REPLY = {"role": "assistant", "content": "A cat."}


def data_url(data):
    return f"data:image/jpg;base64,{base64.b64encode(data).decode()}"


def image(url):
    return {"type": "image_url", "image_url": {"url": url, "detail": "auto"}, "text": None}


def user(*parts):
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    return {"role": "user", "content": parts}


def sent_parts(request):
    for turn in request.json["contents"]:
        yield from turn["parts"]


def attached(request):
    files = [part["inlineData"] for part in sent_parts(request) if "inlineData" in part]
    return [base64.urlsafe_b64decode(file["data"]) for file in files]


def texts(request):
    return [part["text"] for part in sent_parts(request) if "text" in part]


def test_the_files_of_the_last_message_are_attached_and_earlier_ones_are_only_mentioned(gemini):
    pdf = {"type": "file", "file": {"filename": "a.pdf", "file_data": data_url(PDF)}}
    wrapped = f"data:image/png;base64,{base64.encodebytes(PNG * 20).decode()}"
    first = user(image(data_url(PNG)))
    second = user("And these?", image(wrapped), pdf)
    with serving() as client:
        for messages in ([first], [first, REPLY, second], [first, REPLY, second, REPLY, *QUESTION]):
            client.chat.completions.create(model="flash", messages=messages)
    assert list(map(attached, gemini.requests)) == [[PNG], [PNG * 20, PDF], []]
    assert b"image/png" in gemini.requests[0].body
    assert texts(gemini.requests[2])[::2] == [
        "(No longer attached: image 1)\n\nTell me about what is attached.",
        "(No longer attached: image 1, file 2)\n\nAnd these?",
        "latest Node",
    ]


def test_a_part_that_cannot_be_attached_fails_its_own_turn_only_and_is_never_fetched(gemini):
    with Server() as host, serving() as client:
        parts = [
            (image(f"{host.url}/cat.png"), "fetches nothing"),
            (image(f"{host.url}/;base64,AAAA"), "fetches nothing"),
            ({"type": "file", "file": {"file_id": "file-1"}}, "fetches nothing"),
            ({"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}, "image or PDF"),
            (image("data:image/png;base64,é"), "not valid base64"),
            (image(data_url(b"<svg/>")), "not a PDF"),
        ]
        for part, cause in parts:
            with pytest.raises(openai.BadRequestError, match=cause):
                client.chat.completions.create(model="flash", messages=[user("What is it?", part)])
        history = [user("What is it?", part) for part, _ in parts]
        client.chat.completions.create(model="flash", messages=[*history, *QUESTION])
    (request,) = gemini.requests
    assert host.requests == []
    assert host.url.encode() not in request.body
    assert attached(request) == []


def test_earlier_tool_messages_and_refusals_do_not_end_the_chat(gemini):
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    messages = [
        {"role": "tool", "tool_call_id": "0", "content": "Its call was trimmed away."},
        user("Weather?"),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": [{"type": "text", "text": "Rain."}, image(data_url(PNG))]},
        {"role": "function", "name": "weather", "content": None},
        {"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]},
        *QUESTION,
    ]
    with serving() as client:
        client.chat.completions.create(model="flash", messages=messages)
    assert texts(gemini.requests[0]) == ["Weather?", "(Called weather; the result is left out.)", "No.", "latest Node"]


def test_images_have_their_own_limit_and_do_not_count_as_text(gemini):
    half = image(data_url(PNG.ljust(MAX_ATTACHMENT_BYTES // 2 + 1)))
    like_a_key = user(json.dumps({"url": "a" * MAX_TEXT_BYTES}))
    with serving() as client:
        create = client.chat.completions.create
        with pytest.raises(openai.BadRequestError, match="20 MB"):
            create(model="flash", messages=[user("Compare.", half, half)])
        for text in ([like_a_key], [user("a" * (MAX_TEXT_BYTES // 2), image(data_url(PNG)))] * 2):
            with pytest.raises(openai.APIStatusError, match="more than 1 MB"):
                create(model="flash", messages=[*text, *QUESTION])
        create(model="flash", messages=[user(half, half), REPLY, user("And this?", image(data_url(PNG * 100_000)))])
        headers = {"authorization": f"Bearer {client.api_key}"}
        pieces = (b" " * (MAX_BODY_BYTES // 100) for _ in range(101))
        response = httpx2.post(f"{client.base_url}chat/completions", content=pieces, headers=headers, timeout=60)
    assert response.status_code == 413
    assert "100 MB" in response.text
    assert list(map(attached, gemini.requests)) == [[PNG * 100_000]]
