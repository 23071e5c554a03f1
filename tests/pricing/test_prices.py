import json
from datetime import UTC, datetime

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maestro.model import Step
from maestro.pricing import PriceBook
from tests.support.logs import Claude
from tests.support.server import serving

MODELS = ["claude-sonnet-4-5", "claude-opus-4-6", "gpt-5.4", "gemini-2.5-pro", "deepseek-chat"]
counts = st.integers(0, 300_000)


@given(st.sampled_from(MODELS), st.integers(1_740_000_000, 1_800_000_000), *[counts] * 5)
def test_rate_cards_agree_with_genai_prices(model, time, fresh, output, read, short, hour):
    step = Step("k", "n", time * 1000, model, "", 0, fresh, output, read, short + hour, hour)
    PriceBook().card(model).price([step])
    usage = genai_prices.Usage(
        input_tokens=fresh + read + short + hour,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=short + hour,
        cache_write_1h_tokens=hour,
    )
    when = datetime.fromtimestamp(time, UTC)
    theirs = genai_prices.calc_price(usage, model, genai_request_timestamp=when).total_price
    assert step.cost == pytest.approx(float(theirs) * 1e9, abs=1)


@pytest.mark.parametrize(
    ("model", "rate"),
    [
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", 3),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3),
        ("claude-sonnet-4-5@20250929", 3),
        ("anthropic/claude-sonnet-4.5", 3),
        ("Claude-Sonnet-4-5[1m]", 3),
    ],
)
def test_cloud_names_are_priced(cli, model, rate):
    assert cli.json("prices", model)["models"][0]["rates"][0]["input"] == rate


@pytest.mark.parametrize(
    "text",
    [
        b'[models."novel-1.5"]\ninput = 10\noutput = 50\n',
        b'\xef\xbb\xbf[Models.Novel-1.5]\r\nInput = "$10"\r\nOUTPUT=50.0\r\n',
        '["novel-*"]\ninput = 10\noutput = 50\n'.encode("utf-16"),
    ],
)
def test_overrides_reprice_what_is_already_indexed(home, data, cli, text):
    Claude(home, model="novel-1.5").prompt("Go").reply().save()
    assert "novel-1.5" in cli.warnings()
    (data / "prices.toml").write_bytes(text)
    assert cli.totals()["cost_usd"] == 0.002


def test_pasted_no_break_spaces_are_spaces(data, cli):
    data.mkdir()
    (data / "prices.toml").write_text("[m]\ninput\u00a0=\u00a01\noutput = 2\n")
    assert cli.json("prices", "m")["models"][0]["rates"][0]["input"] == 1


@pytest.mark.parametrize(
    "text", ["[m]\ninput = 1", "[m]\ninput=1\noutput=-1", "[m]\nimput=1", "[m"]
)
def test_a_bad_override_names_the_file(data, cli, text):
    data.mkdir()
    (data / "prices.toml").write_text(text)
    cli("usage", status=1)
    assert "prices.toml" in cli.err


def test_update_fetches_a_list_and_a_bad_one_changes_nothing(home, cli):
    Claude(home, model="novel-1").prompt("Go").reply().save()
    model = {"id": "novel-1", "match": {"equals": "novel-1"}}
    model["prices"] = {"input_mtok": 10, "output_mtok": 50}
    seller = {"id": "n", "name": "N", "api_pattern": "x", "model_match": {"starts_with": "novel"}}
    bodies = [b"<html>", json.dumps([seller | {"models": [model]}]).encode()]
    with serving(lambda *request: (200, {}, bodies.pop())) as url:
        assert cli.json("prices", "update", "--url", url)["models"][0]["origin"] == "updated"
        cli("prices", "update", "--url", url, status=1)
    assert cli.totals()["cost_usd"] == 0.002
