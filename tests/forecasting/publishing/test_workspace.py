import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.workspace import project_name
from rollcast.forecasting.settings import parse_settings


@pytest.mark.parametrize(
    "name",
    [
        "..",
        "../up",
        "/etc",
        "a/b",
        "a\\b",
        ".hidden",
        "",
        "it's",
        "a\n",
        "x" * 61,
        "MLflow",
        "serve.json",
        "Serve.lock",
    ],
)
def test_a_name_that_could_leave_its_folder_or_a_search_filter_is_refused(name):
    with pytest.raises(Refusal, match="--name"):
        project_name(parse_settings({"name": name}))


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ("in/sales.csv", "sales"),
        ("aus_retail.csv.gz", "aus_retail"),
        ("sales.csv.zst", "sales"),
        ("Ventes été (1).xlsx", "Ventes été _1"),
        ("exports/*.csv", "exports"),
        ("x.csv", "x"),
    ],
)
def test_the_default_name_comes_from_the_data_file(data, name):
    assert project_name(parse_settings({"data": data})) == name
