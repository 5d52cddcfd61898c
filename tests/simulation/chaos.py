"""A Gemini that cuts and refuses requests, kills its callers and locks their store, and notes what it would bill."""

import re
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from random import Random

from tests.fakes.gemini import chunk, event, failure, metadata, over_quota, searching, support
from tests.fakes.research import USAGE, Research, ended, refused, running
from tests.fakes.server import CUT, HANG, Reply, json_reply

LARGEST_ANSWER = 12
_LARGEST_RUN = 80
_LOCK_S = 2.5  # longer than anyone waits for the store
_QUESTION = re.compile(r"question-([a-z]+)-\d+")


@dataclass
class Charge:
    question: str
    searches: int
    process: object
    answer: str | None = None  # a text that no other reply has, if it was sent in full


class Chaos(Research):
    """A request's outcome depends on the seed, its question and how often that was sent, and not on any timing."""

    def __init__(self, seed, users, store):
        super().__init__()
        self.charges = []
        self._seed, self._store = seed, store
        self._users = {user.name: user for user in users}
        self._counts = Counter()
        self._lock_at = Random(seed).randrange(2, 12)
        self._locker = threading.Thread(target=self._lock_store)
        self._stopping = threading.Event()

    def __exit__(self, *exception):
        self._stopping.set()
        if self._locker.ident:
            self._locker.join()
        super().__exit__(*exception)

    def reply_to(self, request):
        question, name = _QUESTION.search(request.path + request.body.decode()).group(0, 1)
        self._counts.update([question, name])
        random, user = Random(f"{self._seed} {question} {self._counts[question]}"), self._users[name]
        if len(self.requests) == self._lock_at:
            self._locker.start()
        if request.method == "GET":
            reply = self._poll(question, random, user)
        elif "/interactions" in request.path:
            reply = self._start_run(question, random, user)
        else:
            reply = self._answer(question, random, user)
        if self._counts[name] == user.killed_at_request:
            user.kill()
            return Reply([HANG])
        return reply.after(random.random() / 20)

    def _answer(self, question, random, user):
        if random.random() < 0.2:
            return random.choice(
                [failure(500), failure(503), failure(504), failure(409), over_quota("PerMinute", "0.05s")]
            )
        queries = [f"query {n}" for n in range(random.choice([1, 5, LARGEST_ANSWER, LARGEST_ANSWER]))]
        self.charges.append(charge := Charge(question, len(queries), user.process))
        text = f"Reply {len(self.charges)} to {question} ends here."
        grounding = metadata([chunk("https://a.example", "a.example")], [support(text, text, 0)], queries)
        searches = [searching(queries[0]), searching(*queries[1:])]
        events = [event(""), *searches, event(text[:5]), event(text[5:], "STOP", grounding)]
        if random.random() < 0.25:
            return Reply([*events[: random.randrange(len(events))], CUT])
        charge.answer = text
        return Reply(events)

    def _start_run(self, question, random, user):
        if random.random() < 0.2:
            return refused(429)
        self.charges.append(charge := Charge(question, random.randint(1, _LARGEST_RUN), user.process))
        if random.random() < 0.3:
            return Reply([CUT])
        charge.answer = f"The report on {question} ends here."
        return json_reply({"id": f"v1_{question}"})

    def _poll(self, question, random, user):
        if random.random() < 0.3:
            return random.choice([Reply([CUT]), refused(500), running()])
        charge = next(each for each in self.charges if each.question == question)
        count = [{"type": "google_search", "count": charge.searches}]
        return ended(charge.answer, usage=USAGE | {"grounding_tool_count": count})

    def _lock_store(self):
        with closing(sqlite3.connect(self._store, timeout=30)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            self._stopping.wait(_LOCK_S)
