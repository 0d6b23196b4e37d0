"""The folders and files that results go to."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from satisfice.inputs.errors import InputError


def require_writable(folder: Path | str) -> None:
    """Refuses an output folder now, rather than after the money is spent."""
    import tempfile

    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"The folder {folder} cannot be written ({error.strerror}). Choose another."
        ) from None


def require_files(*names: Path | str | None) -> None:
    """Refuses now a file that could not be written after the work is done."""
    for path in [Path(name) for name in names if name is not None]:
        _require_no_folder(path)
        require_writable(path.parent)


def save_text(name: Path | str, text: str) -> None:
    write_whole(Path(name), lambda file: file.write(text.encode("utf-8", "backslashreplace")))


def write_whole(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """A file that was cut short might still be read, so it gets its name only once it is whole."""
    _require_no_folder(path)
    target = path.resolve()
    partial = target.with_name(f".satisfice-{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("wb")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another.") from None
    try:
        with file:
            write(file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _require_no_folder(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file.")
