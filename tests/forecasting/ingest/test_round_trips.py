"""Random panels, written in many forms by pandas alone, read back as they were."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest
import tomli_w
import xlwt

from rollcast.forecasting.ingest.tidy import tidy_settings, tidy_table

NAMES = ["007", "NA", "Zoë", "a, b", 'the "best"', "=1+1", "São Paulo", "x;y", "None", "12"]
STEPS = {
    "MS": ["%Y-%m", "%b-%y", "%YM%m", "%Y%m", "%B %Y", "%Y %b", "%d/%m/%Y", "%m/%d/%Y", "%m/%Y"],
    "ME": ["%Y-%m-%d", "%d/%m/%y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%y"],
    "QS": ["%YQ{q}", "Q{q}_%y", "%Y-Q{q}", "{q}Q%y", "%Y-%m-%d"],
    "YS": ["%Y", "%Y-%m-%d"],
    "W-MON": ["%G-W%V", "%G%V", "%d/%m/%Y"],
    "W-FRI": ["%Y-%m-%d", "%m/%d/%y"],
    "D": ["%Y/%m/%d", "%b %d, %Y", "%d-%m-%Y", "%A, %d %B %Y"],
    "B": ["%Y-%m-%d", "%m/%d/%Y"],
    "h": ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%MZ", "%d.%m.%Y %H:%M", "%Y-%m-%d %I:%M %p"],
}
FORMS = [(step, form) for step, forms in STEPS.items() for form in forms]
SPELLINGS = [
    lambda x: f"{x}",
    lambda x: f"{x:,.2f}",
    lambda x: f"${x:,.2f} " if x >= 0 else f"(${-x:,.2f})",
    lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
    lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\xa0,")),
]


def random_panel(rng, step):
    """Periods down, series across, with gaps and a late start."""
    start = pd.Timestamp(int(rng.integers(1950, 1985)), int(rng.integers(1, 13)), 1)
    periods = pd.date_range(start, periods=int(rng.integers(33, 41)), freq=step)
    names = [*rng.choice(NAMES, int(rng.integers(1, 5)), replace=False), "North"]
    values = rng.normal(3000, 2000, (len(periods), len(names))).round(2)
    values[3:-1, :-1][rng.random((len(periods) - 4, len(names) - 1)) < 0.08] = np.nan
    values[:2, 0] = np.nan
    return pd.DataFrame(values, periods, names)


def laid_out(wide, layout, rng):
    if layout == "series-columns":
        table = wide.rename_axis("Date").reset_index()
    elif layout == "period-columns":
        table = wide.T.rename_axis("Item").reset_index()
    else:
        table = wide.stack().rename_axis(["Date", "Item"]).rename("Sales").reset_index()
        table = table.assign(Unit="EUR")[list(rng.permutation(["Date", "Item", "Sales", "Unit"]))]
    return table.sample(frac=1, random_state=rng)


def assert_same(ingested, wide):
    panel = ingested.panel
    read = pd.DataFrame(panel.values.T, panel.periods, panel.keys.iloc[:, 0])
    assert sorted(read) == sorted(wide)
    assert list(read.index) == list(wide.index)
    np.testing.assert_array_equal(read[wide.columns], wide)


@pytest.mark.parametrize("layout", ["long", "series-columns", "period-columns"])
@pytest.mark.parametrize(("seed", "step", "form"), [(i, *pair) for i, pair in enumerate(FORMS)])
def test_text_in_any_layout_and_spelling_reads_back(read, seed, step, form, layout):
    rng = np.random.default_rng([seed, len(layout)])
    wide = random_panel(rng, step)
    spell = SPELLINGS[rng.integers(len(SPELLINGS))]
    marker, separator = rng.choice(["", "n/a", "-", "#N/A"]), rng.choice(list(",;\t|"))
    texts = wide.map(lambda x: marker if np.isnan(x) else spell(x))
    texts.index = [day.strftime(form.format(q=day.quarter)) for day in wide.index]
    text = laid_out(texts, layout, rng).to_csv(index=False, sep=separator)
    above = rng.choice(["", "Sales report\n\n", f"Exported{separator}2024-05-06\n# draft\n"])
    below = rng.choice(["", "\n\nSource: accounts\n", separator * 2 + "\n"])
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    ingested = read(
        (above + text + below).replace("\n", rng.choice(["\n", "\r\n"])).encode(encoding)
    )
    assert_same(ingested, wide)
    assert ingested.pinned["layout"] == layout
    assert tomllib.loads(tomli_w.dumps(ingested.pinned)) == ingested.pinned


def write_xls(table, path):
    book = xlwt.Workbook()
    sheet, dates = book.add_sheet("data"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for row, cells in enumerate([list(table), *table.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, column, cell, *[dates] * isinstance(cell, pd.Timestamp))
    book.save(path)


@pytest.mark.parametrize("kind", ["frame", "parquet", "xlsx", "xls", "csv.gz", "folder", "glob"])
@pytest.mark.parametrize("seed", range(6))
def test_every_kind_of_source_reads_back(read, tmp_path, kind, seed):
    rng = np.random.default_rng([seed, len(kind)])
    wide = random_panel(rng, rng.choice(list(STEPS)))
    layouts = ["long", "series-columns", *["period-columns"] * (kind != "parquet")]
    table, source = laid_out(wide, layouts[seed % len(layouts)], rng), tmp_path / f"data.{kind}"
    if kind == "frame":
        source = table
    elif kind == "parquet":
        table.to_parquet(source, index=False)
    elif kind == "xlsx":
        table.to_excel(source, index=False, startrow=2, startcol=1, engine="xlsxwriter",
                       engine_kwargs={"options": {"strings_to_formulas": False}})  # fmt: skip
    elif kind == "xls":
        write_xls(table, source)
    elif kind == "csv.gz":
        table.to_csv(source, index=False)
    else:
        for number, part in enumerate([wide[:15], wide[15:30], wide[30:]]):
            drop = laid_out(part, layouts[seed % 3], rng)
            drop.to_csv(tmp_path / f"drop{number}.csv", index=False)
        source = tmp_path if kind == "folder" else tmp_path / "drop*.csv"
    assert_same(read(source), wide)


@pytest.mark.parametrize("months", ["%b", "%B", "%m"])
@pytest.mark.parametrize("transposed", [False, True])
def test_year_by_month_grid_is_one_series(read, months, transposed):
    periods = pd.date_range("2015-01-01", "2019-08-01", freq="MS")
    values = np.random.default_rng(0).normal(50, 9, len(periods)).round(1)
    grid = pd.Series(values, [periods.year, periods.month]).unstack()
    grid.columns = periods[:12].strftime(months)
    grid = grid.T.rename_axis("Month") if transposed else grid.rename_axis("Year")
    panel = read(grid.assign(Total=grid.sum(axis=1)).to_csv()).panel
    assert list(panel.periods) == list(periods)
    assert panel.values.tolist() == [values.tolist()]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("key", ["value", "period"])
def test_tidy_table_reads_back_to_the_identical_panel(read, tmp_path, step, key):
    rng = np.random.default_rng(len(step))
    table = random_panel(rng, step).stack().rename_axis(["when", key]).rename("y").reset_index()
    table["price"] = rng.uniform(1, 9, len(table))
    table.loc[table["when"] == table["when"].max(), "y"] = np.nan
    panel = read(table, drivers="price", grace=5).panel
    tidy_table(panel).to_parquet(tmp_path / "snapshot.parquet")
    again = read(
        tmp_path / "snapshot.parquet", **json.loads(json.dumps(tidy_settings(panel)))
    ).panel
    assert (again.fingerprint(), again.grace) == (panel.fingerprint(), 5)
    assert again.drivers["price"].shape == (len(panel), panel.length + 1)


@pytest.mark.parametrize("text", ["3.5\n4\n5\n", "t,y\n0,3\n1,4\n3,5\n", "month,y\n2024-03,7\n"])
def test_tidy_table_of_an_undated_or_one_point_series_reads_back(read, text):
    panel = read(text).panel
    assert (
        read(tidy_table(panel), **tidy_settings(panel)).panel.fingerprint() == panel.fingerprint()
    )


@pytest.mark.parametrize("options", [{}, {"frequency": "yearly", "aggregate": "sum"}])
def test_order_of_rows_changes_nothing(read, options):
    rng = np.random.default_rng(5)
    wide = random_panel(rng, "MS")
    tables = [laid_out(wide, "long", rng) for _ in range(3)]
    assert len({read(table, **options).panel.fingerprint() for table in tables}) == 1
