"""Loads a user's object from `module:NAME` or `path/file.py:NAME`."""

from __future__ import annotations

import hashlib
import importlib
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from satisfice.inputs.documents import read_text
from satisfice.inputs.errors import InputError, did_you_mean, quote


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A user's Python file. Workers are sent its text, as they may not see our disk."""

    path: str
    text: str

    @property
    def module_name(self) -> str:
        digest = hashlib.sha256(ascii((self.path, self.text)).encode()).hexdigest()
        return f"_satisfice_user_{digest[:12]}"

    def load(self) -> ModuleType:
        """The file as a module. It runs once for each version of its text."""
        name = self.module_name
        if name not in loaded_files:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.path
            _make_importable(Path(self.path).parent)
            exec(compile(self.text, self.path, "exec", dont_inherit=True), module.__dict__)
            loaded_files[name] = self
        return sys.modules[name]


loaded_files: dict[str, SourceFile] = {}


def load_object(reference: str) -> Any:
    """The object that `module:NAME` or `path/file.py:NAME` names."""
    where, _, name = reference.rpartition(":")
    if not where or not name.replace(".", "_").isidentifier():
        raise InputError(f"{quote(reference)}: write it as file.py:NAME or module:NAME.")
    found: Any = _load_module(where)
    for part in name.split("."):
        if not hasattr(found, part):
            public = [known for known in dir(found) if not known.startswith("_")]
            raise InputError(f"{where} defines no {quote(name)}.{did_you_mean(part, public)}")
        found = getattr(found, part)
    return found


def _load_module(where: str) -> ModuleType:
    file = None
    if where.endswith(".py"):
        file = SourceFile(str(Path(where).resolve()), read_text(where))
    try:
        if file:
            return file.load()
        _make_importable(Path.cwd())
        return importlib.import_module(where)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    except (Exception, SystemExit) as error:
        line = _line_in(file.path, error) if file else ""
        raise InputError(
            f"{where}{line}: cannot be loaded ({type(error).__name__}: {error})."
        ) from error


def _line_in(path: str, error: BaseException) -> str:
    from traceback import walk_tb

    lines = [n for frame, n in walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    return f", line {lines[-1]}" if lines else ""


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
