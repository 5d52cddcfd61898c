"""Every failure that a user can meet.

AskGoogleError
├── ApiError        exit 1
│   └── ExtractionError
├── InputError      exit 2
│   └── OptionError
├── ConfigError     exit 2
├── AuthError       exit 3
├── QuotaError      exit 4
└── DeadlineError   exit 5
"""

import enum
import logging
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ask_google.models import CitedAnswer

EXIT_NO_SOURCES = 6
EXIT_INTERRUPTED = 130


class Fault(enum.Enum):
    """What a failure means for the next request."""

    FINAL = enum.auto()
    TRANSIENT = enum.auto()
    GARBLED = enum.auto()
    OVERLOADED = enum.auto()
    RATE_LIMITED = enum.auto()
    MODEL_QUOTA = enum.auto()
    MODEL_MISSING = enum.auto()


class AskGoogleError(Exception):
    category: ClassVar[str]
    exit_code: ClassVar[int]
    run_id: str | None = None  # of the research run that it is about

    def __init__(
        self,
        message: str,
        hint: str,
        *,
        fault: Fault = Fault.FINAL,
        retry_after_s: float = 0,
        code: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.fault = fault
        self.retry_after_s = retry_after_s
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        # By default, unpickling would call __init__ with the message alone.
        return _blank_error, (type(self), self.args), vars(self)

    @property
    def retryable(self) -> bool:
        return self.fault in (Fault.TRANSIENT, Fault.GARBLED, Fault.OVERLOADED, Fault.RATE_LIMITED)


def _blank_error(kind: type[AskGoogleError], args: tuple[Any, ...]) -> AskGoogleError:
    return kind.__new__(kind, *args)


class ApiError(AskGoogleError):
    category = "API_ERROR"
    exit_code = 1


class ExtractionError(ApiError):
    """The question was answered, but its fields could not be read from the answer."""

    def __init__(self, cause: str, answer: CitedAnswer) -> None:
        super().__init__(
            f"The answer could not be put into the schema: {cause}",
            "Its text is kept. Try again, or simplify the schema.",
            code="EXTRACTION_FAILED",
        )
        self.answer: Any = answer  # `Client` makes it the public Answer


class InputError(AskGoogleError):
    category = "INPUT_ERROR"
    exit_code = 2


class OptionError(InputError):
    """Names options by their Python keywords. An interface that spells them otherwise calls `respell`."""

    def __init__(self, before: str, options: Sequence[str], after: str, hint: str) -> None:
        super().__init__(before + ", ".join(options) + after, hint)
        self._before, self._options, self._after = before, options, after

    def respell(self, spell: Callable[[str], str]) -> None:
        self.message = self._before + ", ".join(map(spell, self._options)) + self._after


class ConfigError(AskGoogleError):
    category = "CONFIG_ERROR"
    exit_code = 2


class AuthError(AskGoogleError):
    category = "AUTH_ERROR"
    exit_code = 3


class QuotaError(AskGoogleError):
    category = "QUOTA_ERROR"
    exit_code = 4


class DeadlineError(AskGoogleError):
    category = "TIMEOUT_ERROR"
    exit_code = 5


def bad_schema(cause: str, hint: str) -> OptionError:
    return OptionError("", ["schema"], f" {cause}.", hint)


def deadline_passed(timeout_ms: int, detail: str = "", *, is_option: bool = False) -> DeadlineError:
    return DeadlineError(
        f"No result within {timeout_ms / 1000:g} s.{detail and ' '}{detail}",
        f"Try again, or raise {'--timeout (`timeout` in Python)' if is_option else 'ASK_GOOGLE_TIMEOUT_MS'}.",
        fault=Fault.TRANSIENT,
    )


def as_known_error(error: Exception) -> AskGoogleError:
    """The error itself, or a wrapper that reports a bug of ours without a traceback."""
    if isinstance(error, AskGoogleError):
        return error
    logging.getLogger(__name__).debug("Unexpected failure", exc_info=error)
    return ApiError(f"Unexpected {type(error).__name__}: {error}", "Run again with --verbose, and report the log.")
