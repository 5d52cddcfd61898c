"""What the core asks of an answering engine, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from ask_google.errors import ApiError
from ask_google.models import Listener, Question, Suggestion
from ask_google.safety.scrubbing import mend_surrogates

MAX_REPLY_CHARS = 2_000_000


class Request(NamedTuple):
    question: Question
    model_id: str
    thinking: str | None = None
    insist_on_search: bool = False


class Page(NamedTuple):
    url: str
    title: str


class Support(NamedTuple):
    """A claim that pages back. `start` counts UTF-8 bytes of the whole text, and may be wrong."""

    start: int
    text: str
    pages: tuple[int, ...]


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0
    cached: int = 0


def reply_too_long() -> ApiError:
    return ApiError(f"The reply passed {MAX_REPLY_CHARS:,} characters, so reading stopped.", "Ask a narrower question.")


@dataclass
class Draft:
    """One request's reply, as far as it has come. It outlives a failure, which may still be billed."""

    model: str
    parts: list[str] = field(default_factory=list)
    length: int = 0
    pages: list[Page] = field(default_factory=list)
    supports: list[Support] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    ended: bool = False  # the engine said why it stopped
    cut_off: bool = False

    def write(self, text: str) -> None:
        self.length += len(text)
        if self.length > MAX_REPLY_CHARS:
            raise reply_too_long()
        self.parts.append(text)

    @property
    def text(self) -> str:
        return mend_surrogates("".join(self.parts))

    @property
    def distinct_queries(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.queries))))

    @property
    def has_sources(self) -> bool:
        return any(page.url or page.title for page in self.pages)


class Engine(Protocol):
    @property
    def waiting_for(self) -> str:
        """What holds up the current request, if the engine knows, for a timeout's message."""

    async def prepare(self) -> None:
        """Load what a request needs; raise if none could succeed."""

    def check(self, question: Question) -> None:
        """Refuse, by name, any option that this engine cannot honour."""

    async def answer(self, request: Request, draft: Draft, heard: Callable[[str], None], listener: Listener) -> None:
        """Fill the draft or raise, calling `heard` with the new text, if any, at each sign of life."""

    async def aclose(self) -> None: ...
