"""The table of options drives validation, what an engine must support, and a batch's rerun check."""

from dataclasses import fields
from datetime import timedelta

import pytest

from ask_google.answering.intake import Intake
from ask_google.answering.options import OPTIONS
from ask_google.batch.fingerprint import fingerprint
from ask_google.config.settings import Settings
from ask_google.engines.protocol import Capabilities
from ask_google.errors import OptionError
from ask_google.models import Attachment, Question, Turn
from ask_google.pipeline import Pipeline

EXAMPLES = {
    "model": "flash",
    "context": "a log",
    "attachments": [Attachment("a.pdf", b"%PDF-1.7")],
    "earlier": [Turn("user", "hello")],
    "system": "be brief",
    "since": "7d",
    "thinking": "high",
    "schema": "name",
    "without_search": "chat",
    "sites": "a.example",
    "exclude_sites": "b.example",
    "require_sources": True,
    "resolve_links": True,
    "timeout": 5,
    "mask": False,
    "allow_long": True,
}


def test_every_field_of_a_question_comes_from_an_option_or_the_text():
    derived = {"text", "reads_urls", "masked", "masked_places"}
    assert {field.name for field in fields(Question)} - derived == {option.field for option in OPTIONS.values()}


@pytest.mark.parametrize("name", OPTIONS)
def test_an_engine_cannot_ignore_an_option(name):
    intake = Intake(Settings(), Capabilities("bare", "The bare engine", frozenset()))
    if name in ("timeout", "mask", "allow_long"):  # The pipeline carries these out.
        assert intake.read_options({name: EXAMPLES[name]}) != intake.read_options({})
    else:
        with pytest.raises(OptionError, match=f"cannot honour {name}"):
            intake.read_options({name: EXAMPLES[name]})


def test_a_rerun_notices_each_option_that_shapes_an_answer():
    pipeline = Pipeline(Settings())

    def fingerprint_of(options):
        return fingerprint(pipeline, pipeline.intake.read_options(options), None)

    unnoticed = {name for name in OPTIONS if fingerprint_of({name: EXAMPLES[name]}) == fingerprint_of({})}
    assert unnoticed == {"require_sources", "resolve_links", "timeout", "mask", "allow_long"}


@pytest.mark.parametrize(("word", "days"), [("day", 1), ("week", 7), ("Month", 30), ("year", 365)])
def test_since_takes_the_name_of_a_period(word, days):
    question = Pipeline(Settings()).intake.question("news", {"since": word})
    assert question.since == timedelta(days=days)
