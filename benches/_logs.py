"""A large synthetic decision log: five strategies on every case, with prices from a short list."""

import numpy as np
import pyarrow as pa
from pyarrow import compute

STRATEGIES = ["fetch_all", "selective", "fixed_order", "confidence_threshold", "initial_only"]
LABELS = ["approve", "reject", "escalate"]
PRICES = {"get_order": 0.01, "get_policy": 0.02, "get_inspection": 0.10}
LOSS = {"approve": 20, "reject": 5, "escalate": 1}
OVERRIDES = {"costs": PRICES, "loss": LOSS, "fallback": "escalate"}
SET_FLAGS = [
    *(f"--set=costs.{source}={price}" for source, price in PRICES.items()),
    *(f"--set=loss.{label}={penalty}" for label, penalty in LOSS.items()),
    "--set=fallback=escalate",
]

_CHUNK_CASES = 100_000


def write_log(path, n_cases, *, seed=0, distinct_costs=False, shuffled=False, history=None):
    """Writes CSV, JSON Lines or Parquet, by its suffix. `history` is "open" or "weights"."""
    rng = np.random.default_rng(seed)
    table = pa.concat_tables(
        _decisions(rng, start, min(start + _CHUNK_CASES, n_cases), distinct_costs)
        for start in range(0, n_cases, _CHUNK_CASES)
    )
    cases = np.arange(len(table)) // len(STRATEGIES)
    if history == "open":
        unknown = pa.array((rng.random(n_cases) < 0.3)[cases])
        answers = compute.if_else(unknown, "", table["answer"])
        table = table.set_column(table.column_names.index("answer"), "answer", answers)
    if history == "weights":
        table = table.append_column("weight", [rng.choice([1.0, 4.0, 19.0], n_cases)[cases]])
    if shuffled:
        table = table.take(rng.permutation(len(table)))
    {".csv": _write_csv, ".jsonl": _write_jsonl, ".parquet": _write_parquet}[path.suffix](
        table, path
    )
    return path


def _decisions(rng, start, stop, distinct_costs):
    case = np.repeat(np.arange(stop - start), len(STRATEGIES))
    arm = np.tile(np.arange(len(STRATEGIES)), stop - start)
    answer = rng.choice(3, stop - start, p=[0.45, 0.4, 0.15])[case]
    wrong = rng.random(len(case)) < np.array([0.010, 0.012, 0.015, 0.03, 0.5])[arm]
    decision = np.where(wrong, (answer + rng.integers(1, 3, len(case))) % 3, answer)
    checks = np.select([arm == 0, arm == 4], [3, 0], rng.integers(1, 4, len(case)))
    paths = ["|".join(list(PRICES)[:n]) for n in range(4)]
    check_costs = np.round(np.cumsum([0, *PRICES.values()]), 2)
    calls = rng.uniform(1, 5, len(case)) if distinct_costs else checks + 1
    return pa.table(
        {
            "case_id": pa.array([f"case-{i:08d}" for i in range(start, stop)]).take(case),
            "strategy": pa.array(STRATEGIES).take(arm),
            "decision": pa.array(LABELS).take(decision),
            "answer": pa.array(LABELS).take(answer),
            "sources": pa.array(paths).take(checks),
            "check_cost": check_costs[checks],
            "model_cost": np.round(calls * 0.0004, 12),
            "scenario": pa.array(["clean", "late", "damaged", "missing"]).take(case % 4),
        }
    )


def _write_csv(table, path):
    from pyarrow import csv

    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))


def _write_parquet(table, path):
    from pyarrow import parquet

    parquet.write_table(table, path)


def _write_jsonl(table, path):
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for batch in table.to_batches(_CHUNK_CASES):
            parts = []
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                mark = '"' if column.type == pa.string() else ""
                parts += [f'{"," if parts else "{"}"{name}":{mark}', column.cast(pa.string()), mark]
            file.writelines(compute.binary_join_element_wise(*parts, "}\n", "").to_pylist())
