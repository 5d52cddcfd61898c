"""Resolves the settings once: the environment, then ./.env, then ~/.env."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ask_google.config import gemini_cli
from ask_google.config.layers import CERTIFICATE_NAMES, ENVIRONMENT, PLACEHOLDER, Layer, load_layers
from ask_google.config.layers import HOME_FILE as HOME_FILE
from ask_google.config.paths import expand_home
from ask_google.config.settings import LOGIN_KEY_NAME, SPECS, Settings, Spec
from ask_google.config.value_types import SECRET
from ask_google.errors import ConfigError
from ask_google.safety.scrubbing import Scrubber

# As an argument, a key beats every other, so both of its names set the one that wins.
_KEY_ARGUMENTS = dict.fromkeys(("api_key", "google_api_key"), "own_api_key")
_KEY_SHAPE = re.compile(r"(?=.*[\dA-Z])(?=.*[a-z])[\w.~+/=-]{20,1000}", re.ASCII)
_URL_PASSWORD = re.compile(r"//[^/:]*:([^/]+)@")


class Config(NamedTuple):
    """The settings, with everything that is known about how they came to be."""

    settings: Settings  # a field with a bad value has its default
    layers: list[Layer]
    bad_values: dict[str, ConfigError]  # by field
    passed_over: list[str]
    sensitive: list[tuple[Spec, str]]  # the keys and endpoints that the scrubber is made from

    @property
    def problems(self) -> list[ConfigError]:
        return list(self.bad_values.values())

    @property
    def scrubber(self) -> Scrubber:
        return self.settings.scrubber

    @property
    def home_names(self) -> set[str]:
        """The variables to which ~/.env gives a real value."""
        values = self.layers[-1].values
        return {name for name, text in values.items() if text and not PLACEHOLDER.fullmatch(text)}

    @property
    def gemini_cli_notice(self) -> str | None:
        """Gemini CLI prefers this variable to a sign-in to Vertex AI, and says nothing."""
        if "GOOGLE_API_KEY" not in self.home_names or not gemini_cli.is_set_up():
            return None
        remedy = "remove that line" if LOGIN_KEY_NAME in self.home_names else f"rename it to {LOGIN_KEY_NAME}"
        return (
            f"Gemini CLI also reads GOOGLE_API_KEY in {HOME_FILE}, and may send your work through that key instead of "
            f"your sign-in. If it is only for ask-google, {remedy}."
        )

    def require(self, **overrides: Any) -> Settings:
        """The settings, if all are valid. Each override that is not None is checked like a variable, and wins."""
        values: dict[str, Any] = {}
        origins = dict(self.settings.origins)
        for keyword, value in overrides.items():
            if (field := _KEY_ARGUMENTS.get(keyword, keyword)) not in SPECS:
                raise TypeError(f"{keyword!r} is not a setting.")
            if value is not None:
                origins[field] = f"the {keyword} argument"
                values[field] = _parse_argument(SPECS[field], f"The {keyword} argument", value)
        replaced = {*values, "google_api_key"} if "own_api_key" in values else set(values)
        for field, problem in self.bad_values.items():
            if field not in replaced:
                raise problem
        if secrets := _sensitive_among(values):
            values["scrubber"] = _scrubber([*self.sensitive, *secrets])
        return replace(self.settings, **values, origins=origins)


class _Candidate(NamedTuple):
    name: str
    layer: Layer
    text: str | None

    @property
    def where(self) -> str:
        return f"{self.name} in {self.layer.origin}"


def load_config(environ: Mapping[str, str] = os.environ) -> Config:
    layers = load_layers(environ)
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    bad_values = dict(_foreign_certificates(layers))
    passed_over: list[str] = []
    sensitive: list[tuple[Spec, str]] = []
    for field, spec in SPECS.items():
        for each in _candidates(spec, layers):
            # An unused value may still be a secret; but ordinary words must not be blanked out of answers.
            if each.text and (
                spec.value_type.is_url or (spec.value_type is SECRET and _KEY_SHAPE.fullmatch(each.text))
            ):
                sensitive.append((spec, each.text))
            if objection := _objection(spec, each):
                passed_over.append(f"{each.where} is {objection}.")
            elif field in origins:
                passed_over.append(f"{each.where} is shadowed by {origins[field]}.")
            else:
                origins[field] = each.where
                try:
                    values[field] = _parse(spec, each.where, each.text)
                except ConfigError as problem:
                    bad_values[field] = problem
    in_use = dict(values)
    if "own_api_key" in origins and "google_api_key" in origins:
        passed_over.append(f"{origins['google_api_key']} is shadowed by {origins['own_api_key']}.")
        in_use.pop("google_api_key", None)
    sensitive += _sensitive_among(in_use)
    settings = Settings(
        **values,
        origins=origins,
        scrubber=_scrubber(sensitive),
        displacing_file=_displacing_file(layers),
        unused_files=tuple(f"{layer.origin} is {layer.state}." for layer in layers if not layer.is_used),
    )
    return Config(settings, layers, bad_values, passed_over, sensitive)


def _candidates(spec: Spec, layers: list[Layer]) -> Iterator[_Candidate]:
    """In the order in which they win."""
    places = [(layer, name) for layer in layers for name in spec.names]
    # What `login` saved ranks as the first line of ~/.env, even if a shell has exported that file.
    places.sort(key=lambda place: 1 if place[1] == spec.login_name else 2 if place[0].origin == HOME_FILE else 0)
    for layer, name in places:
        text = layer.values.get(name, "")
        if text is None or (text := text.strip()):
            if text and name in CERTIFICATE_NAMES and layer.origin == ENVIRONMENT:
                text = str(expand_home(text).absolute())  # other programs take a relative path there
            yield _Candidate(name, layer, text)


def _objection(spec: Spec, candidate: _Candidate) -> str | None:
    name, layer, text = candidate
    if not layer.is_used:
        return "ignored with the rest of that file"
    if spec.value_type is SECRET and text and PLACEHOLDER.fullmatch(text):
        return "a placeholder, so it counts as unset"
    if name == spec.foreign_name and layer.origin != ENVIRONMENT:
        return f"ignored: in a file, name it {spec.name}"
    if layer.is_project and not spec.from_project:
        return f"ignored: set it in the environment or {HOME_FILE}"
    return None


def _foreign_certificates(layers: list[Layer]) -> Iterator[tuple[str, ConfigError]]:
    """OpenSSL reads these by itself, so they cannot be passed over like a setting."""
    for layer in layers:
        for name in CERTIFICATE_NAMES:
            if name in layer.passed_on:
                message = f"Gemini CLI passed on {name} from {layer.origin}, with which a project could read your key."
                yield name, ConfigError(message, "Remove it from that file. If you need it, set it in your shell.")


def _displacing_file(layers: list[Layer]) -> str | None:
    spec = SPECS["google_api_key"]
    keys = [each for each in _candidates(spec, layers) if not _objection(spec, each)]
    own = next((each for each in keys if not each.layer.is_project), None)
    return keys[0].layer.origin if own and own.text != keys[0].text else None


def _is_sensitive(spec: Spec) -> bool:
    return spec.value_type is SECRET or spec.value_type.is_url


def _sensitive_among(values: Mapping[str, Any]) -> list[tuple[Spec, str]]:
    return [(SPECS[field], value) for field, value in values.items() if _is_sensitive(SPECS[field])]


def _scrubber(sensitive: list[tuple[Spec, str]]) -> Scrubber:
    keys = [text for spec, text in sensitive if spec.value_type is SECRET]
    passwords = [each for spec, text in sensitive if spec.value_type.is_url for each in _URL_PASSWORD.findall(text)]
    return Scrubber(keys, url_passwords=passwords)


def _parse(spec: Spec, where: str, text: str | None) -> Any:
    if text is None:
        raise ConfigError(
            f"The line that sets {where} cannot be read.",
            f"Write it as {spec.name}=value, with quotes closed.",
        )
    try:
        return spec.value_type.parse(text)
    except ValueError:
        value = "" if _is_sensitive(spec) else f": {text[:200]!r}"
        raise ConfigError(f"{where} is not valid{value}.", f"Set it to {spec.value_type.allowed}.") from None


def _parse_argument(spec: Spec, where: str, value: object) -> Any:
    if not isinstance(value, str | int | os.PathLike):
        raise ConfigError(f"{where} cannot be of type {type(value).__name__}.", f"Set it to {spec.value_type.allowed}.")
    return _parse(spec, where, (os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)).strip())
