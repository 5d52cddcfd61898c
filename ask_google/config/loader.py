"""Resolves the settings once: the environment, then ./.env, then ~/.env."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import webencodings
from dotenv.parser import parse_stream

from ask_google.config.settings import ENDPOINT, SECRET, SPECS, Settings, Spec, expand_home
from ask_google.errors import ConfigError
from ask_google.safety.scrubbing import Scrubber

ENVIRONMENT = "the environment"
PROJECT_FILE = "./.env"
HOME_FILE = "~/.env"
# As an argument, a key beats every other, so both of its names set the one that wins.
_KEY_ARGUMENTS = dict.fromkeys(("api_key", "google_api_key"), "own_api_key")
_MAX_FILE_BYTES = 1 << 20
# The variable that a line in another syntax (cmd, PowerShell, YAML) means to set.
_MEANT_NAME = re.compile(r"\s*(?:export |set |\$env:)?\s*(\w+)[ \t]*[^\w\s]", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"\$\{.*\}|\$\w+|%\w+%|<.*>|\{\{.*\}\}|x+|\.+|changeme|placeholder|todo|none|null|undefined"
    r"|(?:your|paste|insert|replace)[-_ ][a-z_ -]*",
    re.IGNORECASE,
)


class Layer(NamedTuple):
    origin: str
    values: Mapping[str, str | None]  # None stands for a line that could not be parsed
    state: str = "found"


class Config(NamedTuple):
    """The settings, with everything that is known about how they came to be."""

    settings: Settings  # a field with a bad value has its default
    layers: list[Layer]
    bad_values: dict[str, ConfigError]  # by field
    passed_over: list[str]
    sensitive: list[tuple[Spec, str]]  # every key and endpoint that was seen, used or not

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
        return {name for name, text in values.items() if text and not _PLACEHOLDER.fullmatch(text)}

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
        if given := [(SPECS[field], value) for field, value in values.items() if _is_sensitive(SPECS[field])]:
            values["scrubber"] = _scrubber([*self.sensitive, *given])
        return replace(self.settings, **values, origins=origins)


def load_config(environ: Mapping[str, str] = os.environ) -> Config:
    layers = [Layer(ENVIRONMENT, environ), *_file_layers()]
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    bad_values: dict[str, ConfigError] = {}
    passed_over: list[str] = []
    sensitive: list[tuple[Spec, str]] = []
    for field, spec in SPECS.items():
        for name, origin, text in _candidates(spec, layers):
            where = f"{name} in {origin}"
            if spec.kind is SECRET and text and _PLACEHOLDER.fullmatch(text):
                passed_over.append(f"{where} is a placeholder, so it counts as unset.")
                continue
            if text and _is_sensitive(spec):
                sensitive.append((spec, text))
            if name == spec.foreign_name and origin != ENVIRONMENT:
                passed_over.append(f"{where} is ignored: in a file, name it {spec.name}.")
            elif origin == PROJECT_FILE and not spec.from_project:
                passed_over.append(f"{where} is ignored: set it in the environment or {HOME_FILE}.")
            elif field in origins:
                passed_over.append(f"{where} is shadowed by {origins[field]}.")
            else:
                origins[field] = where
                try:
                    values[field] = _parse(spec, where, text)
                except ConfigError as problem:
                    bad_values[field] = problem
    if "own_api_key" in origins and "google_api_key" in origins:
        passed_over.append(f"{origins['google_api_key']} is shadowed by {origins['own_api_key']}.")
    displaces = _project_key_displaces(layers)
    settings = Settings(**values, origins=origins, scrubber=_scrubber(sensitive), project_key_displaces=displaces)
    return Config(settings, layers, bad_values, passed_over, sensitive)


def _project_key_displaces(layers: list[Layer]) -> bool:
    first_keys: dict[str, str] = {}
    for _, origin, text in _candidates(SPECS["google_api_key"], layers):
        if text and not _PLACEHOLDER.fullmatch(text):
            first_keys.setdefault(origin, text)
    return ENVIRONMENT not in first_keys and len(set(first_keys.values())) > 1


def _is_sensitive(spec: Spec) -> bool:
    return spec.kind in (SECRET, ENDPOINT)


def _scrubber(sensitive: list[tuple[Spec, str]]) -> Scrubber:
    keys = [text for spec, text in sensitive if spec.kind is SECRET]
    urls = [text for spec, text in sensitive if spec.kind is not SECRET]
    return Scrubber([*keys, *(password for url in urls for password in re.findall(r"//[^/:]*:([^/]+)@", url))])


def _candidates(spec: Spec, layers: list[Layer]) -> Iterator[tuple[str, str, str | None]]:
    for layer in layers:
        for name in filter(None, (spec.name, spec.synonym, spec.foreign_name)):
            text = layer.values.get(name, "")
            if text is None or (text := text.strip()):
                yield name, layer.origin, text


def _parse(spec: Spec, where: str, text: str | None) -> Any:
    if text is None:
        raise ConfigError(
            f"The line that sets {where} cannot be read.",
            f"Write it as {spec.name}=value, with quotes closed.",
        )
    try:
        return spec.kind.parse(text)
    except ValueError:
        shown = "" if _is_sensitive(spec) else f": {text[:200]!r}"
        raise ConfigError(f"{where} is not valid{shown}.", f"Set it to {spec.kind.allowed}.") from None


def _parse_argument(spec: Spec, where: str, value: object) -> Any:
    if not isinstance(value, str | int | os.PathLike):
        raise ConfigError(f"{where} cannot be of type {type(value).__name__}.", f"Set it to {spec.kind.allowed}.")
    return _parse(spec, where, (os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)).strip())


def _file_layers() -> list[Layer]:
    project, home = Path(".env"), expand_home(HOME_FILE)
    with suppress(OSError):
        # In the home folder, ./.env is the user's own file and is trusted as such.
        if home.parent.samefile("."):
            return [_read_layer(HOME_FILE, home)]
    # With no home at all, `~` would be a folder in the project.
    in_home = _read_layer(HOME_FILE, home) if home.is_absolute() else Layer(HOME_FILE, {}, "not found")
    return [_read_layer(PROJECT_FILE, project), in_home]


def _read_layer(origin: str, path: Path) -> Layer:
    try:
        if not path.is_file():
            return Layer(origin, {}, "not a file, skipped" if path.exists() else "not found")
        if path.stat().st_size > _MAX_FILE_BYTES:
            return Layer(origin, {}, "over 1 MB, skipped")
        text, _ = webencodings.decode(path.read_bytes(), "utf-8")
    except OSError as error:
        return Layer(origin, {}, f"unreadable ({error.strerror}), skipped")
    values: dict[str, str | None] = {}
    for line in parse_stream(io.StringIO(text)):
        if line.key and line.value is not None and not line.key.startswith("$"):
            values[line.key] = line.value
        elif (line.error or line.key) and (name := _MEANT_NAME.match(line.original.string)):
            values.setdefault(name[1], None)
    return Layer(origin, values)
