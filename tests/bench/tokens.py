"""What an agent is billed for: each result on the recorded responses, and the tool list."""

import json

import tiktoken

from tests.bench.rig import SERVE, answered
from tests.fakes.gemini import RECORDINGS, recording
from tests.fakes.server import Script, json_reply

NAMES = [
    path.name
    for path in sorted(RECORDINGS.glob("search-*"))
    if b"groundingSupports" in path.read_bytes() and "json-toolcalls" not in path.name
]


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def unstreamed(reply):
    """The same response in one piece, for a server that does not stream."""
    lines = b"".join(reply.steps).decode().splitlines()
    events = [json.loads(line[6:]) for line in lines if line.startswith("data: ")]
    parts = [part for each in events for part in each["candidates"][0].get("content", {}).get("parts", ())]
    if len(events) > 1:
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        events[-1]["candidates"][0]["content"] = {"role": "model", "parts": [{"text": text}]}
    return json_reply(events[-1])


def results(bench, command, **arguments):
    """The server's first tool is asked, under whichever name it has for the question."""
    router = bench.gemini.router
    with bench.server(command) as server:
        tools = server.request("tools/list", {})["tools"]
        question = {"question" if "question" in tools[0]["inputSchema"]["properties"] else "query": "Why is that?"}
        answers = []
        for name in NAMES:
            bench.gemini.will(reply := recording(name))
            bench.gemini.router = Script(
                lambda request, r=reply: unstreamed(r) if "tools" in request.json else router(request)
            )
            answers.append(answered(server.call(tools[0]["name"], **question, **arguments)))
    bench.gemini.router = router
    texts = [each["content"][0]["text"] for each in answers]
    return (
        texts,
        [compact(each["structuredContent"]) for each in answers if "structuredContent" in each],
        [compact(tools)],
    )


def report(bench, peers):
    encoding = tiktoken.get_encoding("o200k_base")

    def size(texts):
        return f"{sum(len(encoding.encode(each)) for each in texts):,} ({sum(map(len, texts)):,})" if texts else "none"

    yield f"Tokens (characters), {len(NAMES)} recordings", "Text form", "`structuredContent`", "Tool list"
    yield "ask-google", *map(size, results(bench, SERVE))
    yield "ask-google, `links` false", *map(size, results(bench, SERVE, links=False))
    for number, command in enumerate(peers, 1):
        yield f"Peer {number}", *map(size, results(bench, command))
