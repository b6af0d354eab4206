import json

import pandas as pd
import pytest

from rollcast.forecasting import forecast

SPANS = {
    "hourly": "D",
    "daily": "D",
    "weekly": "D",
    "monthly": "M",
    "quarterly": "Q",
    "yearly": "Y",
}


def case(public_data, number):
    folder = public_data / ("files" if number < 21 else "layouts")
    entry = json.loads((folder / "expected.json").read_text())[number % 21]
    words = [word for option in entry["options"] for word in option.split("=")]
    options = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    if entry["expect"].get("or_refusal") == "--keys":
        options["keys"] = "none"
    return folder / entry["file"], options, entry["expect"]


@pytest.mark.parametrize("number", range(31))
def test_real_file_gives_the_expected_summary_and_its_pinned_choices_repeat_it(
    public_data, read, number
):
    path, options, expected = case(public_data, number)
    ingested = read(path, **options)
    summary = json.loads(json.dumps(ingested.summary()))
    for name in ("series", "observations", "frequency"):
        assert summary[name] == expected[name], path.name
    assert summary["total"] == pytest.approx(expected["total"], rel=1e-7)
    span = SPANS[expected["frequency"]]
    for name in ("first", "last"):
        assert pd.Period(summary[name], span) == pd.Period(expected[name], span)
    assert read(path, **ingested.pinned).panel.fingerprint() == ingested.panel.fingerprint()


@pytest.mark.slow
@pytest.mark.parametrize("number", range(31))
def test_real_file_gets_a_forecast_for_every_live_series(public_data, read, number):
    path, options, _ = case(public_data, number)
    table = forecast(path, horizon=4, **options).table
    assert len(table) == 4 * read(path, **options).summary()["live"]
    assert table["forecast"].notna().all()


@pytest.fixture
def car_parts(public_data):
    """The file as a warehouse would export it, and each part's sales in the last year."""
    wide = pd.read_csv(public_data / "files" / "carparts_intermittent.csv", dtype={"Part": str})
    long = wide.melt("Part", var_name="month", value_name="units").query("units > 0")
    last_year = wide.set_index("Part").iloc[:, -12:].sum(axis=1)
    return long, wide.set_index("Part").loc[last_year > 0]


def test_car_parts_without_zero_rows_are_live_if_they_sold_in_the_last_year(read, car_parts):
    long, selling = car_parts
    panel = read(long).panel
    assert set(panel.keys["Part"][panel.live]) == set(selling.index)
    assert panel.values[panel.live, -1].mean() == pytest.approx(selling.iloc[:, -1].mean())


@pytest.mark.slow
def test_car_parts_without_zero_rows_are_forecast_at_about_their_average_demand(car_parts):
    long, selling = car_parts
    table = forecast(long, horizon=12).table
    assert set(table["Part"]) == set(selling.index)
    # Demand falls from year to year, so the last year's is the average to expect.
    recent = selling.iloc[:, -12:].to_numpy().mean()
    assert table["forecast"].mean() == pytest.approx(recent, rel=0.2)
