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
    """Each creation gets the next id. `polls` and `cancel` serve every run."""

    def __init__(self):
        super().__init__()
        self.create = Script(lambda request: json_reply({"id": f"v1_run-{len(self.creations)}"}))
        self.polls = Script(ended())
        self.cancel = Script(json_reply({}))

    def reply_to(self, request):
        if "/interactions" not in request.path:
            return super().reply_to(request)
        if request.method == "GET":
            return self.polls(request)
        return (self.cancel if request.path.endswith("/cancel") else self.create)(request)

    @property
    def creations(self):
        return [request for request in self.requests if request.path.endswith("/interactions")]

    @property
    def poll_requests(self):
        return [request for request in self.requests if request.method == "GET"]


def running():
    return json_reply({"status": "in_progress", "agent": AGENT})


def output(text, **more):
    return {"type": "model_output", "content": [{"type": "text", "text": text, **more}]}


def ended(text=REPORT, status="completed", usage=USAGE, **top):
    body = {"status": status, "agent": AGENT, "steps": [output(text)] if text else []}
    return json_reply(body | ({"usage": usage} if usage else {}) | top)


def refused(status, code="api_error", message="It failed."):
    return json_reply({"error": {"code": code, "message": message}}, status)
