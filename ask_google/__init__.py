"""Cited answers from the live web, through Gemini with Google Search.

Programs start with `ask` or `Client`. To read the code, start with pipeline.py, which every interface calls.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ask_google.client.answer import Answer
    from ask_google.client.client import Client
    from ask_google.client.one_question import ask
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

__version__ = "0.4.0"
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


# The modules that hold the public names, with the quickest to import first.
_PUBLIC_MODULES = ("errors", "models", "models.listings", "client.answer", "client.client", "client.one_question")

# A type checker that saw this function would accept any mistyped name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load a public name on first use, so that the command line starts quickly."""
        if name in __all__:
            for module_name in _PUBLIC_MODULES:
                module = import_module(f"{__name__}.{module_name}")
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
