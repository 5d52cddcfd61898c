"""Each feature through each interface, at its usual size and at ten times that. Upstream answers at once."""

import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from datetime import date, timedelta

import httpx2

from tests.bench.rig import PROGRAM, SERVE, answered, median_ms
from tests.fakes import google, quarry
from tests.fakes.gemini import REDIRECT, chunk, event, extracted, grounded, metadata, support
from tests.fakes.server import Reply, Script, Server, html_reply

RUNS = 3
ASK = [PROGRAM, "ask", "-m", "flash", "--no-history"]
WORDS = ["the", "café", "build", "`cargo test`", "and", "**release**", "1.84", "[docs](https://a.example)", "東京"]


def log(size):
    line = "2027-01-02T10:00:{0:02} \x1b[31mERROR\x1b[0m worker-{1}: GET https://a.example/{1} failed, token={2:x}\n"
    numbers = random.Random(size)
    return "".join(line.format(n % 60, n, numbers.getrandbits(96)) for n in range(size // 90))[:size]


def long_answer(scale):
    """10 kB with 50 supports in 200 pieces, times the scale."""
    words = random.Random(scale)
    claims = [f"Claim {n} is {' '.join(words.choices(WORDS, k=22))}." for n in range(50 * scale)]
    blocks = ("{}\n\n", "* {}\n\n", "{}\n\n```py\nx = 1\n```\n\n", "| a | b |\n|-|-|\n| 1 | {} |\n\n")
    text = "".join(blocks[n % 4].format(claim) for n, claim in enumerate(claims))
    chunks = [chunk(f"https://site.example/{n}", "site.example") for n in range(5 * scale)]
    grounding = metadata(chunks, [support(text, claim, n % len(chunks)) for n, claim in enumerate(claims)])
    step = len(text) // (200 * scale)
    return Reply([*(event(text[at : at + step]) for at in range(0, len(text), step)), event("", "STOP", grounding)])


def in_terminal(bench, command):
    import pty

    ours, theirs = pty.openpty()
    with (
        subprocess.Popen(command, stdin=theirs, stdout=theirs, **bench.options(TERM="xterm-256color")),
        suppress(OSError),
    ):
        os.close(theirs)
        while os.read(ours, 1 << 16):
            pass
    os.close(ours)


def asking(bench):
    with bench.warm_server(SERVE) as server:

        def short_answer(scale):
            return lambda: bench.run([*ASK, "q"])

        yield "Short answer, CLI, whole run", short_answer

        def with_log(action):
            def prepare(scale):
                # Each run's text differs, because a server does not mask the same context twice.
                texts = iter([f"{run}\n{log(100_000 * scale)}" for run in range(RUNS)])
                return lambda: action(next(texts))

            return prepare

        yield "Context of 100 kB, CLI", with_log(lambda text: bench.run([*ASK, "q"], text.encode()))
        yield "The same, MCP", with_log(lambda text: answered(server.call(question="q", context=text)))

        def answering(action):
            def prepare(scale):
                bench.gemini.will(long_answer(scale))
                return action

            return prepare

        yield "Answer of 10 kB, 50 supports, 200 pieces, piped", answering(lambda: bench.run([*ASK, "q"]))
        if os.name == "posix":
            yield "The same, terminal", answering(lambda: in_terminal(bench, [*ASK, "q"]))
        yield "The same, MCP", answering(lambda: answered(server.call(question="q", model="flash")))
    command = [PROGRAM, "serve-openai", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **bench.options()) as process:
        url, token = (process.stderr.readline().split()[-1] for _ in range(2))
        with httpx2.Client(headers={"authorization": f"Bearer {token}"}, trust_env=False) as http:
            body = {"model": "flash", "messages": [{"role": "user", "content": "q"}]}
            yield (
                "The same, OpenAI endpoint",
                answering(lambda: http.post(f"{url}/chat/completions", json=body).raise_for_status()),
            )
        process.terminate()


def typed(bench):
    def with_fields(scale):
        claims = {f"field{n}": f"The value of field {n} is {n}.5." for n in range(5 * scale)}
        text = " ".join(claims.values())
        grounding = metadata([chunk("https://a.example")], [support(text, claim, 0) for claim in claims.values()])
        prose, fields = Reply([event(text, "STOP", grounding)]), extracted(dict.fromkeys(claims, "1.5"), **claims)
        bench.gemini.will(lambda request: prose if "tools" in request.json else fields)
        return lambda: bench.run([*ASK, "--schema", ",".join(claims), "q"])

    def with_sites(scale):
        bench.gemini.will(
            Reply([event("Text.", "STOP", metadata(chunk(f"{REDIRECT}{n}", f"s{n}.org") for n in range(5 * scale)))])
        )
        return lambda: bench.run([*ASK, *(f"--site=s{n}.org" for n in range(3 * scale)), "q"])

    def with_image(scale):
        bench.gemini.will(grounded())
        image = b"\x89PNG\r\n\x1a\n" + random.Random(scale).randbytes(2_000_000 * scale)

        def run():
            bench.run([*ASK, "q"], image)
            bench.gemini.requests.clear()

        return run

    yield "`--schema`, 5 fields", with_fields
    yield "`--site`, 3 sites and 5 sources", with_sites
    yield "An image of 2 MB", with_image


def storing(bench):
    bench.gemini.will(grounded())
    output = bench.home / "out.jsonl"

    def batch(scale, *, fresh):
        rows = "id,question\n" + "".join(f"{n},question {n}\n" for n in range(1000 * scale))

        def run():
            bench.gemini.requests.clear()
            if fresh:
                output.with_stem(str(scale)).unlink(missing_ok=True)
            bench.run([*ASK, "--batch", "-", "-o", output.with_stem(str(scale))], rows.encode())

        return run

    def stored(scale, *command):
        days = [[(date.today() - timedelta(n)).isoformat()] for n in range(365 * scale)]
        with closing(sqlite3.connect(bench.home / "store.sqlite3")) as store, store:
            store.executemany("REPLACE INTO spending VALUES (?, 90, 200, 9000, 9000, 2.9, 0)", days)
            store.execute("DELETE FROM exchanges")
            exchange = (
                "INSERT INTO exchanges (asked_at, question, text, cited_text, sources, context) "
                "VALUES (strftime('%s'), 'q', ?1, ?1, '[]', '')"
            )
            store.executemany(exchange, [["word " * 400]] * 1000 * scale)
        bench.run([PROGRAM, "ask", "-m", "flash", "q"])
        return lambda: bench.run([PROGRAM, *command])

    yield "Batch of 1,000 rows", lambda scale: batch(scale, fresh=True)
    yield "Rerun of that batch, finished", lambda scale: batch(scale, fresh=False)
    yield "`usage` over a year", lambda scale: stored(scale, "usage", "--days", str(365 * scale))
    yield "`history` of 1,000 answers", lambda scale: stored(scale, "history")
    yield "`history --search` in them", lambda scale: stored(scale, "history", "--search", "absent")
    yield "A follow-up, with that history", lambda scale: stored(scale, "ask", "-m", "flash", "-c", "q")


def listing(bench):
    with Server() as service:
        variables = {"QUARRY_API_KEY": "fake-key", "QUARRY_BASE_URL": service.url}

        def finding(action):
            def prepare(scale):
                service.will(quarry.completed({"organic": [*map(quarry.organic, range(10 * scale))]}))
                return action

            return prepare

        yield "`search`, 10 results, CLI", finding(lambda: bench.run([PROGRAM, "search", "q"], **variables))
        with bench.warm_server(SERVE, **variables) as server:
            yield "The same, MCP", finding(lambda: answered(server.call("quarry_search", query="q")))


def browsing(bench):
    if os.name != "posix" or not (chromium := shutil.which("chromium")):
        return
    with google.Google() as site:
        variables = {"ASK_GOOGLE_ENGINE": "browser", "ASK_GOOGLE_BROWSER_BASE_URL": site.url, "HEADLESS": "1"}
        variables |= {"ASK_GOOGLE_BROWSER_EXECUTABLE": str(google.offline_browser(chromium, bench.home))}
        variables |= {"ASK_GOOGLE_BROWSER_PACE_MS": "0"}

        def showing(action):
            def prepare(scale):
                site.ai_mode = Script(html_reply(google.ai_mode("<div>A <b>short</b> paragraph.</div>" * 100 * scale)))
                return action

            return prepare

        yield "Browser engine, 100 paragraphs, CLI", showing(lambda: bench.run([PROGRAM, "ask", "q"], **variables))
        with bench.server(SERVE, **variables) as server:
            yield "The same, MCP", showing(lambda: answered(server.call(question="q")))
            server.process.communicate()


def report(bench, *more_groups):
    """Each case maps a scale to the action that is timed."""
    yield "Case", "Usual size", "Ten times"
    for group in (asking, typed, storing, *more_groups, listing, browsing):
        for name, prepare in group(bench):
            runs = 1 if name.startswith("Batch") else RUNS
            yield name, *(f"{median_ms(prepare(scale), runs):,.0f} ms" for scale in (1, 10))
