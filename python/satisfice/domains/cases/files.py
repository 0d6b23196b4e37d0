"""`data/<domain>/<split>.jsonl`: reading these files, and writing generated ones."""

from __future__ import annotations

import inspect
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.checks import Placed, placed_cases
from satisfice.domains.domain import Domain, defines
from satisfice.inputs.documents import numbered_lines, parse_json, read_json
from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.folders import require_writable
from satisfice.providers.redaction import describe_error

MANIFEST = "manifest.json"
_USUAL = {"stake": 1, "weight": 1, "audit": False}


def read_case_file(path: Path) -> Iterator[Placed]:
    for number, line in numbered_lines(path):
        place, text = f"{path}, line {number}", line.strip()
        data = parse_json(text, place)
        try:
            case = Case.model_validate(data)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        yield place, case, text


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest = read_json(folder / MANIFEST) if (folder / MANIFEST).exists() else {}
    return manifest if isinstance(manifest, dict) else {}


def generate(domain: Domain, seed: int, count: int | None) -> Mapping[str, Iterable[Any]]:
    """The domain's synthetic cases by split; `count` in each, if it is given."""
    name = quote(domain.name)
    if not defines(domain, "generate"):
        raise InputError(f"The domain {name} has no generate method. Use --limit on its own cases.")
    takes = inspect.signature(domain.generate).parameters
    if count is not None and "n" not in takes:
        raise InputError(
            f"--cases needs a generator like generate(self, seed, n); {name} has no n."
        )
    try:
        splits = domain.generate(seed, **({} if count is None else {"n": count}))
    except Exception as error:
        raise InputError(f"The generator of {name} failed ({describe_error(error)}).") from error
    if not isinstance(splits, Mapping) or not splits:
        raise InputError(f'The generator of {name} must return cases by split: {{"dev": [...]}}.')
    return splits


def write_generated(domain: Domain, folder: Path, seed: int, count: int | None) -> dict[str, Any]:
    """Writes every split and gives the manifest. A file that no manifest lists is a user's own."""
    splits = generate(domain, seed, count)
    files = {split: folder / f"{split}.jsonl" for split in splits}
    present = [split for split, file in files.items() if file.exists()]
    listed = read_manifest(folder).get("splits") or ()
    for split in present:
        if split not in listed:
            raise InputError(
                f"{files[split]} was not generated (no {MANIFEST} lists it), so it is left as it "
                "is. Move it, or set data_dir to another folder."
            )
    require_writable(folder)
    manifest: dict[str, Any] = {"generator_version": "", "seed": seed, "splits": {}}
    with ExitStack() as cleanup:
        drafts = {}
        for path in (folder / MANIFEST, *files.values()):
            drafts[path] = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
            cleanup.callback(drafts[path].unlink, missing_ok=True)
        for split, cases in splits.items():
            version, answers = _write_split(cases, drafts[files[split]], split)
            manifest["generator_version"] = version
            manifest["splits"][split] = {"n": answers.total(), "answer_distribution": dict(answers)}
        drafts[folder / MANIFEST].write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        # The manifest goes first, so that a kill never leaves a generated file that it omits.
        for path, draft in drafts.items():
            draft.replace(path)
    return manifest


def _write_split(cases: Iterable[Any], path: Path, split: str) -> tuple[str, Counter[str]]:
    version, answers = "", Counter[str]()
    encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for _, case, _ in placed_cases(cases, f"generated {split}", with_text=False):
            file.write(encode(case) + "\n")
            version = case.generator_version
            answers[case.oracle_action] += 1
    return version, answers


def _plain(value: Any) -> Any:
    names = getattr(value, "__dataclass_fields__", None)
    if names is None:
        return str(value)
    given = {name: item for name in names if (item := getattr(value, name)) is not None}
    return {name: item for name, item in given.items() if _USUAL.get(name, _USUAL) != item}
