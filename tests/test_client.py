"""The Python interface."""

import asyncio
import json
import re
import subprocess
import sys
from datetime import timedelta

import pytest

import ask_google
from tests.conftest import cli
from tests.fakes.gemini import event
from tests.fakes.quarry import completed
from tests.fakes.server import HANG, Reply, Server
from tests.generated import ROOT

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", timeout=120)


@pytest.mark.parametrize("script", EXAMPLES, ids=["blocking", "client"])
def test_the_manuals_examples_run(gemini, script):
    result = python(script)
    assert result.stderr == ""
    assert "Node 24 is the current LTS." in result.stdout


def test_every_public_name_loads_without_a_heavy_library():
    loaded = python("import sys; from ask_google import *; print(*sys.modules)").stdout.split()
    assert "ask_google.client" in loaded
    assert not {"google.genai", "mcp", "typer", "rich", "httpx2"} & set(loaded)


def test_the_library_is_silent_keeps_no_history_and_leaves_the_process_alone(gemini):
    gemini.will(Reply([event("Hm.", "STOP", usageMetadata={"promptTokensDetails": [{"modality": "BRAND_NEW"}]})]))
    result = python(
        """
import gc, logging, signal, ask_google
def state():
    handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM)))
    return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), *gc.callbacks, *logging.root.handlers, handlers
before, during = state(), []
assert ask_google.ask("q", model="flash", on_progress=lambda _: during.append(state())).text == "Hm."
assert during and all(each == before for each in [*during, state()])
"""
    )
    assert result.stdout + result.stderr == ""
    assert cli("history", "--json").stdout == "[]\n"


def test_the_blocking_call_works_inside_a_running_loop(gemini):
    async def in_a_notebook():
        return ask_google.ask("q", model="flash", since=timedelta(days=7))

    assert asyncio.run(in_a_notebook()).cited_text == "Node 24 is the current LTS.[1]"


def test_keywords_override_the_settings(gemini):
    async def ask_twice():
        async with ask_google.Client(api_key="another-key", daily_search_limit=1) as client:
            await client.ask("q", model="flash")
            await client.ask("q", model="flash")

    with pytest.raises(ask_google.QuotaError, match="daily limit of 1"):
        asyncio.run(ask_twice())
    assert [request.headers["x-goog-api-key"] for request in gemini.requests] == ["another-key"]


def test_a_timeout_for_one_question(gemini):
    gemini.will(Reply([HANG]))
    with pytest.raises(ask_google.DeadlineError, match=r"within 0\.2 s"):
        ask_google.ask("q", model="flash", timeout=0.2)


def test_a_mistyped_keyword_sends_nothing(gemini):
    with pytest.raises(TypeError, match="contxt"):
        ask_google.ask("q", contxt="a log")
    assert gemini.requests == []


def test_search():
    async def search(url):
        async with ask_google.Client(quarry_api_key="quarry-key", quarry_base_url=url) as client:
            return await client.search("rust", country="de")

    with Server() as quarry:
        quarry.will(completed())
        assert asyncio.run(search(quarry.url)).sections[0].items[0].title == "Title 1"
    assert quarry.requests[0].query["country"] == "de"


def test_a_fault_in_the_callers_callback_is_its_own_and_is_not_retried(gemini):
    with pytest.raises(AttributeError, match="message"):
        ask_google.ask("q", model="flash", on_progress=lambda event: event.message)
    assert len(gemini.requests) == 1


def test_a_plain_reply_that_is_json_stays_valid_and_inert(gemini):
    title = {"title": "List<b> ![x](https://a.example)"}
    gemini.will(Reply([event(json.dumps(title), "STOP")]))
    text = ask_google.ask("Reply in JSON", without_search="chat").text
    assert json.loads(text) == title
    assert not re.search(r"<|!\[", text)
