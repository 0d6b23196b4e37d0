"""Runs an agent under two prompts and with two models, on 100 past invoices. It needs no key.

python examples/agent/compare.py
"""

from pathlib import Path

from invoice_agent import better_prompt, current_prompt
from model_server import serving
from satisfice import Experiment

HERE = Path(__file__).parent

with serving() as address:
    result = Experiment(
        domain=HERE.parent / "table/invoices.yaml",
        strategies=[current_prompt, better_prompt],
        model=["large", "small"],
        base_url=address,
        overrides={"pricing_file": str(HERE / "pricing.yaml")},
        limit=100,
        budget=20,
    ).run()

print(result.report(reference="current_prompt@large").to_text())
