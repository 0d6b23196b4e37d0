import pickle
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from satisfice import InputError, connectors
from stand_in import Reply, StandIn


@pytest.fixture
def shop(tmp_path):
    pytest.importorskip("sqlalchemy")
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(
            "CREATE TABLE orders (id TEXT, status TEXT);"
            "INSERT INTO orders VALUES ('7', 'delivered'), ('8', 'lost'), ('8', 'delivered');"
        )
    return f"sqlite:///{tmp_path / 'shop.db'}"


@pytest.fixture
def service():
    with StandIn(lambda request: {"path": request.path}) as running:
        yield running


def test_sql_gives_a_payload_for_each_row(shop):
    status = connectors.sql(shop, "SELECT status FROM orders WHERE id = :id")
    assert pickle.loads(pickle.dumps(status))({"id": "7", "x": []}) == [{"status": "delivered"}]
    assert len(status({"id": "8"})) == 2
    assert status({"id": "7' OR '1'='1"}) is None


def test_sql_commits_nothing(shop):
    connectors.sql(shop, "DELETE FROM orders RETURNING id")({})
    assert connectors.sql(shop, "SELECT count(*) AS n FROM orders")({}) == [{"n": 3}]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * FROM order_s", "no such table"),
        ("SELECT * FROM orders", "over 2 rows"),
        ("SELECT :orderid", 'no "orderid". Did you mean "order_id"'),
    ],
)
def test_sql_says_why_it_failed(shop, query, message):
    with pytest.raises(OSError, match=message):
        connectors.sql(shop, query, max_rows=2)({"order_id": 7})


def test_sql_does_not_create_a_mistyped_database(shop):
    with pytest.raises(OSError, match="no database"):
        connectors.sql("sqlite:///shpo.db", "SELECT 1")({})
    assert not Path("shpo.db").exists()


def test_sql_refuses_a_quoted_parameter(shop):
    with pytest.raises(InputError, match="without quotes"):
        connectors.sql(shop, "SELECT * FROM orders WHERE id = ':id'")


def test_http_values_stay_values(service):
    get = connectors.http(service.origin + "/items/{id}?q={q}", headers={"X-Key": "k"})
    found = pickle.loads(pickle.dumps(get))({"id": "../a?b#c", "q": "x&y=@z"})
    assert found == {"path": "/items/..%2Fa%3Fb%23c?q=x%26y%3D%40z"}
    assert service.requests[0].headers["x-key"] == "k"
    with pytest.raises(OSError, match="names nothing"):
        get({"id": "..", "q": ""})


@pytest.mark.parametrize(
    "template", ["http://{host}/a", "http://127.0.0.1{rest}", "{url}", "http://127.0.0.1:9/{a"]
)
def test_http_refuses_a_host_that_a_case_could_change(template):
    with pytest.raises(InputError):
        connectors.http(template)


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (lambda _: Reply({}, 500), "HTTP 500"),
        (lambda _: Reply({}, 302, {"Location": "/other"}), "HTTP 302"),
        (lambda _: Reply(b"<html>"), "not valid JSON"),
        (lambda _: {"text": "x" * 2000}, "over 1,000 bytes"),
        (lambda _: time.sleep(2), "no answer within 0.5 s"),
    ],
)
def test_http_says_why_it_failed(service, respond, message):
    service.respond = respond
    with pytest.raises(OSError, match=message):
        connectors.http(service.origin, timeout=0.5, max_bytes=1000)({})
    assert len(service.requests) == 1


def test_http_finds_nothing_at_a_404_and_keeps_no_cookie(service):
    service.respond = lambda _: Reply({}, 404, {"Set-Cookie": "case=1"})
    get = connectors.http(service.origin)
    assert get({}) is get({}) is None
    assert "cookie" not in service.requests[1].headers
