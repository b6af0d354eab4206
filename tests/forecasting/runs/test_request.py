import sys
from datetime import date

import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.runs.request import Request, form_values
from tests.projects import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_the_form_as_filled_in_or_left_empty_is_no_trial(project):
    for form in (form_values(project.settings()), {"horizon": None, "models": [], "as_of": None}):
        request = Request.from_form(project.file, form)
        assert (request.trial, request.settings) == ((), project.settings())


def test_a_changed_form_is_a_trial_unless_publish_is_ticked(project):
    form = {"horizon": 6, "models": ["seasonal_naive", "naive"], "as_of": date(2012, 6, 30)}
    assert Request.from_form(project.file, form).trial == ("horizon", "as_of")
    request = Request.from_form(project.file, form, publish=True)
    assert (request.trial, request.settings.horizon) == ((), 6)


def test_a_model_named_in_the_form_keeps_its_options_from_the_file(project):
    project.configure(models=["naive", {"name": "esn", "washout": 17}])
    settings = Request.from_form(project.file, {"models": ["esn", "drift"]}).settings
    assert settings.models[0]["washout"] == 17
    assert settings.models[1] == "drift"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "sales.csv"}, "an input"),
        ({"data": "*.csv", "name": "sales", "out": "next.csv"}, "an input"),
        ({"out": "forecast.txt"}, "format"),
        ({"workspace": "sales.csv"}, "workspace"),
        ({"models": ["niave"]}, "naive"),
        ({"publish_env": "UNSET_VARIABLE"}, "UNSET_VARIABLE"),
        ({"webhook_env": "UNSET_VARIABLE"}, "UNSET_VARIABLE"),
    ],
)
def test_what_would_fail_later_is_refused_before_anything_is_written(project, options, message):
    project.configure(**options)
    with pytest.raises(Refusal, match=message):
        Request.prepare(project.settings())
    assert not (project.file.parent / "forecasts").exists()


def test_the_digest_follows_data_and_choices_and_ignores_layout_and_operations(project):
    def digest(**changes):
        return Request.prepare(project.settings(**changes)).inputs.digest

    first = digest()
    header, *rows = project.data.read_text().splitlines()
    project.data.write_text("\n".join([header, *reversed(rows)]))
    assert digest(cron="0 0 2 * *", keep=3, as_of="2020-01") == first
    others = [digest(seed=1), digest(horizon=4), digest(models="naive"), digest(as_of="2013-11")]
    assert len({first, *others}) == 5


def test_dask_without_its_package_is_refused_before_any_server_starts(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    with pytest.raises(Refusal, match="pip install prefect-dask"):
        Request.prepare(project.settings(dask="local"))
