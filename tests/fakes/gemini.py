"""Gemini's wire format, as the fake speaks it."""

import json
from pathlib import Path
from urllib.parse import quote_plus

from tests.fakes.server import Reply, Script, Server, json_reply

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/"
RECORDINGS = SHARED_DATA / "gemini"


class Gemini(Server):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.script = Script(grounded())
        self.router = Script(routed("flash"))

    def reply_to(self, request):
        return (self.router if request.path.endswith(":generateContent") else self.script)(request)

    @property
    def searches(self):
        return [request for request in self.requests if request.path.endswith(":streamGenerateContent")]

    @property
    def routings(self):
        return [request for request in self.requests if request.path.endswith(":generateContent")]

    @property
    def models(self):
        return [request.path.rpartition("/")[2].partition(":")[0] for request in self.searches]


def event(text=None, finish=None, grounding=None, *, parts=None, candidate=None, **top):
    candidate = dict(candidate or {})
    if text is not None or parts:
        candidate["content"] = {"role": "model", "parts": parts or [{"text": text}]}
    if finish:
        candidate["finishReason"] = finish
        top.setdefault("usageMetadata", {"promptTokenCount": 100, "candidatesTokenCount": 50, "thoughtsTokenCount": 10})
    if grounding is not None:
        candidate["groundingMetadata"] = grounding
    return b"data: %s\r\n\r\n" % json.dumps({"candidates": [candidate], **top}).encode()


def chunk(url, title=None):
    return {"web": {"uri": url, **({"title": title} if title else {})}}


def support(text, claim, *indices):
    start = len(text[: text.index(claim)].encode())
    segment = {"endIndex": start + len(claim.encode()), "text": claim} | ({"startIndex": start} if start else {})
    return {"segment": segment, "groundingChunkIndices": list(indices)}


def metadata(chunks=(), supports=(), queries=("node lts",)):
    links = (f"https://www.google.com/search?q={quote_plus(query, errors='replace')}" for query in queries)
    chips = "".join(map('<a class="chip" href="{}">{}</a>'.format, links, queries))
    return {
        "groundingChunks": list(chunks),
        "groundingSupports": list(supports),
        "webSearchQueries": list(queries),
        "searchEntryPoint": {"renderedContent": f"<div>{chips}</div>"},
    }


def grounded(text="Node 24 is the current LTS.", url="https://nodejs.org/en", title="nodejs.org", **top):
    grounding = metadata([chunk(url, title)], [support(text, text, 0)])
    return Reply([event(text[:5]), event(text[5:]), event("", "STOP", grounding, **top)])


def ungrounded(text="From memory.", queries=()):
    return Reply([event(text, "STOP", metadata(queries=queries) if queries else {})])


def searching(*queries, tool="GOOGLE_SEARCH_WEB"):
    """The events of one tool call, as `includeServerSideToolInvocations` streams them."""
    call = {"toolType": tool, "args": {"queries": list(queries)}, "id": "-".join(queries)}
    response = {"toolType": tool, "response": {"search_suggestions": "<div></div>"}, "id": call["id"]}
    return event(parts=[{"toolCall": call}, {"text": ""}]) + event(parts=[{"toolResponse": response}])


def without_metadata(text="From a search.", queries=("node lts",)):
    """It searched, and was billed, but sends no metadata."""
    return Reply([searching(*queries), event(text), event("", "STOP")])


def extracted(data, **quotes):
    """The second step of a typed answer. Each keyword is a top-level field."""
    evidence = [{"path": f"/{name}", "quote": quote} for name, quote in quotes.items()]
    return ungrounded(json.dumps({"data": data, "evidence": evidence}))


def routed(choice):
    text = json.dumps({"model": choice}) if choice in ("flash", "flash-lite") else choice
    return json_reply(json.loads(event(text, "STOP").removeprefix(b"data: ")))


def failure(status, message="It failed.", name="UNKNOWN", details=()):
    body = {"code": status, "message": message, "status": name} | ({"details": list(details)} if details else {})
    return Reply([json.dumps({"error": body}, indent=2).encode()], status)


def over_quota(quota_id, delay=None, limit=10):
    details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]}]
    details += [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}] if delay else []
    return failure(429, f"Check your quota and billing. limit: {limit}, model: x", "RESOURCE_EXHAUSTED", details)


def over_spend_rate(delay=None):
    """The limit on the whole account. It comes with or without details."""
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}] if delay else []
    return failure(429, "You have exceeded your spend-based rate limit.", "RESOURCE_EXHAUSTED", details)


def recording(name):
    """A recorded body as the stream endpoint would send it."""
    data = (RECORDINGS / name).read_bytes()
    if name.endswith(".sse"):
        return Reply([data])
    body = json.loads(data)
    if "error" in body:
        return Reply([data], body["error"]["code"])
    return Reply([b"data: %s\r\n\r\n" % json.dumps(body).encode()])
