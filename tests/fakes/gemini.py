"""A fake Gemini server, and functions that build its replies in Gemini's wire format."""

import json
from pathlib import Path
from urllib.parse import quote_plus

from tests.fakes.server import Reply, Script, Server, json_reply

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/"
RECORDINGS = SHARED_DATA / "gemini"


def _only_opens_connection(request):
    return request.method == "HEAD" and request.path == "/"


class Gemini(Server):
    """Answers streamed requests from `script`, and the router model's unstreamed ones from `router`."""

    def __init__(self, tls=None):
        super().__init__(tls)
        self.script = Script(grounded())
        self.router = Script(routed("flash"))
        self.early_connections = []  # These are not in `requests`, since they race with the real request.

    def record(self, request):
        if _only_opens_connection(request):
            self.early_connections.append(request)
        else:
            super().record(request)

    def reply_to(self, request):
        if _only_opens_connection(request):
            return Reply([], 404)
        if request.path.endswith(":generateContent"):
            return self.router(request)
        return self.script(request)

    @property
    def searches(self):
        """The requests for an answer, whether or not they offer the search tool."""
        return [request for request in self.requests if request.path.endswith(":streamGenerateContent")]

    @property
    def routings(self):
        """The requests to the router model."""
        return [request for request in self.requests if request.path.endswith(":generateContent")]

    @property
    def models(self):
        """The id of the model that each request for an answer went to."""
        methods = [request.path.split("/")[-1] for request in self.searches]
        return [method.removesuffix(":streamGenerateContent") for method in methods]


def event(text=None, finish=None, grounding=None, *, parts=None, candidate=None, **top_level_fields):
    """Return one event of a stream. An event with a `finish` reason also reports token counts."""
    candidate = dict(candidate or {})
    if text is not None or parts:
        candidate["content"] = {"role": "model", "parts": parts or [{"text": text}]}
    if finish:
        candidate["finishReason"] = finish
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 50, "thoughtsTokenCount": 10}
        top_level_fields.setdefault("usageMetadata", usage)
    if grounding is not None:
        candidate["groundingMetadata"] = grounding
    return _as_event({"candidates": [candidate], **top_level_fields})


def _as_event(body):
    return f"data: {json.dumps(body)}\r\n\r\n".encode()


def chunk(url, title=None):
    """Return a grounding chunk, which is Gemini's term for a source."""
    web = {"uri": url}
    if title:
        web["title"] = title
    return {"web": web}


def support(text, claim, *indices):
    """Return a grounding support, which says that the chunks at `indices` back the first `claim` in `text`."""
    text_before = text[: text.index(claim)]
    start = len(text_before.encode())
    segment = {"endIndex": start + len(claim.encode()), "text": claim}
    # Gemini leaves out a start of zero.
    if start:
        segment["startIndex"] = start
    return {"segment": segment, "groundingChunkIndices": list(indices)}


def chips(queries, link="https://www.google.com/search?q="):
    """Return the HTML of the Search Suggestions for these queries."""
    anchors = ""
    for query in queries:
        url = link + quote_plus(query, errors="replace")
        anchors += f'<a class="chip" href="{url}">{query}</a>'
    return f"<div>{anchors}</div>"


def metadata(chunks=(), supports=(), queries=("node lts",)):
    """Return the grounding metadata of an answer that searched."""
    return {
        "groundingChunks": list(chunks),
        "groundingSupports": list(supports),
        "webSearchQueries": list(queries),
        "searchEntryPoint": {"renderedContent": chips(queries)},
    }


def grounded(text="Node 24 is the current LTS.", url="https://nodejs.org/en", title="nodejs.org", **top_level_fields):
    """Return a reply in three events, whose whole text is backed by one source."""
    grounding = metadata([chunk(url, title)], [support(text, text, 0)])
    return Reply([event(text[:5]), event(text[5:]), event("", "STOP", grounding, **top_level_fields)])


def ungrounded(text="From memory.", queries=()):
    """Return a reply without sources. It has searched only if it is given queries."""
    grounding = metadata(queries=queries) if queries else {}
    return Reply([event(text, "STOP", grounding)])


def tool_use(tool, arguments, response):
    """Return the events of one tool call and its response, which Gemini streams if it is asked to."""
    common = {"toolType": tool, "id": json.dumps(arguments)}
    call = event(parts=[{"toolCall": common | {"args": arguments}}, {"text": ""}])
    return call + event(parts=[{"toolResponse": common | {"response": response}}])


def searching(*queries):
    """Return the events of a search. Its suggestions have other links than those in the metadata, as Gemini's do."""
    return tool_use("GOOGLE_SEARCH_WEB", {"queries": list(queries)}, {"search_suggestions": chips(queries, REDIRECT)})


def reading(url, status="SUCCESS", key="url_metadata"):
    """Return the events of an attempt to read a page, which may be the only report of that page."""
    entry = {"retrieved_url": url, "url_retrieval_status": f"URL_RETRIEVAL_STATUS_{status}"}
    return tool_use("URL_CONTEXT", {"urls": [url]}, {key: [entry]})


def without_metadata(text="From a search.", queries=("node lts",)):
    """Return a reply that searched, and is billed for it, but sends no grounding metadata."""
    return Reply([searching(*queries), event(text), event("", "STOP")])


def extracted(data, **quotes):
    """Return the reply to a typed answer's second request. Each keyword gives the quote for a top-level field."""
    evidence = [{"path": f"/{name}", "quote": quote} for name, quote in quotes.items()]
    return ungrounded(json.dumps({"data": data, "evidence": evidence}))


def routed(choice):
    """Return the router model's choice of a tier. Any text that is not a tier is sent as it is."""
    text = json.dumps({"model": choice}) if choice in ("flash", "flash-lite") else choice
    return json_reply(json.loads(event(text, "STOP").removeprefix(b"data: ")))


def failure(status, message="It failed.", name="UNKNOWN", details=()):
    """Return an error reply in Google's format."""
    error = {"code": status, "message": message, "status": name}
    if details:
        error["details"] = list(details)
    return Reply([json.dumps({"error": error}, indent=2).encode()], status)


def rejecting(field, otherwise, message="Request contains an invalid argument.", status=400):
    """Return a reply function that rejects any request with this top-level field, by default without saying why."""

    def reply(request):
        if field in request.json:
            return failure(status, message, "INVALID_ARGUMENT")
        return otherwise(request) if callable(otherwise) else otherwise

    return reply


def over_quota(quota_id, delay=None, limit=10):
    """Return the 429 for a named quota. A `delay` is written as Google writes it, such as "48s"."""
    details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota_id}]}]
    if delay:
        details.append(_retry_info(delay))
    return failure(429, f"Check your quota and billing. limit: {limit}, model: x", "RESOURCE_EXHAUSTED", details)


def over_spend_rate(delay=None):
    """Return the 429 for the limit on the whole account's spending, which comes with or without details."""
    details = [_retry_info(delay)] if delay else []
    return failure(429, "You have exceeded your spend-based rate limit.", "RESOURCE_EXHAUSTED", details)


def _retry_info(delay):
    return {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}


def recording(name):
    """Return a recorded response of Gemini's, as its streaming endpoint would send it."""
    data = (RECORDINGS / name).read_bytes()
    if name.endswith(".sse"):
        return Reply([data])
    body = json.loads(data)
    if "error" in body:
        return Reply([data], body["error"]["code"])
    return Reply([_as_event(body)])
