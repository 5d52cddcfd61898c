"""The Interactions API's wire format, as the fake speaks it."""

from tests.fakes.gemini import REDIRECT, SHARED_DATA, Gemini
from tests.fakes.server import Script, json_reply

AGENT = "deep-research-preview-04-2026"
RUN_ID = "v1_run-1"
RECORDINGS = SHARED_DATA / "gemini-research"
REPORT = (
    "# Postgres\n\nNeon scales to zero [cite: 1]. RDS does not [cite: 1, 2].\n\n"
    f"**Sources:**\n1. [neon.com]({REDIRECT}a)\n2. [amazon.com]({REDIRECT}b)\n"
)
USAGE = {
    "total_input_tokens": 400_000,
    "total_tool_use_tokens": 100_000,
    "total_output_tokens": 20_000,
    "total_thought_tokens": 30_000,
    "grounding_tool_count": [{"type": "google_search", "count": 17}],
}


class Research(Gemini):
    """A fake Gemini that also has research runs. Each new run gets the next id, and all runs share the scripts."""

    def __init__(self):
        super().__init__()
        self.create = Script(self._reply_with_next_id)
        self.polls = Script(ended())
        self.cancel = Script(json_reply({}))

    def reply_to(self, request):
        if "/interactions" not in request.path:
            return super().reply_to(request)
        if request.method == "GET":
            return self.polls(request)
        if request.path.endswith("/cancel"):
            return self.cancel(request)
        return self.create(request)

    def _reply_with_next_id(self, request):
        return json_reply({"id": f"v1_run-{len(self.creations)}"})

    @property
    def creations(self):
        return [request for request in self.requests if request.path.endswith("/interactions")]

    @property
    def poll_requests(self):
        return [request for request in self.requests if request.method == "GET"]


def running():
    return json_reply({"status": "in_progress", "agent": AGENT})


def output(text, **content_fields):
    """Return a step of a run in which the agent writes this text."""
    return {"type": "model_output", "content": [{"type": "text", "text": text, **content_fields}]}


def ended(text=REPORT, status="completed", usage=USAGE, **body_fields):
    """Return the reply to a poll of a run that has ended."""
    body = {"status": status, "agent": AGENT, "steps": [output(text)] if text else []}
    if usage:
        body["usage"] = usage
    return json_reply(body | body_fields)


def refused(status, code="api_error", message="It failed."):
    return json_reply({"error": {"code": code, "message": message}}, status)
