"""Cited answers from the live web, through Gemini with Google Search."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ask_google.client.answer import Answer
    from ask_google.client.client import Client, ask
    from ask_google.errors import (
        ApiError,
        AskGoogleError,
        AuthError,
        ConfigError,
        DeadlineError,
        ExtractionError,
        InputError,
        QuotaError,
    )
    from ask_google.models import (
        Attachment,
        Citation,
        Diagnostics,
        Estimate,
        Evidence,
        Preview,
        Route,
        Run,
        Search,
        Source,
        Status,
        Turn,
        Usage,
        Words,
    )
    from ask_google.models.listings import Results

__version__ = "0.3.0"
__all__ = [
    "Answer",
    "ApiError",
    "AskGoogleError",
    "Attachment",
    "AuthError",
    "Citation",
    "Client",
    "ConfigError",
    "DeadlineError",
    "Diagnostics",
    "Estimate",
    "Evidence",
    "ExtractionError",
    "InputError",
    "Preview",
    "QuotaError",
    "Results",
    "Route",
    "Run",
    "Search",
    "Source",
    "Status",
    "Turn",
    "Usage",
    "Words",
    "ask",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:  # or a type checker would take any mistyped name

    def __getattr__(name: str) -> object:
        """Each public name loads on first use, so that the command line starts quickly."""
        for module in (
            ("client.answer", "errors", "models", "models.listings", "client.client") if name in __all__ else ()
        ):
            if value := getattr(import_module(f"{__name__}.{module}"), name, None):
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
