"""What the core asks of an engine's research agent, whose runs outlive the process."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ask_google.config.value_types import matching
from ask_google.engines.protocol import Capabilities, Page, Tokens
from ask_google.errors import AskGoogleError
from ask_google.models import Estimate, Preview, Question, RunStatus, Usage

RUN_ID = matching(r"\w[\w.=+:-]{0,499}", "the id of a research run")  # it goes into a URL and a command as it is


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
    """Each call makes one request, and never repeats it."""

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
    async def poll(self, run_id: str) -> RunState: ...

    @abstractmethod
    async def cancel(self, run_id: str) -> None: ...

    @abstractmethod
    def price(self, agent: str, tokens: Tokens, searches: int) -> Usage:
        """The first call may be slow."""
