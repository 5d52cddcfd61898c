"""Each recipe in the manual, run by a real shell."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conftest import posix_only, sent_text
from tests.fakes.gemini import extracted, grounded
from tests.generated import ROOT
from tests.test_project import SCRIPTS

MANUAL = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]+)\n.*?```sh\n(.*?)```", MANUAL, re.DOTALL | re.MULTILINE))
pytestmark = [
    posix_only,
    pytest.mark.skipif(not all(map(shutil.which, ("jq", "make", "git"))), reason="needs jq, make and git"),
]


@pytest.fixture(autouse=True)
def installed(env, gemini):
    env(PATH=f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", ASK_GOOGLE_MODEL="flash")


def run(script):
    return subprocess.run(
        ["sh", "-c", script], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=120
    )


def test_every_recipe_has_a_test():
    assert len(RECIPES) == len([name for name in globals() if name.startswith("test_recipe_")])


def test_recipe_a_value(gemini):
    gemini.will(grounded("**24.1.0**"))
    assert run(RECIPES["A value in a script"]).stdout == "Installing Node 24.1.0\n"


def test_recipe_jq(gemini):
    gemini.will(grounded(), extracted({"version": "24", "lts": True}), grounded())
    assert run(RECIPES["Fields, with jq"]).stdout == "24\nnodejs.org\n"


def test_recipe_a_loop(gemini):
    Path("questions.txt").write_text("first one\nsecond one\n")
    gemini.will(lambda request: grounded(sent_text(request).upper()))
    assert run(RECIPES["A loop"]).stdout == "FIRST ONE\nSECOND ONE\n"


def test_recipe_a_failing_build(gemini):
    Path("Makefile").write_text("all:\n\t@echo DB_PASSWORD=Hunter2x9; exit 1\n")
    assert "Node 24" in run(RECIPES["A failing build"]).stdout
    assert "DB_PASSWORD=[masked]\nmake: ***" in sent_text(gemini.searches[0])


def test_recipe_a_diff(gemini):
    run("git init -q && echo old > a.py && git add a.py && echo new > a.py")
    assert run(RECIPES["A diff"]).returncode == 0
    assert "-old\n+new" in sent_text(gemini.searches[0])


@pytest.mark.parametrize(
    ("verdict", "quote", "exit_code"),
    [("supported", "Yes, so.", 0), ("refuted", "Yes, so.", 1), ("supported", "Made up.", 1)],
)
def test_recipe_claims(gemini, verdict, quote, exit_code):
    Path("claims.txt").write_text("Node 24 is an LTS.\n")
    gemini.will(grounded("Yes, so."), extracted({"verdict": verdict}, verdict=quote))
    result = run(RECIPES["Checking claims in CI"])
    assert result.stdout.startswith(f"{verdict}: Is this claim true today? Node 24 is an LTS.\n")
    assert result.returncode == exit_code
