"""One business through six monthly runs, with everything that a planner can tell Rollcast."""

import os

import mlflow
import numpy as np
import pandas as pd
import pytest

from rollcast.flows.retrain import retrain
from rollcast.forecasting.runs.request import Request
from rollcast.tasks.scenario import try_scenario
from rollcast.tasks.tracking_store import tracking_uri
from tests.flows.observing import assert_all_agree, mlflow_runs, published
from tests.projects import Project

pytestmark = [pytest.mark.usefixtures("prefect_api"), pytest.mark.slow, pytest.mark.ci]

MONTHS = pd.date_range("2020-01-01", periods=78, freq="MS")
TIME = np.arange(len(MONTHS))
LEVELS = {"tea": 1000, "coffee": 2000, "cocoa": 400, "mate": 300, "mate 2": 300, "chai": 800}
LIFT, NOISE = 0.3, 0.02
# Columns of January to December 2025.
JAN, FEB, MAR, APR, MAY, JUN, JUL, AUG, SEP, OCT, NOV, DEC = range(60, 72)
FILES = {
    "events": """item,kind,from,to,value,like,reason
coffee,exclude,2024-09,2024-10,,,Strike
chai,launch,2025-03,,0.5,tea,Planned too low
mate 2,replaces,2025-04,,,mate,New pack
cocoa,end,2025-02,,,,Delisted
coffee,cap,2025-11,2025-11,1500,,Roaster serviced
tea,floor,2025-10,2025-10,2000,,Contract
""",
    "overrides": "item,period,to,value,change\ntea,2025-08,2025-09,,+10%\ncoffee,2025 Q3,,7000,\n",
    "budget": "item,period,value\n(all),2025,70000\ncoffee,2025 Q1,5000\n",
}


class Business:
    """Each attribute is (items, months). `sold` is NaN where an item is not on sale."""

    def __init__(self):
        rng = np.random.default_rng(0)
        wave = 1 + 0.2 * np.sin(2 * np.pi * TIME / 12)
        self.usual = pd.DataFrame(np.outer(list(LEVELS.values()), wave), list(LEVELS))
        self.promotion = self.usual * 0
        self.promotion.loc["coffee"] = 1.0 * (TIME % 7 == 2)
        self.noise = rng.normal(1, NOISE, self.usual.shape)
        self.in_stock = self.usual * 0 + 1
        self.in_stock.loc["tea", FEB] = 0

    @property
    def demand(self):
        demand = self.usual * (1 + LIFT * self.promotion)
        demand.loc["cocoa", FEB:] = demand.loc["mate", APR:] = np.nan
        demand.loc["chai", :FEB] = demand.loc["mate 2", :MAR] = np.nan
        return demand

    @property
    def sold(self):
        sold = (self.demand * self.noise * self.in_stock).round()
        sold.loc["coffee", JAN - 4 : JAN - 3] = 100
        return sold

    def deliver(self, project, known):
        columns = {"sales": self.sold.loc[:, : known - 1], "promotion": self.promotion}
        columns["in_stock"] = self.in_stock
        table = pd.DataFrame({name: values.stack() for name, values in columns.items()})
        table = table[self.demand.stack().notna()].rename_axis(["item", "month"]).reset_index()
        table.assign(month=MONTHS[table["month"]]).to_csv(project.data, index=False)
        for file in project.file.parent.glob("*.csv"):
            os.utime(file, (0, known))


def check_forecast(table, business, known):
    def wide(column):
        values = table.pivot(index="item", columns="period", values=column)
        return values.set_axis(range(known, known + 12), axis=1)

    forecast, model = wide("forecast"), wide("model_forecast")
    expected = business.demand.loc[:, known : known + 11].fillna(0)
    expected.loc["coffee", NOV], expected.loc["tea", OCT] = 1500, 2000
    # The planner's half of tea counts as one month, beside chai's own four fifths.
    months = max(known - MAR, 0)
    planned = expected.loc["chai"] * 0.5 / 0.8
    assert (planned * 0.93 <= model.loc["chai"]).all()
    assert (model.loc["chai"] <= (expected.loc["chai"] if months else planned) * 1.07).all()
    if months > 2:
        np.testing.assert_allclose(model.loc["chai"], expected.loc["chai"], rtol=0.15)
    others = expected.index.drop("chai")
    np.testing.assert_allclose(model.loc[others], expected.loc[others], rtol=0.07)
    np.testing.assert_allclose(forecast.loc["tea", AUG:SEP], 1.1 * model.loc["tea", AUG:SEP])
    assert forecast.loc["coffee", JUL:SEP].sum() == pytest.approx(7000)
    np.testing.assert_allclose(forecast.loc["(all)"], forecast.drop("(all)").sum())
    assert wide("hi_95").loc["coffee", NOV] == wide("q_95").loc["coffee", NOV] == 1500
    assert not wide("hi_95").loc["cocoa", FEB:].any()
    return forecast


def check_sums(read, forecast, business, known):
    so_far = business.sold.loc[:, JAN : known - 1].sum(axis=1)
    year = read("quarters_and_years").query("span == '2025'").set_index("item")
    assert year["actual_so_far"].to_dict() == so_far.to_dict() | {"(all)": so_far.sum()}
    assert not year["estimated_so_far"].any()
    whole, quarter = read("budget").to_dict("records")
    total = so_far.sum() + forecast.loc["(all)", :DEC].sum()
    assert (whole["forecast"], whole["gap"]) == pytest.approx((total, total - 70_000))
    assert whole["chance"] < 0.05 < 0.95 < quarter["chance"]
    lead = read("lead_time").set_index("item").loc["coffee"]
    demand = forecast.loc["coffee", known : known + 1].sum()
    assert lead["forecast"] == pytest.approx(demand)
    assert lead["forecast"] < lead["q_95"] == round(lead["q_95"]) < 1.25 * demand


def check_parts(read, business, known):
    parts = read("parts").set_index("item")
    np.testing.assert_allclose(
        parts.loc[:, "base":"planner"].sum(axis=1), parts["forecast"], atol=1e-6
    )
    lift = (business.usual * business.promotion * LIFT).loc["coffee", known : known + 11]
    np.testing.assert_allclose(parts.loc["coffee", "promotion"], lift, rtol=0.15, atol=40)
    np.testing.assert_allclose(parts.loc["coffee", "base"], 2000, rtol=0.05)


def test_six_monthly_cycles_agree_with_how_the_business_was_made(tmp_path):
    options = {name: f"{name}.csv" for name in FILES} | {"drivers": ["promotion"], "value": "sales"}
    options |= {"available": "in_stock", "quantiles": [0.95], "lead_time": 2, "levels": ["total"]}
    project = Project(tmp_path, horizon=12, models=["ets"], **options)
    for name, text in FILES.items():
        (tmp_path / f"{name}.csv").write_text(text)
    business = Business()

    def read(name):
        return pd.read_csv(project.store.current().folder / f"{name}.csv", dtype={"span": str})

    for known in range(JAN, JUL):
        if known == APR:
            business.promotion.loc["coffee", DEC] = 1
        if known == MAY:
            (tmp_path / "overrides.csv").write_text(FILES["overrides"] + "tea,2025-12,,,+250\n")
        business.deliver(project, known)
        status = retrain(str(project.file))
        assert status.name == "published"
        forecast = check_forecast(published(project), business, known)
        check_sums(read, forecast, business, known)
        check_parts(read, business, known)
        assert status.briefing[0].endswith(f"{forecast.loc['(all)'].sum():,.0f}")
        if known > JAN:
            change = read("changes").iloc[0]
            promoted = LIFT * business.usual.loc["coffee", DEC] * (known == APR)
            assert change["drivers"] == pytest.approx(promoted, rel=0.25, abs=1e-6)
            assert change["planner"] == pytest.approx(250 * (known == MAY), abs=1e-6)

    (scenario := tmp_path / "scenario.txt").write_text("item,period,promotion\ncoffee,2026-02,1\n")
    tried = try_scenario(Request.prepare(project.settings()), str(scenario))
    lift = LIFT * business.usual.loc["coffee", FEB + 12]
    assert tried["difference"][:12].sum() == pytest.approx(lift, rel=0.25)
    assert project.store.current().version == 6
    assert_all_agree(project)
    assert len(mlflow_runs(project, "metrics.change_planner > 249 and params.lead_time = '2'")) == 1
    assert len(mlflow_runs(project, "metrics.total_difference > 0")) == 1

    for name in FILES:
        (tmp_path / f"{name}.csv").unlink()
    uri = tracking_uri(tmp_path / "forecasts")
    source = mlflow.MlflowClient(uri).get_model_version_by_alias("sales", "champion").source
    served = mlflow.pyfunc.load_model(source).predict(pd.read_csv(project.data))
    pd.testing.assert_frame_equal(served, published(project), check_dtype=False)
