"""Tests of editing one value in JSON that may have comments and trailing commas."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.install.json_editing import drop, load, put

PATH = ("servers", "ours")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"servers": {"a": 1}}', '{"servers": {"a": 1, "ours": [2]}}'),
        ('{\n\t"servers": {}\n}', '{\n\t"servers": {\n\t\t"ours": [\n\t\t\t2\n\t\t]\n\t}\n}'),
        (
            '{\n "servers": {\n  "a": 1 // about a, }\n }\n}\n',
            '{\n "servers": {\n  "a": 1, // about a, }\n  "ours": [\n   2\n  ]\n }\n}\n',
        ),
        (
            '/* top */ {\n "servers": {\n  "a": "//,]",\n  // "b": 1,\n },\n}',
            '/* top */ {\n "servers": {\n  "a": "//,]",\n  // "b": 1,\n  "ours": [\n   2\n  ],\n },\n}',
        ),
    ],
)
def test_a_new_member_follows_the_files_style_and_leaves_no_trace(before, after):
    assert put(before, PATH, [2]) == after
    assert drop(after, PATH) == before


def test_a_file_of_comments_alone_keeps_them():
    assert put("// mine", PATH, 1) == '// mine\n{\n  "servers": {\n    "ours": 1\n  }\n}\n'


def test_values_elsewhere_keep_their_spelling():
    others = r'"n": 1.50E+400, "n": -0, "path": "C:\\users\\xavier", "odd": "\ud83d' + '\u2028"'
    assert put(f'{{{others}, "a": 1 /* why */}}', ["a"], 2) == f'{{{others}, "a": 2 /* why */}}'


@pytest.mark.parametrize("text", ["{,}", "[1,,]", '{"a":,}', "{'a': 1}", "{a: 1}", "{} /* open", '{"a": 1 "b": 2}'])
def test_only_comments_and_trailing_commas_are_forgiven(text):
    with pytest.raises(ValueError, match="line 1"):
        load(text)


GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", ' // "x", }\n', "/* , { */", "\n/**\n**/\n"])
VALUES = st.sampled_from([1, None, "a//b", '",}', "\\", [], [1, {}], {"ours": 0}])


@st.composite
def spelled(draw, value):
    """Write a value as JSON, with arbitrary white space, comments and trailing commas."""
    if isinstance(value, dict):
        members = [draw(spelled(name)) + ":" + draw(spelled(member)) for name, member in value.items()]
        trailing_comma = draw(st.sampled_from(["", ","])) if members else ""
        text = "{" + ",".join(members) + trailing_comma + draw(GAPS) + "}"
    else:
        text = json.dumps(value)
    return draw(GAPS) + text + draw(GAPS)


@given(st.dictionaries(st.sampled_from(["a", "ours", "é"]), VALUES), st.data())
def test_in_any_layout_only_our_member_changes(servers, data):
    text = data.draw(spelled({"servers": servers, "z": 1}))
    others = {name: value for name, value in servers.items() if name != "ours"}
    added = put(text, PATH, {"k": "v"})
    assert load(added) == {"servers": others | {"ours": {"k": "v"}}, "z": 1}
    assert load(drop(text, PATH)) == load(drop(added, PATH)) == {"servers": others, "z": 1}
    if "ours" not in servers:
        assert added.count("//") == text.count("//")
        assert added.count("/*") == text.count("/*")
