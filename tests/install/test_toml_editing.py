"""Tests of editing one value in TOML."""

import tomllib

import pytest

from ask_google.install.toml_editing import drop, put

PATH = ("servers", "ours")


def test_a_new_table_goes_last_and_leaves_no_trace():
    before = "model  = 'x' # mine\n\n[servers.a]\nn = 1\n\n# About profiles\n[profiles.fast]\nn = 2\n"
    after = put(before, PATH, {"command": "C:\\new"})
    assert after == before + '\n[servers.ours]\ncommand = "C:\\\\new"\n'
    assert drop(after, PATH) == before


def test_removal_keeps_the_comments_above_the_next_tables():
    text = "[servers.ours]\nn = 1\n\n# About b\n[b]\n\n[servers.ours.env]\nK = 'v'\n\n# About c\n[c]\n"
    assert drop(text, PATH) == "# About b\n[b]\n\n# About c\n[c]\n"


@pytest.mark.parametrize(
    "text",
    [
        "[servers.a]\nn = 1\n[servers.'ours']\nn = 1\nmine = true",
        "[servers.ours]\nn = 1\nmine = true\n[other]\n[servers.a]\nn = 1\n",
        "[servers]\nours = { n = 1, mine = true }\na = { n = 1 }\n",
        "[servers]\nours.n = 1\na.n = 1\nours.mine = true\n",
        "servers.ours.n = 1\nservers.a.n = 1\nservers.ours.mine = true\n",
        "servers = { ours = { n = 1, mine = true }, a = { n = 1 } }\n",
        "servers = { a = { n = 1 }, ours = { n = 1, mine = true } }\n",
    ],
)
def test_each_way_to_spell_a_table(text):
    def servers(toml):
        return tomllib.loads(toml)["servers"]

    updated = put(put(text, (*PATH, "n"), 2), (*PATH, "args"), ["x"])
    assert servers(updated) == {"a": {"n": 1}, "ours": {"n": 2, "mine": True, "args": ["x"]}}
    assert servers(drop(text, PATH)) == {"a": {"n": 1}}
    assert servers(put(drop(text, PATH), PATH, {"n": 3})) == {"a": {"n": 1}, "ours": {"n": 3}}
