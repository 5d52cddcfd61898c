"""How often the local router decides, and how often it agrees with the labels."""

import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ask_google.answering.routing_rules import classify
from ask_google.models import Question
from tests.fakes.gemini import SHARED_DATA

QUESTIONS = Path(__file__).parents[1] / "questions"
PUBLIC = SHARED_DATA / "questions" / "public.tsv"
TIER_OF_LABEL = {"lookup": "flash-lite", "research": "flash"}


class Score(NamedTuple):
    rows: int
    decided: float
    agreed: float
    research_sent_to_lite: int
    mean_ms: float


def rows_of(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def score(rows):
    started = time.perf_counter()
    picks = [(TIER_OF_LABEL[row[0]], classify(Question(text=row[-1]))) for row in rows]
    mean_ms = (time.perf_counter() - started) * 1000 / len(rows)
    decided = [(label, pick.tier) for label, pick in picks if pick]
    agreed = sum(label == tier for label, tier in decided) / max(len(decided), 1)
    return Score(len(rows), len(decided) / len(rows), agreed, decided.count(("flash", "flash-lite")), mean_ms)


def report():
    sets = defaultdict(list, {path.stem: rows_of(path) for path in sorted(QUESTIONS.glob("*.tsv"))})
    for row in rows_of(PUBLIC) if PUBLIC.exists() else ():
        sets[row[1]].append(row)
    yield (
        "Questions",
        "Rows",
        "Decided locally",
        "Agree with the label",
        "Research sent to flash-lite",
        "Mean",
    )
    for name, rows in sets.items():
        got = score(rows)
        yield name, got.rows, f"{got.decided:.1%}", f"{got.agreed:.1%}", got[3], f"{got.mean_ms:.2f} ms"
