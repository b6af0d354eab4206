import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.decomposition import decompose
from rollcast.forecasting.publishing import report
from rollcast.forecasting.publishing.contents import write_contents
from rollcast.forecasting.publishing.report.packing import shortened
from rollcast.forecasting.publishing.report.total import total_of
from rollcast.forecasting.series.columns import amount
from tests.browser import browser_page
from tests.panels import crossed, long_table, panel_of, seasonal_values, tidy
from tests.publications import QUICK, publish

MARKUP = "<b>x</b></script><img src=x>'"
LATE, ENDED = "#?region=r0&product=p2", "#?region=r1&product=p2"
OVERRIDDEN = "#?region=r0&product=p0"


@pytest.fixture(scope="module")
def browser():
    with browser_page(1280, 800) as page:
        page.errors, page.requests = [], []
        page.on("console", lambda said: said.type == "error" and page.errors.append(said.text))
        page.on("pageerror", lambda error: page.errors.append(error))
        page.on("request", lambda request: page.requests.append(request.url))
        yield page


@pytest.fixture
def page(browser):
    yield browser
    errors, browser.errors = browser.errors, []
    assert errors == []
    assert all(url.startswith("file:") and "report.html" in url for url in browser.requests)


def visit(page, folder, view=""):
    page.goto("about:blank")
    page.goto((folder / "report.html").as_uri() + view)
    page.wait_for_selector("#view-body > *")


def rows(page, table):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{table} tbody tr").evaluate_all(cells)


def follow(page, link, name):
    page.locator(link).get_by_text(name, exact=True).click()
    page.wait_for_function("() => document.activeElement.id === 'view-name'")


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """Hundreds of millions in three regions, with a late and an ended series, and 40 overrides."""
    root = tmp_path_factory.mktemp("planned")
    values = (seasonal_values(9) * 3e6).round()
    values[2, -1] = values[5, 20:] = np.nan
    values[8, -2] *= 4
    sales = tidy(crossed(values)).replace({"r2": MARKUP, "p1": "São Paulo"})
    cells = [(r, p, m) for r in ("r0", "r1") for p in ("p0", "São Paulo") for m in range(1, 11)]
    files = {
        "overrides": "region,product,period,change,reason\n"
        + "".join(f"{r},{p},2016-{m:02},+1000000,Fair {m}\n" for r, p, m in cells),
        "events": "region,product,kind,from,to,reason\nr0,p0,exclude,2012-03,2012-04,Flood\n",
        "budget": "region,product,period,budget\nr0,,2016,9000000000\nr1,,2016,8000000000\n",
    }
    for name, text in files.items():
        (root / f"{name}.csv").write_text(text, encoding="utf-8")
    before, _ = publish(root / "0001", sales[sales["month"] < "2015-11"], levels="region")
    result = forecast(sales, levels="region", **QUICK, **{k: root / f"{k}.csv" for k in files})
    options = {"decomposition": decompose(result.panel), "earlier": [root / "0001"]}
    write_contents(root, result, name=MARKUP, **options)
    table, old = (r.table.query("level == 'region+product'") for r in (result, before))
    return SimpleNamespace(folder=root, values=values, sales=sales, table=table, old=old)


def test_the_first_screen_compares_the_total_and_says_what_is_the_planners(page, planned):
    visit(page, planned.folder)
    table, old, values = planned.table, planned.old, planned.values
    total, last_year = table["forecast"].sum(), np.nansum(values[:, -12:]) + values[2, -13]
    now = table.query("period < '2016-11'")["forecast"].sum()
    budgeted = table.query("region in ['r0', 'r1']")["forecast"].sum()
    assert page.locator(".card strong").all_inner_texts()[:4] == [
        f"{total:,.0f}",
        f"{total / last_year - 1:+.1%}",
        f"{now / old[old['period'] >= '2016']['forecast'].sum() - 1:+.1%}",
        f"{budgeted / 17e9 - 1:+.1%}",
    ]
    assert "account for +40,000,000" in page.inner_text("#amount")
    assert "Planner +40,000,000" in page.inner_text("#revision")
    assert "for the 6 series with a budget" in page.inner_text("#goal")
    assert page.inner_text("#late").startswith("1 series has no actual for Dec 2015: r0 / p2.")
    assert page.locator("#decisions").bounding_box()["y"] < 400
    assert not re.search("MASE|RMSE|WAPE|naive|blend", page.inner_text("main"))


def test_the_headline_error_weighs_the_bottom_level_by_volume(page, planned):
    visit(page, planned.folder)
    came = planned.old.merge(planned.sales.rename(columns={"month": "period"}))
    wape = (came["forecast"] - came["sales"]).abs().sum() / came["sales"].sum()
    assert f"{wape:.1%} for a single series" in page.inner_text("#error")


def test_a_series_has_the_tables_digits_and_its_reasons_events_and_past(page, planned):
    visit(page, planned.folder, OVERRIDDEN)
    own, old = (t.query("region == 'r0' and product == 'p0'") for t in (planned.table, planned.old))
    shown = rows(page, "#numbers")
    assert [row[1] for row in shown] == [f"{value:,.0f}" for value in own["forecast"]]
    assert shown[0][2] == f"{own['lo_80'].iloc[0]:,.0f} to {own['hi_80'].iloc[0]:,.0f}"
    assert [row[-1] for row in shown] == [f"Fair {month}" for month in range(1, 11)] + ["", ""]
    assert len(rows(page, "#overrides")) == 40
    assert "from Mar 2012 to Apr 2012. Reason: Flood" in page.inner_text("#notes")
    assert "+10,000,000" in rows(page, "#changes")[0]
    assert rows(page, "#parts")[0][-2] == "+1,000,000"
    then = ["Nov 2015", f"{planned.values[0, -2]:,.0f}", f"{old['forecast'].iloc[0]:,.0f}"]
    assert rows(page, "#earlier")[0] == then


def test_a_chart_reads_out_one_period_and_keeps_estimates_apart(page, planned):
    visit(page, planned.folder)
    page.hover("#chart > svg", position={"x": 300, "y": 100})
    period, *lines = page.inner_text("#chart .readout").splitlines()
    column = pd.date_range("2010", periods=72, freq="MS").get_loc(pd.Timestamp(period))
    assert lines == [f"Actual: {np.nansum(planned.values[:, column]):,.0f}"]
    for key in ["End"] + ["ArrowLeft"] * 12:
        page.press("#chart > svg", key)
    actual = np.nansum(planned.values[:, -1])
    assert page.inner_text("#chart .readout").splitlines()[:3] == [
        "Dec 2015",
        f"Actual: {actual:,.0f}",
        f"With missing actuals estimated: {actual + planned.values[2, -13]:,.0f}",
    ]
    assert "Forecast:" not in page.inner_text("#chart .readout")


def test_an_ended_series_shows_its_history_and_says_that_it_ended(page, planned):
    visit(page, planned.folder, ENDED)
    assert page.inner_text("#notes") == "This series has ended. Its last actual is for Aug 2011."
    page.press("#chart > svg", "End")
    said = page.inner_text("#chart .readout").splitlines()
    assert said == ["Aug 2011", f"Actual: {planned.values[5, 19]:,.0f}"]
    assert page.locator("#changes, #numbers, #spans").count() == 0


def test_links_lead_down_the_levels_and_back_and_markup_stays_text(page, planned):
    visit(page, planned.folder)
    follow(page, ".views", MARKUP)
    assert page.inner_text("#view-name") == page.inner_text("h1") == MARKUP
    assert len(rows(page, ".views")) == 3
    assert page.locator("img, h1 b, td b, a b").count() == 0
    page.locator("#search").press_sequentially("sao r1")
    page.press("#search", "Enter")
    page.wait_for_selector("#view-name:text-is('r1 / São Paulo')")
    page.reload()
    page.wait_for_selector("#view-name:text-is('r1 / São Paulo')")
    assert page.locator("#above a").all_inner_texts() == ["Total", "r1"]
    page.go_back()
    page.wait_for_function("() => document.querySelectorAll('#above a').length === 1")
    follow(page, "#late", "r0 / p2")
    page.wait_for_selector("#view-name:text-is('r0 / p2')")
    assert page.url.endswith(LATE)


def test_the_keyboard_alone_leads_from_the_total_to_a_series_and_back(page, planned):
    visit(page, planned.folder)
    for key, name in [("Tab", "r1"), ("Tab", "r1 / p0"), ("Shift+Tab", "Total")]:
        for _ in range(40):
            page.keyboard.press(key)
            if page.locator("#view a:focus").all_inner_texts() == [name]:
                break
        else:
            pytest.fail(f"{key} does not reach {name}")
        page.keyboard.press("Enter")
        page.wait_for_selector(f"#view-name:text-is('{name}'):focus")


@pytest.mark.parametrize(("width", "printing"), [(390, False), (768, False), (718, True)])
def test_nothing_is_cut_off_on_a_narrow_screen_or_on_paper(page, planned, width, printing):
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, planned.folder, OVERRIDDEN)
    unfold = "for (const each of document.querySelectorAll('details')) each.open = true; layOut()"
    page.evaluate("dispatchEvent(new Event('beforeprint'))" if printing else unfold)
    too_wide = """all => all.filter(each => each.scrollWidth > each.clientWidth + 1)
        .map(each => each.outerHTML.slice(0, 80))"""
    assert page.locator("html, .fitted, .card, .chart").evaluate_all(too_wide) == []
    assert page.locator("#steps path").last.is_visible()
    assert page.locator("#amount strong").bounding_box()["height"] == 40
    page.set_viewport_size({"width": 1280, "height": 800})


def test_averages_are_never_summed(page, tmp_path):
    days = pd.date_range("2020", "2023-06-30")
    warmth = pd.DataFrame({"day": days, "degrees": 20 + np.sin(np.arange(len(days)) / 58)})
    result, _ = publish(tmp_path / "0001", warmth, aggregate="mean", frequency="monthly")
    visit(page, tmp_path / "0001")
    said = page.inner_text("#amount")
    assert said.startswith(f"Average, Jul 2023 to Jun 2024\n{result.table['forecast'].mean():.3g}")
    assert page.locator("#spans").count() == 0


def test_series_in_different_currencies_show_no_total(page, tmp_path):
    sales = long_table(panel_of(seasonal_values(3)))
    sales["currency"] = np.where(sales["item"] == "s000", "JPY", "EUR")
    publish(tmp_path / "0001", sales)
    visit(page, tmp_path / "0001")
    assert page.inner_text("#amount strong") == "None"
    assert (page.locator("#chart").count(), len(rows(page, ".views"))) == (0, 3)


@pytest.mark.parametrize(("shared", "least", "most"), [(True, 0.99, 1.01), (False, 0.2, 0.45)])
def test_the_totals_range_follows_how_far_misses_cancel(tmp_path, shared, least, most):
    """16 independent series give a quarter of the summed widths, and 16 copies give all."""
    values = 100 + np.random.default_rng(0).normal(0, 5, (1 if shared else 16, 72))
    values = np.broadcast_to(values, (16, 72))
    result, summary = publish(
        tmp_path / "0001", long_table(panel_of(values)), models="seasonal_naive"
    )
    total = total_of(result, summary.backtest)
    low, high = total.sums.forecast.interval(80)
    assert least < (high - low).sum() / (result.table["hi_80"] - result.table["lo_80"]).sum() < most
    sums = values.sum(axis=0)
    assert total.wape == pytest.approx(
        np.abs(sums[36:] - sums[24:-12]).sum() / sums[36:].sum(), 1e-3
    )


@pytest.mark.parametrize(
    ("values", "frequency", "horizon"),
    [([[3, 4], [0, 0]], "monthly", 1), (seasonal_values(2, 40, 7) - 120, "daily", 7)],
)
def test_short_and_negative_histories_open_at_every_view(
    page, tmp_path, values, frequency, horizon
):
    publish(tmp_path / "0001", long_table(panel_of(values, frequency)), horizon=horizon)
    for view in ("", "#?item=s001"):
        visit(page, tmp_path / "0001", view)
        assert page.locator("#chart g.band80 polygon").count() == 1
        assert not re.search(r"\b(nan|inf|undefined)\b", page.text_content("main"), re.IGNORECASE)


def test_shortened_numbers_print_as_before():
    rng = np.random.default_rng(0)
    values = rng.normal(size=20_000) * 10.0 ** rng.integers(-6, 15, 20_000)
    values = np.append(values, [0, 99.96, 16_777_217, 1234.4999, np.nan])
    assert list(map(amount, shortened(values))) == list(map(amount, values))


def test_a_report_keeps_to_its_size_and_says_what_it_left_out(page, tmp_path, monkeypatch):
    values = seasonal_values(200)
    monkeypatch.setattr(report, "MAX_BYTES", 120_000)
    result, _ = publish(tmp_path / "many", long_table(panel_of(values)))
    assert (tmp_path / "many/report.html").stat().st_size < 120_000
    visit(page, tmp_path / "many")
    said = page.inner_text("#left-out")
    assert sum(map(int, re.search(r"it holds (\d+) series.*The other (\d+)", said).groups())) == 200
    assert rows(page, "#numbers")[0][1] == f"{np.nansum(result.wide()[:, 0]):,.0f}"


@pytest.mark.slow
def test_a_report_of_100_000_series_is_under_15_mb(tmp_path):
    publish(tmp_path / "all", long_table(panel_of(seasonal_values(100_000, length=48))))
    assert (tmp_path / "all/report.html").stat().st_size < 15_000_000
