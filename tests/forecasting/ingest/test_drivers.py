import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast, load
from rollcast.forecasting.errors import Refusal

MONTHS = pd.date_range("2020-01-01", periods=51, freq="MS")
ROLES = {"time": "month", "keys": "shop,item", "value": "sales"}


def sales():
    """48 months and a plan for three. A leaflet adds 50, and a display 20."""
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product(
        [["north", "south"], ["007", "tea"], MONTHS], names=["shop", "item", "month"]
    ).to_frame(index=False)
    kinds = rng.choice(["", "Leaflet", "Display"], (2, 51), p=[0.6, 0.2, 0.2])
    kinds[:, 48:] = ["Leaflet", "", "Display"]
    table["kind"] = np.tile(kinds.ravel(), 2)
    table["heat"] = np.tile(rng.normal(15, 3, 51).round(1), 4)
    lift = table["kind"].map({"": 0, "Leaflet": 50, "Display": 20})
    table["sales"] = (100 + lift + rng.normal(0, 1, len(table))).where(table["month"] < "2024")
    return table


def history():
    return sales().dropna().drop(columns=["kind", "heat"])


def test_each_word_of_a_category_has_its_own_effect_however_it_is_typed():
    table = sales()
    table.loc[::2, "kind"] = table["kind"].str.upper().replace("", "None")
    result = forecast(table, drivers="kind", models="ets", horizon=3, **ROLES)
    np.testing.assert_allclose(result.wide(), np.tile([150, 100, 120], (4, 1)), rtol=0.03)


@pytest.mark.parametrize(
    "cells", [["2.5", "3", "soon"], ["yes", "no", "maybe"], ["€2", "€3", "tbc"]]
)
def test_a_word_among_amounts_or_switches_is_no_category(read, cells):
    with pytest.raises(Refusal, match=cells[-1]):
        read(sales().assign(kind=np.resize(cells, 204)), drivers="kind", **ROLES)


def test_numbers_with_exponents_are_no_category(read):
    table = sales().assign(kind=np.resize(["2.4E+00", "3e-01"], 204))
    assert read(table, drivers="kind", **ROLES).panel.drivers["kind"][0, :2].tolist() == [2.4, 0.3]


def test_a_planned_word_that_the_history_lacks_is_reported():
    table = sales()
    table.loc[table["month"] == "2024-02-01", "kind"] = "Leaflt"
    result = forecast(table, drivers="kind", models="ets", horizon=3, **ROLES)
    (found,) = (f.message for f in result.findings if f.kind == "untried_driver")
    assert "leaflt" in found


def test_a_young_launch_learns_from_the_listed_promotions_of_its_like(tmp_path):
    table = sales().query("item == 'tea' or month >= '2023-11'")
    table.query("kind != ''").drop(columns="sales").to_csv(tmp_path / "plan.csv", index=False)
    (tmp_path / "events.csv").write_text("shop,item,kind,from,like\n,007,launch,2023-11,tea\n")
    files = {"drivers_file": tmp_path / "plan.csv", "events": tmp_path / "events.csv"}
    data = table.dropna().drop(columns=["kind", "heat"])
    result = forecast(data, drivers="kind", models="ets", horizon=3, **files, **ROLES)
    np.testing.assert_allclose(result.wide(), np.tile([150, 100, 120], (4, 1)), rtol=0.04)


def test_free_text_is_refused_as_a_driver(read):
    with pytest.raises(Refusal, match="204 different words"):
        read(
            sales().assign(kind=[f"remark no. {n} of many" for n in range(204)]),
            drivers="kind",
            **ROLES,
        )


def test_a_list_of_promotions_by_item_reads_as_the_column_would(read, tmp_path):
    listed = sales().query("shop == 'north' and kind != ''")[["item", "month", "kind"]]
    listed.assign(item=listed["item"].str.lstrip("0")).to_csv(tmp_path / "plan.csv", index=False)
    joined = read(history(), drivers="kind", drivers_file=str(tmp_path / "plan.csv"), **ROLES)
    inline = read(sales(), drivers="kind", **ROLES)
    assert joined.panel.drivers.keys() == {"kind=display", "kind=leaflet"}
    for name, driver in joined.panel.drivers.items():
        np.testing.assert_array_equal(driver[:, :51], inline.panel.drivers[name])
        assert not driver[:, 51:].any()


def test_an_empty_key_means_every_value_and_a_named_one_wins(read, tmp_path):
    (plan := tmp_path / "plan.csv").write_text(
        "shop,item,month,kind,heat\n"
        ",tea,2024-01,Leaflet,5\n"
        "south,tea,2024-01,,7\n"
        "(all),,2024-02,Display,9\n"
        "north,007,2024-02,none,\n"
    )
    found = read(history(), drivers="kind,heat", drivers_file=str(plan), **ROLES)
    ahead = {name: driver[:, 48:50].T for name, driver in found.panel.drivers.items()}
    np.testing.assert_array_equal(ahead["kind=leaflet"], [[0, 1, 0, 1], [0, 0, 0, 0]])
    np.testing.assert_array_equal(ahead["kind=display"], [[0, 0, 0, 0], [0, 1, 1, 1]])
    np.testing.assert_array_equal(ahead["heat"], [[np.nan, 5, np.nan, 7], [9, 9, 9, 9]])
    assert "unmatched_drivers" not in [finding.kind for finding in found.findings]


def test_a_query_of_days_without_keys_is_averaged_for_every_series(read, tmp_path, monkeypatch):
    days = pd.date_range("2020-01-01", "2023-12-31")
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        pd.DataFrame({"date": days.astype(str), "heat": days.day}).to_sql("weather", connection)
    monkeypatch.setenv("ROLLCAST_SOURCE_URL", f"sqlite:///{tmp_path}/a.db")
    query = "SELECT date, heat FROM weather"
    panel = read(history(), drivers="heat", drivers_query=query, **ROLES).panel
    np.testing.assert_array_equal(panel.drivers["heat"][:, :3], np.tile([16, 15, 16], (4, 1)))


@pytest.mark.parametrize("driver", ["heat", "kind"])
def test_the_past_may_be_in_the_data_and_the_plan_in_a_file(read, tmp_path, driver):
    table = sales()
    table.loc[table["month"] == "2024-03-01", "kind"] = "Leaflet"
    table[table["sales"].isna()].to_excel(tmp_path / "plan.xlsx", index=False)
    joined = read(table.dropna(), drivers=driver, drivers_file=str(tmp_path / "plan.xlsx"), **ROLES)
    for name, expected in read(table, drivers=driver, **ROLES).panel.drivers.items():
        np.testing.assert_allclose(joined.panel.drivers[name][:, :51], expected)


@pytest.mark.parametrize(
    ("change", "drivers", "said"),
    [
        (
            lambda t: t.rename(columns={"shop": "store"}).assign(heat=range(204)),
            "heat",
            "second value",
        ),
        (lambda t: t.assign(shop="west"), "heat", "No row of plan.csv"),
        (lambda t: t, "rain", "names no column of plan.csv"),
        (lambda t: t, "heat,rain", "Neither the data nor plan.csv has the driver 'rain'"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(read, tmp_path, change, drivers, said):
    change(sales()).to_csv(tmp_path / "plan.csv", index=False)
    with pytest.raises(Refusal, match=said):
        read(history(), drivers=drivers, drivers_file=str(tmp_path / "plan.csv"), **ROLES)


def test_rows_for_other_series_are_counted(read, tmp_path):
    sales().replace("south", "west").to_csv(tmp_path / "plan.csv", index=False)
    found = read(history(), drivers="heat", drivers_file=str(tmp_path / "plan.csv"), **ROLES)
    assert [f.count for f in found.findings if f.kind == "unmatched_drivers"] == [102]


def test_a_saved_model_keeps_the_plan_that_it_was_made_with(tmp_path):
    sales().to_csv(plan := tmp_path / "plan.csv", index=False)
    result = forecast(history(), drivers="kind,heat", drivers_file=plan, models="ets", **ROLES)
    result.save(tmp_path / "model")
    plan.unlink()
    pd.testing.assert_frame_equal(load(tmp_path / "model").predict(history()).table, result.table)
