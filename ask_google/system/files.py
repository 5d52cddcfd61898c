"""Replacing a user's file so that a crash leaves either the old one or the new."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path


def replace_file(path: Path, content: Iterable[bytes], *, private: bool = False) -> None:
    """Keeps a symlink to the file, and its mode unless `private`. A new file is always private."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(content)
            file.flush()
            os.fsync(descriptor)
        if target.exists() and not private:
            shutil.copymode(target, name)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)
