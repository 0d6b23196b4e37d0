"""What a batch records so that it can be resumed, and the check that nothing has changed."""

from __future__ import annotations

import inspect
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from satisfice.domains.registry import is_yaml
from satisfice.experiments.arms import split_names
from satisfice.experiments.run_setup import RunSetup
from satisfice.inputs.config import DEFAULT_PRICING, Config
from satisfice.inputs.errors import InputError
from satisfice.inputs.loading import loaded_files
from satisfice.inputs.validation import validate
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.outcome import fingerprint
from satisfice.ledger.store import Batch, Store

_PLAIN = ("split", "limit", "trials", "model", "base_url", "budget", "concurrency", "workers")


def write_recipe(
    arguments: Mapping[str, Any], domain_ref: Any, setup: RunSetup, dev_hash: str
) -> dict[str, Any]:
    """An `Experiment`'s `arguments`, as stored. Python objects are listed as `needed` again."""
    given = arguments["strategies"]
    listed = split_names(given) if isinstance(given, str) else given or ()
    strategies = [
        os.fspath(reference) if isinstance(reference, str | os.PathLike) else name
        for name, reference in zip(setup.strategies, listed or setup.strategies, strict=True)
    ]
    domain_ref = os.fspath(domain_ref) if isinstance(domain_ref, str | os.PathLike) else None
    cases = (
        os.fspath(arguments["cases"])
        if isinstance(arguments["cases"], Path)
        else arguments["cases"]
    )
    storable = isinstance(cases, int | str | None)
    objects = {
        "domain": domain_ref is None,
        "cases": not storable,
        "adapter_factory": arguments["adapter_factory"],
        "connectors": arguments["connectors"],
    }
    return {
        "arguments": {name: arguments[name] for name in _PLAIN}
        | ({"until_settled": True} if arguments["until_settled"] else {})
        | {"domain": domain_ref, "strategies": strategies, "provider": arguments["provider"]}
        | {"cases": cases if storable else None}
        | ({"cache": True} if arguments["cache"] else {}),
        "needed": [name for name, used in objects.items() if used],
        "folder": str(Path.cwd()),
        "domain_hash": _domain_hash(setup, domain_ref),
        "strategies_hash": fingerprint([_code(fn) for fn in setup.strategies.values()]),
        "dev_hash": dev_hash,
    }


def read_recipe(store: Store, batch: Batch, given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of the `Experiment` that made the batch, under those `given`."""
    info = EvidenceInfo.from_dict(batch.info)
    if not info.recipe:
        raise InputError(f"{batch.id} was imported, not run, so there is nothing to resume.")
    if missing := [name for name in info.recipe["needed"] if name not in given]:
        raise InputError(
            f"{batch.id} was given {' and '.join(missing)} by a Python program. Resume it there: "
            f'Experiment.resume("{batch.id}", {", ".join(f"{name}=..." for name in missing)}).run()'
        )
    cfg = validate(Config, info.settings, batch.id)
    # A project that was moved or copied with its store goes on in its new place.
    same_layout = store.path and Path(cfg.db_path).absolute().parent == store.path.parent
    moved = same_layout and not Path(cfg.db_path).is_absolute()
    home = Path() if moved else Path(info.recipe["folder"])
    cfg.data_dir, cfg.exports_dir, cfg.log_path = (
        str(home / path) for path in (cfg.data_dir, cfg.exports_dir, cfg.log_path)
    )
    if cfg.pricing_file != DEFAULT_PRICING or (home / DEFAULT_PRICING).exists():
        cfg.pricing_file = str(home / cfg.pricing_file)
    cfg.db_path = str(store.path)
    saved = dict(info.recipe["arguments"])
    saved["strategies"] = [_anchored(reference, home) for reference in saved["strategies"]]
    saved |= {name: _anchored(saved[name], home) for name in ("domain", "provider", "cases")}
    if given.get("scheduler"):
        saved["workers"] = 1
    return {**saved, **given, "config": cfg}


def require_unchanged(batch: Batch, now: EvidenceInfo, planned_cases: int) -> None:
    then = EvidenceInfo.from_dict(batch.info)
    old, new = then.recipe, now.recipe
    differences = {
        "the domain has": old["domain_hash"] != new["domain_hash"],
        "the strategies have": (then.strategies, old["strategies_hash"], then.trials)
        != (now.strategies, new["strategies_hash"], now.trials),
        "the decision-maker has": (then.provider, then.model, then.models)
        != (now.provider, now.model, now.models),
        "the settings have": then.config_hash != now.config_hash,
        "the data has": (then.data_hash, batch.planned_cases, then.split)
        != (now.data_hash, planned_cases, now.split),
        "the dev data, which it learns from, has": old["dev_hash"] != new["dev_hash"],
    }
    for what, changed in differences.items():
        if changed:
            raise InputError(
                f"{batch.id} cannot be resumed: {what} changed since it began. Undo the change, or "
                "start a new experiment. `satisfice evaluate` still scores what it finished."
            )


def _anchored(reference: Any, home: Path) -> Any:
    if not isinstance(reference, str):
        return reference
    file = reference.rpartition(":")[0] if ".py:" in reference else reference
    is_file = file.lower().endswith((".py", ".yaml", ".yml", ".json", ".jsonl"))
    return str(home / file) + reference[len(file) :] if is_file else reference


def _domain_hash(setup: RunSetup, reference: str | None) -> int:
    domain = setup.settings.domain
    content = [domain.describe(), domain.select_prompt, domain.classify_prompt, _code(type(domain))]
    if reference and is_yaml(reference):
        from satisfice.inputs.yaml_files import read_yaml

        content.append(read_yaml(reference))
    return fingerprint(content)


def _code(thing: Any) -> str:
    """A user's source text: the whole file if we loaded it, else just this class or function."""
    module = getattr(thing, "__module__", None) or "satisfice."
    if module in loaded_files:
        return loaded_files[module].text
    if not module.startswith("satisfice."):
        with suppress(OSError, TypeError):
            return inspect.getsource(thing)
    return str(getattr(thing, "identity", ""))
