import mlflow
import numpy as np
import pandas as pd
import pytest

from rollcast.flows.forecast import forecast
from rollcast.flows.retrain import retrain
from rollcast.forecasting.errors import Refusal
from tests.flows.observing import champion, published
from tests.projects import HISTORY, Project

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("prefect_api")]


def test_a_function_in_the_projects_file_is_trained_registered_and_run_again(own_file, tmp_path):
    project = Project(tmp_path, models=[{"name": f"{own_file.stem}:recent_mean", "periods": 5}])
    retrain(str(project.file))
    assert set(published(project)["model"]) == {"recent_mean"}

    project.deliver(49)
    expected = HISTORY[:, 44:49].mean(axis=1).repeat(3)
    registered = mlflow.pyfunc.load_model(champion(project).source)
    np.testing.assert_allclose(registered.predict(pd.read_csv(project.data))["forecast"], expected)
    forecast(str(project.file))
    np.testing.assert_allclose(published(project)["forecast"], expected)

    project.deliver(50)
    project.configure(models=["naive"])
    with pytest.raises(Refusal, match="no code that you have not named"):
        forecast(str(project.file))
    assert retrain(str(project.file)).version == 3
