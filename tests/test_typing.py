"""What a type checker sees of the Python API."""

import re
import subprocess
import sys

from tests.generated import ROOT

PROGRAM = """
from typing import Any, assert_type
import ask_google

class Release: ...

async def main(client: ask_google.Client) -> None:
    assert_type(ask_google.ask("q", schema=Release).data, Release)
    assert_type(client.ask_sync("q", schema=Release, thinking="low").data, Release)
    assert_type((await client.ask("q", schema=Release)).data, Release)
    assert_type(ask_google.ask("q", schema="name", earlier=[ask_google.Answer(text="")]).data, Any)
    ask_google.Client(api_key="key", max_retries=1, state_dir="folder")
    ask_google.ask("q", contxt="")  # wrong
    ask_google.ask("q", thinking="lo")  # wrong
    ask_google.ask("q", without_search=True)  # wrong
    ask_google.Client(max_retrys=1)  # wrong
    ask_google.Client(thinking_flash="hi")  # wrong
    ask_google.Clint()  # wrong
"""


def test_typos_are_caught_and_the_data_has_its_models_type(tmp_path):
    # Without the libraries' own types, this takes a tenth of the time.
    options = ["--config-file=", "--no-site-packages", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    command = [sys.executable, "-m", "mypy", *options, "-c", PROGRAM]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8").stdout
    wrong = {str(number) for number, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert set(re.findall(r":(\d+): error", report)) == wrong, report
