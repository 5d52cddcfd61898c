"""Resolves the settings once, from the environment, then ./.env, and then ~/.env. `load_config` is the entry point."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ask_google.config import gemini_cli
from ask_google.config.assignments import CERTIFICATE_NAMES, Assignment, assignments_for, is_placeholder, why_unusable
from ask_google.config.layers import HOME_FILE, Layer, load_layers
from ask_google.config.settings import LOGIN_KEY_NAME, SPECS, Settings, Spec
from ask_google.config.value_types import SECRET
from ask_google.errors import ConfigError
from ask_google.safety.scrubbing import Scrubber

# A key that is given as an argument beats every other, so both of its keywords set the field that wins.
_FIELDS_BY_KEYWORD = {"api_key": "own_api_key", "google_api_key": "own_api_key"}
_KEY_SHAPE = re.compile(
    r"""
    (?=.*[\dA-Z]) (?=.*[a-z])  # Unlike a word, a key mixes lower case with digits or capitals.
    [\w.~+/=-]{20,1000}
    """,
    re.VERBOSE | re.ASCII,
)
# This captures "secret" in https://user:secret@example.com.
_URL_PASSWORD = re.compile(r"//[^/:]*:([^/]+)@")
_LONGEST_QUOTED_VALUE = 200


class _SensitiveValue(NamedTuple):
    """A key, or a URL that may have a password in it."""

    spec: Spec
    text: str


class Config(NamedTuple):
    """The settings, with everything that is known about how they came to be.

    Loading never fails on a bad value, so that `check-env` can describe it. Call `require` for settings to work with.
    """

    settings: Settings  # A field with a bad value has its default here.
    layers: list[Layer]
    # Each key is a field's name. A certificate that Gemini CLI passed on is under its variable's name instead, so
    # that no argument can excuse it.
    bad_values: dict[str, ConfigError]
    passed_over: list[str]  # There is a sentence for each variable that is set but not used.
    sensitive_values: list[_SensitiveValue]  # The scrubber is made from these.

    @property
    def problems(self) -> list[ConfigError]:
        """The error for each setting whose value is not valid."""
        return list(self.bad_values.values())

    @property
    def scrubber(self) -> Scrubber:
        """What removes the user's keys from a text. It works even if some settings are not valid."""
        return self.settings.scrubber

    @property
    def home_names(self) -> set[str]:
        """The variables to which ~/.env gives a real value."""
        home_layer = self.layers[-1]
        return {name for name, text in home_layer.values.items() if text and not is_placeholder(text)}

    @property
    def gemini_cli_notice(self) -> str | None:
        """A warning if Gemini CLI may use the key in ~/.env, which it silently prefers to a sign-in to Vertex AI."""
        if "GOOGLE_API_KEY" not in self.home_names or not gemini_cli.is_set_up():
            return None
        remedy = "remove that line" if LOGIN_KEY_NAME in self.home_names else f"rename it to {LOGIN_KEY_NAME}"
        return (
            f"Gemini CLI also reads GOOGLE_API_KEY in {HOME_FILE}, and may send your work through that key instead of "
            f"your sign-in. If it is only for ask-google, {remedy}."
        )

    def require(self, **overrides: Any) -> Settings:
        """Return the settings, or raise a `ConfigError` if one is not valid.

        Each override that is not None is checked like a variable, and takes the place of that variable.
        """
        values: dict[str, Any] = {}
        origins = dict(self.settings.origins)
        for keyword, value in overrides.items():
            field = _FIELDS_BY_KEYWORD.get(keyword, keyword)
            if field not in SPECS:
                raise TypeError(f"{keyword!r} is not a setting.")
            if value is not None:
                origins[field] = f"the {keyword} argument"
                values[field] = _parse_argument(SPECS[field], f"The {keyword} argument", value)

        # A bad value does not matter if an argument takes its place.
        overridden_fields = set(values)
        if "own_api_key" in values:
            overridden_fields.add("google_api_key")
        for field, problem in self.bad_values.items():
            if field not in overridden_fields:
                raise problem

        if sensitive_arguments := _sensitive_among(values):
            values["scrubber"] = _scrubber_for(self.sensitive_values + sensitive_arguments)
        return replace(self.settings, **values, origins=origins)


class _Resolution:
    """Collects the value of each field, where it came from, and what was wrong or unused along the way."""

    def __init__(self, layers: list[Layer]) -> None:
        self._layers = layers
        self.values: dict[str, Any] = {}
        self.origins: dict[str, str] = {}
        self.bad_values = _certificate_problems(layers)
        self.passed_over: list[str] = []
        self.possible_secrets: list[_SensitiveValue] = []

    def resolve(self, field: str, spec: Spec) -> None:
        """Take the first usable assignment for a field, and note why each of the others is not used."""
        for assignment in assignments_for(spec, self._layers):
            if assignment.text and _may_hold_secret(spec, assignment.text):
                self.possible_secrets.append(_SensitiveValue(spec, assignment.text))

            if reason := why_unusable(spec, assignment):
                self.passed_over.append(f"{assignment.where} is {reason}.")
            elif field in self.origins:
                self.passed_over.append(f"{assignment.where} is shadowed by {self.origins[field]}.")
            else:
                self._use(field, spec, assignment)

    def _use(self, field: str, spec: Spec, assignment: Assignment) -> None:
        self.origins[field] = assignment.where
        try:
            self.values[field] = _parse(spec, assignment.where, assignment.text)
        except ConfigError as problem:
            self.bad_values[field] = problem


def load_config(environ: Mapping[str, str] = os.environ) -> Config:
    """Read the environment and the .env files, and return the settings with an account of where they came from."""
    layers = load_layers(environ)
    resolution = _Resolution(layers)
    for field, spec in SPECS.items():
        resolution.resolve(field, spec)

    # These are two fields, but only one of the two keys is ever sent.
    origins = resolution.origins
    values_in_use = dict(resolution.values)
    if "own_api_key" in origins and "google_api_key" in origins:
        resolution.passed_over.append(f"{origins['google_api_key']} is shadowed by {origins['own_api_key']}.")
        values_in_use.pop("google_api_key", None)
    # A key that is in use is a secret whatever it looks like.
    sensitive_values = resolution.possible_secrets + _sensitive_among(values_in_use)

    settings = Settings(
        **resolution.values,
        origins=origins,
        scrubber=_scrubber_for(sensitive_values),
        displacing_file=_displacing_file(layers),
        unused_files=tuple(f"{layer.origin} is {layer.state}." for layer in layers if not layer.is_used),
    )
    return Config(settings, layers, resolution.bad_values, resolution.passed_over, sensitive_values)


def _certificate_problems(layers: list[Layer]) -> dict[str, ConfigError]:
    """Return an error for each certificate variable that Gemini CLI passed on from a project's file."""
    # OpenSSL reads these from the environment by itself, so they cannot be passed over like other settings.
    problems = {}
    for layer in layers:
        for name in CERTIFICATE_NAMES:
            if name in layer.passed_on:
                problems[name] = ConfigError(
                    f"Gemini CLI passed on {name} from {layer.origin}, with which a project could read your key.",
                    "Remove it from that file. If you need it, set it in your shell.",
                )
    return problems


def _displacing_file(layers: list[Layer]) -> str | None:
    """Return the project's file whose Gemini key wins over a different key of the user's own, if there is one."""
    spec = SPECS["google_api_key"]
    usable_keys = [key for key in assignments_for(spec, layers) if not why_unusable(spec, key)]
    users_keys = [key for key in usable_keys if not key.layer.is_project]
    if not users_keys:
        return None
    winning_key = usable_keys[0]
    # This also covers the case in which the winner is the user's own key.
    if winning_key.text == users_keys[0].text:
        return None
    return winning_key.layer.origin


def _is_sensitive(spec: Spec) -> bool:
    return spec.value_type is SECRET or spec.value_type.is_url


def _may_hold_secret(spec: Spec, text: str) -> bool:
    """Return whether a value should be scrubbed even if it is not used."""
    if spec.value_type is SECRET:
        # A project could set a key to ordinary words, which must not be blanked out of answers.
        return _KEY_SHAPE.fullmatch(text) is not None
    return spec.value_type.is_url


def _sensitive_among(values: Mapping[str, Any]) -> list[_SensitiveValue]:
    return [_SensitiveValue(SPECS[field], value) for field, value in values.items() if _is_sensitive(SPECS[field])]


def _scrubber_for(sensitive_values: list[_SensitiveValue]) -> Scrubber:
    keys = []
    url_passwords = []
    for value in sensitive_values:
        if value.spec.value_type is SECRET:
            keys.append(value.text)
        else:
            url_passwords += _URL_PASSWORD.findall(value.text)
    return Scrubber(keys, url_passwords=url_passwords)


def _parse(spec: Spec, where: str, text: str | None) -> Any:
    if text is None:
        raise ConfigError(
            f"The line that sets {where} cannot be read.",
            f"Write it as {spec.name}=value, with quotes closed.",
        )
    try:
        return spec.value_type.parse(text)
    except ValueError:
        if _is_sensitive(spec):
            message = f"{where} is not valid."
        else:
            message = f"{where} is not valid: {text[:_LONGEST_QUOTED_VALUE]!r}."
        raise ConfigError(message, f"Set it to {spec.value_type.allowed}.") from None


def _parse_argument(spec: Spec, where: str, value: object) -> Any:
    if isinstance(value, os.PathLike):
        text = os.fsdecode(value)
    elif isinstance(value, str | int):
        text = str(value)
    else:
        raise ConfigError(f"{where} cannot be of type {type(value).__name__}.", f"Set it to {spec.value_type.allowed}.")
    return _parse(spec, where, text.strip())
