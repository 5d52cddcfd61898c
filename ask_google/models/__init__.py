"""The frozen values that travel between the interfaces, the core and the engines.

Start with questions.py and answers.py. Import the names from this package, except for those of listings.py.
"""

from ask_google.models.answers import (
    REDIRECT_HOST,
    REDIRECTS,
    Citation,
    CitedAnswer,
    Diagnostics,
    Evidence,
    GroundingStatus,
    Marker,
    Route,
    Source,
    Suggestion,
    Usage,
    with_markers,
)
from ask_google.models.events import Event, Listener, Search, Status, Words, ignore_progress
from ask_google.models.questions import (
    MAX_CONTEXT_BYTES,
    Attachment,
    Message,
    Preview,
    Question,
    ThinkingLevel,
    Tier,
    Turn,
)
from ask_google.models.research import Estimate, Run, RunStatus

__all__ = [
    "MAX_CONTEXT_BYTES",
    "REDIRECTS",
    "REDIRECT_HOST",
    "Attachment",
    "Citation",
    "CitedAnswer",
    "Diagnostics",
    "Estimate",
    "Event",
    "Evidence",
    "GroundingStatus",
    "Listener",
    "Marker",
    "Message",
    "Preview",
    "Question",
    "Route",
    "Run",
    "RunStatus",
    "Search",
    "Source",
    "Status",
    "Suggestion",
    "ThinkingLevel",
    "Tier",
    "Turn",
    "Usage",
    "Words",
    "ignore_progress",
    "with_markers",
]
