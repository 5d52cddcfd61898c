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


def chips(queries, link="https://www.google.com/search?q="):
    links = (link + quote_plus(query, errors="replace") for query in queries)
    return "<div>{}</div>".format("".join(map('<a class="chip" href="{}">{}</a>'.format, links, queries)))


def metadata(chunks=(), supports=(), queries=("node lts",)):
    return {
        "groundingChunks": list(chunks),
        "groundingSupports": list(supports),
        "webSearchQueries": list(queries),
        "searchEntryPoint": {"renderedContent": chips(queries)},
    }


def grounded(text="Node 24 is the current LTS.", url="https://nodejs.org/en", title="nodejs.org", **top):
    grounding = metadata([chunk(url, title)], [support(text, text, 0)])
    return Reply([event(text[:5]), event(text[5:]), event("", "STOP", grounding, **top)])


def ungrounded(text="From memory.", queries=()):
    return Reply([event(text, "STOP", metadata(queries=queries) if queries else {})])


def tool_use(tool, arguments, response):
    """The events of one tool call, as `includeServerSideToolInvocations` streams them."""
    common = {"toolType": tool, "id": json.dumps(arguments)}
    call = event(parts=[{"toolCall": common | {"args": arguments}}, {"text": ""}])
    return call + event(parts=[{"toolResponse": common | {"response": response}}])


def searching(*queries):
    """Its suggestions have other links than those in the metadata."""
    return tool_use("GOOGLE_SEARCH_WEB", {"queries": list(queries)}, {"search_suggestions": chips(queries, REDIRECT)})


def reading(url, status="SUCCESS", key="url_metadata"):
    """A page's status, which may be reported nowhere else. A page that was read may get no chunk."""
    entry = {"retrieved_url": url, "url_retrieval_status": f"URL_RETRIEVAL_STATUS_{status}"}
    return tool_use("URL_CONTEXT", {"urls": [url]}, {key: [entry]})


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


def rejecting(field, otherwise, message="Request contains an invalid argument.", status=400):
    """An endpoint that refuses any request with this top-level field, by default without saying why."""

    def reply(request):
        if field in request.json:
            return failure(status, message, "INVALID_ARGUMENT")
        return otherwise(request) if callable(otherwise) else otherwise

    return reply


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
