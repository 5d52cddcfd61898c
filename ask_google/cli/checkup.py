"""What check-env finds. Only a live check loads an SDK or uses the network."""

import difflib
import os
import platform
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ask_google import __version__
from ask_google.cli.console import error_json
from ask_google.cli.event_loop import run_and_close
from ask_google.config.loader import Config
from ask_google.config.settings import KEY_PAGE, LOGIN_KEY_NAME, SPECS, Settings, Spec
from ask_google.config.value_types import SECRET
from ask_google.engines.loading import Engines
from ask_google.engines.protocol import Engine
from ask_google.errors import AskGoogleError, ConfigError
from ask_google.pipeline import Pipeline

_AT_FAULT = {
    "BILLING": "billing",
    "MODEL_NOT_FOUND": "model",
    "NETWORK_ERROR": "network",
    "AUTH_ERROR": "key",
    "QUOTA_ERROR": "quota",
    "TIMEOUT_ERROR": "network",
}
_OWN_URLS = "the pages' own URLs"
_REDIRECT_LINKS = "Google's, which expire after about 30 days; ASK_GOOGLE_RESOLVE_LINKS=true shows the pages' own URLs"
_LIVE_TIMEOUT_MS = 60_000
_PLAINLY_VALID_PROXY = re.compile(r"(?:(?:https?|socks5h?)://)?(?:[\w.:%-]+@)?[\w.-]+(?::\d+)?/?", re.ASCII)


def check_up(config: Config, *, live: bool) -> tuple[dict[str, Any], int]:
    """The report, and the exit code of its first problem."""
    settings = config.settings
    engines = Engines(settings)
    engine = engines.answering()
    chosen, browser = _set_up_of(engine), _set_up_of(engines.answering("browser"))
    problems: list[AskGoogleError] = [*config.problems, *([chosen] if isinstance(chosen, Exception) else [])]
    problems += _proxy_problems(filter(None, [settings.quarry_api_key and settings.quarry_base_url, engine.url]))
    problems += _certificate_problems(settings)
    report: dict[str, Any] = {
        "version": __version__,
        "python": platform.python_version(),
        "env_files": {layer.origin: layer.state for layer in config.layers[1:]},
        "settings": [
            {
                "name": spec.name,
                "value": _display_value(spec, getattr(settings, field)),
                "origin": settings.origins.get(field, "default").removeprefix(f"{spec.name} in "),
            }
            for field, spec in SPECS.items()
        ],
        "notes": [*filter(None, [config.gemini_cli_notice]), *config.passed_over, *_unread_names(config)],
        "features": {
            "ask": "cannot work yet" if problems else f"ready, with {chosen}",
            "search": "ready, with Quarry" if settings.quarry_api_key else "needs QUARRY_API_KEY",
            "links": _OWN_URLS if settings.resolve_links else _REDIRECT_LINKS,
            "browser engine": browser.message if isinstance(browser, Exception) else f"ready, with {browser}",
        },
    }
    # Someone with only a Quarry key has set up all that `search` needs.
    if settings.quarry_api_key and problems == [chosen] and engine.needs_api_key and not live:
        report["features"]["ask"] = f"needs a Gemini key; get one at {KEY_PAGE}, and run `ask-google login`"
        problems = []
    if live and not problems:
        try:
            report["live"] = {"result": _live_call(config), "at_fault": None}
        except AskGoogleError as error:
            at_fault = _AT_FAULT.get(error.code or "") or _AT_FAULT.get(error.category, "model")
            report["live"] = {"result": f"failed; at fault: {at_fault}", "at_fault": at_fault}
            report["features"]["ask"] = "cannot work yet"
            problems.append(error)
    report |= {"ok": not problems, "problems": [error_json(each) for each in problems]}
    return report, problems[0].exit_code if problems else 0


def _set_up_of(engine: Engine) -> str | AskGoogleError:
    try:
        return engine.check_set_up()
    except AskGoogleError as error:
        return error


def _proxy_problems(urls: Iterable[str]) -> list[ConfigError]:
    names = ("http_proxy", "https_proxy", "all_proxy")
    proxies = (value for name, value in os.environ.items() if value and name.lower() in names)
    if all(map(_PLAINLY_VALID_PROXY.fullmatch, proxies)):
        return []
    from ask_google.system.proxies import proxy_problem  # loads the HTTP library

    return list({problem.message: problem for problem in map(proxy_problem, urls) if problem}.values())


def _certificate_problems(settings: Settings) -> list[ConfigError]:
    if settings.ssl_cert_file:
        from ask_google.system.certificates import create_tls_context  # loads the HTTP library

        try:
            create_tls_context(settings.ssl_cert_file, settings.ssl_cert_dir, settings.origins.get("ssl_cert_file"))
        except ConfigError as problem:
            return [problem]
    return []


def _display_value(spec: Spec, value: object) -> object:
    if isinstance(value, str) and spec.value_type is SECRET:
        return f"set, {len(value)} characters"
    if isinstance(value, str) and spec.value_type.is_url:
        return re.sub(r"(?<=//)[^/]*@", "***@", value)
    return str(value) if isinstance(value, Path) else value


def _unread_names(config: Config) -> Iterator[str]:
    known = [LOGIN_KEY_NAME, *(spec.name for spec in SPECS.values())]
    for layer in config.layers:
        for name in layer.values:
            where = f"{name} in {layer.origin}"
            if name == "GEMINI_MODEL":
                yield f"{where} is not read; use ASK_GOOGLE_MODEL, which takes a full id too."
            elif name not in known and (name.upper().startswith("ASK_GOOGLE_") or name.upper() in known):
                near = difflib.get_close_matches(name.upper(), known, n=1, cutoff=0.8)
                yield f"{where} is not a setting{f'; did you mean {near[0]}?' if near else '.'}"


def _live_call(config: Config) -> str:
    # A free-tier key passes a plain call, so this one is grounded; and it is made just once.
    timeout_ms = min(config.settings.timeout_ms, _LIVE_TIMEOUT_MS)
    model = "flash-lite" if config.settings.model == "auto" else None
    settings = config.require(model=model, max_retries=0, hedge_ms=0, ask_again=False, timeout_ms=timeout_ms)
    pipeline = Pipeline(settings)
    answer = run_and_close(pipeline, lambda: pipeline.ask("Search the web: who wrote curl?", {}))
    return " ".join([f"{answer.diagnostics.served_model} answered ({answer.grounding_status}).", *answer.warnings])
