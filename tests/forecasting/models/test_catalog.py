import shlex
import sys

import pytest
from packaging.requirements import Requirement

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.catalog import build, build_all


def test_options_reach_each_part_of_a_nested_name():
    model = build(
        {"name": "stl+additive+tsb", "smoothing": 0.3, "stl": {"robust": True}}
        | {"additive": {"season": 4}}
    )
    assert (model.robust, model.inner.season, model.inner.inner.smoothing) == (True, 4, 0.3)
    assert model.label == "stl+additive+tsb"
    assert build(model.recipe()) == model


def test_wrappers_that_differ_only_inside_are_kept_apart():
    choices = ["stl+tsb", "stl+tsb", {"name": "stl+tsb", "smoothing": 0.5}, "stl+naive"]
    assert list(build_all(choices)) == ["stl+tsb", "stl+tsb_2", "stl+naive"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("arimma", "no model 'arimma'. Did you mean 'arima'"),
        ("stl", r"as in 'stl\+ets'"),
        ("stl+", "has no name"),
        ("stll+ets", "no wrapper 'stll'. Did you mean 'stl'"),
        ("ets+theta", "Separate models with commas"),
        ("stl+stl+ets", "more than once"),
        ({"name": "stl+ets", "stl": 3}, "Give a table"),
        ({"name": "stl+ets", "stl": {"window": 8}}, "'window' cannot be 8. It must be odd"),
        ({"name": "stl+tsb", "smothing": 1}, "no tsb option 'smothing'. Did you mean"),
        ({"name": "arima", "seasonal_order": [0, 1, 1]}, "needs 'order'"),
    ],
)
def test_a_wrong_name_or_option_is_refused_with_a_remedy(choice, message):
    with pytest.raises(Refusal, match=message):
        build(choice)


@pytest.mark.parametrize(
    ("model", "package"),
    [("tbats", "tbats"), ("prophet", "prophet"), ("chronos", "chronos-forecasting")],
)
def test_a_missing_extra_is_refused_with_the_command_that_installs_it(model, package, monkeypatch):
    monkeypatch.setitem(sys.modules, model, None)
    with pytest.raises(Refusal) as refusal:
        build(f"stl+{model}")
    *command, requirement = shlex.split(str(refusal.value).partition("Run: ")[2])
    assert command == [sys.executable, "-m", "pip", "install"]
    assert Requirement(requirement).name == package
