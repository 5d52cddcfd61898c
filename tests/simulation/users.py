"""Users of real ask-google processes, who each start theirs again until they have every answer."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx2

from tests.conftest import COMMAND, spawn
from tests.fakes.stdio import StdioServer

_TRIES = 3


class User:
    """Someone with a list of questions, whose process the fake server kills at a random request."""

    question_count = 10

    def __init__(self, name, random):
        self.name = name
        self.questions = [f"question-{name}-{number:02}" for number in range(self.question_count)]
        self.jobs = random.randint(2, self.question_count + 1)
        self.killed_at_request = random.randint(1, max(self.question_count, 2))
        self.process = None
        self.killed_process = None
        self.output = ""

    @property
    def unanswered(self):
        return [question for question in self.questions if f"{question} ends here" not in self.output]

    @property
    def was_just_killed(self):
        return self.process is self.killed_process

    def kill(self):
        self.killed_process = self.process
        self.process.kill()

    def work(self):
        tries = 0
        while self.unanswered and tries < _TRIES:
            self.run_once()
            if not self.was_just_killed:
                tries += 1

    def run_command(self, *arguments, output):
        with spawn(*arguments, "-o", output) as self.process:
            _, stderr = self.process.communicate(timeout=120)
            assert b"Unexpected" not in stderr
        with suppress(FileNotFoundError):
            self.output = Path(output).read_text(encoding="utf-8")


class BatchUser(User):
    """A user who runs a batch. The user's name is the format of its output."""

    def run_once(self):
        Path(f"{self.name}.txt").write_text("\n".join(self.questions), encoding="utf-8")
        arguments = ("ask", "-m", "flash", "--batch", f"{self.name}.txt", "-j", self.jobs)
        self.run_command(*arguments, output=f"out.{self.name}")


class ResearchUser(User):
    question_count = 1

    def run_once(self):
        self.run_command("research", "--yes", *self.questions, output=f"{self.name}.md")


class ServerUser(User):
    """A user who asks the same server again after a failure, and starts another only after a kill."""

    def work(self):
        self.run_once()
        if self.killed_process:
            self.run_once()


class McpUser(ServerUser):
    def run_once(self):
        with suppress(OSError, json.JSONDecodeError), StdioServer([*COMMAND, "serve"]) as server:
            self.process = server.process
            self.jobs = self.question_count
            for _ in range(_TRIES):
                questions = self.unanswered
                for question in questions:
                    server.start_call(question=question, model="flash")
                for _ in questions:
                    self.output += json.dumps(server.reply()["result"]["content"])


class OpenAiUser(ServerUser):
    def run_once(self):
        with spawn("serve-openai", "--port", 0) as self.process, ThreadPoolExecutor(self.jobs) as threads:
            try:
                url = self._last_word_of_next_line()
                token = self._last_word_of_next_line()
                with httpx2.Client(base_url=url, headers={"authorization": f"Bearer {token}"}, timeout=120) as client:
                    for _ in range(_TRIES):
                        replies = threads.map(partial(self._ask, client), self.unanswered)
                        self.output += "".join(replies)
            finally:
                self.process.kill()

    def _last_word_of_next_line(self):
        return self.process.stderr.readline().decode().split()[-1]

    def _ask(self, client, question):
        if self.was_just_killed:
            return ""
        body = {"model": "flash", "messages": [{"role": "user", "content": question}]}
        try:
            return client.post("/chat/completions", json=body).text
        except httpx2.TransportError:
            return ""
