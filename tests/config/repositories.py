"""Helpers that make throwaway git repositories."""

import shutil
import subprocess
from pathlib import Path

import pytest

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(*arguments, cwd="."):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=cwd, check=True, capture_output=True)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def commit(files, root="."):
    """Write these texts under their names, and commit everything in `root`, which becomes a repository."""
    for name, text in files.items():
        write(Path(root, name), text)
    git("init", cwd=root)
    git("add", "--all", cwd=root)
    git("commit", "--allow-empty", "-m", "Add files", cwd=root)
