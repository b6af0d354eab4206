"""The layouts of statistics offices, ledgers, shops and payment services."""

import shlex

import numpy as np
import pandas as pd
import pytest

from rollcast.deployments.cli import dispatch
from tests.forecasting.ingest.tables import counts, dated, monthly, rows, shops

MONTHS = pd.period_range("2018-01", periods=24, freq="M")
SALES = list(range(310, 334))
ITALIAN = "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre"


def keys(ingested):
    return ["/".join(row) for row in ingested.panel.keys.to_numpy()]


def lines(*parts):
    return "".join(f"{line}\n" for part in parts for line in part)


def tree(levels):
    """Each (area, shop) with its own size, over eight months."""
    cells = [(*key, str(m), n * (9 + m.month)) for key, n in levels.items() for m in MONTHS[:8]]
    return pd.DataFrame(cells, columns=["area", "shop", "month", "sales"]).to_csv(index=False)


LEAVES = {("E", "a"): 10, ("E", "b"): 20, ("W", "c"): 30, ("W", "d"): 40}


@pytest.mark.parametrize(
    "totals",
    [
        {("E", ""): 33, ("W", ""): 74},
        {("", ""): 108},
        {("E", "Total"): 33, ("W", "Total"): 74},
        {("E", "Razem"): 30, ("W", "Razem"): 70, ("Razem", "Razem"): 100},
        {("E", "-"): 33, ("W", "-"): 74, ("-", "-"): 110},
        {("E", ""): 90, ("W", ""): 200, ("", ""): 900},
    ],
)
def test_subtotals_may_hold_more_than_is_listed(read, totals):
    assert keys(read(tree(totals | LEAVES))) == ["E/a", "E/b", "W/c", "W/d"]


@pytest.mark.parametrize("size", [3, 25, 500])
def test_blank_key_that_is_no_subtotal_stays(read, size):
    assert len(read(tree(LEAVES | {("E", ""): size, ("W", ""): size})).panel) == 6


@pytest.mark.parametrize("mark", ["", "NULL", "Insgesamt"])
def test_subtotals_are_not_summed_with_their_parts(read, mark):
    text = tree(LEAVES | {("E", mark): 33, ("W", mark): 74, (mark, mark): 110})
    assert rows(read(text, keys="none", aggregate="sum"))[0][0] == 100 * 10
    assert [row[0] for row in rows(read(text, keys="area", aggregate="sum"))] == [300, 700]


WIDE = "Ware,2020-01,2020-02\n"
LONG = "Ware,Monat,Menge\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{WIDE}Ist,,\nTee,1,2\nPlan,,\nTee,3,4\n",
        f"Ist\n{WIDE}Tee,1,2\n\nPlan\n{WIDE}Tee,3,4\n",
        f"Nr,{WIDE},Ist,,\n7,Tee,1,2\n,Plan,,\n7,Tee,3,4\n",
        f"{LONG}Ist\nTee,2020-01,1\nTee,2020-02,2\nPlan\nTee,2020-01,3\nTee,2020-02,4\n",
        "Ist\nMonat,n\n202001,1\n202002,2\n202003,\n\nPlan\nMonat,n\n202001,3\n202002,4\n",
        "2020-02,2020-01,Ware\n, , Ist\n2, 1, Tee\n, , Plan\n4, 3, Tee\n",
        f"{WIDE}Ist,,\nTee,1,2\nPlan,,\nTee,3,4\nTotal,4,6\n",
        "Ist,2020-01,2020-02\nTee,1,2\nPlan,2020-01,2020-02\nTee,3,4\n",
    ],
)
def test_titles_of_sections_that_repeat_are_a_key(read, text):
    ingested = read(text)
    assert ingested.panel.keys["section"].tolist() == ["Ist", "Plan"]
    assert rows(ingested) == rows(read(text, **ingested.pinned)) == [[1, 2], [3, 4]]


def test_titles_do_not_hide_the_separator(read):
    header = "Tuote;01/2021;02/2021"
    text = lines(["Myynti 2021", "Kotimaa", header, "a;1;2", "b;3;4", "Vienti", header, "a;5;6"])
    assert rows(read(text + "b;7;8\n")) == [[1, 2], [3, 4], [5, 6], [7, 8]]


def test_wide_sections_need_share_only_one_name(read):
    text = lines([WIDE.strip(), "X,,"], [f"{name},1,2" for name in "abcdef"], ["Y,,", "a,3,4"])
    assert keys(read(text))[::6] == ["X/a", "Y/a"]


def test_name_without_values_is_no_title(read):
    assert keys(read(f"{WIDE}a,1,2\nb,,\nc,3,4\n")) == ["a", "c"]
    assert keys(read(f"{WIDE}X,,\na,,\nb,1,2\nY,,\na,5,6\nb,3,4\n")) == ["X/b", "Y/a", "Y/b"]


def parts(header, form):
    names = [*ITALIAN.split(), "dicembre"]
    body = [
        form(m.year, m.month, names[m.month - 1], n) for m, n in zip(MONTHS, SALES, strict=True)
    ]
    return lines([header], body)


@pytest.mark.parametrize(
    "text",
    [
        parts(";;Vendite", lambda y, m, name, n: f"{y};{name};{n}"),
        parts(";;Vendite", lambda y, m, name, n: f"{name.upper()};{y};{n}"),
        parts(";;Vendite", lambda y, m, name, n: f"{y};{m};{n}"),
        parts(";;Vendite", lambda y, m, name, n: f"{y if m == 1 else ''};{name};{n}"),
        parts("Esercizio;M;Vendite", lambda y, m, name, n: f"{y};{name[:3]};{n}"),
        parts(";Vendite", lambda y, m, name, n: f"{y};\n" * (m == 1) + f"{name};{n}"),
        parts("Jahr;Periode;Vendite", lambda y, m, name, n: f"{y};{m:03};{n}"),
        parts("Periodo;Vendite", lambda y, m, name, n: f"{y}{m:03};{n}"),
        parts("GJ;Vendite", lambda y, m, name, n: f"{m:03}.{y};{n}"),
        parts("GJ;Vendite", lambda y, m, name, n: f"{m}.{y};{n}"),
        parts("GJ;Vendite", lambda y, m, name, n: f"{y}{m:02}.0;{n}"),
        parts("GJ;Vendite", lambda y, m, name, n: f"{1000 * y + m:,};{n}"),
        parts("GJ;Vendite", lambda y, m, name, n: f"{y}/{m:03};{n}"),
        parts("GJ;Vendite", lambda y, m, name, n: f"P{m:02} {y};{n}"),
        pd.DataFrame([SALES], ["a"], MONTHS.strftime("0%m.%Y")).to_csv(),
        pd.DataFrame([SALES], ["a"], MONTHS.strftime("%Y0%m")).to_csv(),
    ],
)
def test_periods_are_known_by_their_cells_whatever_the_heading(read, text):
    ingested = read(text)
    assert (ingested.summary()["first"], rows(ingested)) == ("2018-01-01", [SALES])
    assert ingested.panel.timeline.frequency == "monthly"
    assert rows(read(text, **ingested.pinned)) == [SALES]


CROATIAN = (
    "siječanj veljača ožujak travanj svibanj lipanj srpanj kolovoz rujan listopad studeni prosinac"
)
INDONESIAN = "Jan Feb Mar Apr Mei Jun Jul Agu Sep Okt Nov Des"
KOREAN = "1월 2월 3월 4월 5월 6월 7월 8월 9월 10월 11월 12월"


@pytest.mark.parametrize("months", [CROATIAN, INDONESIAN, KOREAN])
def test_months_beside_years_may_be_in_any_language(read, months):
    names = months.split()
    table = pd.DataFrame({"A": MONTHS.year, "B": names * 2, "C": SALES})
    grid = table.pivot(index="A", columns="B", values="C")[names]
    for text in (table.to_csv(index=False), grid.to_csv(), grid.T.to_csv()):
        ingested = read(text)
        assert (ingested.summary()["first"], rows(ingested)) == ("2018-01-01", [SALES])
        assert rows(read(text, **ingested.pinned)) == [SALES]


@pytest.mark.parametrize("codes", ["I II III IV", "T1 T2 T3 T4"])
def test_codes_beside_years_may_be_quarters_or_series(read, refusal, codes):
    table = pd.DataFrame({"Year": np.arange(2015, 2021).repeat(4), "B": codes.split() * 6})
    table["n"] = SALES
    assert "may number months, quarters" in refusal(table)
    assert rows(read(table, time="Year,B")) == [SALES]
    assert len(read(table, keys="B").panel) == 4
    assert len(read(table.rename(columns={"B": "Region"})).panel) == 4


def test_month_13_under_an_unknown_heading_is_not_taken_for_a_series(read, refusal):
    text = with_month_13("{},{}", sum).replace("period", "Year,Kk")
    assert "may number months" in refusal(text)
    assert rows(read(text, time="Year,Kk")) == [SALES]


def test_faulty_first_row_is_not_taken_for_the_header(refusal):
    text = parts(";;Vendite", lambda y, m, name, n: f"{y};{name};{n}")
    assert "line 2" in refusal(text.replace("2018", "#REF!", 1))


def test_twelve_numbers_beside_years_are_not_taken_for_series(read, refusal):
    text = parts("Year,Luna,n", lambda y, m, name, n: f"{y},{m},{n}.5")
    assert "may number months" in refusal(text, value="n")
    assert len(read(text, time="Year,Luna").panel) == 1


@pytest.mark.parametrize(
    "notes",
    [
        ["Serie,48001,48002", "Stand,03.02.2020,03.02.2020"],
        ["Stand,2020-02-03 10:00,2020-02-03 10:00", "Serie,4800100,4800200"],
        ["Código,301,302"],
        ["Serie,301,302", "Einheit,Tonnen,Tonnen"],
    ],
)
def test_rows_that_describe_the_columns_are_skipped(read, notes):
    body = [f"{month},{n},{n}" for month, n in zip(MONTHS, SALES, strict=True)]
    ingested = read(lines(["Monat,Salz,Zucker"], notes, body))
    assert (keys(ingested), rows(ingested)) == (["Salz", "Zucker"], [SALES, SALES])


def with_month_13(form, summary):
    years = {2018: SALES[:12], 2019: SALES[12:]}
    cells = [(y, *c) for y, ns in years.items() for c in enumerate([*ns, summary(ns)], 1)]
    return lines(["period,n"], [f"{form.format(y, m)},{n}" for y, m, n in cells])


@pytest.mark.parametrize("form", ["{}{:02}", "{}M{:02}", "{}-{:02}", "{}{:03}", "{1}/{0}"])
@pytest.mark.parametrize("summary", [sum, np.mean, lambda year: 0])
def test_month_13_that_sums_up_its_year_is_left_out(read, form, summary):
    ingested = read(text := with_month_13(form, summary))
    assert (rows(ingested), counts(ingested)) == ([SALES], {"year_totals": 2})
    assert rows(read(text, **ingested.pinned)) == [SALES]


def test_month_13_with_figures_of_its_own_is_refused(refusal):
    text = with_month_13("{}{:02}", lambda year: 350)
    assert "line 14: period 13" in refusal(text, frequency="monthly")


@pytest.mark.parametrize("code", [-99, -999, -9999.9, -8888, -32768, 99999])
def test_code_far_from_its_series_is_no_value(read, code):
    ingested = read(monthly([50, code, 70, 60]))
    assert (rows(ingested), counts(ingested)["marker"]) == ([[50, None, 70, 60]], 1)
    assert rows(read(monthly([50, code, 70]), verbatim=True)) == [[50, code, 70]]


@pytest.mark.parametrize("values", [[500, -999, -700, 60], [800, 999, 700], [1, -1, 2, -1, 3]])
def test_number_that_fits_its_series_is_a_value(read, values):
    assert rows(read(monthly(values))) == [values]


def test_code_is_judged_within_each_series(read):
    text = "month,sales,profit\n2020-01,5,-800\n2020-02,-999,-999\n2020-03,7,300\n"
    assert rows(read(text)) == [[-800, -999, 300], [5, None, 7]]


def test_lone_negative_that_repeats_is_asked_about(refusal):
    assert "--missing=-200" in refusal(monthly([5, -200, 7, -200, 6]))


def test_markers_may_be_a_list_but_a_decimal_comma_stays(read):
    text = monthly([4, 5, "tbc", "shut", 7])
    assert rows(read(text, missing="tbc, shut")) == [[4, 5, None, None, 7]]
    assert rows(read(monthly(["0", "-200,0", "1,5"]), missing="-200,0")) == [[0, None, 1.5]]


@pytest.mark.parametrize(
    ("text", "accepted"),
    [("tbc", True), ("folgt", True), ("12k", False), ("twelve", False), ("#REF!", False)],
)
def test_a_few_words_in_a_large_table_cost_their_cells(read, refusal, text, accepted):
    table = shops(48).astype({"sales": str})
    table.loc[[5, 60], "sales"] = text
    if accepted:
        assert counts(read(table)) == {"text_cells": 2, "gaps": 2}
        table.loc[70:90, "sales"] = text
    assert "row 6" in refusal(table)


@pytest.fixture
def payments():
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, 731 * 86400, 900))
    amount = rng.integers(500, 9000, 900) / 100
    return pd.DataFrame(
        {
            "id": [f"ch_{n}" for n in range(900)],
            "created": pd.Timestamp("2019-01-01") + pd.to_timedelta(seconds, "s"),
            "amount": amount,
            "fee": 0.03 * amount,
            "net": 0.97 * amount,
        }
    )


@pytest.mark.parametrize("options", [{}, {"frequency": "monthly", "aggregate": "sum"}])
def test_payments_are_asked_which_amount_to_forecast(refusal, payments, options):
    assert "'amount', 'fee', 'net'. Choose one with --value" in refusal(payments, **options)


@pytest.mark.parametrize(("kinds", "aggregate"), [(300, None), (300, "sum"), (6, "sum")])
def test_order_lines_do_not_become_series_unasked(refusal, payments, kinds, aggregate):
    customers, goods = np.random.default_rng(1).integers(0, kinds, (2, 900)).astype(str)
    orders = payments[["id", "amount"]].assign(
        Tag=payments["created"].dt.date, Kunde="K" + customers, Ware="W" + goods
    )
    assert "--keys none" in refusal(orders, aggregate=aggregate)


def test_one_refusal_names_every_missing_setting_with_a_command_that_works(
    refusal, payments, tmp_path, capsys
):
    payments.to_csv(path := tmp_path / "my payments.csv", index=False)
    message = refusal(path, grace=5)
    program, *arguments = shlex.split(message.splitlines()[-1])
    flags = {word for word in arguments if word.startswith("--")}
    assert flags == {"--grace", "--value", "--frequency", "--aggregate"}
    assert (program, dispatch(arguments)) == ("rollcast", 0)
    assert "monthly" in capsys.readouterr().out
    assert "value='amount', frequency='monthly'" in refusal(payments)


def test_summing_is_not_advised_where_a_key_seems_to_be_missing(refusal):
    message = refusal(dated([*MONTHS, *MONTHS]))
    assert "a key or a part of the date is missing" in message
    assert "--aggregate sum" not in message
    assert "They differ in 'shop'" in refusal(shops(), keys="none")


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("Währung", ["Franken", "Euro"]),
        ("x", ["usd", "EUR"]),
        ("x", ["KES", "UGX"]),
        ("Unit", ["kg", "crates"]),
    ],
)
def test_currency_or_unit_is_a_key_where_rows_would_be_added(read, payments, name, labels):
    payments[name] = labels * 450
    options = {"frequency": "yearly", "aggregate": "sum", "keys": "none", "value": "amount"}
    ingested = read(payments, keep_partial=True, **options)
    sums = dict(zip(keys(ingested), ingested.panel.values.sum(axis=1), strict=True))
    assert sums == pytest.approx(payments.groupby(name)["amount"].sum().to_dict())
    assert not ingested.addable


@pytest.mark.parametrize(
    ("value", "name", "labels"),
    [
        ("Quantity", "Currency", ["USD", "EUR"]),
        ("Amount USD", "Currency", ["USD", "EUR"]),
        ("Revenue", "UoM", ["kg", "pcs"]),
        ("Sales", "Unit", ["Retail", "Trade"]),
        ("Sales", "Size", ["M", "L"]),
    ],
)
def test_column_that_does_not_measure_the_values_is_summed_over(read, value, name, labels):
    table = pd.DataFrame({"month": ["2020-01"] * 2 + ["2020-02"] * 2, name: labels * 2, value: 1})
    assert rows(read(table, keys="none", aggregate="sum")) == [[2, 2]]


def test_currency_signs_in_the_cells_are_a_key(read):
    text = dated(["2020-01"] * 3 + ["2020-02"] * 2, ["£1", "€2", "4 EUR", "£8", "€9"])
    ingested = read(text, aggregate="sum")
    assert (keys(ingested), rows(ingested)) == (["EUR", "GBP"], [[6, 9], [1, 8]])


def test_series_named_for_their_currencies_have_no_total(read):
    text = "month,Sales EUR,Sales (USD)\n2020-01,1,2\n2020-02,3,4\n"
    assert read(text).summary()["total"] is None
    assert read(text.replace("USD", "EUR")).summary()["total"] == 10


def test_totals_across_currencies_are_refused(read):
    table = shops(names=["Leeds", "York", "Cork"])
    table["ccy"] = np.where(table["shop"] == "Cork", "EUR", "GBP")
    for options in ({}, {"keys": "shop"}):
        with pytest.raises(ValueError, match="'total' would add up amounts in 'EUR', 'GBP'"):
            read(table, **options).check_levels(["total"])
    read(table).check_levels(["ccy"])
