"""From an experiment to live decisions, on a SQLite database and a local HTTP service.

It needs the `sql` extra. The shop and the inspection service are made here, so it runs as it is.
"""

import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

from satisfice import Experiment, connectors, decide

SHOP = """
DROP TABLE IF EXISTS orders;
DROP TABLE IF EXISTS policies;
CREATE TABLE orders (id INTEGER, status TEXT, age_days INTEGER, category TEXT);
CREATE TABLE policies (category TEXT, window_days INTEGER);
INSERT INTO orders VALUES (1, 'delivered', 6, 'home'), (2, 'delivered', 75, 'home');
INSERT INTO policies VALUES ('home', 30);
"""
inspected = []


class Inspections(BaseHTTPRequestHandler):
    def do_GET(self):
        inspected.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"damage_status": "confirmed_damaged"}).encode())

    def log_message(self, *_):
        pass


with closing(sqlite3.connect("example_shop.db")) as shop:
    shop.executescript(SHOP)
service = HTTPServer(("127.0.0.1", 0), Inspections)
threading.Thread(target=service.serve_forever, daemon=True).start()

# 1. Ship a strategy only if it is shown to cost less than checking everything.
report = Experiment("returns", strategies=["selective", "fetch_all"], cases=5000).run().report()
print(report.headline)
(total,) = [row for row in report.paired_comparisons if row["metric"] == "total_cost"]
strategy = total["strategy"] if total["verdict"] == "better" else total["reference"]

# 2. Say where each source really lives.
sources = {
    "get_order": connectors.sql(
        "sqlite:///example_shop.db",
        "SELECT status AS order_status, age_days AS purchase_age_days "
        "FROM orders WHERE id = :order_id",
    ),
    "get_policy": connectors.sql(
        "sqlite:///example_shop.db",
        "SELECT window_days AS return_window_days "
        "FROM policies JOIN orders USING (category) WHERE id = :order_id",
    ),
    "get_inspection": connectors.http(
        f"http://127.0.0.1:{service.server_port}/inspections/{{order_id}}"
    ),
}

# 3. Decide. The second order is too old to return, so nobody pays to inspect it.
for order_id in (1, 2):
    run = decide(
        "returns", "The lamp came cracked.", sources, {"order_id": order_id}, strategy=strategy
    )
    print(f"Order {order_id}: {run.terminal.action}, for {run.costs.retrieval:.2f} in checks.")
print("The inspection service was asked for:", *inspected)
