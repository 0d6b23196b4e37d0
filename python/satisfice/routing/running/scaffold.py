"""Writes the example that `route init` starts a user with."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path

from satisfice.inputs.errors import InputError

CONFIG_FILE = "satisfice-route.json"
DEFAULT_FOLDER = "routing_example"

_FILES = ("pipeline.py", "golden.jsonl", CONFIG_FILE)


def write_example(folder: Path, *, force: bool) -> list[Path]:
    targets = [folder / name for name in _FILES]
    if not force and (taken := [path for path in targets if path.exists()]):
        raise InputError(f"{taken[0]} exists. Name another folder, or add --force to replace it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in targets:
            path.write_bytes(files("satisfice.routing").joinpath("example", path.name).read_bytes())
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written ({error.strerror}). Choose another."
        ) from None
    return targets
