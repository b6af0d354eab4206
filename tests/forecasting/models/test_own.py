import json
import sys
from functools import partial

import numpy as np
import pytest
from statsforecast.models import WindowAverage

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.backtest import FailedModel, train
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.models.catalog import build, build_all, installed, rebuild
from rollcast.forecasting.models.own import bound
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.models.saving import load_state, save_state
from rollcast.forecasting.runs.champion import Contest, recipe_of
from rollcast.forecasting.runs.inputs import read_inputs
from rollcast.forecasting.runs.request import Request, form_values
from tests.own_models import ScaledMean, recent_mean
from tests.panels import panel_of, seasonal_values
from tests.projects import Project

VALUES = seasonal_values(3, 48)
PANEL = panel_of(VALUES)
MEANS, RECENT = VALUES.mean(axis=1), VALUES[:, -5:].mean(axis=1)


@pytest.mark.parametrize(
    ("choice", "label", "expected"),
    [
        (ScaledMean, "scaled_mean", MEANS),
        (ScaledMean(factor=2), "scaled_mean", 2 * MEANS),
        ({"name": "tests.own_models:ScaledMean", "factor": 3}, "scaled_mean", 3 * MEANS),
        (partial(recent_mean, periods=5), "recent_mean", RECENT),
        ({"name": recent_mean, "periods": 5}, "recent_mean", RECENT),
        ({"name": "tests.own_models:recent_mean", "periods": 5}, "recent_mean", RECENT),
        (
            {"name": "drivers+tests.own_models:recent_mean", "periods": 5},
            "drivers+recent_mean",
            RECENT,
        ),
    ],
)
def test_each_way_to_give_a_model_forecasts_and_survives_saving(choice, label, expected, tmp_path):
    model = build(choice)
    assert model.label == label
    save_state({"fitted": model.fit(PANEL)}, tmp_path)
    loaded = load_state(tmp_path)["fitted"]
    with pytest.raises(Refusal, match="no code that you have not named"):
        loaded.predict(PANEL, 1)
    forecasts = bound(loaded.model, [build("ets"), model]).forecast(loaded.state, PANEL, 1)
    np.testing.assert_allclose(forecasts[:, 0], expected)


def test_a_stored_model_keeps_its_options_and_tells_namesakes_apart():
    assert bound(rebuild(ScaledMean(factor=2).recipe()), [ScaledMean(factor=9)]).factor == 2

    def naive(history, horizon):
        return np.zeros(horizon)

    models = build_all(["naive", naive])
    assert list(models) == ["naive", "naive_2"]
    assert {k: bound(rebuild(r), models.values()) for k, r in recipe_of(models).items()} == models
    twins = [build(lambda history, horizon: 0), build(lambda history, horizon: 1)]
    with pytest.raises(Refusal, match="a name of its own"):
        bound(rebuild(twins[0].recipe()), twins)


@pytest.mark.parametrize("made", [WindowAverage, lambda size: partial(recent_mean, periods=size)])
def test_a_stored_object_takes_only_one_that_was_built_alike(made):
    stored = rebuild(build(made(5)).recipe())
    found = bound(stored, [build(made(size)) for size in (2, 5, 9)])
    np.testing.assert_allclose(found.forecast({}, PANEL, 1)[:, 0], RECENT)
    with pytest.raises(Refusal, match="other arguments"):
        bound(stored, [build(made(9))])


def blend(history, horizon): ...


class Nameless(Model):
    def forecast(self, state, panel, horizon): ...


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("no_such_package:f", "cannot be imported. ModuleNotFoundError"),
        ("tests.own_models:nothing", "cannot be imported. AttributeError"),
        ("tests.own_models:SOURCE", "is not a model"),
        ({"name": "tests.own_models:recent_mean", "period": 2}, "unexpected keyword .*'period'"),
        ({"name": "tests.own_models:ScaledMean", "facto": 2}, "Did you mean 'factor'"),
        (lambda history: 1, "too many positional"),
        (blend, "cannot be named 'blend'"),
        (Nameless, "has no name"),
        (Model, "lacks forecast"),
    ],
)
def test_what_cannot_be_a_model_is_refused_before_training(choice, message):
    with pytest.raises(Refusal, match=message):
        build(choice)


@pytest.mark.parametrize("method", ["min_history", "learn", "forecast"])
@pytest.mark.parametrize("fault", [lambda *_, **__: 1 / 0, lambda *_, **__: np.ones((3, 1, 1))])
def test_a_model_that_raises_or_returns_nonsense_is_left_out(method, fault):
    broken = type("Broken", (ScaledMean,), {method: fault, "__module__": __name__})()
    assert isinstance(train("broken", broken, PANEL, Windows((40,), 4), seed=0), FailedModel)


@pytest.fixture
def entry_point(own_file):
    """`house_mean`, as installing a package would record it."""
    (record := own_file.with_name("house-1.dist-info")).mkdir()
    (record / "METADATA").write_text("Name: house\nVersion: 1\n")
    names = (f"{name} = {own_file.stem}:recent_mean" for name in ("house_mean", "ets"))
    (record / "entry_points.txt").write_text("\n".join(["[rollcast.models]", *names]))
    sys.path.append(str(own_file.parent))


@pytest.mark.usefixtures("entry_point")
def test_an_installed_model_is_imported_once_it_is_named_and_replaces_none_of_ours(own_file):
    assert list(installed()) == ["house_mean"]
    assert build("ets").own_code is None
    assert not own_file.with_suffix(".imported").exists()
    forecasts = build({"name": "house_mean", "periods": 5}).fit(PANEL).predict(PANEL, 1)
    np.testing.assert_allclose(forecasts[:, 0], RECENT)


@pytest.mark.usefixtures("entry_point")
def test_neither_the_form_nor_what_is_stored_imports_code(own_file, tmp_path):
    project, code = Project(tmp_path), f"{own_file.stem}:recent_mean"
    save_state({"fitted": build("naive").fit(PANEL)}, tmp_path)
    stored = (tmp_path / "model.json").read_text()
    for name in (code, f"stl+{code}", "house_mean"):
        with pytest.raises(Refusal, match="Only the project's file"):
            Request.from_form(project.file, {"models": [name]})
    for recipe in ({"name": code}, {"name": "house_mean"}, {"name": "x", "own_code": code}):
        (tmp_path / "model.json").write_text(
            stored.replace('{"name": "naive"}', json.dumps(recipe))
        )
        with pytest.raises(Refusal, match="code"):
            load_state(tmp_path)["fitted"].predict(PANEL, 1)
        contest = Contest.between(build_all(["ets"]), {"x": recipe}, tolerance=0, force=False)
        assert contest.champion == {}
    assert not own_file.with_suffix(".imported").exists()


def test_a_file_beside_the_project_is_found_and_editing_it_counts_as_a_change(own_file, tmp_path):
    choice = {"name": f"{own_file.stem}:recent_mean", "periods": 5}
    project = Project(tmp_path, models=["naive", choice])
    assert form_values(project.settings())["models"] == ["naive", "recent_mean"]
    assert Request.from_form(project.file, {"models": ["recent_mean"]}).settings.models == [choice]
    before = read_inputs(project.settings()).digest
    assert read_inputs(project.settings()).digest == before
    own_file.write_text(own_file.read_text().replace("mean()", "median()"))
    assert read_inputs(project.settings()).digest != before


def logs_in(history, horizon, *, fails_for):
    if history.name in fails_for:
        raise OSError("postgresql://anna:hunter22@warehouse refused the login")
    return np.zeros(horizon)


class LogsIn(Model):
    name = "logs_in"

    def forecast(self, state, panel, horizon):
        raise OSError("postgresql://anna:hunter22@warehouse refused the login")


NAMES = PANEL.keys.iloc[:, 0].tolist()


@pytest.mark.parametrize(
    "choice", [LogsIn, partial(logs_in, fails_for=NAMES), partial(logs_in, fails_for=NAMES[:1])]
)
def test_a_password_in_a_model_s_error_is_neither_reported_nor_logged(choice, caplog):
    caplog.set_level("DEBUG", "rollcast")
    trained = train("own", build(choice), PANEL, Windows((36,), 3), seed=0)
    said = caplog.text + (trained.finding().message if isinstance(trained, FailedModel) else "")
    assert "@warehouse refused the login" in said
    assert "hunter22" not in said
