import math
from pathlib import Path

import pytest
from satisfice import InputError
from satisfice.ledger.outcome import Charge
from satisfice.providers.prices import Rates, load_prices, own_prices


def pricing_file(text):
    Path("prices.yaml").write_text(text, encoding="utf-8")
    return load_prices("prices.yaml")


def test_cached_tokens_are_priced_once_at_their_own_rate():
    table = own_prices({"m": Rates(2.5, 10, 1.25)})
    assert table.price("", "m", 2006, 300, cached_tokens=1920) == pytest.approx(0.005615)


def test_each_kind_of_token_has_its_list_price():
    table = load_prices()
    cost = table.price("openai-chat", "gpt-6-luna", 10_000, 1000, 4000, 2000)
    assert cost == pytest.approx((4000 * 0.1 + 4000 * 0.01 + 2000 * 0.125 + 1000 * 0.5) / 1e6)
    assert table.price("openai-decisions", "gpt-6-luna", 10_000, 1000) == pytest.approx(0.001)
    assert table.price("openai-decisions", "gpt-6-luna", 300_000, 0) == pytest.approx(0.06)
    assert table.most("openai-decisions", "gpt-6-luna", 10_000, 0) == pytest.approx(0.00125)


@pytest.mark.parametrize("biller", ["openai-decisions", "openai-responses", "custom"])
def test_a_dated_name_has_its_family_s_price(biller):
    table = load_prices()
    family = table.price(biller, "gpt-6-luna", 1000, 100)
    assert table.price(biller, "gpt-6-luna-2026-09-01", 1000, 100) == family > 0


def test_a_longer_name_is_not_its_prefix_s_family():
    table = own_prices({"big": Rates(1, 1)})
    assert table.has_price("", "big-2026-01-31")
    assert not table.has_price("", "big-mini")


@pytest.mark.parametrize(
    ("biller", "model", "priced"),
    [
        ("", "claude-haiku-4-5", True),
        ("", "anthropic/claude-haiku-4-5", True),
        ("", "groq/llama-3.3-70b-versatile", True),
        ("groq", "llama-3.3-70b-versatile", True),
        ("", "gpt-oss-20b", False),
        ("openai-chat", "gpt-oss-20b", False),
        ("", "openai/gpt-oss-20b", False),
        ("", "deepseek-r1:8b", False),
        ("ollama", "gpt-4o", False),
        ("http://127.0.0.1:8080/v1", "gpt-4o", False),
        ("", "", False),
    ],
)
def test_a_model_has_a_list_price_only_where_its_seller_is_clear(biller, model, priced):
    assert load_prices().has_price(biller, model) is priced


def test_the_pricing_file_wins_and_names_decisions_apart():
    table = pricing_file(
        "\ufeffversion: 2026-01\r\nmodels:\r\n"
        "  gpt-6-luna: {input_per_mtok: 1, output_per_mtok: 2}\r\n"
        "  decisions:gpt-6-luna: {input_per_mtok: 3, output_per_mtok: 0}\r\n"
    )
    assert table.price("openai-chat", "gpt-6-luna", 10**6, 10**6) == 3
    assert table.price("openai-decisions", "gpt-6-luna", 2 * 10**6, 10**6) == 6
    assert table.version_for("openai-chat", "gpt-6-luna") == "2026-01"
    assert table.version.startswith("2026-01 + genai-prices ")


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        ("{input_per_mtok: -1, output_per_mtok: 1}", "models.m.input_per_mtok"),
        ("{input_per_mtok: .nan, output_per_mtok: 1}", "models.m.input_per_mtok"),
        ("{input_per_mtok: 1}", "output_per_mtok is missing"),
        ("{input_per_mtk: 1, output_per_mtok: 1}", 'Did you mean "input_per_mtok"'),
    ],
)
def test_a_bad_rate_is_refused(rates, message):
    with pytest.raises(InputError, match=message):
        pricing_file(f"models:\n  m: {rates}\n")


def test_a_named_pricing_file_must_exist():
    with pytest.raises(InputError, match="no such file"):
        load_prices("typo.yaml")


def test_a_bill_keeps_what_is_known_apart_from_what_is_not():
    table = own_prices({"m": Rates(1, 10)})
    counted = Charge("", "m", 1000, 0, 0, 100, None, 0.5)
    stated = counted._replace(reported_usd=0.25)
    timed_out = counted._replace(input_tokens=None, output_tokens=None)
    assert table.price_bill([counted, stated, timed_out]) == (0.252, 0.5)
    assert table.price_bill([timed_out._replace(reserved_usd=None)]) == (0, math.inf)
    assert table.price_charge(counted._replace(cached_tokens=1001)) is None
