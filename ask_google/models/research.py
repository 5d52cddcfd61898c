"""A research run, and the estimate of its cost."""

from dataclasses import dataclass
from typing import Literal

# unknown: no id came back, so the run may or may not exist.
RunStatus = Literal["starting", "unknown", "running", "completed", "incomplete", "failed", "cancelled"]


@dataclass(frozen=True)
class Estimate:
    """What a research run is likely to take."""

    agent: str
    searches: int
    least_usd: float
    most_usd: float


@dataclass(frozen=True)
class Run:
    """A research run, as it was last seen."""

    id: str  # empty while the status is starting or unknown
    agent: str
    status: RunStatus
    started_at: float  # Unix time
    ended_at: float | None = None  # when its end was first seen
