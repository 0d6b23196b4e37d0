"""`satisfice answers`"""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from satisfice.cli._shared import ConfigOption, DomainOption, JsonFlag, show, show_json, warn
from satisfice.inputs.config import load_config
from satisfice.inputs.errors import quote

_LISTED = 100


def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A table with the columns case_id and answer.")
    ],
    domain: DomainOption = None,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Join right answers to the saved live decisions. Run it again whenever more arrive."""
    from satisfice.domains.registry import get_domain
    from satisfice.ledger.answers import join_answers
    from satisfice.ledger.live import LIVE
    from satisfice.ledger.store import Store
    from satisfice.render.formats import count

    with Store(load_config(config).db_path) as store:
        saved = {batch.info["domain"] for batch in store.batches(LIVE)}
        name = domain if domain is None or domain in saved else get_domain(domain).name
        done = join_answers(store, Path(file), name)
    if done.unmatched:
        warn(
            f"Note: no live decision has the case_id of {count(len(done.unmatched), 'answer')}, "
            f"such as {quote(done.unmatched[0])}. Those were not saved."
        )
    if as_json:
        lost = {"n_unmatched": len(done.unmatched), "unmatched": done.unmatched[:_LISTED]}
        show_json(asdict(done) | lost)
        return
    changed = f", of which {count(done.n_changed)} replace earlier ones" if done.n_changed else ""
    show(
        f"Saved {count(done.n_matched, 'answer')}{changed}. {count(done.n_answered)} of the "
        f"{count(done.n_cases, 'live case')} of {done.domain} now have one. To score them, run:\n\n"
        "  satisfice evaluate live"
    )
