"""Folders that results go to."""

from __future__ import annotations

import tempfile
from pathlib import Path

from satisfice.inputs.errors import InputError


def require_writable(folder: Path | str) -> None:
    """Refuses an output folder now, rather than after the money is spent."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"The folder {folder} cannot be written ({error.strerror}). Choose another."
        ) from None
