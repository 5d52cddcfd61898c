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
    """A research run, as it was last seen.

    Attributes:
        id: Google's id for the run, which is empty while the status is `starting` or `unknown`.
        started_at: When the run was started, in Unix time.
        ended_at: When the run was first seen to have ended, in Unix time.
    """

    id: str
    agent: str
    status: RunStatus
    started_at: float
    ended_at: float | None = None
