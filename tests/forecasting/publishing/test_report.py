import re

import numpy as np
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.decomposition import decompose
from rollcast.forecasting.publishing import report
from rollcast.forecasting.publishing.contents import write_contents
from tests.browser import browser_page
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import QUICK, publish

MARKUP = "<b>x</b></script><img src=x>"


def test_searching_shows_a_series_chart_offline_with_markup_as_text(tmp_path):
    values = seasonal_values(12)
    values[3, -1] += 900
    sales = long_table(panel_of(values)).replace({"s003": MARKUP, "s007": "São Paulo"})
    sales = sales.rename(columns={"sales": "<i>sales</i>"})
    before, _ = publish(tmp_path / "0001", sales[sales["month"] < "2015-12"])
    result = forecast(sales, **QUICK)
    options = {"decomposition": decompose(result.panel), "earlier": [tmp_path / "0001"]}
    write_contents(tmp_path, result, name=MARKUP, **options)
    address = (tmp_path / "report.html").as_uri()

    def drawn(chart, name):
        find = "([id, name]) => document.getElementById(id).data.find(t => t.name === name).y"
        return page.evaluate(find, [chart, name])

    def of_sao_paulo(table):
        return table.query("item == 'São Paulo'")["forecast"]

    with browser_page() as page:
        errors, requests = [], []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.wait_for_selector("#matches button")
        total, change, *_ = page.locator(".card strong").all_inner_texts()
        assert total == f"{result.table['forecast'].sum():,.0f}"
        assert change == f"{result.wide()[:, :11].sum() / before.wide()[:, 1:].sum() - 1:+.1%}"

        page.fill("#search", "sao")
        assert page.locator("#matches button").all_inner_texts() == ["São Paulo"]
        assert page.locator("#series-chart .js-line").first.is_visible()
        np.testing.assert_allclose(drawn("series-chart", "Actual"), values[7, -48:], rtol=1e-6)
        np.testing.assert_allclose(
            drawn("series-chart", "Forecast"), of_sao_paulo(result.table), rtol=1e-6
        )
        earlier = drawn("series-chart", "Published earlier")
        np.testing.assert_allclose(earlier, of_sao_paulo(before.table), rtol=1e-3)
        page.check("#whole input")
        assert len(drawn("series-chart", "Actual")) == 72
        page.click("#parts summary")
        page.wait_for_selector("#parts-chart .js-line")

        page.locator("#attention a").first.click()
        assert page.inner_text("#series-name") == page.inner_text("h1") == MARKUP
        assert page.locator("img, i, h1 b, td b, button b").count() == 0
    assert errors == []
    assert requests == [address]


def test_a_report_keeps_to_its_size_and_says_what_it_left_out(tmp_path, monkeypatch):
    sales = long_table(panel_of(seasonal_values(600)))
    publish(tmp_path / "one", sales[:72])
    limit = (tmp_path / "one/report.html").stat().st_size + 100_000
    monkeypatch.setattr(report, "MAX_BYTES", limit)
    publish(tmp_path / "many", sales)
    page = (tmp_path / "many/report.html").read_text(encoding="utf-8")
    shown, left_out = re.search(r"it holds (\d+) series.*The other (\d+)", page).groups()
    assert int(shown) + int(left_out) == 600
    assert len(page.encode()) < limit


@pytest.mark.slow
def test_a_report_of_100_000_series_is_under_15_mb(tmp_path):
    publish(tmp_path / "all", long_table(panel_of(seasonal_values(100_000, length=48))))
    assert (tmp_path / "all/report.html").stat().st_size < 15_000_000


def test_series_in_different_currencies_show_no_total(tmp_path):
    sales = long_table(panel_of(seasonal_values(3)))
    sales["currency"] = np.where(sales["item"] == "s000", "JPY", "EUR")
    publish(tmp_path / "0001", sales)
    with browser_page() as page:
        errors = []
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "0001" / "report.html").as_uri())
        page.wait_for_selector("#series-chart .js-line", state="attached")
        assert page.locator(".card strong").first.inner_text() == "None"
        assert (page.locator("#total-chart").count(), errors) == (0, [])
