"""Where runs are kept, and finding one by what the user calls it."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from satisfice.inputs.config import Config, load_config
from satisfice.inputs.errors import InputError
from satisfice.ledger.store import Batch, Store
from satisfice.providers.prices import PriceTable, load_prices
from satisfice.routing.artifact import RUN_FILE, Run, load_run, write_run
from satisfice.routing.running.driver import ROUTING

DEFAULT_RUNS_DIR = "runs"

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Project:
    """The settings that routing shares with experiments."""

    config: Config
    prices: PriceTable
    warnings: list[str]

    @classmethod
    def here(cls) -> Project:
        try:
            config = load_config()
            return cls(config, load_prices(config.pricing_file), [])
        except InputError as error:  # config/default.yaml is a common name for other things.
            return cls(Config(), PriceTable(), [f"Shared settings are not used: {error}"])

    def store(self, runs_dir: PathLike | None) -> Store:
        """The shared store; but a run kept in another folder, or in none, writes nowhere else."""
        if runs_dir is None:
            return Store(None)
        shared = Path(runs_dir).resolve() == Path(DEFAULT_RUNS_DIR).resolve()
        return Store(self.config.db_path if shared else Path(runs_dir, "satisfice.db"))


def is_run_name(text: str) -> bool:
    return re.fullmatch(r"latest|b_\d{14}_[0-9a-f]{6}|live_[0-9a-f_]+", text) is not None


def find_run(name: PathLike, runs_dir: PathLike | None) -> tuple[Run, Path]:
    """By its file, its folder, its id, or as the `latest` that wrote a file."""
    if name == "":  # As an unset variable leaves it in a CI step.
        raise InputError("The name of a run or baseline is empty. Give a run file's path.")
    path = Path(name)
    if not path.exists() and is_run_name(str(name)):
        folder = Path(runs_dir or DEFAULT_RUNS_DIR)
        with Project.here().store(folder) as store:
            store.refuse_other_job(str(name), ROUTING)
            ids = store.ids(ROUTING) if name == "latest" else [name]
        files = (folder / run_id / RUN_FILE for run_id in ids)
        if (path := next(filter(Path.exists, files), folder)) == folder:
            raise InputError(f"{folder} holds no run {name}. Give the path of a {RUN_FILE}.")
    return load_run(path), path


def find_batch(store: Store, name: PathLike) -> Batch:
    if Path(name).is_file() or Path(name, RUN_FILE).is_file():
        name = str(load_run(name)["manifest"].get("run_id"))
    return store.batch(str(name), ROUTING)


def save(run: Run, runs_dir: PathLike) -> None:
    """As `<id>/run.json`, and as `run-<time>-<id>.json`, which routeval's users' scripts seek."""
    manifest = run["manifest"]
    _, stamp, suffix = manifest["run_id"].split("_")
    listed = Path(runs_dir, f"run-{stamp[:8]}T{stamp[8:]}-{suffix}.json")
    manifest["artifact_path"] = str(listed)
    write_run(run, listed)
    folder = Path(runs_dir, manifest["run_id"])
    folder.mkdir(exist_ok=True)
    (folder / RUN_FILE).unlink(missing_ok=True)
    try:
        os.link(listed, folder / RUN_FILE)
    except OSError:  # Not every file system has links.
        shutil.copyfile(listed, folder / RUN_FILE)
