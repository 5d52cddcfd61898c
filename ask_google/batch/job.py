"""What stays the same for every row of a batch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ask_google.batch.fingerprint import Fingerprint
from ask_google.batch.input.rows import Batch
from ask_google.safety.scrubbing import Scrubber


class Job(NamedTuple):
    """A batch's input, and the options that every row is asked with."""

    batch: Batch
    options: Fingerprint
    schema: Mapping[str, Any] | None
    scrubber: Scrubber
