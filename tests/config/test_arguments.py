"""Settings given as keywords, as the Python API takes them."""

import pytest

from ask_google.config.loader import load_config
from ask_google.errors import ConfigError


def test_an_argument_is_normalised_like_a_variable(home):
    settings = load_config().require(model="pro", state_dir="~/kept", browser_profile=home, history=False, hedge_ms=0)
    assert settings.model == "flash"
    assert settings.state_dir == home / "kept"
    assert settings.browser_profile == home
    assert settings.history is False
    assert settings.hedge_ms == 0
    assert settings.origins["model"] == "the model argument"


def test_none_is_not_given(env):
    env(ASK_GOOGLE_TIMEOUT_MS=7)
    assert load_config().require(timeout_ms=None, api_key=None).timeout_ms == 7


@pytest.mark.parametrize("name", ["timeout", "origins", "scrubber"])
def test_an_unknown_name_is_a_type_error(name):
    with pytest.raises(TypeError, match=name):
        load_config().require(**{name: None})


@pytest.mark.parametrize(
    ("name", "value"),
    [("timeout_ms", 0), ("timeout_ms", True), ("model", "big"), ("api_key", b"hunter2"), ("api_key", "hunter2 x")],
)
def test_a_bad_value_names_its_keyword(name, value):
    with pytest.raises(ConfigError, match=f"The {name} argument") as raised:
        load_config().require(**{name: value})
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize("name", ["api_key", "google_api_key"])
def test_a_key_argument_wins_and_is_scrubbed_with_the_others(env, name):
    env(ASK_GOOGLE_API_KEY="AQ.from-the-shell-1", GOOGLE_API_KEY="not valid")
    settings = load_config().require(**{name: "AQ.from-the-call-2"})
    assert settings.api_key == "AQ.from-the-call-2"
    assert settings.api_key_origin == f"the {name} argument"
    assert settings.scrubber.text("AQ.from-the-shell-1 AQ.from-the-call-2") == "[redacted] [redacted]"


def test_an_argument_replaces_only_its_own_bad_variable(env):
    env(ASK_GOOGLE_TIMEOUT_MS="soon")
    assert load_config().require(timeout_ms=5).timeout_ms == 5
    with pytest.raises(ConfigError, match="ASK_GOOGLE_TIMEOUT_MS"):
        load_config().require(max_retries=1)
