"""What the core may ask of an engine, and the values that pass between them.

There are three roles. An `Engine` answers a question by filling a `Draft`. A `ResearchAgent` starts long runs and
reports their `RunState`. A `SearchEngine` lists search results.
"""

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
# A run's id, such as "v1_ChdP.x-9", goes unescaped into a URL and a shell command, so it may have only safe characters.
RUN_ID = matching(r"\w[\w.=+:-]{0,499}", "the id of a research run")
# This error code marks a rate limit on the whole account. It lasts for minutes, and another model does not help.
SPEND_RATE_LIMIT = "SPEND_RATE_LIMIT"


class Capabilities(NamedTuple):
    """What an engine declares about itself."""

    id: str
    name: str  # Messages begin a sentence with this, as in "The browser engine".
    options: frozenset[str]  # These are the Python keywords of the options that it supports.
    hint: str = "Leave it out, or use another engine."  # This is the advice for an option that it does not support.
    is_billed: bool = False
    may_retry: bool = False  # It is true if one question may make more than one request.


class Target(NamedTuple):
    """The model that a request goes to, and what is normal for that model."""

    name: str  # This is a tier, or a full model id.
    model_id: str
    thinking: str | None = None
    alias: str | None = None  # This id is tried if `model_id` no longer exists.
    hedge_after_s: float | None = None  # A second request is sent if the first has no event after this long.
    quiet_s: float | None = None  # The model may show no progress for this long before its text begins.
    note: str = ""  # The answer's footer shows this if `name` would not lead the user to expect this model.
    second_try_thinking: str | None = None  # This replaces `thinking` when an unsourced answer is asked again.


class Request(NamedTuple):
    """A question as it is put to one model, once."""

    question: Question
    model_id: str
    thinking: str | None = None
    insist_on_search: bool = False


class Page(NamedTuple):
    """A web page that a reply drew on, as the engine reported it."""

    url: str
    title: str


class Support(NamedTuple):
    """A claim in a reply, and the pages that back it."""

    start: int  # This offset counts UTF-8 bytes of the whole reply, and may be wrong.
    text: str
    pages: tuple[int, ...]  # These are indices into the reply's list of pages.


class Tokens(NamedTuple):
    """The token counts of a request, by the rate at which they are billed."""

    input: int = 0
    output: int = 0
    cached: int = 0  # These are counted in `input` too.


def reply_too_long() -> ApiError:
    """Return the error for a reply of more than `MAX_REPLY_CHARS` characters."""
    return ApiError(f"The reply passed {MAX_REPLY_CHARS:,} characters, so reading stopped.", "Ask a narrower question.")


@dataclass
class Draft:
    """The reply to one request, as far as it has come.

    The caller creates it and the engine fills it. The caller therefore still has it after a failure or a cancellation,
    and can count what the request may be billed for.
    """

    model: str

    # These hold the text, and only `write` changes them.
    parts: list[str] = field(default_factory=list)
    length: int = 0
    has_text: bool = False  # White space alone does not count.

    # These go into the answer beside its text.
    pages: list[Page] = field(default_factory=list)
    supports: list[Support] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    # These say what the request used.
    tokens: Tokens = field(default_factory=Tokens)
    used_search: bool = False  # This can be known even if no query was reported.
    read_urls: bool = False  # It is true if the model tried to read a URL, even without success.
    # This has each URL that the model tried to read, with the reason why it could not, or with None if it could.
    url_failures: dict[str, str | None] = field(default_factory=dict)
    tool_tokens: int = 0  # These are the input tokens that came from tools.

    # These serve only to measure `progress`.
    steps: set[int] = field(default_factory=set)  # This has a hash of each thought, tool call and tool response.
    most_tokens: int = 0  # This is the highest total so far, since the counts can fall from one event to the next.

    # These say how the request ended.
    ended: bool = False  # The engine has said why it stopped.
    cut_off: bool = False  # It stopped at the model's limit on output.
    may_be_billed: bool = False  # The request has left, and no server has answered it with an error.

    def write(self, text: str) -> None:
        """Add to the reply's text, or raise if that would make it too long."""
        self.length += len(text)
        if self.length > MAX_REPLY_CHARS:
            raise reply_too_long()
        self.parts.append(text)
        if text.strip():
            self.has_text = True

    @property
    def text(self) -> str:
        """The text so far. Surrogates are fixed after joining, because a pair can be split between two parts."""
        return fix_surrogates("".join(self.parts))

    @property
    def distinct_queries(self) -> list[str]:
        """The search queries in their order, without repeats or empty ones."""
        stripped_queries = [query.strip() for query in self.queries]
        return [query for query in dict.fromkeys(stripped_queries) if query]

    @property
    def searches(self) -> int:
        """The number of searches that the reply shows it was billed for. Google bills each distinct query."""
        if queries := self.distinct_queries:
            return len(queries)
        # A search that left a trace but no query was billed for at least one.
        has_tokens_from_search = self.tool_tokens > 0 and not self.read_urls
        if self.used_search or has_tokens_from_search:
            return 1
        return 0

    @property
    def progress(self) -> int:
        """A number that grows with each event that brings something new. A hung model may keep repeating an event."""
        return self.length + len(self.steps) + len(self.pages) + self.most_tokens


class Annotation(NamedTuple):
    """The engine's statement that a citation marker in a research report refers to a page."""

    offset: int  # This is where the marker stands, in UTF-8 bytes of the whole report.
    page: Page


@dataclass(frozen=True, kw_only=True)
class RunState:
    """What one poll says of a research run. Nothing in it has been scrubbed."""

    status: RunStatus  # It is "unknown" if the engine reports a status that is new to us.
    reason: str = ""  # This says why the run did not complete.
    agent: str = ""
    started_at: float | None = None  # This is a Unix time, if the engine tells it.
    question: str = ""  # This is the question as the engine repeats it.
    text: str = ""
    annotations: tuple[Annotation, ...] = ()
    tokens: Tokens | None = None  # It is None if no usage was reported.
    searches: int | None = None  # It is None if no count was reported.


class ResearchAgent(ABC):
    """An agent whose runs go on after our process has ended. A method makes at most one request, and never retries."""

    capabilities: Capabilities

    @abstractmethod
    def estimate(self, *, max_agent: bool) -> Estimate:
        """Return the id and the likely cost of the ordinary agent, or with `max_agent` of the more thorough one."""

    @abstractmethod
    def check_input(self, question: Question) -> None:
        """Raise if the agent cannot take the question. Nothing is sent."""

    @abstractmethod
    def preview(self, question: Question, agent: str) -> Preview:
        """Describe what `start` would send."""

    @abstractmethod
    async def prepare(self) -> None:
        """Load what a request needs, and raise if no request could succeed."""

    @abstractmethod
    async def start(self, question: Question, agent: str) -> str:
        """Start a run, and return its id."""

    @abstractmethod
    def started_nothing(self, error: AskGoogleError) -> bool:
        """Return whether this failure of `start` proves that there is no run."""

    @abstractmethod
    def was_server_error(self, error: AskGoogleError) -> bool:
        """Return whether a server answered `start` with this error, which makes a run unlikely but possible."""

    @abstractmethod
    async def poll(self, run_id: str) -> RunState:
        """Fetch the present state of a run."""

    @abstractmethod
    async def cancel(self, run_id: str) -> None:
        """Ask for a run to be stopped. Only a later poll shows whether it was."""

    @abstractmethod
    def price(self, agent: str, tokens: Tokens, searches: int) -> Usage:
        """Return a run's usage with its cost. The first call may be slow, as it loads the prices."""


class Engine(ABC):
    """An engine that answers questions.

    A method that serves one option is called only if the engine's `capabilities` list that option.
    """

    capabilities: Capabilities
    url: str | None = None  # This is the address that the engine calls, if it does so with our HTTP client.
    needs_api_key = False
    likely_searches = 0  # An ordinary answer is billed for this many searches.

    @abstractmethod
    def check_set_up(self) -> str:
        """Name what the engine would work with, such as a key or a browser, or raise if that is missing.

        This uses no network and loads no SDK.
        """

    def target(self, question: Question, model: str) -> Target:
        """Return the target for a tier or a model id. An engine that has no models is its own only target."""
        return Target(name=self.capabilities.id, model_id=self.capabilities.id)

    @property
    def waiting_for(self) -> str:
        """A sentence on what holds up the current request, for the message of a timeout. It is empty if unknown."""
        return ""

    @abstractmethod
    def start_loading(self) -> None:
        """Begin the work of `prepare` in a thread, without waiting for it."""

    @abstractmethod
    async def prepare(self) -> None:
        """Load what a request needs, and raise if no request could succeed."""

    async def connect(self) -> None:
        """Open the connection for a request that is about to follow, without waiting for `prepare`. No key is sent."""
        return

    async def warm_up(self) -> None:
        """Load ahead of time whatever else an answer would wait for. This has no effect that a user could see."""
        return

    @abstractmethod
    def preview(self, request: Request) -> Preview:
        """Describe what `answer` would send."""

    @abstractmethod
    async def answer(self, request: Request, draft: Draft, on_event: Callable[[str], None], listener: Listener) -> None:
        """Fill the draft with the reply, or raise. Call `on_event` with each event's new text, which may be empty."""

    @abstractmethod
    async def price(self, draft: Draft, searches: int) -> Usage:
        """Return a request's usage with its cost, given the number of searches to count for it."""

    def likely_cost(self, request: Request) -> float | None:
        """Return a rough guess at a request's cost in US dollars, or None if the model's price is unknown."""
        return 0

    def research_agent(self) -> ResearchAgent | None:
        """Return the engine's research agent, if it has one."""
        return None

    async def pick_tier(self, question: Question, draft: Draft) -> Tier | None:
        """Ask the router model which tier should answer. Return None if its reply names no tier.

        This serves the `model` option. The draft receives the router's reply, so that it can be billed.
        """
        raise NotImplementedError

    async def is_rewording(self, question: Question, draft: Draft) -> bool | None:
        """Ask the router model whether a follow-up asks for no new fact. Return None if its reply does not say.

        This serves the `model` option. The draft receives the router's reply, so that it can be billed.
        """
        raise NotImplementedError

    async def real_urls(self, urls: Iterable[str], time_left_s: float) -> dict[str, str]:
        """Return the page's URL for each redirect link that can be resolved in time.

        This serves the `resolve_links` option.
        """
        raise NotImplementedError

    @abstractmethod
    async def aclose(self) -> None:
        """Close any connection or program that the engine has opened."""


class SearchEngine(ABC):
    """An engine that lists search results.

    A method that serves one option is called only if the engine's `search_capabilities` list that option.
    """

    search_capabilities: Capabilities

    @abstractmethod
    async def search(self, query: SearchQuery, listener: Listener) -> Results:
        """Return one page of results for the query."""

    async def earlier_search(self, search_id: str, listener: Listener, *, thumbnails: bool) -> Results:
        """Return the results of a search that was made before. This serves the `id` option."""
        raise NotImplementedError

    async def account(self, listener: Listener) -> Account:
        """Return the account's plan and how much of it is used. This serves the `account` option."""
        raise NotImplementedError

    @abstractmethod
    async def aclose(self) -> None:
        """Close any connection or program that the engine has opened."""
