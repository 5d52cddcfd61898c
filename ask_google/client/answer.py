"""The `Answer` that Python callers get: the pipeline's own, with typed data and ways to show and store it."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, cast

from ask_google import models
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object
from ask_google.safety.scrubbing import shorten

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    DataT = TypeVar("DataT", default=Any)
else:
    from typing import TypeVar  # it takes no default before Python 3.13

    DataT = TypeVar("DataT")


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer(models.CitedAnswer, Generic[DataT]):
    data: DataT = cast(Any, None)  # noqa: RUF009

    @property
    def markdown(self) -> str:
        """The cited text with its warnings and sources, as the command prints it in a pipe."""
        return answer_markdown(self)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        plain: dict[str, Any] = json.loads(json.dumps(answer_object(self), default=_as_json))
        return plain

    def __repr__(self) -> str:
        return f"<Answer {shorten(self.text, 80)!r}: {self.grounding_status}, sources={len(self.sources)}>"

    def _repr_markdown_(self) -> str:
        return self.markdown


def _as_json(data: object) -> object:
    from pydantic import TypeAdapter  # loaded already, since it made the data

    return TypeAdapter(type(data)).dump_python(data, mode="json", by_alias=True)
