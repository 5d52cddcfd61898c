"""The Python interface."""

import asyncio
import json
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import pydantic
import pytest

import ask_google
from ask_google.errors import OptionError
from ask_google.models import MAX_CONTEXT_BYTES
from tests.conftest import KEY, cli, eventually, posix_only, sent_text
from tests.fakes.gemini import Gemini, event, failure, grounded
from tests.fakes.quarry import completed
from tests.fakes.server import HANG, Reply, Server
from tests.generated import ROOT

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)


def python(script):
    return subprocess.run([sys.executable, "-Xutf8", "-c", script], capture_output=True, encoding="utf-8", timeout=120)


def extraction(data):
    return Reply([event(json.dumps({"data": data, "evidence": []}), "STOP")])


@pytest.mark.parametrize("script", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_run(gemini, script):
    def reply(request):
        if "responseJsonSchema" in request.json["generationConfig"]:
            return extraction({"version": 24, "codename": None})
        return grounded()

    gemini.will(reply)
    result = python(script)
    assert result.stderr == ""
    assert "Node 24 is the current LTS." in result.stdout


def test_every_public_name_loads_without_a_heavy_library():
    loaded = python("import sys; from ask_google import *; print(*sys.modules)").stdout.split()
    assert "ask_google.client.client" in loaded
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
assert during
assert all(snapshot == before for snapshot in during)
assert state() == before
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
    def assume_every_event_is_a_status(event):
        return event.message

    with pytest.raises(AttributeError, match="message"):
        ask_google.ask("q", model="flash", on_progress=assume_every_event_is_a_status)
    assert len(gemini.requests) == 1


def test_a_plain_reply_that_is_json_stays_valid_and_inert(gemini):
    title = {"title": "List<b> ![x](https://a.example)"}
    gemini.will(Reply([event(json.dumps(title), "STOP")]))
    text = ask_google.ask("Reply in JSON", without_search="chat").text
    assert json.loads(text) == title
    assert not re.search(r"<|!\[", text)


def test_one_client_serves_many_loops_and_blocking_calls_on_one_connection(gemini):
    client = ask_google.Client(model="flash")
    answers = [asyncio.run(client.ask("q")), asyncio.run(client.ask("q")), client.ask_sync("q")]
    assert [answer.diagnostics.attempts for answer in answers] == [1, 1, 1]
    assert len(gemini.requests) == 3
    assert connection_count(gemini) == 1
    assert json.loads(cli("usage", "--json").stdout)["total"]["questions"] == 3


def test_a_client_can_be_closed_twice_and_used_again(gemini):
    client = ask_google.Client(model="flash")

    async def use():
        async with client:
            answer = await client.ask("q")
        await client.aclose()
        return answer

    with client:
        answers = [asyncio.run(use()), asyncio.run(use()), client.ask_sync("q")]
    assert [answer.text for answer in answers] == ["Node 24 is the current LTS."] * 3


def test_closing_leaves_another_threads_call_alone(gemini):
    closed = threading.Event()
    gemini.will(grounded("Kept.").after(closed))
    client = ask_google.Client(model="flash", max_retries=0)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(client.ask_sync, "q")
        eventually(lambda: gemini.requests)
        client.close()
        closed.set()
    assert answer.result().text == "Kept."


def loop_threads():
    return {thread for thread in threading.enumerate() if thread.name == "ask-google"}


def test_a_dropped_client_leaves_no_thread(gemini):
    before = loop_threads()
    ask_google.Client(model="flash").ask_sync("q")
    eventually(lambda: not loop_threads() - before)


def connection_count(server):
    return len({request.connection for request in server.requests})


def test_a_loop_of_asks_shares_one_connection(gemini):
    for _ in range(3):
        ask_google.ask("q", model="flash")
    assert len(gemini.requests) == 3
    assert connection_count(gemini) == 1


def test_each_ask_has_the_settings_of_its_moment_and_replaced_clients_leave_no_thread(gemini, env, home):
    before = loop_threads()
    ask_google.ask("q", model="flash")
    env(GOOGLE_API_KEY="from-the-environment")
    ask_google.ask("q", model="flash")
    (home / ".env").write_text("ASK_GOOGLE_API_KEY=from-the-home-file", encoding="utf-8")
    ask_google.ask("q", model="flash")
    keys = [request.headers["x-goog-api-key"] for request in gemini.requests]
    assert keys == [KEY, "from-the-environment", "from-the-home-file"]
    eventually(lambda: len(loop_threads() - before) == 1)


def test_ask_follows_a_proxy_that_was_set_since_the_last_call(gemini, env):
    ask_google.ask("q", model="flash")
    with Gemini() as proxy:
        env(HTTP_PROXY=proxy.url)
        ask_google.ask("q", model="flash")
    assert len(proxy.requests) == 1


def test_after_a_failure_ask_starts_afresh(gemini):
    gemini.will(failure(403), grounded())
    with pytest.raises(ask_google.AskGoogleError):
        ask_google.ask("q", model="flash")
    assert ask_google.ask("q", model="flash").is_sourced
    assert connection_count(gemini) == 2


def test_the_client_of_ask_is_closed_only_when_the_program_ends(gemini):
    result = python(
        """
import ask_google
ask_google.Client.close = lambda client: print("closed")
ask_google.ask("q", model="flash")
print("asked")
"""
    )
    assert result.stdout == "asked\nclosed\n"


@pytest.mark.parametrize("method", [pytest.param("fork", marks=posix_only), "spawn"])
def test_a_used_client_works_in_a_process_pool_and_its_errors_come_back(gemini, tmp_path, method):
    script = tmp_path / "pool.py"
    script.write_text(
        f"""
import multiprocessing, ask_google
client = ask_google.Client(model="flash")
def inherited(question):
    return client.ask_sync(question)
if __name__ == "__main__":
    client.ask_sync("q")
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        print(pool.apply(inherited, ["q"]).text, pool.apply(client.ask_sync, ["q"]).text)
        try:
            pool.map(inherited, [""])
        except ask_google.InputError as error:
            print(error.message)
    print(client.ask_sync("q").diagnostics.attempts)
""",
        encoding="utf-8",
    )
    result = subprocess.run([sys.executable, script], capture_output=True, encoding="utf-8", timeout=120)
    assert result.stdout == "Node 24 is the current LTS. Node 24 is the current LTS.\nThe question is empty.\n1\n"


@posix_only
def test_a_child_that_outlives_a_parent_who_asked_has_its_questions_counted(gemini):
    result = python(
        """
import os, sys, time, ask_google
ask_google.ask("q", model="flash")
parent = os.getpid()
if os.fork() == 0:
    ask_google.ask("q", model="flash")
    open("child has asked", "w").close()
    while os.getppid() == parent:
        time.sleep(0.01)
    print(ask_google.ask("q", model="flash").warnings, flush=True)
    os._exit(0)  # This is how a worker of a process pool ends.
while not os.path.exists("child has asked"):
    time.sleep(0.01)
"""
    )
    assert result.stdout == "()\n"
    assert json.loads(cli("usage", "--json").stdout)["total"]["questions"] == 3


@posix_only
def test_a_fork_while_another_thread_loads_the_sdk_leaves_the_child_working(gemini):
    result = python(
        """
import os, sys, threading, time, ask_google
client = ask_google.Client(model="flash")
threading.Thread(target=client.ask_sync, args=["q"]).start()
while "google.genai" not in sys.modules:
    time.sleep(0.001)
if os.fork() == 0:
    print(client.ask_sync("q", timeout=60).text, flush=True)
    os._exit(0)
os.wait()
"""
    )
    assert result.stdout == "Node 24 is the current LTS.\n"


@pytest.mark.parametrize(
    "error",
    [
        ask_google.QuotaError("Full.", "Wait.", retry_after_s=3, code="DAILY_LIMIT"),
        OptionError("", ["since"], " is bad.", "Fix it."),
        ask_google.ExtractionError("no fields.", "the prose"),
    ],
)
def test_errors_pickle(error):
    copy = pickle.loads(pickle.dumps(error))
    assert type(copy) is type(error)
    assert str(copy) == str(error)
    assert vars(copy) == vars(error)


@pytest.mark.parametrize("is_blocking", [False, True])
def test_an_async_callback_is_awaited(gemini, is_blocking):
    words = []

    async def on_progress(event):
        await asyncio.sleep(0)
        words.append(getattr(event, "text", ""))

    client = ask_google.Client(model="flash")
    if is_blocking:
        answer = client.ask_sync("q", on_progress=on_progress)
    else:
        answer = asyncio.run(client.ask("q", on_progress=on_progress))
    assert "".join(words) == answer.text


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize("call", ["ask_google.ask({})", "asyncio.run(ask_google.Client().ask({}))"])
def test_a_callback_can_exit_the_program(gemini, kind, call):
    result = python(
        f"""
import asyncio, sys, ask_google
{kind} leave(event):
    sys.exit(3)
{call.format('"q", model="flash", on_progress=leave')}
"""
    )
    assert result.returncode == 3
    assert result.stderr == ""


def test_callbacks_run_in_the_callers_thread(gemini):
    threads = set()

    def note_thread(event):
        threads.add(threading.current_thread())

    client = ask_google.Client(model="flash")
    client.ask_sync("q", on_progress=note_thread)
    asyncio.run(client.ask("q", on_progress=note_thread))
    assert threads == {threading.current_thread()}


def test_a_cancelled_call_closes_its_request_and_is_counted_before_it_returns(gemini):
    gemini.will(Reply([event("Hm"), HANG]))

    async def cancel_at_the_first_words():
        def cancel_on_words(event):
            if isinstance(event, ask_google.Words):
                call.cancel()

        call = asyncio.create_task(client.ask("q", on_progress=cancel_on_words))
        await asyncio.wait([call])
        return call.cancelled()

    client = ask_google.Client(model="flash")
    assert asyncio.run(cancel_at_the_first_words())
    assert json.loads(cli("usage", "--json").stdout)["total"]["searches"] == 3  # It reported none, so 3 are assumed.
    assert gemini.requests[0].closed.wait(20)


def test_a_callback_that_waits_for_a_reader_who_has_left_does_not_hold_up_a_cancellation(gemini):
    gemini.will(Reply([event("a"), event("b"), event("c"), HANG]))

    async def read_one_event():
        events = asyncio.Queue(1)
        call = asyncio.create_task(ask_google.Client().ask("q", model="flash", on_progress=events.put))
        await asyncio.to_thread(eventually, lambda: gemini.requests)
        await asyncio.sleep(0.2)
        call.cancel()
        await asyncio.wait([call], timeout=20)
        return call.cancelled()

    assert asyncio.run(read_one_event())


def test_a_blocking_call_in_an_async_callback_fails_and_does_not_hang(gemini):
    async def on_progress(event):
        client.ask_sync("q")

    client = ask_google.Client(model="flash")
    with pytest.raises(RuntimeError, match="must await"):
        client.ask_sync("q", on_progress=on_progress)


def test_an_async_callback_of_ask_can_itself_ask(gemini):
    inner_answers = []

    async def on_progress(event):
        if not inner_answers:
            inner_answers.append(ask_google.ask("inner", model="flash"))

    assert ask_google.ask("outer", model="flash", on_progress=on_progress).is_sourced
    assert inner_answers[0].is_sourced


def test_a_client_works_after_the_main_thread_has_ended_and_closes_at_exit(gemini, env):
    env(GOOGLE_GEMINI_BASE_URL=gemini.url.replace("127.0.0.1", "localhost"))  # This needs a DNS look-up.
    result = python(
        """
import atexit, threading, ask_google
client = ask_google.Client(model="flash")
atexit.register(client.close)
def ask_late():
    threading.main_thread().join()
    print(client.ask_sync("q").text)
threading.Thread(target=ask_late).start()
"""
    )
    assert result.stdout == "Node 24 is the current LTS.\n"
    assert result.stderr == ""
    assert json.loads(cli("usage", "--json").stdout)["total"]["questions"] == 1


class Maker(pydantic.BaseModel):
    name: str
    country: str = "unknown"


class Release(pydantic.BaseModel):
    version: int
    released: date | None
    makers: list[Maker] = []


def test_a_pydantic_model_gives_an_instance_with_defaults_for_what_was_not_found(gemini):
    gemini.will(grounded(), extraction({"version": 24, "released": None, "makers": [{"name": "A", "country": None}]}))
    answer = ask_google.ask("q", model="flash", schema=Release)
    assert answer.data == Release(version=24, released=None, makers=[Maker(name="A")])
    assert answer.to_dict()["data"] == {
        "version": 24,
        "released": None,
        "makers": [{"name": "A", "country": "unknown"}],
    }
    assert pickle.loads(pickle.dumps(answer)) == answer


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ({"version": None, "released": "2025-05-06"}, "version"),
        ({"version": 24, "released": None, "makers": [{"name": None}]}, "makers.0.name"),
    ],
)
def test_a_required_field_that_was_not_found_is_named_and_the_prose_kept(gemini, data, name):
    gemini.will(grounded(), extraction(data))
    with pytest.raises(ask_google.ExtractionError, match=f"`{name}` was not found") as caught:
        ask_google.ask("q", model="flash", schema=Release)
    assert "Node 24 is the current LTS.[1]" in caught.value.answer.markdown


def test_a_list_of_models(gemini):
    gemini.will(grounded(), extraction([{"name": "A", "country": None}]))
    answer = ask_google.ask("q", model="flash", schema=list[Maker])
    assert answer.data == [Maker(name="A")]
    assert answer.to_dict()["data"] == [{"name": "A", "country": "unknown"}]


def test_a_class_that_is_no_model_sends_nothing(gemini):
    with pytest.raises(ask_google.InputError, match="schema cannot be Thread"):
        ask_google.ask("q", schema=threading.Thread)
    assert gemini.requests == []


@pytest.mark.parametrize("attachments", [["x.pdf"], "x.pdf"])
def test_an_answer_is_an_earlier_turn_and_a_name_is_an_attachment(attachments):
    Path("x.pdf").write_bytes(b"%PDF-1.7")
    earlier = [ask_google.Answer(question="Latest Node?", text="24.")]
    first, second, last = ask_google.Client().preview("q", earlier=earlier, attachments=attachments).messages
    assert first.role == "user"
    assert first.text == "Latest Node?"
    assert second.role == "model"
    assert second.text == "24."
    [attachment] = last.attachments
    assert attachment.name == "x.pdf"
    assert attachment.mime_type == "application/pdf"


def test_an_answer_shows_and_stores_itself_as_the_command_does(gemini):
    answer = ask_google.ask("q", model="flash")
    printed = json.loads(cli("ask", "-m", "flash", "--json", "q").stdout)
    assert answer.to_dict().keys() == printed.keys() - {"id"}
    for name in ("answer", "sources", "citations", "usage"):
        assert answer.to_dict()[name] == printed[name]
    assert answer.markdown.splitlines()[:-1] == cli("ask", "-m", "flash", "q").stdout.splitlines()[:-1]
    assert answer._repr_markdown_() == answer.markdown
    assert repr(answer) == "<Answer 'Node 24 is the current LTS.': grounded, sources=1>"


def test_the_public_names_complete_and_the_client_has_no_undocumented_one():
    assert set(ask_google.__all__) <= set(dir(ask_google))
    manual = "".join((ROOT / f"docs/{page}.md").read_text(encoding="utf-8") for page in ("python", "research"))
    public = [name for name in dir(ask_google.Client()) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"[.`]{name}\b", manual)] == []


@pytest.mark.parametrize("value", [True, "search", "extract"])
def test_without_search_takes_only_its_two_values(value):
    with pytest.raises(ask_google.InputError, match="without_search cannot be"):
        ask_google.Client().preview("q", without_search=value)


@pytest.mark.parametrize("model", ["flash", "gemini-helium"])
def test_route_agrees_with_ask_on_a_pinned_model(gemini, env, model):
    env(ASK_GOOGLE_MODEL=model)
    routed = json.loads(cli("route", "--json", "latest Node version").stdout)
    assert routed["model"] == model
    assert gemini.requests == []
    assert ask_google.ask("latest Node version").diagnostics.model == model


def test_a_context_that_grew_past_the_limit_when_masked_can_be_followed_up(gemini):
    line = "DB_PASSWORD=x9Kq2m\n"
    assert cli("ask", "-m", "flash", "why?", stdin=line * (MAX_CONTEXT_BYTES // len(line))).exit_code == 0
    assert len(sent_text(gemini.searches[0])) > MAX_CONTEXT_BYTES + 1000
    assert cli("ask", "-m", "flash", "-c", "and then?").exit_code == 0
