"""Users of real ask-google processes, who each start theirs again until they have every answer."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx2

from tests.conftest import COMMAND, spawn
from tests.fakes.stdio import StdioServer

_TRIES = 3


class User:
    question_count = 10

    def __init__(self, name, random):
        self.name = name
        self.questions = [f"question-{name}-{n:02}" for n in range(self.question_count)]
        self.jobs = random.randint(2, self.question_count + 1)
        self.killed_at_request = random.randint(1, max(self.question_count, 2))
        self.process = self.killed_process = None
        self.output = ""

    @property
    def unanswered(self):
        return [question for question in self.questions if f"{question} ends here" not in self.output]

    def kill(self):
        self.killed_process = self.process
        self.process.kill()

    def work(self):
        tries = 0
        while self.unanswered and tries < _TRIES:
            self.run_once()
            tries += self.process is not self.killed_process

    def run_command(self, *arguments, output):
        with spawn(*arguments, "-o", output) as self.process:
            assert b"Unexpected" not in self.process.communicate(timeout=120)[1]
        with suppress(FileNotFoundError):
            self.output = Path(output).read_text(encoding="utf-8")


class BatchUser(User):
    """Its name is the output's format."""

    def run_once(self):
        Path(f"{self.name}.txt").write_text("\n".join(self.questions), encoding="utf-8")
        arguments = ("ask", "-m", "flash", "--batch", f"{self.name}.txt", "-j", self.jobs)
        self.run_command(*arguments, output=f"out.{self.name}")


class ResearchUser(User):
    question_count = 1

    def run_once(self):
        self.run_command("research", "--yes", *self.questions, output=f"{self.name}.md")


class ServerUser(User):
    """Asks one server again, and starts another only after a kill."""

    def work(self):
        self.run_once()
        if self.killed_process:
            self.run_once()


class McpUser(ServerUser):
    def run_once(self):
        with suppress(OSError, json.JSONDecodeError), StdioServer([*COMMAND, "serve"]) as server:
            self.process, self.jobs = server.process, self.question_count
            for _ in range(_TRIES):
                for _ in [server.start_call(question=question, model="flash") for question in self.unanswered]:
                    self.output += json.dumps(server.reply()["result"]["content"])


class OpenAiUser(ServerUser):
    def run_once(self):
        with spawn("serve-openai", "--port", 0) as self.process, ThreadPoolExecutor(self.jobs) as threads:
            try:
                url, token = (self.process.stderr.readline().decode().split()[-1] for _ in range(2))
                with httpx2.Client(base_url=url, headers={"authorization": f"Bearer {token}"}, timeout=120) as client:
                    for _ in range(_TRIES):
                        self.output += "".join(threads.map(lambda each: self._ask(client, each), self.unanswered))
            finally:
                self.process.kill()

    def _ask(self, client, question):
        if self.process is not self.killed_process:
            with suppress(httpx2.TransportError):
                body = {"model": "flash", "messages": [{"role": "user", "content": question}]}
                return client.post("/chat/completions", json=body).text
        return ""
