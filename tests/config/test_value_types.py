"""The values that settings take."""

from ask_google.config.value_types import ENGINES
from ask_google.engines.registry import ANSWER_ENGINES


def test_the_settings_name_the_same_engines_as_the_registry():
    assert list(ENGINES) == list(ANSWER_ENGINES)
