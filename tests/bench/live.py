"""`bench --live`: how the real Gemini answers, for someone with a key. It costs money, so it asks first."""

import asyncio
import statistics
import sys
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise

from ask_google import Answer, AskGoogleError
from ask_google.config.loader import load_config
from ask_google.config.value_types import TIERS
from ask_google.pipeline import Pipeline

QUESTIONS = (
    "What is the latest stable version of Go?",
    "Which Node.js release is the active LTS?",
    "When does Python 3.12 reach its end of life?",
    "What does a GitHub Actions Linux minute cost for a private repository?",
    "What is the default max_connections in PostgreSQL?",
    "Who maintains the curl project?",
    "What is the weather in Lisbon today?",
    "How do I enable HTTP/3 in the current nginx?",
    "How do I publish to PyPI from CI without a token?",
    "How do I undo a pushed merge commit in git?",
    "Why does Docker say exec format error on an Apple laptop?",
    "What changed in the latest TypeScript release?",
    "Compare uv and Poetry for a library today.",
    "Valkey or Redis for a new cache?",
    "Compare the free tiers of Cloudflare Workers and Deno Deploy.",
    "What are the trade-offs between SQLite and DuckDB for analytics?",
    "Welche Version von Debian ist derzeit stabil?",
    "Wie hoch ist der gesetzliche Mindestlohn in Deutschland?",
    "Rust の最新の安定版は何ですか?",
    "今日の東京の天気を教えてください。",
)
STEPS = ("Google's metadata", "Written links", "Asked again", "Searched, no sources", "No search reported", "Failed")
_AT_ONCE = 4
_trial = ContextVar("trial")


@dataclass
class Trial:
    answer: Answer | None = None
    was_asked_again: bool = False
    event_times: list[list[float]] = field(default_factory=list)  # for each request: when it began, then each event

    @property
    def step(self):
        if not self.answer:
            return "Failed"
        if self.answer.sources and self.was_asked_again:
            return "Asked again"
        steps = {"model_cited": STEPS[1], "no_sources": STEPS[3], "not_searched": STEPS[4]}
        return steps.get(self.answer.grounding_status, STEPS[0])


def time_events(pipeline):
    """Progress leaves out thoughts and empty events, so this listens at the engine."""
    engine = pipeline._engine
    answer = engine.answer

    async def timed(request, draft, on_event, listener):
        trial, times = _trial.get(), [time.monotonic()]
        trial.event_times.append(times)
        trial.was_asked_again |= request.insist_on_search
        await answer(request, draft, lambda text: times.append(time.monotonic()) or on_event(text), listener)

    engine.answer = timed


async def measure(tier, thinking):
    slots = asyncio.Semaphore(_AT_ONCE)

    async def try_question(question):
        _trial.set(trial := Trial())
        async with slots:
            try:
                trial.answer = await pipeline.ask(question, {"model": tier, "thinking": thinking})
            except AskGoogleError as error:
                print(pipeline.settings.scrubber.line(f"{tier}: {error.message}"), file=sys.stderr)
        return trial

    async with Pipeline(load_config().require(hedge_ms=0)) as pipeline:  # a hedge would hide the silences
        time_events(pipeline)
        return await asyncio.gather(*map(try_question, QUESTIONS)), pipeline.spent


def seconds(values):
    return f"{statistics.median(values):.1f} s, {max(values):.1f} s" if values else "none"


def column(trials, spent):
    requests = [times for trial in trials for times in trial.event_times if len(times) > 1]
    return {
        **{step: f"{sum(trial.step == step for trial in trials) / len(trials):.0%}" for step in STEPS},
        "Searches": spent.searches,
        "Cost": "unknown" if spent.cost_usd is None else f"${spent.cost_usd:.2f}",
        "First event (median, most)": seconds([times[1] - times[0] for times in requests]),
        "Longest silence": seconds([max(later - earlier for earlier, later in pairwise(times)) for times in requests]),
        "Total": seconds([trial.answer.diagnostics.duration_ms / 1000 for trial in trials if trial.answer]),
    }


def report(levels, *, is_agreed):
    runs = [(tier, level) for tier in TIERS for level in levels or [None]]
    pipeline = Pipeline(load_config().require())
    questions = [pipeline.intake.question(text, {"model": tier}) for tier, _ in runs for text in QUESTIONS]
    costs = list(map(pipeline.likely_cost, questions))
    cost = "an unknown amount" if None in costs else f"about ${sum(costs):.2f}, or more with much thinking or searching"
    print(f"This asks Gemini {len(costs)} questions with your key, for {cost}.", file=sys.stderr)
    if not is_agreed:
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            sys.exit("Nothing was sent.")
    columns = [column(*asyncio.run(measure(*run))) for run in runs]
    header = ("Measure", *(f"{tier}, {level or 'default'} thinking" for tier, level in runs))
    return [header, *((name, *(each[name] for each in columns)) for name in columns[0])]
