"""Writes cases.csv: 1,500 made-up supplier invoices, with what each check would have found.

An invoice is bad for one of two reasons. Each leaves a cheap hint, which a dear check can confirm:
a fraudster changes the bank account (call the supplier), or goods are billed that never came
(the order does not match; count the stock). The credit report is dear and says next to nothing.
"""

import csv
import random
import sys
from pathlib import Path

SUPPLIERS = 300


def invoice(rng, number):
    def chance(probability):
        return rng.random() < probability

    fraud, short = chance(0.07), chance(0.11)
    bank_changed = chance(0.99 if fraud else 0.09)
    order_differs = chance(0.98 if short else 0.13)
    call = "denied" if chance(0.99 if fraud else 0.003) else "confirmed"
    count = "short" if chance(0.99 if short else 0.004) else "complete"
    return {
        "invoice": f"INV-{number:04d}",
        "supplier": f"S{rng.randrange(SUPPLIERS):03d}",
        "category": rng.choice(["parts", "parts", "packaging", "office"]),
        "amount": f"{rng.lognormvariate(6.3, 0.45):.2f}",
        "bank_changed": "yes" if bank_changed else "no",
        "order_match": "differs" if order_differs else "matches",
        "days_late": "" if chance(0.05) else round(rng.expovariate(1 / (5 if short else 4))),
        "call_supplier": "" if chance(0.06) else call,
        "count_stock": "" if chance(0.03) else count,
        "credit_score": "" if chance(0.04) else round(rng.gauss(66 if short else 68, 12)),
        "outcome": "reject" if fraud or short else "approve",
    }


def main(path):
    rng = random.Random(1)
    rows = [invoice(rng, number) for number in range(1, 1501)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("cases.csv"))
