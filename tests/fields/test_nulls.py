"""Nulls are removed for a caller that needs its schema kept exactly."""

from copy import deepcopy
from typing import Literal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from ask_google.fields.validation import remove_forbidden_nulls, validation_error


class Stable(BaseModel):
    kind: Literal["stable"]
    until: str | None
    name: str = ""


class Preview(BaseModel):
    kind: Literal["preview"]
    until: str
    name: str


class Product(BaseModel):
    major: int
    minor: int = 0
    codename: str | None
    releases: list[Preview | Stable]


SCHEMA = Product.model_json_schema()
RELEASES = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["stable", "preview"]),
        "until": st.none() | st.just("May"),
        "name": st.none() | st.just("a"),
    }
)
NUMBERS = st.none() | st.just(0)


@given(
    st.fixed_dictionaries({"major": NUMBERS, "minor": NUMBERS, "codename": st.none(), "releases": st.lists(RELEASES)})
)
def test_data_fits_exactly_unless_a_required_field_is_named(extracted):
    data = deepcopy(extracted)
    missing = remove_forbidden_nulls(data, SCHEMA)
    expected = {"/major"} if extracted["major"] is None else set()
    for index, release in enumerate(extracted["releases"]):
        if release["kind"] == "preview":
            expected |= {f"/releases/{index}/{name}" for name, value in release.items() if value is None}
    assert validation_error(extracted, SCHEMA) is None
    assert set(missing) == expected
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(data) == (not missing)
    assert data["codename"] is None
    assert data.get("minor") == extracted["minor"]


@pytest.mark.parametrize(
    ("rule", "missing"), [({}, []), ({"minProperties": 1}, ["/a~1b"]), ({"allOf": [{"required": ["a/b"]}]}, ["/a~1b"])]
)
def test_any_keyword_can_require_a_field(rule, missing):
    schema = {"properties": {"a/b": {"type": "string", "enum": ["x"]}}} | rule
    assert remove_forbidden_nulls({"a/b": None}, schema) == missing
