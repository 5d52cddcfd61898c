"""What the core asks of an engine, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ask_google.config.value_types import matching
from ask_google.errors import ApiError, AskGoogleError
from ask_google.models import Estimate, Listener, Preview, Question, RunStatus, Suggestion, Tier, Usage
from ask_google.models.listings import Account, Results, SearchQuery
from ask_google.safety.scrubbing import fix_surrogates

MAX_REPLY_CHARS = 2_000_000
RUN_ID = matching(r"\w[\w.=+:-]{0,499}", "the id of a research run")  # it goes into a URL and a command as it is
# The code of a rate limit on the whole account. It lasts minutes, and another model does not help.
SPEND_RATE_LIMIT = "SPEND_RATE_LIMIT"


class Capabilities(NamedTuple):
    """What an engine declares about itself."""

    id: str
    name: str  # to begin a sentence
    options: frozenset[str]  # by their Python keywords
    hint: str = "Leave it out, or use another engine."
    is_billed: bool = False
    may_retry: bool = False  # whether a question may make more than one request


class Target(NamedTuple):
    """The model that a request goes to, and what is normal for it."""

    name: str  # a tier, or a full model id
    model_id: str
    thinking: str | None = None
    alias: str | None = None  # what to use if model_id is gone
    hedge_after_s: float | None = None
    quiet_s: float | None = None  # how long it may show no progress before its text begins
    note: str = ""  # for the footer, if the name would not lead the user to expect this model
    second_try_thinking: str | None = None  # This replaces `thinking` when an unsourced answer is asked again.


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
    has_text: bool = False  # other than white space
    pages: list[Page] = field(default_factory=list)
    supports: list[Support] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    used_search: bool = False  # known even if no query was reported
    read_urls: bool = False  # or tried to
    url_failures: dict[str, str | None] = field(default_factory=dict)  # None for a page that was read
    tool_tokens: int = 0
    steps: set[int] = field(default_factory=set)  # a hash of each thought and tool call
    most_tokens: int = 0  # the counts can fall between events
    ended: bool = False  # the engine said why it stopped
    cut_off: bool = False
    may_be_billed: bool = False  # The request has left, and no server has answered it with an error.

    def write(self, text: str) -> None:
        self.length += len(text)
        if self.length > MAX_REPLY_CHARS:
            raise reply_too_long()
        self.parts.append(text)
        self.has_text = self.has_text or bool(text.strip())

    @property
    def text(self) -> str:
        return fix_surrogates("".join(self.parts))

    @property
    def distinct_queries(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.queries))))

    @property
    def searches(self) -> int:
        """Google bills distinct queries. A search that left only a trace was billed for at least one."""
        left_trace = self.used_search or (self.tool_tokens > 0 and not self.read_urls)
        return len(self.distinct_queries) or int(left_trace)

    @property
    def progress(self) -> int:
        """Grows with each event that brings something new. A hung model repeats itself."""
        return self.length + len(self.steps) + len(self.pages) + self.most_tokens


@dataclass(frozen=True, kw_only=True)
class RunState:
    """What one poll says of a run. Nothing in it is scrubbed."""

    status: RunStatus  # unknown, if the engine's word for it is new to us
    reason: str = ""  # why it did not complete
    agent: str = ""
    started_at: float | None = None  # Unix time, if the engine tells it
    question: str = ""  # as the engine echoes it
    text: str = ""
    annotations: tuple[tuple[int, Page], ...] = ()  # each after its marker's offset in the text, in UTF-8 bytes
    tokens: Tokens | None = None  # None if no usage was reported
    searches: int | None = None


class ResearchAgent(ABC):
    """Its runs outlive the process. Each call makes one request, and never repeats it."""

    capabilities: Capabilities

    @abstractmethod
    def estimate(self, *, max_agent: bool) -> Estimate: ...

    @abstractmethod
    def check_input(self, question: Question) -> None:
        """Raise if the agent cannot take it. Nothing is sent."""

    @abstractmethod
    def preview(self, question: Question, agent: str) -> Preview: ...

    @abstractmethod
    async def prepare(self) -> None:
        """Load what a request needs; raise if none could succeed."""

    @abstractmethod
    async def start(self, question: Question, agent: str) -> str:
        """Returns the run's id."""

    @abstractmethod
    def started_nothing(self, error: AskGoogleError) -> bool:
        """Whether this failure of `start` proves that there is no run."""

    @abstractmethod
    def was_server_error(self, error: AskGoogleError) -> bool:
        """Return whether a server answered `start` with this error, which makes a run unlikely but possible."""

    @abstractmethod
    async def poll(self, run_id: str) -> RunState: ...

    @abstractmethod
    async def cancel(self, run_id: str) -> None: ...

    @abstractmethod
    def price(self, agent: str, tokens: Tokens, searches: int) -> Usage:
        """The first call may be slow."""


class Engine(ABC):
    """An engine that answers. A method that goes with an option is called only if that is declared."""

    capabilities: Capabilities
    url: str | None = None  # that our own HTTP client calls
    needs_api_key = False
    likely_searches = 0  # that an ordinary answer is billed for

    @abstractmethod
    def check_set_up(self) -> str:
        """What the engine would work with; raises if it could not work. Uses no network and loads no SDK."""

    def target(self, question: Question, model: str) -> Target:
        return Target(self.capabilities.id, self.capabilities.id)

    @property
    def waiting_for(self) -> str:
        """What holds up the current request, if the engine knows, for a timeout's message."""
        return ""

    @abstractmethod
    def start_loading(self) -> None:
        """Begin `prepare` in a thread."""

    @abstractmethod
    async def prepare(self) -> None:
        """Load what a request needs; raise if none could succeed."""

    async def warm_up(self) -> None:
        """Do ahead of time what a server's first request would wait for, if that has no visible effect."""
        return

    @abstractmethod
    def preview(self, request: Request) -> Preview: ...

    @abstractmethod
    async def answer(self, request: Request, draft: Draft, on_event: Callable[[str], None], listener: Listener) -> None:
        """Fill the draft or raise, calling `on_event` with each event's new text, which may be empty."""

    @abstractmethod
    async def price(self, draft: Draft, searches: int) -> Usage:
        """What a request cost."""

    def likely_cost(self, request: Request) -> float | None:
        return 0

    def research_agent(self) -> ResearchAgent | None:
        return None

    async def pick_tier(self, question: Question, draft: Draft) -> Tier | None:
        """The router model's choice, or None if it wrote something else. For `model`."""
        raise NotImplementedError

    async def is_rewording(self, question: Question, draft: Draft) -> bool | None:
        """Whether the router model finds that a follow-up asks for no new fact. For `model`."""
        raise NotImplementedError

    async def real_urls(self, urls: Iterable[str], time_left_s: float) -> dict[str, str]:
        """Where each redirect link leads, as far as that can be found. For `resolve_links`."""
        raise NotImplementedError

    @abstractmethod
    async def aclose(self) -> None: ...


class SearchEngine(ABC):
    search_capabilities: Capabilities

    @abstractmethod
    async def search(self, query: SearchQuery, listener: Listener) -> Results: ...

    async def earlier_search(self, search_id: str, listener: Listener, *, thumbnails: bool) -> Results:
        """For `id`."""
        raise NotImplementedError

    async def account(self, listener: Listener) -> Account:
        """For `account`."""
        raise NotImplementedError

    @abstractmethod
    async def aclose(self) -> None: ...
