"""Gathers the overview, and lays it out."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Any

from satisfice._version import __version__
from satisfice.domains.cases.datasets import data_folder, find_cases
from satisfice.domains.registry import DomainLike, domain_names, get_domain
from satisfice.domains.settings import RunSettings
from satisfice.engine.problems import recent_problems
from satisfice.experiments.run_setup import PROVIDERS
from satisfice.experiments.settings import resolve_settings
from satisfice.inputs.config import ConfigLike
from satisfice.inputs.documents import numbered_lines
from satisfice.inputs.validation import whole_number
from satisfice.ledger.info import EVIDENCE
from satisfice.ledger.store import Store
from satisfice.providers.keys import OPENAI_KEY
from satisfice.render.document import Bullets, Document, Facts, Heading, Paragraph, Part, TextTable
from satisfice.render.formats import count, money
from satisfice.strategies.built_in import describe_strategies


def gather(config: ConfigLike, domain: DomainLike | None, problems: int) -> dict[str, Any]:
    settings = resolve_settings(domain, config)
    cfg, described = settings.cfg, settings.domain.describe()
    for source in described["sources"]:
        source |= cfg.sources[source["id"]].model_dump()
    with Store(cfg.db_path) as store:
        batches = store.batches(EVIDENCE)
    return {
        "version": __version__,
        "domain": described | {"groups": cfg.groups, "loss": cfg.loss},
        "domains": {name: get_domain(name).title or name for name in domain_names()},
        "strategies": describe_strategies(),
        "providers": dict(PROVIDERS),
        "openai_key_present": bool(os.environ.get(OPENAI_KEY, "").strip()),
        "settings": {
            "source_costs": settings.cost_model.prices,
            "loss": cfg.loss,
            "limits": cfg.limits.model_dump(),
            "confidence_threshold": cfg.confidence_threshold,
            "reference_strategy": cfg.reference_strategy or "fetch_all",
            "seed": cfg.seed,
            "config_hash": settings.config_hash,
        },
        "data": _data(settings),
        "results": {
            "db": str(store.path),
            "saved_experiments": len(batches),
            "latest": batches[0].id if batches else None,
            "note": store.note,
        },
        "recent_problems": recent_problems(
            cfg.log_path, whole_number(problems, "problems", 0, 10**6)
        ),
    }


def _data(settings: RunSettings) -> dict[str, Any]:
    domain = settings.domain
    if files := domain._source.splits():
        splits = {split: find_cases(domain, settings.cfg, split).survey.count for split in files}
        return {"dir": os.path.dirname(next(iter(files.values()))), "splits": splits}  # noqa: PTH120
    folder = data_folder(domain, settings.cfg).absolute()
    paths = sorted(folder.glob("*.jsonl"))
    return {
        "dir": str(folder),
        "splits": {p.stem: sum(1 for _ in numbered_lines(p)) for p in paths},
    }


def as_document(summary: dict[str, Any]) -> Document:
    domain, results, data = summary["domain"], summary["results"], summary["data"]
    sources = [
        [s["id"], money(s["cost"]), s["group"] or "", s["description"]] for s in domain["sources"]
    ]
    sources += [
        [f"group {g}", money(fee), g, "A fee paid once."] for g, fee in domain["groups"].items()
    ]
    labels = [
        [
            name + " (fallback)" * (name == domain["fallback"]),
            _penalty(domain["loss"][name]),
            meaning,
        ]
        for name, meaning in domain["actions"].items()
    ]
    splits = ", ".join(f"{split} ({count(n, 'case')})" for split, n in data["splits"].items())
    limits = summary["settings"]["limits"]
    latest = f"; the latest is {results['latest']}" if results["latest"] else ""
    parts: list[Part] = [
        Paragraph(f"Satisfice {summary['version']}. Domain: {domain['name']}. {domain['task']}"),
        TextTable(["source", "price", "group", "what it is"], sources, (0, 2, 3)),
        TextTable(["label", "penalty", "meaning"], labels, (0, 1, 2)),
        Heading("Strategies"),
        Facts(list(summary["strategies"].items())),
        Heading("Decision-makers"),
        Facts(list(summary["providers"].items())),
        Heading("In this folder"),
        Facts(
            [
                ("Domains", ", ".join(summary["domains"])),
                ("Data", f"{splits or 'none yet'} in {data['dir']}"),
                ("Results", f"{results['saved_experiments']:,} in {results['db']}{latest}"),
                ("Limits", ", ".join(f"{k} {v:g}" for k, v in limits.items() if v is not None)),
                ("OpenAI key", "found" if summary["openai_key_present"] else "not found"),
            ]
        ),
    ]
    if results["note"]:
        parts.append(Paragraph(results["note"], "note"))
    if problems := summary["recent_problems"]:
        line = "{at}: {strategy} on case {case_id}, {stop_reason}: {message}"
        lines = [line.format_map(defaultdict(str, problem)) for problem in problems]
        parts += [Heading("Recent problems"), Bullets(lines)]
    return Document("Overview", parts)


def _penalty(loss: float | dict[str, float]) -> str:
    if isinstance(loss, dict):
        return ", ".join(f"{money(penalty)} if {truth}" for truth, penalty in loss.items())
    return money(loss)
