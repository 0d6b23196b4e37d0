"""The files that `satisfice verify` reads."""

from __future__ import annotations

from satisfice.claims.limits import MAX_BYTES, MAX_DOCUMENTS
from satisfice.claims.trust import TrustPolicy
from satisfice.inputs.documents import parse_json, read_json, read_text
from satisfice.inputs.errors import InputError

# An escape takes six bytes for one, and documents have other fields.
_MAX_FILE_BYTES = 8 * MAX_BYTES
_WRAPPERS = ("documents", "results")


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
