"""Writes orders.csv: 5,000 made-up online orders, as a shop's own records would hold them.

The shop checks the device and the address of every order, and phones the customer if the device is
new. It never learns whether an order that it blocked was fraud. The address says next to nothing.
"""

import csv
import random
import sys
from pathlib import Path


def order(rng, number):
    fraud = rng.random() < 0.06
    device = rng.choices(["known", "new", "flagged"], [8, 57, 35] if fraud else [85, 14, 1])[0]
    address = rng.choices(
        ["matches", "differs", "unknown"], [78, 21, 1] if fraud else [83, 16.7, 0.3]
    )[0]
    call = "fails" if rng.random() < (0.93 if fraud else 0.03) else "passes"
    blocked = device == "flagged" or address == "unknown" or (device == "new" and call == "fails")
    return {
        "order": f"O-{number:04d}",
        "device": device,
        "address": address,
        "phone_call": call if device == "new" else "",
        "decided": "block" if blocked else "ship",
        "outcome": "" if blocked else "block" if fraud else "ship",
    }


def main(path):
    rng = random.Random(1)
    rows = [order(rng, number) for number in range(1, 5001)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("orders.csv"))
