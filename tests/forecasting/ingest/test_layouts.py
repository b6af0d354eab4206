import numpy as np
import pandas as pd
import pytest

from tests.forecasting.ingest.tables import counts, rows, shops


def test_constant_and_descriptive_columns_are_not_keys_but_groupings_are(read):
    table = shops().assign(
        code=lambda t: t["shop"].str[0],
        county=lambda t: np.where(t["shop"] == "Bath", "Somerset", "Yorkshire"),
        unit="GBP",
        weather=lambda t: np.where(t.index % 5, "dry", "wet"),
        note=lambda t: "note " + t.index.astype(str),
    )
    ingested = read(table.to_csv())
    assert list(ingested.panel.keys) == ["shop", "county"]
    assert set(ingested.unused) == {"column 1", "code", "unit", "weather", "note"}


@pytest.mark.parametrize("name", ["Store", "Filiale"])
def test_numbers_that_name_series_are_keys_in_their_natural_order(read, name):
    table = shops(names=[10, 2, 1]).rename(columns={"shop": name})
    assert read(table).panel.keys[name].tolist() == ["1", "2", "10"]


def test_numbered_columns_beside_dates_are_series_even_if_they_look_like_years(read):
    assert rows(read("month,2001,2002\n2020-01,5,6\n2020-02,7,8\n")) == [[5, 7], [6, 8]]


@pytest.mark.parametrize("name", ["Sales per store", "Total number"])
def test_amount_is_not_a_key_whatever_its_last_word(read, name):
    assert read(shops().astype({"sales": int}).rename(columns={"sales": name})).value_name == name


def test_series_that_never_share_a_period_stay_apart(read):
    assert rows(read("item,month,n\na,2020-01,5.5\na,2020-02,6\nb,2020-03,7\n")) == [
        [5.5, 6, None],
        [None, None, 7],
    ]


@pytest.mark.parametrize("spelling", ["york", "York.", " York ", "\uff39ork"])
def test_stray_spelling_joins_its_series(read, spelling):
    table = shops()
    table.loc[30, "shop"] = spelling
    assert read(table).panel.fingerprint() == read(shops()).panel.fingerprint()


def test_similar_names_that_share_periods_stay_apart(read):
    ingested = read(shops(names=["york", "York"]))
    assert (len(ingested.panel), counts(ingested)) == (2, {"similar_keys": 1})


def test_apostrophe_that_guards_a_formula_is_removed_from_text_files_only(read):
    table = shops(names=["'=1+1", "'tis"])
    assert read(table.to_csv(index=False)).panel.keys["shop"].tolist() == ["'tis", "=1+1"]
    assert read(table).panel.keys["shop"].tolist() == ["'=1+1", "'tis"]


def test_duplicate_periods_are_refused_with_both_lines(refusal):
    table = shops(48).assign(remark="")
    table.loc[len(table)] = ["York", "2020-03", 1.0, "late"]
    message = refusal("Report\n\n" + table.to_csv(index=False))
    assert "2 rows for shop='York' in 2020-03 (sales.csv line 54 and sales.csv line 148)" in message
    assert "--aggregate" in message


@pytest.mark.parametrize(
    ("change", "options", "expected"),
    [
        (lambda t: t.drop(columns="month"), {}, "--time"),
        (lambda t: t.drop(columns="sales"), {}, "--value"),
        (lambda t: t.assign(sales=np.nan), {"value": "sales"}, "no values"),
        (lambda t: t.assign(cost=t["sales"] / 3), {}, "'sales', 'cost'"),
        (lambda t: t.assign(shipped=t["month"].sample(frac=1, random_state=0).array), {}, "--time"),
        (lambda t: t, {"value": "sale"}, "no column 'sale'"),
        (lambda t: t, {"value": "sales", "keys": "Sales"}, "named twice"),
        (lambda t: t[:0], {}, "is empty"),
    ],
)
def test_unclear_columns_are_refused_with_the_remedy(refusal, change, options, expected):
    assert expected in refusal(change(shops()).to_csv(index=False), **options)


def test_several_measures_of_keyed_rows_can_each_be_a_series(read):
    panel = read(shops().assign(cost=2.5), layout="series-columns").panel
    assert panel.keys[:2].to_numpy().tolist() == [["Bath", "cost"], ["Bath", "sales"]]
    assert panel.values[:2, 0].tolist() == [2.5, 148.5]


def test_events_with_several_groupings_ask_for_keys(read, refusal):
    rng = np.random.default_rng(0)
    sales = pd.DataFrame({"day": pd.date_range("2024-01-01", "2024-02-29").repeat(20)})
    sales = sales.assign(
        drink=rng.choice(["tea", "soda"], 1200), paid=rng.choice(["cash", "card"], 1200)
    )
    assert "--keys" in refusal(sales, aggregate="count")
    assert rows(read(sales, aggregate="count", frequency="monthly", keys="none")) == [[620, 580]]
    assert list(read(sales.drop(columns="paid"), aggregate="count").panel.keys) == ["drink"]


@pytest.mark.parametrize("label", ["Total", "Grand total", ""])
def test_total_rows_and_columns_are_left_out(read, label):
    wide = shops().pivot(index="shop", columns="month", values="sales")
    expected = wide.to_numpy().tolist()
    wide.loc[label] = wide.sum()
    wide["Total"] = wide.sum(axis=1)
    across = read(wide.to_csv())
    assert (rows(across), counts(across)) == (expected, {"total_series": 1})
    if label:
        assert rows(read(wide.T.to_csv())) == expected


def test_series_named_total_stays_if_it_is_not_a_sum(read):
    assert len(read(shops(names=["BP", "Shell", "Total"])).panel) == 3


def test_misspelled_period_among_the_columns_is_refused(refusal):
    assert "'Fbe-20'" in refusal("item,Jan-20,Fbe-20,Mar-20,Apr-20\na,1,2,3,4\nb,5,6,7,8\n")


def test_last_column_that_is_not_a_period_is_reported(read):
    assert counts(read("item,Jan-20,Feb-20,Mra-20\na,1,2,3\nb,5,6,7\n")) == {"unused_column": 1}


def test_pinned_choices_survive_new_columns_and_header_case(read):
    first = read(shops())
    later = shops().assign(cost=1.5).rename(columns=lambda name: f" {name.upper()}").iloc[:, ::-1]
    assert read(later, **first.pinned).panel.fingerprint() == first.panel.fingerprint()


def test_pinned_choices_refuse_a_file_of_another_shape(read, refusal):
    pinned = read(shops()).pinned
    assert "no column 'sales'" in refusal(shops().rename(columns={"sales": "cost"}), **pinned)
    quarterly = shops()[::3]
    assert "is quarterly" in refusal(quarterly, **pinned)


def test_drivers_reach_into_the_future_and_are_unknown_where_absent(read):
    text = (
        "item,month,units,price,promo\n"
        "a,2020-01,5.5,2,no\na,2020-02,6,3,yes\na,2020-03,,4,yes\nb,2020-01,7,8,no\nb,2020-02,9,,no\n"
    )
    ingested = read(text, drivers="price,promo")
    assert rows(ingested) == [[5.5, 6], [7, 9]]
    np.testing.assert_array_equal(ingested.panel.drivers["price"], [[2, 3, 4], [8, np.nan, np.nan]])
    np.testing.assert_array_equal(ingested.panel.drivers["promo"], [[0, 1, 1], [0, 0, np.nan]])
    replayed = read(text, drivers="price,promo", as_of="2020-01").panel
    assert (replayed.length, replayed.drivers["price"].shape) == (1, (2, 3))


def test_lone_driver_may_lie_months_ahead_but_not_centuries(read, refusal):
    table = shops().assign(promo=0)
    table.loc[len(table)] = ["York", "2022-11", np.nan, 1]
    assert read(table, drivers="promo").panel.drivers["promo"][2, 34] == 1
    assert "row 73" in refusal(table.replace("2022-11", "2202-11"), drivers="promo")


def test_account_shows_what_was_understood_and_every_finding(read):
    ingested = read(shops().drop(index=5).assign(unit="GBP"))
    account = ingested.account()
    for expected in ("'month'", "'sales'", "'shop'", "'unit'", "from 2020-01 to 2021-12", "71 obs"):
        assert expected in account
    assert ingested.findings[0].message in account
