"""A Pydantic model, or another class that Pydantic reads, as a schema. Pydantic is slow to load."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from ask_google.client.answer import Answer
from ask_google.errors import ExtractionError, bad_schema


def json_schema(model: type) -> dict[str, Any]:
    try:
        return TypeAdapter(model).json_schema()
    except PydanticUserError as error:
        raise bad_schema(f"cannot be {getattr(model, '__name__', model)}", "Use a Pydantic model.") from error


def with_instance(answer: Answer, model: type) -> Answer:
    """A value that was not found is null. Where the model takes no None, its default applies, if it has one."""
    adapter: TypeAdapter[Any] = TypeAdapter(model)
    data = deepcopy(answer.data)
    while True:
        try:
            return replace(answer, data=adapter.validate_json(json.dumps(data)))
        except ValidationError as error:
            problems = error.errors()
            if not sum(_remove_null(data, each["loc"]) for each in problems if each["input"] is None):
                raise ExtractionError(" ".join(map(_describe, problems)), answer) from error


def _remove_null(data: Any, location: Sequence[Any]) -> bool:
    for key in location:  # the name of a union's member may stand among the keys
        if isinstance(data, dict) and data.get(key, ...) is None:
            del data[key]
            return True
        if (isinstance(data, dict) and key in data) or (isinstance(data, list) and isinstance(key, int)):
            data = data[key]
    return False


def _describe(problem: Any) -> str:
    name = ".".join(map(str, problem["loc"])) or "data"
    return f"`{name}` was not found." if problem["type"] == "missing" else f"`{name}`: {problem['msg']}."
