"""A research run, and the estimate of its cost."""

from dataclasses import dataclass
from typing import Literal

# The status is `unknown` if no id came back, so that the run may or may not exist.
RunStatus = Literal["starting", "unknown", "running", "completed", "incomplete", "failed", "cancelled"]


@dataclass(frozen=True)
class Estimate:
    """What a research run is likely to take, in searches and in dollars at list price."""

    agent: str
    searches: int
    least_usd: float
    most_usd: float


@dataclass(frozen=True)
class Run:
    """A research run, as it was last seen."""

    id: str  # It is empty while the status is starting or unknown.
    agent: str
    status: RunStatus
    started_at: float  # Both times are in Unix time.
    ended_at: float | None = None  # It is the time at which the run was first seen to have ended.
