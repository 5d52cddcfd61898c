"""The `Answer` that Python callers get: the pipeline's own, with typed data and ways to show and store it."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, cast

from ask_google import models
from ask_google.render.markdown import answer_markdown
from ask_google.render.objects import answer_object
from ask_google.safety.scrubbing import shorten

_REPR_CHARS = 80

# With a default, a type checker reads a bare `Answer` as `Answer[Any]`. Python's own TypeVar takes none before 3.13.
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    DataT = TypeVar("DataT", default=Any)
else:
    from typing import TypeVar

    DataT = TypeVar("DataT")


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer(models.CitedAnswer, Generic[DataT]):
    """An answer with its sources. If the question had a schema, `data` holds the fields."""

    data: DataT = cast(Any, None)  # noqa: RUF009

    @property
    def markdown(self) -> str:
        """The cited text with its warnings and sources, as the command prints it in a pipe."""
        return answer_markdown(self)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints, as plain dicts, lists, strings and numbers."""
        serialized = json.dumps(answer_object(self), default=_model_as_json)
        plain: dict[str, Any] = json.loads(serialized)
        return plain

    def __repr__(self) -> str:
        return f"<Answer {shorten(self.text, _REPR_CHARS)!r}: {self.grounding_status}, sources={len(self.sources)}>"

    def _repr_markdown_(self) -> str:
        """Return what a Jupyter notebook shows."""
        return self.markdown


def python_answer(answer: models.CitedAnswer) -> Answer:
    """Return the pipeline's answer as the `Answer` that Python callers get."""
    return Answer(**vars(answer))


def _model_as_json(data: object) -> object:
    from pydantic import TypeAdapter  # It is loaded already, since it made the data.

    return TypeAdapter(type(data)).dump_python(data, mode="json", by_alias=True)
