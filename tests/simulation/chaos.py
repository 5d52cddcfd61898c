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
_LOCK_S = 2.5  # This is longer than any process waits for the store.
_ERRORS = [failure(500), failure(503), failure(504), failure(409), over_quota("PerMinute", "0.05s")]
# This matches a user's question, such as "question-csv-07".
_QUESTION = re.compile(r"question-(?P<user>[a-z]+)-\d+")


@dataclass
class Charge:
    """The searches that Google would bill for one request."""

    question: str
    searches: int
    process: object
    answer: str | None = None  # If the reply was sent in full, this is its text, which no other reply has.


class Chaos(Research):
    """A request's outcome depends on the seed, its question and how often that was sent, and not on any timing."""

    def __init__(self, seed, users, store):
        super().__init__()
        self.charges = []
        self._seed = seed
        self._store = store
        self._users = {user.name: user for user in users}
        self._requests_by_question = Counter()
        self._requests_by_user = Counter()
        self._lock_at_request = Random(seed).randrange(2, 12)
        self._locker = threading.Thread(target=self._lock_store)
        self._stopping = threading.Event()

    def __exit__(self, *exception):
        self._stopping.set()
        if self._locker.ident:
            self._locker.join()
        super().__exit__(*exception)

    def reply_to(self, request):
        match = _QUESTION.search(request.path + request.body.decode())
        question = match[0]
        user = self._users[match["user"]]
        self._requests_by_question[question] += 1
        self._requests_by_user[user.name] += 1
        random = Random(f"{self._seed} {question} {self._requests_by_question[question]}")

        if len(self.requests) == self._lock_at_request:
            self._locker.start()
        if request.method == "GET":
            reply = self._poll(question, random)
        elif "/interactions" in request.path:
            reply = self._start_run(question, random, user)
        else:
            reply = self._answer(question, random, user)
        if self._requests_by_user[user.name] == user.killed_at_request:
            user.kill()
            return Reply([HANG])
        return reply.after(random.random() / 20)

    def _answer(self, question, random, user):
        if random.random() < 0.2:
            return random.choice(_ERRORS)
        search_count = random.choice([1, 5, LARGEST_ANSWER, LARGEST_ANSWER])
        queries = [f"query {number}" for number in range(search_count)]
        charge = Charge(question, search_count, user.process)
        self.charges.append(charge)
        text = f"Reply {len(self.charges)} to {question} ends here."
        grounding = metadata([chunk("https://a.example", "a.example")], [support(text, text, 0)], queries)
        searches = [searching(queries[0]), searching(*queries[1:])]
        events = [event(""), *searches, event(text[:5]), event(text[5:], "STOP", grounding)]
        if random.random() < 0.25:
            events_before_cut = random.randrange(len(events))
            return Reply([*events[:events_before_cut], CUT])
        charge.answer = text
        return Reply(events)

    def _start_run(self, question, random, user):
        if random.random() < 0.2:
            return refused(429)
        charge = Charge(question, random.randint(1, _LARGEST_RUN), user.process)
        self.charges.append(charge)
        if random.random() < 0.3:
            return Reply([CUT])
        charge.answer = f"The report on {question} ends here."
        return json_reply({"id": f"v1_{question}"})

    def _poll(self, question, random):
        if random.random() < 0.3:
            return random.choice([Reply([CUT]), refused(500), running()])
        charge = next(charge for charge in self.charges if charge.question == question)
        count = [{"type": "google_search", "count": charge.searches}]
        return ended(charge.answer, usage=USAGE | {"grounding_tool_count": count})

    def _lock_store(self):
        with closing(sqlite3.connect(self._store, timeout=30)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            self._stopping.wait(_LOCK_S)
