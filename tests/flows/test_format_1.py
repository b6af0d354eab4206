"""A project as release 0.1 left it, less its report and workbook. Later releases must open it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from rollcast.flows.forecast import forecast
from rollcast.flows.rollback import rollback
from rollcast.forecasting.runs.status import Held
from tests.flows.observing import assert_all_agree, published
from tests.projects import HISTORY, Project

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("prefect_api")]


def test_a_workspace_of_format_1_guards_forecasts_and_rolls_back(tmp_path):
    project = Project(tmp_path, models=["seasonal_naive"])
    shutil.copytree(Path(__file__).with_name("format_1"), project.store.folder)
    assert list(project.store.history()["cutoff"]) == ["2013-12-01"]

    project.deliver(49, HISTORY * 1000)
    with pytest.raises(Held, match="units"):
        forecast(str(project.file))

    project.deliver(49)
    assert forecast(str(project.file)).version == 2
    np.testing.assert_allclose(published(project)["forecast"], HISTORY[:, 37:40].ravel())
    missed = HISTORY[:, 48] - HISTORY[:, 36]
    record = project.store.current().manifest.track_record
    assert record["rmse"] == pytest.approx(np.sqrt(np.mean(missed**2)))

    assert rollback(str(project.file)).version == 1
    np.testing.assert_allclose(published(project)["forecast"], HISTORY[:, 36:39].ravel())
    assert_all_agree(project)
