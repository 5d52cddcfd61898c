"""`bench --live`: how the real Gemini answers, for someone with a key. It costs money, so it asks first."""

import asyncio
import statistics
import sys
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ask_google import AskGoogleError
from ask_google.config.loader import load_config
from ask_google.config.value_types import TIERS
from ask_google.models import CitedAnswer
from ask_google.pipeline import Pipeline
from tests.bench.live_questions import QUESTIONS

# Where an answer's sources came from, or why it has none.
OUTCOMES = ("Google's metadata", "Written links", "Asked again", "Searched, no sources", "No search reported", "Failed")
_OUTCOME_OF_STATUS = {
    "grounded": "Google's metadata",
    "sources_only": "Google's metadata",
    "model_cited": "Written links",
    "no_sources": "Searched, no sources",
    "not_searched": "No search reported",
}
_QUESTIONS_AT_ONCE = 4
_current_trial = ContextVar("current_trial")


class Variant(NamedTuple):
    """A tier and a thinking level, which every question is asked with."""

    tier: str
    thinking: str | None

    def __str__(self):
        return f"{self.tier}, {self.thinking or 'default'} thinking"

    @property
    def options(self):
        return {"model": self.tier, "thinking": self.thinking}


@dataclass
class Trial:
    """One question, asked with one variant."""

    question: object
    truth: str | None  # It is None if the question is not graded.
    answer: CitedAnswer | None = None
    was_asked_again: bool = False
    # For each request, this has the time at which it began, and then the time of each event.
    event_times: list[list[float]] = field(default_factory=list)

    @property
    def is_correct(self):
        return self.answer is not None and self.question.is_correct(self.answer.text, self.truth)

    @property
    def outcome(self):
        if not self.answer:
            return "Failed"
        if self.answer.sources and self.was_asked_again:
            return "Asked again"
        return _OUTCOME_OF_STATUS[self.answer.grounding_status]


def record_event_times(pipeline):
    """Listen at the engine, because progress events leave out thoughts and empty events."""
    engine = pipeline._engine
    untimed_answer = engine.answer

    async def timed_answer(request, draft, on_event, listener):
        trial = _current_trial.get()
        times = [time.monotonic()]
        trial.event_times.append(times)
        if request.insist_on_search:
            trial.was_asked_again = True

        def on_timed_event(text):
            times.append(time.monotonic())
            on_event(text)

        await untimed_answer(request, draft, on_timed_event, listener)

    engine.answer = timed_answer


async def ask_all(variant, truths):
    """Return a trial for each question, and the usage of them all."""
    slots = asyncio.Semaphore(_QUESTIONS_AT_ONCE)
    trials = [Trial(question, truths[question]) for question in QUESTIONS]

    async def ask(trial):
        _current_trial.set(trial)
        async with slots:
            try:
                trial.answer = await pipeline.ask(trial.question.text, variant.options)
            except AskGoogleError as error:
                print(pipeline.settings.scrubber.line(f"{variant}: {error.message}"), file=sys.stderr)

    # A hedged request would hide the silences.
    async with Pipeline(load_config().require(hedge_ms=0)) as pipeline:
        record_event_times(pipeline)
        await asyncio.gather(*map(ask, trials))
        return trials, pipeline.spent


def median_and_most(seconds):
    if not seconds:
        return "none"
    return f"{statistics.median(seconds):.1f} s, {max(seconds):.1f} s"


def quality_cells(trials):
    """Return how many trials were correct and sourced, with their wait and their cost. A failure counts as wrong."""
    graded = [trial for trial in trials if trial.truth]
    correct = [trial for trial in graded if trial.is_correct]
    answers = [trial.answer for trial in trials if trial.answer]
    sourced = [answer for answer in answers if answer.sources]
    costs = [answer.usage.cost_usd for answer in answers]
    return (
        f"{len(correct)} of {len(graded)}" if graded else "not graded",
        f"{len(sourced)} of {len(trials)}",
        median_and_most([answer.diagnostics.duration_ms / 1000 for answer in answers]),
        f"${statistics.mean(costs):.3f}" if costs and None not in costs else "unknown",
    )


def quality_table(results):
    yield "Model", "Kind of question", "Correct", "Sourced", "Wait (median, most)", "Mean cost at list price"
    kinds = dict.fromkeys(question.kind for question in QUESTIONS)
    for variant, (trials, _) in results.items():
        for kind in kinds:
            yield variant, kind, *quality_cells([trial for trial in trials if trial.question.kind == kind])
        yield variant, "all", *quality_cells(trials)


def behaviour_column(trials, spent):
    outcomes = [trial.outcome for trial in trials]
    column = {outcome: f"{outcomes.count(outcome)} of {len(trials)}" for outcome in OUTCOMES}
    first_events = []
    longest_silences = []
    for trial in trials:
        for times in trial.event_times:
            gaps = [later - earlier for earlier, later in pairwise(times)]
            if gaps:
                first_events.append(gaps[0])
                longest_silences.append(max(gaps))
    column["Searches"] = spent.searches
    column["Cost at list price"] = "unknown" if spent.cost_usd is None else f"${spent.cost_usd:.2f}"
    column["First event (median, most)"] = median_and_most(first_events)
    column["Longest silence (median, most)"] = median_and_most(longest_silences)
    return column


def behaviour_table(results):
    columns = [behaviour_column(trials, spent) for trials, spent in results.values()]
    yield "Measure", *results
    for measure in columns[0]:
        yield measure, *(column[measure] for column in columns)


def confirm_cost(variants, *, is_agreed):
    pipeline = Pipeline(load_config().require())
    costs = []
    for variant in variants:
        for question in QUESTIONS:
            costs.append(pipeline.likely_cost(pipeline.intake.question(question.text, variant.options)))
    if None in costs:
        cost = "an unknown amount"
    else:
        cost = f"about ${sum(costs):.2f} at list price, or more with much thinking or searching"
    print(f"This asks Gemini {len(costs)} questions with your key, for {cost}.", file=sys.stderr)
    if is_agreed:
        return
    print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        sys.exit("Nothing was sent.")


def report(thinking_levels, *, is_agreed):
    """Ask every question on each tier at each thinking level, and return the tables by their titles."""
    variants = [Variant(tier, level) for tier in TIERS for level in dict.fromkeys(thinking_levels or [None])]
    confirm_cost(variants, is_agreed=is_agreed)
    truths = {question: question.look_up_truth() for question in QUESTIONS}
    results = {variant: asyncio.run(ask_all(variant, truths)) for variant in variants}
    return {"Answers": quality_table(results), "Sources and silences": behaviour_table(results)}
