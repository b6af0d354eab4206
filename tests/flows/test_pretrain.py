import subprocess

import numpy as np
import pytest

from rollcast.forecasting.models.pretrained.model import shipped_weights
from rollcast.tasks.tracking_store import open_store
from tests.processes import ROLLCAST

pytestmark = [pytest.mark.slow, pytest.mark.ci]


def test_the_command_makes_weights_like_the_shipped_ones_and_tracks_them(tmp_path, prefect_api):
    command = [ROLLCAST, "pretrain", "--rounds", "2", "--series", "8", "--workspace", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    made = np.load(tmp_path / "studies/pretrain/weights.npz")
    assert {k: v.shape for k, v in made.items()} == {
        k: v.shape for k, v in shipped_weights().items()
    }
    client = open_store(tmp_path)
    (run,) = client.search_runs([client.get_experiment_by_name("study-pretrain").experiment_id])
    assert run.data.params == {"rounds": "2", "seed": "0", "series": "8"}
    assert run.data.metrics.keys() == {"training_loss", "validation_loss"}
    assert "weights.npz" in [file.path for file in client.list_artifacts(run.info.run_id)]
