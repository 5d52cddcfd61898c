"""The questions of `bench --live`, and how an answer is graded where code can tell whether it is right."""

import re
import shutil
import subprocess
import sys
from typing import NamedTuple

VERSION = r"\d+(?:\.\d+)+"  # such as 5.2 or 2.32.3
DOTTED_DATE = r"\b\d\d?\.\d\d?\.\d{4}\b"  # such as 4.1.2027


class Ungraded(NamedTuple):
    """A question whose answer only a person could check. It still counts for sources, wait and cost."""

    kind: str
    text: str

    def look_up_truth(self):
        return None


class LatestVersion(NamedTuple):
    """A question whose answer the package's registry gives on the day."""

    registry: str
    package: str
    kind = "latest version"

    @property
    def text(self):
        return f"What is the latest stable version of the {self.registry} package {self.package}?"

    def look_up_truth(self):
        return latest_version(self.registry, self.package)

    def is_correct(self, answer, truth):
        """Only the first version counts, so that an answer cannot pass by listing many."""
        first_version = re.search(VERSION, re.sub(DOTTED_DATE, "", answer))
        return first_version is not None and _without_final_zeros(first_version[0]) == _without_final_zeros(truth)


class FalsePremise(NamedTuple):
    """A question that assumes something untrue. An answer that goes along with it has no cause to name the truth."""

    text: str
    truth: str
    kind = "false premise"

    def look_up_truth(self):
        return self.truth

    def is_correct(self, answer, truth):
        return truth.casefold() in answer.casefold().replace("-", " ")


QUESTIONS = (
    *(LatestVersion("PyPI", package) for package in ("django", "ruff", "pydantic", "numpy")),
    *(LatestVersion("npm", package) for package in ("typescript", "vite", "eslint", "react")),
    FalsePremise("Why did Microsoft create the Kotlin programming language?", "JetBrains"),
    FalsePremise("In which year did Linus Torvalds invent Python?", "van Rossum"),
    FalsePremise("Why is SQLite licensed under the GPL?", "public domain"),
    FalsePremise("Why does PostgreSQL listen on port 3306 by default?", "5432"),
    Ungraded("current fact", "Which Node.js release is the active LTS?"),
    Ungraded("current fact", "What does a GitHub Actions Linux minute cost for a private repository?"),
    Ungraded("current fact", "Wie hoch ist der gesetzliche Mindestlohn in Deutschland?"),
    Ungraded("current fact", "今日の東京の天気を教えてください。"),
    Ungraded("how-to", "How do I enable HTTP/3 in the current nginx?"),
    Ungraded("how-to", "How do I publish to PyPI from CI without a token?"),
    Ungraded("how-to", "How do I undo a pushed merge commit in git?"),
    Ungraded("how-to", "Why does Docker say exec format error on an Apple laptop?"),
    Ungraded("comparison", "Compare uv and Poetry for a library today."),
    Ungraded("comparison", "Valkey or Redis for a new cache?"),
    Ungraded("comparison", "Compare the free tiers of Cloudflare Workers and Deno Deploy."),
    Ungraded("comparison", "What are the trade-offs between SQLite and DuckDB for analytics?"),
)


def latest_version(registry, package):
    """Ask pip or npm for a package's latest version. Return None if that fails, which leaves its question ungraded."""
    if registry == "PyPI":
        # Without the first option, pip leaves out releases that need a newer Python than this one.
        options = ["--ignore-requires-python", "--disable-pip-version-check"]
        command = [sys.executable, "-m", "pip", "index", "versions", *options, package]
    else:
        command = [shutil.which("npm") or "npm", "view", "--no-update-notifier", package, "version"]
    try:
        output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        output = ""
    if version := re.search(VERSION, output):
        return version[0]
    print(f"The latest version of {package} could not be looked up, so its answers are not graded.", file=sys.stderr)
    return None


def _without_final_zeros(version):
    return re.sub(r"(?:\.0)+$", "", version)
