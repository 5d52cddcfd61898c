"""A process that is suspended while its reply arrives."""

import time

import pytest

from tests.conftest import ask_json
from tests.fakes.gemini import extracted, grounded
from tests.fakes.server import Reply


@pytest.fixture
def suspend(monkeypatch):
    """To a process, a suspension is a jump of the clock."""
    monotonic, jumps = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + sum(jumps))
    return jumps.append


class SuspendingSteps(list):
    def __init__(self, steps, before, suspend):
        super().__init__(steps)
        self.before, self.suspend = before, suspend

    def __iter__(self):
        for index, step in enumerate(super().__iter__()):
            if index == self.before:
                yield 0.05  # so that the client is waiting
                self.suspend()
                yield 0.6  # and its timers run before it has read anything
            yield step


@pytest.mark.parametrize(("seconds", "before_event"), [(40, 0), (40, 1), (3600, 2)], ids=["hedge", "stall", "deadline"])
def test_a_reply_that_arrived_meanwhile_is_read(gemini, suspend, seconds, before_event):
    gemini.will(Reply(SuspendingSteps(grounded("First.").steps, before_event, lambda: suspend(seconds))), grounded())
    assert (ask_json("-m", "flash", "q")["text"], len(gemini.searches)) == ("First.", 1)


def test_so_are_the_fields(gemini, suspend):
    gemini.will(grounded(), Reply(SuspendingSteps(extracted({"lts": 24}).steps, 0, lambda: suspend(3600))))
    assert (ask_json("-m", "flash", "--schema", "lts int", "q")["data"], len(gemini.searches)) == ({"lts": 24}, 2)
