"""Examines the set-up for `check-env`. Only a live check loads an SDK or uses the network."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ask_google.cli.event_loop import run_and_close
from ask_google.config.loader import Config
from ask_google.config.settings import KEY_PAGE, LOGIN_KEY_NAME, SPECS, Settings, Spec
from ask_google.config.value_types import SECRET
from ask_google.engines.gemini.access import vertex_suggestion
from ask_google.engines.loading import Engines
from ask_google.engines.protocol import Engine
from ask_google.errors import AskGoogleError, ConfigError
from ask_google.pipeline import Pipeline

_CANNOT_WORK = "cannot work yet"
_OWN_URLS = "the pages' own URLs"
_REDIRECT_LINKS = "Google's, which expire after about 30 days; ASK_GOOGLE_RESOLVE_LINKS=true shows the pages' own URLs"
_LIVE_QUESTION = "Search the web: who wrote curl?"
_LIVE_TIMEOUT_MS = 60_000
_AT_FAULT_BY_CODE = {"BILLING": "billing", "MODEL_NOT_FOUND": "model", "NETWORK_ERROR": "network"}
_AT_FAULT_BY_CATEGORY = {"AUTH_ERROR": "key", "QUOTA_ERROR": "quota", "TIMEOUT_ERROR": "network"}
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
# Matches a proxy address that needs no closer look, such as http://me:secret@proxy.example:8080.
_PLAINLY_VALID_PROXY = re.compile(
    r"""
    (?:(?:https?|socks5h?)://)?  # scheme
    (?:[\w.:%-]+@)?              # user and password
    [\w.-]+                      # host
    (?::\d+)?/?                  # port
    """,
    re.ASCII | re.VERBOSE,
)
# Matches the "user:password@" in a URL.
_URL_CREDENTIALS = re.compile(r"(?<=//)[^/]*@")


@dataclass(frozen=True)
class SettingReport:
    """One setting, with a value that is safe to print."""

    name: str
    value: object
    origin: str


@dataclass(frozen=True)
class LiveCheck:
    """How the real call of `--live` went. `at_fault` is None if it was answered."""

    result: str
    at_fault: str | None = None


@dataclass
class Checkup:
    """All that `check-env` reports. `features` and `env_files` give the state of each by its name."""

    problems: list[AskGoogleError]
    features: dict[str, str]
    settings: list[SettingReport]
    notes: list[str]
    env_files: dict[str, str]
    live: LiveCheck | None = None


@dataclass(frozen=True)
class _Readiness:
    """Whether an engine is set up, in words, and the error if it is not."""

    description: str
    error: AskGoogleError | None = None


def check_up(config: Config, *, live: bool) -> Checkup:
    """Examine the set-up. With `live`, also ask one real question, unless there is a problem already."""
    settings = config.settings
    engines = Engines(settings)
    engine = engines.answering()
    readiness = _readiness(engine)

    problems: list[AskGoogleError] = list(config.problems)
    if readiness.error:
        problems.append(readiness.error)
    problems += _proxy_problems(settings, engine)
    problems += _certificate_problems(settings)
    ask_state = _CANNOT_WORK if problems else readiness.description

    # Someone with only a Quarry key has set up all that `search` needs.
    lacks_only_gemini_key = engine.needs_api_key and problems == [readiness.error]
    if settings.quarry_api_key and lacks_only_gemini_key and not live:
        ask_state = f"needs a Gemini key; get one at {KEY_PAGE}, and run `ask-google login`"
        if suggestion := vertex_suggestion():
            ask_state += f". {suggestion}"
        problems = []

    checkup = Checkup(
        problems=problems,
        features={
            "ask": ask_state,
            "search": "ready, with Quarry" if settings.quarry_api_key else "needs QUARRY_API_KEY",
            "links": _OWN_URLS if settings.resolve_links else _REDIRECT_LINKS,
            "browser engine": _readiness(engines.answering("browser")).description,
        },
        settings=[_setting_report(settings, field, spec) for field, spec in SPECS.items()],
        notes=_notes(config),
        # The first layer is the environment.
        env_files={layer.origin: layer.state for layer in config.layers[1:]},
    )
    if live and not problems:
        _add_live_check(checkup, config)
    return checkup


def _readiness(engine: Engine) -> _Readiness:
    try:
        return _Readiness(f"ready, with {engine.check_set_up()}")
    except AskGoogleError as error:
        return _Readiness(error.message, error)


def _proxy_problems(settings: Settings, engine: Engine) -> list[ConfigError]:
    """Return what is wrong with the proxies through which our requests would go."""
    proxies = [value for name, value in os.environ.items() if value and name.lower() in _PROXY_VARIABLES]
    if all(_PLAINLY_VALID_PROXY.fullmatch(proxy) for proxy in proxies):
        return []
    from ask_google.system.proxies import proxy_problem  # This loads the HTTP library.

    urls = []
    if settings.quarry_api_key:
        urls.append(settings.quarry_base_url)
    if engine.url:
        urls.append(engine.url)
    problems_by_message = {}
    for url in urls:
        if problem := proxy_problem(url):
            problems_by_message[problem.message] = problem
    return list(problems_by_message.values())


def _certificate_problems(settings: Settings) -> list[ConfigError]:
    if not settings.ssl_cert_file:
        return []
    from ask_google.system.certificates import create_tls_context  # This loads the HTTP library.

    try:
        create_tls_context(settings.ssl_cert_file, settings.ssl_cert_dir, settings.origins.get("ssl_cert_file"))
    except ConfigError as problem:
        return [problem]
    return []


def _setting_report(settings: Settings, field: str, spec: Spec) -> SettingReport:
    value = getattr(settings, field)
    if isinstance(value, Path):
        value = str(value)
    elif isinstance(value, str) and spec.value_type is SECRET:
        value = f"set, {len(value)} characters"
    elif isinstance(value, str) and spec.value_type.is_url:
        value = _URL_CREDENTIALS.sub("***@", value)
    origin = settings.origins.get(field, "default").removeprefix(f"{spec.name} in ")
    return SettingReport(spec.name, value, origin)


def _notes(config: Config) -> list[str]:
    notes = []
    if gemini_cli_notice := config.gemini_cli_notice:
        notes.append(gemini_cli_notice)
    notes += config.passed_over
    for layer in config.layers:
        for name in layer.values:
            if reason := _why_unread(name):
                notes.append(f"{name} in {layer.origin} {reason}")
    return notes


def _why_unread(variable: str) -> str | None:
    """Return why a variable that seems meant for us has no effect, or None if there is nothing to say."""
    if variable == "GEMINI_MODEL":
        return "is not read; use ASK_GOOGLE_MODEL, which takes a full id too."
    setting_names = [LOGIN_KEY_NAME, *(spec.name for spec in SPECS.values())]
    seems_ours = variable.upper().startswith("ASK_GOOGLE_") or variable.upper() in setting_names
    if variable in setting_names or not seems_ours:
        return None
    close_matches = difflib.get_close_matches(variable.upper(), setting_names, n=1, cutoff=0.8)
    if close_matches:
        return f"is not a setting; did you mean {close_matches[0]}?"
    return "is not a setting."


def _add_live_check(checkup: Checkup, config: Config) -> None:
    try:
        checkup.live = LiveCheck(_ask_live_question(config))
    except AskGoogleError as error:
        at_fault = _at_fault(error)
        checkup.live = LiveCheck(f"failed; at fault: {at_fault}", at_fault)
        checkup.features["ask"] = _CANNOT_WORK
        checkup.problems.append(error)


def _at_fault(error: AskGoogleError) -> str:
    """Return the part of the set-up that a failed live call points to, such as "key" or "billing"."""
    if error.code in _AT_FAULT_BY_CODE:
        return _AT_FAULT_BY_CODE[error.code]
    return _AT_FAULT_BY_CATEGORY.get(error.category, "model")


def _ask_live_question(config: Config) -> str:
    """Send one request, and describe its answer. It searches, because a key without billing passes a plain call."""
    settings = config.require(
        model="flash-lite" if config.settings.model == "auto" else None,
        max_retries=0,
        hedge_ms=0,
        ask_again=False,
        timeout_ms=min(config.settings.timeout_ms, _LIVE_TIMEOUT_MS),
    )
    pipeline = Pipeline(settings)
    answer = run_and_close(pipeline, lambda: pipeline.ask(_LIVE_QUESTION, {}))
    result = f"{answer.diagnostics.served_model} answered ({answer.grounding_status})."
    return " ".join([result, *answer.warnings])
