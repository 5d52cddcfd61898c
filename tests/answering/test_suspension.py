"""A process that is suspended while its reply arrives."""

import json
import time
from dataclasses import replace

import pytest

from tests.conftest import KEY, ask_json, cli
from tests.fakes.gemini import extracted, grounded, routed
from tests.fakes.quarry import completed
from tests.fakes.research import Research
from tests.fakes.server import Reply, Script, Server, json_reply


@pytest.fixture
def suspend(monkeypatch):
    """Return a function that suspends the process for some seconds, which to the process is a jump of the clock."""
    real_monotonic = time.monotonic
    jumps = []

    def jumping_monotonic():
        return real_monotonic() + sum(jumps)

    monkeypatch.setattr(time, "monotonic", jumping_monotonic)
    return jumps.append


class SuspendingSteps(list):
    """The steps of a reply, which call `suspend` just before the step at the index `before`."""

    def __init__(self, steps, before, suspend):
        super().__init__(steps)
        self.before = before
        self.suspend = suspend

    def __iter__(self):
        for index, step in enumerate(super().__iter__()):
            if index == self.before:
                yield 0.05  # The client is waiting by the end of this pause.
                self.suspend()
                yield 0.6  # Its timers run during this one, before it has read anything.
            yield step


@pytest.mark.parametrize(("seconds", "before_event"), [(40, 0), (40, 1), (3600, 2)], ids=["hedge", "stall", "deadline"])
def test_a_reply_that_arrived_meanwhile_is_read(gemini, suspend, seconds, before_event):
    gemini.will(Reply(SuspendingSteps(grounded("First.").steps, before_event, lambda: suspend(seconds))), grounded())
    assert ask_json("-m", "flash", "q")["text"] == "First."
    assert len(gemini.searches) == 1


def test_fields_that_arrived_meanwhile_are_read(gemini, suspend):
    gemini.will(grounded(), Reply(SuspendingSteps(extracted({"lts": 24}).steps, 0, lambda: suspend(3600))))
    assert ask_json("-m", "flash", "--schema", "lts int", "q")["data"] == {"lts": 24}
    assert len(gemini.searches) == 2


def after_an_hour(reply, suspend):
    return replace(reply, steps=SuspendingSteps(reply.steps, 0, lambda: suspend(3600)))


def test_a_routers_choice_that_arrived_meanwhile_is_read(gemini, suspend):
    gemini.router = Script(after_an_hour(routed("flash-lite"), suspend))
    assert json.loads(cli("route", "--json", "Welche Lizenz hat Qt?").stdout)["model"] == "flash-lite"


def test_search_results_that_arrived_meanwhile_are_read(env, suspend):
    with Server() as quarry:
        env(QUARRY_API_KEY="quarry-key", QUARRY_BASE_URL=quarry.url)
        quarry.will(after_an_hour(completed(), suspend))
        assert "Title 1" in cli("search", "q").stdout


def test_the_id_of_a_research_run_that_arrived_meanwhile_is_read(env, suspend):
    with Research() as agent:
        env(GOOGLE_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL=agent.url)
        agent.create = Script(after_an_hour(json_reply({"id": "v1_late"}), suspend))
        assert json.loads(cli("research", "--yes", "--json", "q").stdout)["run_id"] == "v1_late"
