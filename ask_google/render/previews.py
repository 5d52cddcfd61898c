"""`ask --dry-run`: what would leave the machine."""

from typing import Any

from ask_google.answering.planning import target
from ask_google.answering.routing import route_without_model
from ask_google.cli.console import show, show_json
from ask_google.config.settings import Settings
from ask_google.engines.gemini import prompts
from ask_google.engines.selection import make_engine
from ask_google.models import Question


def show_request(question: Question, settings: Settings, *, as_json: bool) -> None:
    make_engine(settings).check(question)
    fields = {"engine": "browser"} if settings.engine == "browser" else _gemini_fields(question, settings)
    messages = [{"role": role, "text": text} for role, text in prompts.messages(question)]
    if as_json:
        show_json(settings.scrubber.json(fields | {"messages": messages}))
        return
    head = "\n".join(f"{name}: {value}" for name, value in fields.items())
    show(settings.scrubber.text("\n\n".join([head, *(f"[{each['role']}]\n{each['text']}" for each in messages)])))


def _gemini_fields(question: Question, settings: Settings) -> dict[str, Any]:
    route = route_without_model(question, settings)
    model = route.model if route and question.model == "auto" else question.model
    is_undecided = model == "auto"
    chosen = target(question, model, settings)
    fields = {
        "model": "auto" if is_undecided else chosen.model_id,
        "router_message": prompts.router_message(question) if is_undecided else None,
        "tools": "google_search, url_context" if prompts.reads_urls(question) else "google_search",
        "since": question.since and prompts.time_window(question.since)[0].isoformat(),
        "thinking": chosen.thinking,
        "system_instruction": prompts.system_instruction(question),
    }
    return {name: value for name, value in fields.items() if value}
