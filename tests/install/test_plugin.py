"""Tests of the manifests and the skill that make this repository a plugin."""

import json
import tomllib
from typing import get_args

import pytest

from ask_google import __version__
from ask_google.install.catalog import SERVER_NAME
from ask_google.models import GroundingStatus
from tests.generated import ROOT

SKILL = (ROOT / "skills" / SERVER_NAME / "SKILL.md").read_text(encoding="utf-8")


def manifest(name):
    return json.loads((ROOT / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", [".claude-plugin/plugin.json", "gemini-extension.json"])
def test_a_manifest_has_the_packages_name_and_version(name):
    assert manifest(name)["name"] == SERVER_NAME
    assert manifest(name)["version"] == __version__


@pytest.mark.parametrize(
    ("name", "extra"), [(".claude-plugin/plugin.json", {"alwaysLoad": True}), ("gemini-extension.json", {})]
)
def test_the_plugin_starts_the_installed_command_and_fetches_nothing(name, extra):
    """The name on PyPI is not ours, so `uvx ask-google` would run a stranger's code."""
    assert manifest(name)["mcpServers"] == {SERVER_NAME: {"command": "ask-google", "args": ["serve"], **extra}}
    assert "ask-google" in tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["scripts"]


def test_the_marketplace_offers_the_repositorys_root():
    """Given a git URL, the clients look nowhere else."""
    assert manifest(".claude-plugin/marketplace.json")["plugins"] == [{"name": SERVER_NAME, "source": "./"}]


def test_the_skill_explains_every_grounding_status():
    assert SKILL.startswith(f"---\nname: {SERVER_NAME}\ndescription: ")
    assert [status for status in get_args(GroundingStatus) if f"| `{status}` |" not in SKILL] == []
