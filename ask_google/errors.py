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

    FINAL = enum.auto()  # Another request would fail in the same way.
    TRANSIENT = enum.auto()  # A retry may work.
    GARBLED = enum.auto()  # The model's reply was malformed, which is worth one retry.
    OVERLOADED = enum.auto()  # The model is busy, and the other tier may not be.
    RATE_LIMITED = enum.auto()  # A retry may work after a wait.
    MODEL_QUOTA = enum.auto()  # This model's quota is used up, but the other tier has its own.
    MODEL_MISSING = enum.auto()  # The model is gone, but its alias may work.


class AskGoogleError(Exception):
    """A failure that is reported to the user without a traceback.

    Attributes:
        message: What happened.
        hint: What to do about it.
        fault: Whether another request may get past the failure, and how.
        retry_after_s: How long the service asked us to wait, or 0 if it did not say.
        code: A finer name than `category` for programs to test, such as `EXTRACTION_FAILED`.
        run_id: The research run that the failure concerns, if any.
    """

    category: ClassVar[str]
    exit_code: ClassVar[int]
    run_id: str | None = None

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
        """Whether the same request may work if it is sent again."""
        return self.fault in (Fault.TRANSIENT, Fault.GARBLED, Fault.OVERLOADED, Fault.RATE_LIMITED)


def _blank_error(kind: type[AskGoogleError], args: tuple[Any, ...]) -> AskGoogleError:
    return kind.__new__(kind, *args)


class ApiError(AskGoogleError):
    """The service, or the network on the way to it, failed."""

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
        self.answer: Any = answer  # `Client` replaces it with the public Answer.


class InputError(AskGoogleError):
    """The question, an option or a file cannot be used."""

    category = "INPUT_ERROR"
    exit_code = 2


class OptionError(InputError):
    """An option cannot be used. The message is `before`, then the options' names, and then `after`.

    The names are Python keywords. An interface that spells them otherwise calls `respell`.
    """

    def __init__(self, before: str, options: Sequence[str], after: str, hint: str) -> None:
        super().__init__(before + ", ".join(options) + after, hint)
        self._before = before
        self._options = options
        self._after = after

    def respell(self, spell: Callable[[str], str]) -> None:
        """Rewrite the message with each option's name as `spell` gives it, such as `--site` for `sites`."""
        self.message = self._before + ", ".join(map(spell, self._options)) + self._after


class ConfigError(AskGoogleError):
    """A setting has a value that cannot be used."""

    category = "CONFIG_ERROR"
    exit_code = 2


class AuthError(AskGoogleError):
    """The key or the credentials are missing, or were refused."""

    category = "AUTH_ERROR"
    exit_code = 3


class QuotaError(AskGoogleError):
    """A search limit of the user's, or a quota of the service's, has been reached."""

    category = "QUOTA_ERROR"
    exit_code = 4


class DeadlineError(AskGoogleError):
    """No result came within the timeout."""

    category = "TIMEOUT_ERROR"
    exit_code = 5


def bad_schema(cause: str, hint: str) -> OptionError:
    """Return the error for a schema that cannot be used. `cause` continues "schema", as in "has no fields"."""
    return OptionError("", ["schema"], f" {cause}.", hint)


def deadline_passed(timeout_ms: int, detail: str = "", *, is_option: bool = False) -> DeadlineError:
    """Return the error for a timeout. `is_option` says that an option set the timeout, and not a setting."""
    message = f"No result within {timeout_ms / 1000:g} s."
    if detail:
        message += f" {detail}"
    timeout_name = "--timeout (`timeout` in Python)" if is_option else "ASK_GOOGLE_TIMEOUT_MS"
    return DeadlineError(message, f"Try again, or raise {timeout_name}.", fault=Fault.TRANSIENT)


def as_known_error(error: Exception) -> AskGoogleError:
    """Return the error itself, or a wrapper that reports a bug of ours without a traceback."""
    if isinstance(error, AskGoogleError):
        return error
    logging.getLogger(__name__).debug("Unexpected failure", exc_info=error)
    return ApiError(f"Unexpected {type(error).__name__}: {error}", "Run again with --verbose, and report the log.")
