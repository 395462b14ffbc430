"""Writes a file so that a failure leaves the old one."""

import os
import shutil
from pathlib import Path

from ._data import FilePath
from ._errors import ModelError


def replace_file(path: FilePath, content: bytes) -> None:
    """The new file has the permissions of the old one before it holds any data."""
    target = Path(path).resolve()
    pending = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(content)
            return
        try:
            with pending.open("wb") as file:
                if target.exists():
                    shutil.copymode(target, pending)
                file.write(content)
            pending.replace(target)
        finally:
            pending.unlink(missing_ok=True)
    except OSError as error:
        raise ModelError(f"cannot write {path}: {error.strerror}") from error
