"""The files that `satisfice verify` reads."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from html import escape
from pathlib import Path

from satisfice.claims.gate.cleaning import one_line
from satisfice.claims.gate.markdown import markdown_blocks
from satisfice.claims.gate.markup import MarkupLimitError
from satisfice.claims.gate.sources import OwnFile
from satisfice.claims.limits import MAX_BYTES, MAX_DOCUMENTS
from satisfice.claims.trust import TrustPolicy
from satisfice.inputs.documents import parse_json, read_json, read_text
from satisfice.inputs.errors import InputError

# An escape takes six bytes for one, and documents have other fields.
_MAX_FILE_BYTES = 8 * MAX_BYTES
_WRAPPERS = ("documents", "results")
_MARKDOWN, _HTML = (".md", ".markdown", ".mdx"), (".html", ".htm")
OWN_SUFFIXES = (*_MARKDOWN, *_HTML, ".txt", ".text", ".rst")
_NOT_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pptx", ".xlsx")


def read_all(names: Sequence[str], leaving: str | None = None) -> list[object]:
    """The documents of each file, and of each folder's text, Markdown and HTML files.

    `leaving` is a file to pass over: the answer, which would support itself.
    """
    paths: dict[str, Path] = {}
    for path in (path for name in names for path in _files_of(name)):
        if not (leaving and path.exists() and path.samefile(leaving)):
            paths.setdefault(os.path.realpath(path), path)
        if len(paths) > MAX_DOCUMENTS:
            raise InputError(
                f"{path.parent}: there are more files than the limit of {MAX_DOCUMENTS}. "
                "Name those that matter, or a folder further down."
            )
    documents = [document for path in paths.values() for document in _documents_of(path)]
    if not documents:
        raise InputError(
            f"{names[0]}: it is the answer itself. Name the files to check it against."
        )
    return documents


def _files_of(name: str) -> Iterator[Path]:
    if not os.path.isdir(name):  # noqa: PTH112 (Path's test raises on a name that is too long)
        yield Path(name)
        return
    found = False
    for folder, inner, files in os.walk(name):
        inner[:] = sorted(it for it in inner if it[0] != "." and it != "node_modules")
        for file in sorted(files):
            if file[0] != "." and file.lower().endswith(OWN_SUFFIXES):
                found = True
                yield Path(folder, file)
    if not found:
        raise InputError(f"{name}: this folder has no .md, .txt or .html files. Name a file.")


def _documents_of(path: Path) -> list[object]:
    suffix = path.suffix.lower()
    if suffix in _NOT_TEXT:
        raise InputError(f"{path}: this kind of file is not read. Save it as text or HTML.")
    if suffix not in OWN_SUFFIXES:
        if listed := read_documents(str(path)):
            return listed
        raise InputError(f"{path}: it holds no documents. Give each a url and its content.")
    text = read_text(path, _MAX_FILE_BYTES)
    with suppress(InputError):  # retrieved pages saved as .txt must not become primary
        listed = read_documents(str(path)) if text.lstrip().startswith(("[", "{")) else []
        if any(isinstance(document, dict) and "url" in document for document in listed):
            return listed
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: its text is over the limit of 5 MiB. Split it, or name another.")
    changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    body = _markdown_text(path, text) if suffix in _MARKDOWN else text
    name = one_line(path.as_posix())
    return [
        OwnFile(path=name, url=path.absolute().as_uri(), content=body or " ", published_at=changed)
    ]


def _markdown_text(path: Path, source: str) -> str:
    """Escaped, so that a tag that the file only writes about is not read as one."""
    try:
        blocks = [f"# {it}" if kind == "heading" else it for kind, it in markdown_blocks(source)]
    except MarkupLimitError:
        raise InputError(f"{path}: its HTML is nested too deeply. Simplify it.") from None
    return escape("\n\n".join(blocks), quote=False)


def read_documents(path: str) -> list[object]:
    """A JSON list, bare or under `documents` or `results`, or one document on each line."""
    text = read_text(path, _MAX_FILE_BYTES)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        return []
    first = lines[0][1].strip()
    if len(lines) > 1 and first.startswith("{") and first.endswith("}"):
        _check_count(path, len(lines))
        return [parse_json(line, f"{path}, line {number}") for number, line in lines]
    found = parse_json(text, path)
    if isinstance(found, dict):
        found = next((found[key] for key in _WRAPPERS if key in found), [found])
    if not isinstance(found, list):
        raise InputError(
            f'{path}: not a list of documents. Write [{{"url": ..., "content": ...}}].'
        )
    _check_count(path, len(found))
    return found


def _check_count(path: str, count: int) -> None:
    if count > MAX_DOCUMENTS:
        raise InputError(f"{path}: {count:,} documents are over the limit of {MAX_DOCUMENTS}.")


def read_trust_policy(path: str) -> TrustPolicy:
    from satisfice.inputs.yaml_files import read_yaml

    config = read_json(path) if path.lower().endswith(".json") else read_yaml(path)
    if not config:  # taken as no policy, it would let denied sites give evidence
        raise InputError(f"{path}: it is empty. Give it pin, deny or tier_overrides.")
    try:
        return TrustPolicy.from_config(config)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
