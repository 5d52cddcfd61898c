"""Lets a Pydantic model, or another class that Pydantic reads, serve as a schema.

Pydantic is slow to load, so this module is imported only when a caller passes such a class.
"""

import json
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from ask_google.client.answer import Answer
from ask_google.errors import ExtractionError, bad_schema

# This is one item of `ValidationError.errors()`.
_Problem = Mapping[str, Any]


def json_schema(model: type) -> dict[str, Any]:
    """Return the model's JSON Schema, or raise InputError if Pydantic cannot read the class."""
    try:
        return TypeAdapter(model).json_schema()
    except PydanticUserError as error:
        name = getattr(model, "__name__", model)
        raise bad_schema(f"cannot be {name}", "Use a Pydantic model.") from error


def with_instance(answer: Answer, model: type) -> Answer:
    """Return the answer with an instance of the model as its data, or raise ExtractionError if the data does not fit.

    A value that was not found is null. Where the model takes no None, the field is left out, so that its default
    applies if it has one.
    """
    adapter: TypeAdapter[Any] = TypeAdapter(model)
    data = deepcopy(answer.data)
    while True:
        try:
            return replace(answer, data=adapter.validate_json(json.dumps(data)))
        except ValidationError as error:
            problems = error.errors()
            if not _remove_rejected_nulls(data, problems):
                reason = " ".join(_describe(problem) for problem in problems)
                raise ExtractionError(reason, answer) from error


def _remove_rejected_nulls(data: Any, problems: Sequence[_Problem]) -> bool:
    """Remove each field whose null the model rejected, and return whether there was any."""
    has_removed = False
    for problem in problems:
        if problem["input"] is None and _remove_null(data, problem["loc"]):
            has_removed = True
    return has_removed


def _remove_null(data: Any, location: Sequence[Any]) -> bool:
    """Remove the null field on the path to this location, and return whether there was one."""
    node = data
    for step in location:
        # The name of a union's member may stand among the steps. It fits neither case, and is passed over.
        if isinstance(node, dict) and step in node:
            if node[step] is None:
                del node[step]
                return True
            node = node[step]
        elif isinstance(node, list) and isinstance(step, int):
            node = node[step]
    return False


def _describe(problem: _Problem) -> str:
    name = ".".join(str(step) for step in problem["loc"]) or "data"
    if problem["type"] == "missing":
        return f"`{name}` was not found."
    return f"`{name}`: {problem['msg']}."
